"""A simulator of the CONGEST model, and the protocols that others are built from."""

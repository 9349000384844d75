"""The graphs that all four families run on: where they come from, and their sites."""

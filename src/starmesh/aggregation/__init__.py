"""SELECTION, DISTINCT and MODE in the CONGEST model. Every answer is exact."""

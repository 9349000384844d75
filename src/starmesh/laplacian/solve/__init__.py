"""Potentials from currents, and Kron reduction that keeps its factor."""

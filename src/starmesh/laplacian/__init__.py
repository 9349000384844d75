"""Schur complements, resistances, sampling and approximation error."""

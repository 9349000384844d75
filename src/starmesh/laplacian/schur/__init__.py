"""Schur complements."""

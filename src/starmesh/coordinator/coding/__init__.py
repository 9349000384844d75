"""Entropy coding of edge lists and vertex sets. docs/wire-format.md describes the models."""

"""Distances, path buying and pruning on one machine."""

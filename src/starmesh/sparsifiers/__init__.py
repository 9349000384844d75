"""Spectral sparsifiers of a graph on one machine: sampling, scores, refit and verified search."""

"""Comparing the spectra of two Laplacians."""

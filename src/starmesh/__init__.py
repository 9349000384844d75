"""Kron reduction, sparsifiers, spanners and exact aggregation on distributed graphs."""

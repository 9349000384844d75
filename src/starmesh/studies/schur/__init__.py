"""The experiments on distributed Schur complements."""

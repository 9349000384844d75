"""Protocols that bring a Schur complement of a distributed graph to the coordinator."""

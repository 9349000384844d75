"""The protocols that aggregation algorithms are built from."""

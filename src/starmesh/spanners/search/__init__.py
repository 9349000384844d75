"""Shortest-path searches across sites."""

"""The graph type, its files and generators, and the assignment of edges to sites."""

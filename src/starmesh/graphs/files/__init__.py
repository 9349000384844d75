"""Reading and writing users' files: graphs, tables, and lists of vertices."""

"""Users' graphs in and out: files, matrices and NetworkX graphs."""

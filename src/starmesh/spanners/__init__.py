"""Spanners of graphs whose edges are spread over sites."""

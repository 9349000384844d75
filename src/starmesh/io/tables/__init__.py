"""Delimited text and Parquet as columns of cells."""

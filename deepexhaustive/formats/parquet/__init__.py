"""Parquet. Its rows are read as records, and written one for each mention."""

"""A table of texts as CSV or TSV: a header, and then one document per row."""

"""Headings, text and tables, and the formats in which they are written."""

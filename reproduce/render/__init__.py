"""Headings, text and grids, and the formats in which they are written."""

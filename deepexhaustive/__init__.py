"""Nested named entity recognition with the deep exhaustive model of Sohrab and Miwa (2018)."""

__version__ = "1.0.0"

"""spaCy and notebooks. Nothing else in the package needs either."""

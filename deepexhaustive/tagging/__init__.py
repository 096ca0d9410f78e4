"""From a model's scores to mentions, for a sentence or for many files."""

"""What the paper's tables do not need: the audit, the report, and comparisons of experiments."""

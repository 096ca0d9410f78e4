"""The experiments, and their records: committed ones, or ones trained on demand."""

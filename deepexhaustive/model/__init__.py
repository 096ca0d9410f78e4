"""The model. Start at `network`, which is the paper's, and at `heads`."""

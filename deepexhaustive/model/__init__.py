"""The network of the paper, its input, its weights and its file."""

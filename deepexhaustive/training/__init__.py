"""Settings, the training loop, checkpoints and records."""

"""`train` and `pretrain`: from your own files to a run."""

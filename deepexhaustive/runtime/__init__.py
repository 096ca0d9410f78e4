"""Safe writing of files, locks, progress bars and worker processes."""

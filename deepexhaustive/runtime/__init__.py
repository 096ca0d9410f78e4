"""What the machine offers: devices, files and worker processes."""

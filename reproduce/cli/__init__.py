"""The options and output that the commands of `reproduce` share."""

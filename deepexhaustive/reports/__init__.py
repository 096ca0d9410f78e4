"""Match predicted mentions with gold ones, and report the result. Nothing here runs a model."""

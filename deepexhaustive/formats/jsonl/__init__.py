"""JSON lines and arrays, in many dialects. Ours holds everything that a `Document` does."""

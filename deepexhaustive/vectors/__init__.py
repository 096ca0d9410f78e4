"""Word vectors: reading, storing, looking up and training them."""

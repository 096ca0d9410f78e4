"""From a document to sentences of tokens."""

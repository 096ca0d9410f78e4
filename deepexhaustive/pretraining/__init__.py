"""Teach the encoder a language from text without labels, before it learns any mention."""

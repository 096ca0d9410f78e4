"""Show a user's text as text: nothing in it may drive a terminal or start a new row."""

import re
from collections import Counter

# Control characters, overrides of the writing direction, and halves of surrogate pairs.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BREAK = re.compile("[\t-\r\x1c-\x1e\x85\u2028\u2029]")


def harmless(text: str) -> str:
    """The text with U+FFFD for each control character but tabs and line breaks."""
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))


def one_line(text: str) -> str:
    """The text with a space for each tab or line break, so that offsets still hold."""
    return _BREAK.sub(" ", text)


def visible(text: str) -> str:
    """The text on one line, without control characters."""
    return harmless(one_line(text))


def quote(value: object, width: int = 40) -> str:
    """A value for a message: short, quoted and escaped."""
    text = str(value)
    return repr(text[:width] + "…" * (len(text) > width))


def tally(notes: Counter[str], most: int = 12) -> str:
    """Counts for a message, such as "relations (3), events (1)"."""
    counts = [f"{what} ({number:,})" for what, number in (+notes).items()]
    return ", ".join(counts[:most] + ["…"] * (len(counts) > most))

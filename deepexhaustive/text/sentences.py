"""Where sentences end: at line breaks that are not mere wrapping, and where sentencex says."""

import re
from collections.abc import Iterator

import sentencex

from deepexhaustive.text.abbreviations import corrected_ends

_LINE = re.compile(r"[^\r\n\f\u2029]*+(?:\r\n?|[\n\f\u2029]|\Z)")
_WRAPPING_WIDTHS = range(25, 133)
# sentencex never ends a sentence inside quotes or brackets. Short windows limit the harm that a
# stray one does, and keep its time linear.
_WINDOW, _CONTEXT = 3000, 100
# It also refuses halves of surrogate pairs, and can crash on a no-break space before a full stop.
_HIDDEN = re.compile(r"[^\S ]|[\ud800-\udfff]")


def sentence_ends(text: str, language: str) -> Iterator[int]:
    """The offset after each sentence, in rising order. The last is the length of the text."""
    start = 0
    for end in _passage_ends(text):
        ends = _ends_within(text, start, end, language)
        yield from corrected_ends(text, ends, start, end) if language == "en" else ends
        yield end
        start = end


def _passage_ends(text: str) -> Iterator[int]:
    previous = ""
    for match in _LINE.finditer(text):
        line = match[0].strip()
        if previous and not _runs_on(previous, line):
            yield match.start()
        previous = line


def _runs_on(line: str, following: str) -> bool:
    """Whether a line goes on in the next: in lower case, or since the next word did not fit."""
    if not following:
        return False
    if following[0].islower() or line.endswith((",", "-")):
        return True
    needed = len(line) + 1 + len(following.partition(" ")[0])
    width = max(len(line), len(following), _WRAPPING_WIDTHS[0])
    return width in _WRAPPING_WIDTHS and needed >= 0.75 * width


def _ends_within(text: str, start: int, end: int, language: str) -> Iterator[int]:
    while start < end:
        stop = min(start + _WINDOW, end)
        settled = stop if stop == end else stop - _CONTEXT
        window = _HIDDEN.sub(" ", text[start:stop])
        position, found = 0, []
        for piece in sentencex.segment(language, window)[:-1]:
            position = window.index(piece, position) + len(piece)
            found += [start + position] * (0 < position <= settled - start)
        yield from found
        start = found[-1] if found and stop < end else settled

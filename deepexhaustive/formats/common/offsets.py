"""Infer the unit of a record's offsets: characters, UTF-16 units or bytes.

Each way of counting gives an `Interpretation`. The right one is that under which the quotes
agree with the text or, where there are none, the mentions begin and end with words.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from deepexhaustive.documents import Mention, Offsets
from deepexhaustive.formats.common.input_file import InputFile
from deepexhaustive.formats.common.mentions import (
    MAX_MEAN_LENGTH,
    Annotation,
    are_whole_words,
    matches_quote,
    to_mentions,
    trimmed,
)

CHARACTERS, UTF16, BYTES = "characters", "UTF-16 units", "bytes"
# An encoding in which each unit has a fixed number of bytes, and that number.
_ENCODINGS = {CHARACTERS: ("utf-32-le", 4), UTF16: ("utf-16-le", 2), BYTES: ("utf-8", 1)}


class Interpretation(NamedTuple):
    """A text, and its annotations in characters if their offsets are taken to count `counting`.

    An `unlikely` one is taken only on full evidence, and raises no doubt about the others.
    """

    counting: str
    text: str
    annotations: Sequence[Annotation]
    unlikely: bool = False


def encoded(text: str, unit: str) -> tuple[bytes, int]:
    """The text as bytes, and the number of them in a unit."""
    encoding, width = _ENCODINGS[unit]
    return text.encode(encoding, "surrogatepass"), width


def length_in(unit: str, text: str) -> int:
    content, width = encoded(text, unit)
    return len(content) // width


def units_for(text: str) -> list[str]:
    """The units that give different offsets in this text."""
    if text.isascii():
        return [CHARACTERS]
    return [CHARACTERS, BYTES] if max(text) <= "\uffff" else [CHARACTERS, UTF16, BYTES]


def interpret(
    text: str, annotations: Sequence[Annotation], units: Iterable[str] | None = None
) -> Iterator[Interpretation]:
    """The annotations under each unit in which they fit the text. Characters always count."""
    for unit in units or units_for(text):
        if unit == CHARACTERS:
            yield Interpretation(unit, text, annotations)
        elif places := _character_places(text, annotations, unit):
            moved = [one.moved(places.__getitem__) for one in annotations]
            yield Interpretation(unit, text, moved, unlikely=unit == BYTES)


def interpret_line_breaks(text: str, annotations: Sequence[Annotation]) -> Iterator[Interpretation]:
    """`interpret`, if the offsets were counted with the other kind of line break.

    Browsers show CRLF as one character. The reverse is rare, so it needs quotes to show it.
    """
    if "\r\n" in text:
        actual, counted, step = "\r\n", "\n", 1
    elif "\n" in text and any(one.quoted for one in annotations):
        actual, counted, step = "\n", "\r\n", -1
    else:
        return
    breaks = [found.start() - step * k for k, found in enumerate(re.finditer(actual, text))]

    def move(offset: int) -> int:
        return offset + step * bisect_left(breaks, offset)

    for way in interpret(text.replace(actual, counted), annotations):
        moved = [one.moved(move) for one in way.annotations]
        if moved != list(way.annotations):
            counting = f"{way.counting} with a line break as {'one' if step == 1 else 'two'}"
            yield Interpretation(counting, text, moved, way.unlikely or step == -1)


def _character_places(text: str, annotations: Sequence[Annotation], unit: str) -> dict[int, int]:
    """Where each offset lies in characters; nothing if one is outside the text or a character."""
    content, width = encoded(text, unit)
    places, previous, count = {}, 0, 0
    for offset in sorted({at for one in annotations for piece in one.fragments for at in piece}):
        if not 0 <= offset * width <= len(content):
            return {}
        try:
            count += len(content[previous * width : offset * width].decode(_ENCODINGS[unit][0]))
        except UnicodeDecodeError:
            return {}
        places[offset], previous = count, offset
    return places


def choose(file: InputFile, candidates: Iterable[Interpretation]) -> Interpretation:
    """The interpretation with the best evidence.

    A tie goes to the one that earlier records confirmed, or else to the first, with a warning if
    the choice matters.
    """
    candidates = list(candidates)
    if len(candidates) == 1:
        return candidates[0]
    weighed = [(_evidence(candidate), candidate) for candidate in candidates]
    most = max(evidence for evidence, _ in weighed)
    best = [candidate for evidence, candidate in weighed if evidence == most]
    if len(best) == 1:
        file.counting = best[0].counting
    chosen = next((one for one in best if one.counting == file.counting), best[0])
    if chosen.counting != file.counting:
        rivals = [one for one in best if not one.unlikely and one.counting != chosen.counting]
        if rival := next((one for one in rivals if _covered(one) != _covered(chosen)), None):
            doubt = f"it is unclear whether offsets count {chosen.counting} or {rival.counting}"
            file.findings.warnings[
                f"{doubt} ({{count}} records); {chosen.counting} were taken"
            ] += 1
    return chosen


def fit_to_text(
    file: InputFile, versions: Iterable[str], annotations: Sequence[Annotation]
) -> tuple[str, tuple[Mention, ...]]:
    """The version of a text that the annotations fit best, and their mentions.

    There are versions because an editor may change white space after offsets were counted.
    """
    texts = dict.fromkeys(versions)
    chosen = choose(file, (one for text in texts for one in interpret(text, annotations)))
    return chosen.text, to_mentions(file, chosen.text, chosen.annotations)


def _evidence(candidate: Interpretation) -> tuple[int, int, int]:
    """How many annotations agree with their quotes; how many that have none are whole words, less
    those outside the text; and, negated, how many have white space at an edge."""
    text, quoted, whole, padded = candidate.text, 0, 0, 0
    for annotation in candidate.annotations:
        if not all(0 <= start <= end <= len(text) for start, end in annotation.fragments):
            whole -= 1
        elif pieces := _pieces(text, annotation):
            padded += pieces != list(annotation.fragments)
            if annotation.quoted:
                quoted += matches_quote(annotation.quoted, text, pieces)
            else:
                whole += are_whole_words(text, pieces)
    if candidate.unlikely and not quoted and (padded or whole < len(candidate.annotations)):
        return -1, 0, 0
    return quoted, whole, -padded


def _pieces(text: str, annotation: Annotation) -> list[Offsets]:
    """Its fragments, cut short if long, so that weighing takes the same time for any length."""
    return trimmed(text, ((a, min(b, a + MAX_MEAN_LENGTH)) for a, b in annotation.fragments))


def _covered(candidate: Interpretation) -> set[str]:
    text = candidate.text
    pieces = (piece for annotation in candidate.annotations for piece in _pieces(text, annotation))
    return {"".join(text[start:end].split()) for start, end in pieces}

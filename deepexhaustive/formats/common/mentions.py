"""Check the offsets that a file gives, and make mentions of them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from deepexhaustive.documents import Mention, Offsets
from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.source import Malformed, Source

# Each mention holds a copy of its text, so a small file could otherwise fill any memory.
MAX_MEAN_LENGTH = 1_000
MISQUOTED = "mentions quote other text than their offsets hold"


class Quoted(NamedTuple):
    """A mention as a line of a file gives it."""

    line: int
    fragments: list[Offsets]
    type: str
    text: str | None


def checked(start: object, end: object, length: int, unit: str) -> Offsets:
    """Offsets as whole numbers, which must lie in order within `length` units."""
    first, after = whole_number(start), whole_number(end)
    if not 0 <= first <= after <= length:
        raise Malformed(f"the offsets {first} to {after} do not lie within {length:,} {unit}")
    return first, after


def whole_number(value: object) -> int:
    digits = str(value).strip().removesuffix(".0")
    if not (digits.removeprefix("-").isdecimal() and len(digits) < 19):
        raise Malformed(f"expected an offset, not {quote(value)}")
    return int(digits)


def mention(
    source: Source,
    text: str,
    fragments: Iterable[Sequence[object]],
    type_: object,
    quoted: object = None,
    score: float | None = None,
) -> list[Mention]:
    """The mention at some offsets, trimmed of white space, or none if nothing else is there.

    `quoted` is what the file says that the mention's text is. The offsets have the last word.
    """
    if not isinstance(type_, str | int) or not str(type_).strip():
        raise Malformed(f"expected a mention's type, not {quote(type_)}")
    pieces: list[Offsets] = []
    for start, end in sorted(checked(a, b, len(text), "characters") for a, b in fragments):
        source.allowance += MAX_MEAN_LENGTH - (end - start)
        if source.allowance < 0:
            raise Malformed(f"mentions average over the limit of {MAX_MEAN_LENGTH:,} characters")
        covered = text[start:end]
        start += len(covered) - len(covered.lstrip())
        if covered.strip():
            pieces.append((start, start + len(covered.strip())))
    if not pieces:
        source.notes["empty mentions"] += 1
        return []
    covered = " ".join(text[start:end] for start, end in pieces)
    source.notes[MISQUOTED] += isinstance(quoted, str) and not _same_text(quoted, covered)
    start, end = pieces[0][0], max(end for _, end in pieces)
    parts = tuple(pieces) if len(pieces) > 1 else ()
    return [Mention(start, end, str(type_).strip(), covered, score, parts)]


def place(
    source: Source, versions: Sequence[str], quoted: Sequence[Quoted]
) -> tuple[str, tuple[Mention, ...]]:
    """The first version of a text that agrees best with the mentions' quotes, and the mentions.

    An editor may have changed white space after the offsets were counted.
    """

    def agreement(text: str) -> int:
        return sum(
            row.text == " ".join(text[a : min(b, a + MAX_MEAN_LENGTH)] for a, b in row.fragments)
            for row in quoted
        )

    text, reached = max(versions, key=agreement), source.line
    mentions: list[Mention] = []
    for row in quoted:
        source.line = row.line
        mentions += mention(source, text, row.fragments, row.type, row.text)
    source.line = reached
    return text, tuple(mentions)


def _same_text(a: str, b: str) -> bool:
    return "".join(a.split()) == "".join(b.split())

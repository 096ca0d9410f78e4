"""Make mentions of the offsets that a file gives, and take mentions apart for writing."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from deepexhaustive.documents import Mention, Offsets
from deepexhaustive.errors import Error
from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.input_file import Findings, InputFile, Malformed, OverLimit

# Each mention holds a copy of its text, so a small file could otherwise fill any memory.
MAX_MEAN_LENGTH = 1_000
MAX_IN_DOCUMENT = 1_000_000  # where each has a line, so that no limit on a record bounds them
_MISQUOTED = "mentions quote other text than their offsets hold ({count}); the offsets were kept"
_CUT = "most mentions start or end inside a word ({count}); do their offsets fit the text?"
NO_TOKEN = "spans that end at their first token"
_FEWEST_TO_JUDGE = 3
# Two letters or digits of a script that has spaces between its words.
_WITHIN_WORD = re.compile(r"[^\W_\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7ff\U00020000-\U0003ffff]{2}")
_ELLIPSIS = re.compile(r"\[?(?:\.\.\.|…)\]?")


class Annotation(NamedTuple):
    """A mention as a file gives it, unchecked. `quoted` is what the file says that it covers."""

    fragments: Sequence[Offsets]
    type: object
    quoted: str | None = None
    score: float | None = None
    line: int = 0  # if it has a line of its own, which is then a record that can be skipped

    def moved(self, move: Callable[[int], int]) -> "Annotation":
        return self._replace(fragments=[(move(start), move(end)) for start, end in self.fragments])

    def shifted(self, by: int) -> "Annotation":
        return self.moved(lambda offset: offset + by)


def refuse_too_many(count: int) -> None:
    if count > MAX_IN_DOCUMENT:
        raise OverLimit(f"a document has more than the limit of {MAX_IN_DOCUMENT:,} mentions")


def whole_number(value: object) -> int:
    digits = str(value).strip().removesuffix(".0")
    if not (digits.removeprefix("-").isdecimal() and len(digits) < 19):
        raise Malformed(f"expected an offset, not {quote(value)}")
    return int(digits)


def checked_offsets(start: object, end: object, length: int, unit: str) -> Offsets:
    """Offsets as whole numbers, which must lie in order within `length` units."""
    first, after = whole_number(start), whole_number(end)
    if not 0 <= first <= after <= length:
        raise Malformed(f"the offsets {first} to {after} do not lie within {length:,} {unit}")
    return first, after


def in_characters(runs: Iterable[Offsets], tokens: Sequence[Offsets]) -> list[Offsets]:
    """The characters of each run of tokens, given as (first token, token after the last)."""
    runs = [checked_offsets(first, after, len(tokens), "tokens") for first, after in runs]
    return [(tokens[first][0], tokens[after - 1][1]) for first, after in runs if first < after]


def to_mentions(
    file: InputFile, text: str, annotations: Iterable[Annotation]
) -> tuple[Mention, ...]:
    """The mentions of annotations that count characters. Offsets prevail over quotes."""
    mentions: list[Mention] = []
    reached = file.line
    for annotation in annotations:
        file.line = annotation.line or reached
        file.findings.expects_mentions = True
        try:
            mentions += _mention(file, text, annotation)
        except Malformed as problem:
            if not annotation.line or isinstance(problem, OverLimit):
                raise
            file.reject(problem, counted=True)
    file.line = reached
    return tuple(mentions)


def _mention(file: InputFile, text: str, annotation: Annotation) -> Iterator[Mention]:
    type_ = annotation.type
    if not isinstance(type_, str | int) or not str(type_).strip():
        raise Malformed(f"expected a mention's type, not {quote(type_)}")
    for start, end in annotation.fragments:
        checked_offsets(start, end, len(text), "characters")
        file.mention_budget += MAX_MEAN_LENGTH - (end - start)
        if file.mention_budget < 0:
            raise OverLimit(f"mentions average over the limit of {MAX_MEAN_LENGTH:,} characters")
    if not (pieces := trimmed(text, annotation.fragments)):
        file.left_out["empty mentions"] += 1
        return
    _count_fit(file.findings, text, pieces, annotation.quoted)
    covered = " ".join(text[start:end] for start, end in pieces)
    fragments = tuple(pieces) if len(pieces) > 1 else ()
    start, end = pieces[0][0], pieces[-1][1]
    yield Mention(start, end, str(type_).strip(), covered, annotation.score, fragments)


def _count_fit(findings: Findings, text: str, pieces: list[Offsets], quoted: str | None) -> None:
    if not quoted:
        findings.offsets["whole words" if are_whole_words(text, pieces) else "cut words"] += 1
    elif matches_quote(quoted, text, pieces):
        findings.offsets["at their quote"] += 1
    else:
        findings.warnings[_MISQUOTED] += 1
        # A quote that is nowhere near may be a concept's name, and says nothing of the offsets.
        near = text[max(0, pieces[0][0] - MAX_MEAN_LENGTH) : pieces[0][0] + MAX_MEAN_LENGTH]
        findings.offsets["beside their quote"] += quoted in near


def judge_offsets(findings: Findings, name: str) -> None:
    """Refuse or warn of a file in which most offsets do not fit the text. A few may be slips."""
    beside, cut = findings.offsets["beside their quote"], findings.offsets["cut words"]
    if beside >= _FEWEST_TO_JUDGE and beside > findings.offsets["at their quote"]:
        raise Error(
            f"{name}: most mentions ({beside:,}) quote words that are not at their offsets; "
            "was the text changed after it was annotated?"
        )
    empty = findings.left_out[NO_TOKEN]
    if empty >= _FEWEST_TO_JUDGE and empty > findings.offsets.total() / 10:
        raise Error(
            f"{name}: has many {NO_TOKEN} ({empty:,}); if ends are inclusive, add 1 to each"
        )
    if cut >= _FEWEST_TO_JUDGE and cut > findings.offsets["whole words"]:
        findings.warnings[_CUT] = cut


def are_whole_words(text: str, pieces: Iterable[Offsets]) -> bool:
    return not any(_WITHIN_WORD.match(text, at - 1) for piece in pieces for at in piece if at)


def trimmed(text: str, fragments: Iterable[Offsets]) -> list[Offsets]:
    """Fragments in order, without white space at their edges. Those that overlap are joined."""
    pieces: list[Offsets] = []
    for start, end in sorted(fragments):
        covered = text[start:end]
        start, end = end - len(covered.lstrip()), start + len(covered.rstrip())
        if start < end and pieces and start < pieces[-1][1]:
            pieces[-1] = pieces[-1][0], max(end, pieces[-1][1])
        elif start < end:
            pieces.append((start, end))
    return pieces


def matches_quote(quoted: str, text: str, pieces: Sequence[Offsets]) -> bool:
    """Whether `quoted` is the text of these fragments, ignoring white space and ellipses."""
    quoted = "".join(quoted.split())
    covered = "".join("".join(text[start:end].split()) for start, end in pieces)
    if quoted == covered or len(pieces) < 2:
        return quoted == covered
    start, end = pieces[0][0], pieces[-1][1]
    with_gaps = "".join(text[start : min(end, start + MAX_MEAN_LENGTH)].split())
    return quoted == with_gaps or _ELLIPSIS.sub("", quoted) == covered


def pieces_of(mention: Mention) -> tuple[Offsets, ...]:
    """The offsets of each fragment, also of a continuous mention."""
    return mention.fragments or ((mention.start, mention.end),)


def text_of(mention: Mention, text: str) -> str:
    """What a mention covers, with a space between fragments."""
    return " ".join(text[start:end] for start, end in pieces_of(mention))

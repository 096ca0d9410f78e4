"""Turn a file's offsets into mentions, whether they count characters, UTF-16 units or bytes."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from deepexhaustive.documents import Mention, Offsets
from deepexhaustive.errors import Error
from deepexhaustive.formats.input_file import Findings, InputFile, Malformed, OverLimit
from deepexhaustive.runtime.display import quote

# Each mention contains a copy of its text, so a small file could otherwise fill any memory.
MAX_MEAN_LENGTH = 1_000
MAX_IN_DOCUMENT = 1_000_000  # where each has a line, so that no limit on a record bounds them
_MISQUOTED = "mentions differ from the text at their offsets ({count}); the offsets were kept"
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
        hint = "; offsets count from 0" if after == length + 1 else ""
        raise Malformed(f"the offsets {first} to {after} do not lie within {length:,} {unit}{hint}")
    return first, after


def in_characters(runs: Iterable[Offsets], tokens: Sequence[Offsets]) -> list[Offsets]:
    """The characters of each run of tokens, given as (first token, token after the last)."""
    runs = [checked_offsets(first, after, len(tokens), "tokens") for first, after in runs]
    return [(tokens[first][0], tokens[after - 1][1]) for first, after in runs if first < after]


def to_mentions(
    file: InputFile, text: str, annotations: Iterable[Annotation]
) -> tuple[Mention, ...]:
    """The mentions of annotations that count characters. Offsets win over quotes."""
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
    if not _count_fit(file.findings, text, pieces, annotation.quoted):
        file.findings.offsets["counted from 1"] += _fits_if_counted_from_1(text, annotation)
    covered = " ".join(text[start:end] for start, end in pieces)
    fragments = tuple(pieces) if len(pieces) > 1 else ()
    start, end = pieces[0][0], pieces[-1][1]
    yield Mention(start, end, str(type_).strip(), covered, annotation.score, fragments)


def _count_fit(findings: Findings, text: str, pieces: list[Offsets], quoted: str | None) -> bool:
    """Count how a mention fits its text, and return whether it does."""
    if not quoted:
        fits = are_whole_words(text, pieces)
        findings.offsets["whole words" if fits else "cut words"] += 1
    elif fits := matches_quote(quoted, text, pieces):
        findings.offsets["at their quote"] += 1
    else:
        findings.warnings[_MISQUOTED] += 1
        # A quote that is nowhere near may be a concept's name, and says nothing of the offsets.
        near = text[max(0, pieces[0][0] - MAX_MEAN_LENGTH) : pieces[0][0] + MAX_MEAN_LENGTH]
        findings.offsets["beside their quote"] += quoted in near
    return fits


def _fits_if_counted_from_1(text: str, annotation: Annotation) -> bool:
    """Files that count from 1 may have exclusive ends, or inclusive ones."""
    if annotation.quoted:
        start = min(annotation.fragments)[0]
        return start > 0 and text.startswith(annotation.quoted, start - 1)
    for end_shift in (1, 0):
        pieces = [(start - 1, end - end_shift) for start, end in annotation.fragments]
        if (
            min(pieces)[0] >= 0
            and trimmed(text, pieces) == pieces
            and are_whole_words(text, pieces)
        ):
            return True
    return False


def judge_offsets(findings: Findings, name: str) -> None:
    """Refuse or warn of a file in which most offsets do not fit the text. A few may be slips."""
    from_1 = findings.offsets.pop("counted from 1", 0)
    if from_1 > findings.offsets.total() / 2:
        problem = "its offsets seem to count from 1, but must count from 0 and exclude the end"
        if from_1 > 1:
            raise Error(f"{name}: {problem}")
        findings.warnings[problem] = 1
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


CHARACTERS, UTF16, BYTES = "characters", "UTF-16 units", "bytes"
# An encoding in which each unit has a fixed number of bytes, and that number.
_ENCODINGS = {CHARACTERS: ("utf-32-le", 4), UTF16: ("utf-16-le", 2), BYTES: ("utf-8", 1)}


class Interpretation(NamedTuple):
    """A text, and its annotations in characters if their offsets are taken to count `counting`.

    An `unlikely` one is chosen only if everything fits it, and never causes a warning.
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
    """Annotations that match their quotes; unquoted ones that are whole words, minus those outside
    the text; and the negated number of those with white space at an edge."""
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

"""Annotate each whole-word occurrence of a user's terms, whatever the model predicts."""

import hashlib
import json
import logging
import os
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, compress, count
from pathlib import Path
from typing import Any, Self, TypeVar

import regex

from deepexhaustive.documents import Document, Mention, Offsets, Sentence
from deepexhaustive.errors import Error
from deepexhaustive.names import APOSTROPHES, DASHES
from deepexhaustive.runtime.display import listing, quote
from deepexhaustive.runtime.files import expand_home
from deepexhaustive.tagging.term_list import read_terms
from deepexhaustive.text.tokens import INVISIBLE, TOKENISERS

log = logging.getLogger(__name__)

_Value = TypeVar("_Value")
_File = str | os.PathLike[str]
# A file, several files, or each term's type or types.
Terms = _File | Sequence[_File] | Mapping[str, str | Sequence[str]]

LONGEST_TERM = 1000  # characters
LONGEST_ABBREVIATION = 6  # letters

# Words are the same whichever tokens the model reads. For ASCII, `re` is faster.
_WORD = regex.compile(f"({TOKENISERS['alphanumeric'].pattern})", regex.V1)
_ASCII_WORD = re.compile(r"([A-Za-z0-9]+|\S)", re.ASCII)
_DASHES = re.compile(f"[{DASHES}]")
_APOSTROPHES = re.compile(f"[{APOSTROPHES}]")
# A soft hyphen may be followed by the line break that it allowed.
_INVISIBLE = re.compile(f"\u00ad\r?\n|{INVISIBLE.pattern}")
# A heading such as "Arthritis, Rheumatoid", which running text has in the opposite order.
_INVERTED = re.compile(r"[^,]+(?:, [A-Z][^,]+)+")
# A symbol such as AND-1, which in lower case is ordinary text.
_WORD_AND_NUMBER = re.compile(r"(A|ALL|AND|AS|AT|BY|FOR|IN|IS|MOST|OF|ON|OR|THE|TO|WAS) \d+")
# The hyphen in "IL-2", "IL - 2" or a wrapped line, but not the minus in "CD4- cells".
_JOINING_HYPHEN = re.compile(r"-(?:(?<=\S-)(?=[\w(\[]|\r?\n *[a-z\d])|(?<=\s-)(?=\s))")


class Dictionary:
    """Terms with their types. A spelling is a term's tokens with single spaces between them.

    So matching ignores spacing and joining hyphens. It also ignores letter case, except in an
    abbreviation, or where the text has exactly one of several listed spellings.
    """

    def __init__(self, spellings: dict[str, tuple[str, ...]]) -> None:
        self.spellings = spellings
        # Each spelling in lower case, with the types that it has in any case, which may be none.
        self._folded = _merged(
            (spelling.casefold(), () if _is_abbreviation(spelling) else types)
            for spelling, types in spellings.items()
        )
        # For each first three words of a term, the numbers of words in the terms that start so.
        longer = (folded.split(" ") for folded in self._folded if folded.count(" ") > 1)
        self._lengths = _merged((" ".join(words[:3]), (len(words),)) for words in longer)

    @classmethod
    def of(cls, terms: Terms, known_types: Iterable[str] = ()) -> Self:
        """Types that differ only in case are merged, and spelled as in `known_types` if there."""
        names = {_type_key(type_): (type_,) for type_ in known_types}
        too_long, inverted = 0, []

        def entries() -> Iterator[tuple[str, tuple[str, ...]]]:
            nonlocal too_long
            for term, type_ in _pairs(terms):
                if len(term) > LONGEST_TERM:
                    too_long += 1
                elif spelling := _spelling(term):
                    yield spelling, (types := names.setdefault(_type_key(type_), (type_,)))
                    if "," in term and _INVERTED.fullmatch(term):
                        inverted.append((_spelling(" ".join(reversed(term.split(",")))), types))

        spellings = _merged(entries())
        if not spellings:
            raise Error(f"the dictionary contains no term of 1 to {LONGEST_TERM:,} characters")
        if too_long:
            log.warning("left out terms of over %s characters (%d)", f"{LONGEST_TERM:,}", too_long)
        dictionary = cls(_merged(chain(spellings.items(), inverted)) if inverted else spellings)
        types = listing(dictionary.types, 8)
        log.info("dictionary: terms (%s) of the types %s", f"{len(spellings):,}", types)
        return dictionary

    @classmethod
    def load(cls, path: Path) -> Self:
        """Open what `save` wrote."""
        return cls({term: tuple(types) for term, types in json.loads(path.read_bytes()).items()})

    def save(self, path: Path) -> None:
        path.write_bytes(self._as_json())

    @cached_property
    def types(self) -> tuple[str, ...]:
        return tuple(sorted(set().union(*set(self.spellings.values()))))

    @cached_property
    def digest(self) -> str:
        """A hash of the terms and types, which does not depend on the file's format."""
        return hashlib.sha256(self._as_json()).hexdigest()[:12]

    def _as_json(self) -> bytes:
        return json.dumps(self.spellings).encode()

    def annotate(
        self,
        document: Document,
        predicted: Iterable[Mention],
        split: Sequence[Sentence],
        flat: bool,
        wanted: Container[str] | None = None,
    ) -> tuple[Mention, ...]:
        """The terms in a document, with each of the `predicted` mentions that fits beside them.

        The longest terms are placed first, and the model's mentions last. A mention is dropped if
        it crosses a placed term or has the same span, and with `flat` if it overlaps one at all.
        `split` has the document's sentences. Terms whose types are not `wanted` are ignored.
        """
        text, fits = document.text, _Boundaries(document, split).allow
        found = [place for place in self._occurrences(text) if fits(*place[:2])]
        if not found:
            return tuple(predicted)
        placed, kept = _Placed(len(text), flat), []
        for start, end, types in sorted(found, key=lambda at: (at[0] - at[1], at[0])):
            types = tuple(type_ for type_ in types if wanted is None or type_ in wanted)
            if types and placed.leave_room_for(start, end):
                placed.add(start, end)
                for type_ in types[: 1 if flat else None]:
                    kept.append(Mention(start, end, type_, text[start:end], 1.0))
        kept += [m for m in predicted if placed.leave_room_for(m.start, m.end)]
        return tuple(sorted(kept, key=lambda m: (m.start, -m.end)))

    def _occurrences(self, text: str) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        """The offsets and types of every listed term."""
        hidden = [] if text.isascii() else [found.span() for found in _INVISIBLE.finditer(text)]
        pieces = _pieces(_plain(text))
        offsets = _with_hidden(list(accumulate(map(len, pieces))), hidden)
        spelled = unicodedata.normalize("NFC", " ".join(pieces[1::2]))
        words, folded = spelled.split(" "), spelled.casefold().split(" ")
        # Few words start a term, and `compress` passes over the others faster than a loop would.
        places = [
            (k, k + n)
            for n in (1, 2)
            for k in compress(count(), map(self._folded.__contains__, _runs(folded, n)))
        ]
        openings = list(map(self._lengths.get, _runs(folded, 3)))
        for k in compress(count(), openings):
            places += [(k, k + n) for n in openings[k] or () if k + n <= len(words)]
        for first, after in places:
            if (in_any_case := self._folded.get(" ".join(folded[first:after]))) is not None and (
                types := self.spellings.get(" ".join(words[first:after]), in_any_case)
            ):
                yield offsets[2 * first], offsets[2 * after - 1], types


class _Boundaries:
    """Checks that a match respects the document's tokens and sentences.

    Our sentence breaks can be wrong, as in "St. John's wort", so only those at a line's end count.
    """

    def __init__(self, document: Document, split: Sequence[Sentence]) -> None:
        self.document, self.split = document, split
        self.sentence_starts = [sentence.start for sentence in split]
        has_tokens = any(sentence.tokens for sentence in document.sentences)
        tokens = [token for sentence in split for token in sentence.tokens] if has_tokens else []
        self.starts, self.ends = {start for start, _ in tokens}, {end for _, end in tokens}

    def allow(self, start: int, end: int) -> bool:
        if self.starts and not (start in self.starts and end in self.ends):
            return False
        k = bisect_right(self.sentence_starts, start) - 1
        if k >= 0 and end <= self.split[k].end:
            return True
        return not self.document.sentences and len(self.document.text[start:end].splitlines()) == 1


class _Placed:
    """The spans accepted so far, indexed to find quickly whether a new one conflicts."""

    def __init__(self, length: int, flat: bool) -> None:
        self.flat, self.spans = flat, set[tuple[int, int]]()
        self.covered = bytearray(length)
        self.ends, self.starts = [0] * (length + 1), [length] * (length + 1)

    def add(self, start: int, end: int) -> None:
        self.spans.add((start, end))
        self.covered[start:end] = b"\1" * (end - start)
        self.ends[start] = max(self.ends[start], end)
        self.starts[end] = min(self.starts[end], start)

    def leave_room_for(self, start: int, end: int) -> bool:
        if 1 not in self.covered[start:end]:
            return True
        return not (
            self.flat
            or (start, end) in self.spans
            or max(self.ends[start + 1 : end], default=end) > end
            or min(self.starts[start + 1 : end], default=start) < start
        )


def _pairs(terms: Any) -> Iterator[tuple[str, str]]:
    """Each term with each of its types."""
    if isinstance(terms, Mapping):
        for term, given in terms.items():
            for type_ in given if given and isinstance(given, list | tuple) else [given]:
                if not (isinstance(term, str) and isinstance(type_, str) and type_.strip()):
                    problem = f"not {quote(term)} to {quote(given)}"
                    raise Error(f"a dictionary maps terms to the names of types, {problem}")
                yield term, type_.strip()
        return
    for path in terms if isinstance(terms, list | tuple) else [terms]:
        if not isinstance(path, str | os.PathLike):
            raise Error("a dictionary is a file, a list of files, or a mapping of terms to types")
        yield from read_terms(expand_home(path))


def _type_key(type_: str) -> str:
    return unicodedata.normalize("NFKC", type_).casefold()


def _merged(entries: Iterable[tuple[str, tuple[_Value, ...]]]) -> dict[str, tuple[_Value, ...]]:
    """Each key with all its distinct values. Most keys occur once, and keep their shared tuple."""
    table: dict[str, tuple[_Value, ...]] = {}
    further: defaultdict[str, list[_Value]] = defaultdict(list)
    for key, values in entries:
        if table.setdefault(key, values) != values:
            further[key] += values
    for key, more in further.items():
        table[key] = tuple(dict.fromkeys([*table[key], *more]))
    return table


def _with_hidden(offsets: list[int], hidden: list[Offsets]) -> list[int]:
    """The tokens' starts and ends in turn, as they are with the `hidden` spans back in the text."""
    if not hidden:
        return offsets
    removed = [0, *accumulate(end - start for start, end in hidden)]
    places = [start - before for (start, _), before in zip(hidden, removed, strict=False)]
    # A hidden character next to a token stays outside it.
    return [
        offset + removed[(bisect_left if k % 2 else bisect_right)(places, offset)]
        for k, offset in enumerate(offsets)
    ]


def _plain(text: str) -> str:
    """Drop invisible characters, unify dashes and apostrophes, and make joining hyphens spaces."""
    if not text.isascii():
        text = _APOSTROPHES.sub("'", _DASHES.sub("-", _INVISIBLE.sub("", text)))
    return _JOINING_HYPHEN.sub(" ", text) if "-" in text else text


def _pieces(text: str) -> list[str]:
    """Spaces and tokens in turn. The list starts and ends with spaces, which may be empty."""
    return (_ASCII_WORD if text.isascii() else _WORD).split(text)


def _runs(words: list[str], length: int) -> Iterator[str]:
    return map(" ".join, zip(*(words[k:] for k in range(length)), strict=False))


def _spelling(term: str) -> str:
    return unicodedata.normalize("NFC", " ".join(_pieces(_plain(term))[1::2]))


def _is_abbreviation(spelling: str) -> bool:
    """Such as "WAS", "A-T" or "As", which in another case may be ordinary words."""
    letters = spelling.replace(" ", "")
    if len(letters) > LONGEST_ABBREVIATION or not letters.isalpha():
        return _WORD_AND_NUMBER.fullmatch(spelling) is not None
    return any(map(str.isupper, letters[1:] if len(letters) > 2 else letters))

"""Count the mentions and documents of each name. An article that occurs twice counts once."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from deepexhaustive.documents import Document
from deepexhaustive.names import Name, Spelling, names_of, spellings_in

log = logging.getLogger(__name__)

_DOI = re.compile(r"10\.\S+")  # which may be part of a link, or have other text after it
_SAMPLE_LENGTH = 30  # letters
_LONG_TEXT = 100  # letters, above which two equal texts are no coincidence


class NameCount(NamedTuple):
    """A name, with its spellings from the most to the least used, and its documents' ids."""

    text: str
    type: str
    mentions: int
    spellings: list[str]
    documents: list[str]


@dataclass(slots=True)
class _Article:
    """What is needed to recognise another copy. Its title and abstract have only their letters."""

    number: int
    pmid: str
    doi: str
    title: str
    length: int  # of the abstract
    samples: list[str]  # three pieces of it, or all of a short one

    def has_copy(self, other: "_Article", abstract: str) -> bool:
        """`abstract` is that of `other`, which shares a key with this article."""
        ids = [(a, b) for a, b in [(self.pmid, other.pmid), (self.doi, other.doi)] if a and b]
        if ids and ids[0][0] != ids[0][1]:
            return False
        if not (self.length and other.length):  # a title alone, which may be just "Editorial"
            is_telling = bool(ids) or len(self.title) >= _SAMPLE_LENGTH
            return is_telling and self.title == other.title != ""
        if min(self.length, other.length) < _LONG_TEXT:
            return self.samples == other.samples
        return any(sample in abstract for sample in self.samples)


class _Copies:
    """Recognises an article that was seen before, also if another database exported it.

    The copies must share a PMID, DOI or title, and some of their abstract if both have one. So the
    rows of a table that are different parts of one article are not copies.
    """

    def __init__(self) -> None:
        self.seen: dict[int, _Article] = {}  # by the hash of each key, to save memory
        self.dropped: set[int] = set()

    def add(self, document: Document, number: int) -> int | None:
        """The number of an earlier copy, if there is one. The shorter of the two is dropped."""
        fields = {k.lower(): str(v).strip().lower() for k, v in document.fields.items() if v}
        pmid = fields["pmid"] if fields.get("pmid", "").isdecimal() else ""
        doi = found[0] if (found := _DOI.search(fields.get("doi", ""))) else ""
        title, text = _letters(fields.get("title", "")), _letters(document.text)
        title = title if text.startswith(title) else ""
        abstract = text.removeprefix(title)
        is_long = len(abstract) >= _LONG_TEXT
        starts = (len(abstract) * k // 4 for k in (1, 2, 3))
        samples = [abstract[k : k + _SAMPLE_LENGTH] for k in starts] if is_long else [abstract]
        new = _Article(number, pmid, doi, title, len(abstract), samples)
        # Readers put the file's name and a colon before an id that an earlier file had.
        id_and_text = document.id.rpartition(":")[2] + text if is_long else ""
        keys = [hash(key) for key in enumerate((pmid, doi, title, id_and_text)) if key[1]]
        earlier = (self.seen[key] for key in keys if key in self.seen)
        old = next((one for one in earlier if one.has_copy(new, abstract)), None)
        self.seen.update(dict.fromkeys(keys, old or new))
        if old is None:
            return None
        old.pmid, old.doi, earlier_number = old.pmid or pmid, old.doi or doi, old.number
        if new.length > old.length:
            old.number, old.length, old.samples = number, new.length, samples
        self.dropped.add(earlier_number if old.number == number else number)
        return earlier_number


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def count_names(documents: Iterable[Document]) -> list[NameCount]:
    """Each name, ordered by its documents and then by its mentions.

    Neighbouring records with one id are parts of one document.
    """
    ids, places = _occurrences(documents)
    grouped: defaultdict[Name, dict[Spelling, list[int]]] = defaultdict(dict)
    for spelling, name in names_of({s: len(set(found)) for s, found in places.items()}).items():
        grouped[name][spelling] = places[spelling]
    groups = list(grouped.values())
    rows = [_row(group, ids) for group in groups]
    uses = Counter(row[:2] for row in rows)
    for k, (row, group) in enumerate(zip(rows, groups, strict=True)):
        # An abbreviation with several meanings would give rows that look the same.
        if uses[row[:2]] > 1 and (
            long := min(filter(None, (s.long_form for s in group)), default="")
        ):
            rows[k] = row._replace(text=f"{row.text} ({long})")
    return sorted(rows, key=lambda row: (-len(row.documents), -row.mentions, row.text, row.type))


def _occurrences(documents: Iterable[Document]) -> tuple[list[str], dict[Spelling, list[int]]]:
    """The records' ids, and for each spelling the number of each of its mentions' document."""
    ids: list[str] = []
    owners: list[int] = []  # of each record, the first record of its document
    places: defaultdict[Spelling, list[int]] = defaultdict(list)
    copies, previous = _Copies(), ""
    for number, document in enumerate(documents):
        ids.append(document.id)
        earlier = copies.add(document, number)
        if earlier is None and document.id and document.id == previous:
            earlier = number - 1
        owners.append(number if earlier is None else owners[earlier])
        previous = document.id
        for spelling in spellings_in(document):
            places[spelling].append(number)
    if copies.dropped:
        log.info("repeated articles (%s) are counted once", f"{len(copies.dropped):,}")
    for found in places.values():
        found[:] = [owners[number] for number in found if number not in copies.dropped]
    return ids, {spelling: found for spelling, found in places.items() if found}


def _row(group: Mapping[Spelling, list[int]], ids: list[str]) -> NameCount:
    """The row's text is the spelling that most documents use; a long form wins a tie."""
    by_text: defaultdict[str, list[int]] = defaultdict(list)
    for spelling, found in group.items():
        by_text[spelling.text] += found
    short = {spelling.text for spelling in group if spelling.long_form}

    def rank(text: str) -> tuple[int, bool, int, int, str]:
        found = by_text[text]
        return -len(set(found)), text in short, -len(found), len(text), text.swapcase()

    texts = sorted(by_text, key=rank)
    numbers = sorted(set().union(*by_text.values()))
    mentions = sum(map(len, by_text.values()))
    return NameCount(texts[0], next(iter(group)).type, mentions, texts, [ids[k] for k in numbers])

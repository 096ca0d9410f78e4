"""Decide which mentions have the same name, and count the mentions and documents of each name.

Names are joined by their spelling and by defined abbreviations. The rules only compare strings, are
those of English, and know nothing of synonyms. An article that occurs twice counts once.
"""

import logging
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from deepexhaustive.documents import Document, Mention
from deepexhaustive.text.tokens import INVISIBLE

DASHES = "\u2010-\u2014\u2212"
APOSTROPHES = "\u2018\u2019\u2032\u00b4"

_GREEK = {
    code: f" {unicodedata.name(chr(code)).split()[-1].lower().replace('lamda', 'lambda')} "
    for code in range(ord("α"), ord("ω") + 1)
}
# Spaces, and hyphens between words. The sign of "CD4- cells" or "c.-12G>A" belongs to the name.
_GAP = re.compile(r" - | -(?=[^\W\d]{2})|(?<=[\w)\]])-(?=[\w(\[]| \d)| ")
_BRITISH = [
    (re.compile(british), american)
    for british, american in [
        (r"(?<=\w\w)our", "or"),
        (r"[ao]e(?=\w)", "e"),
        ("sulph", "sulf"),
        ("leuco", "leuko"),
        ("aluminium", "aluminum"),
        (r"(?<=[bt])re(?=s?$)", "er"),
        (r"(?<=\w{3}[iy])s(?=ation|ed$|ing$|er)", "z"),
    ]
]
# The endings of plurals, each with that of its singular. The first that gives a known name counts.
_PLURALS = [
    *[("s", ""), ("ies", "y"), ("ses", "sis"), ("ses", "s"), ("xes", "x"), ("hes", "h")],
    *[("ae", "a"), ("i", "us"), ("mata", "ma"), ("bacteria", "bacterium")],
    *[("mice", "mouse"), ("men", "man"), ("children", "child")],
]
_LONGEST_NAME = 200  # characters; a longer mention is not searched for an abbreviation
_LONGEST_SYMBOL = 5  # letters
_BRACKET = re.compile(r"\s?[(\[]([^()\[\];,]{2,100})[)\];,]")
_SMALL_WORDS = {"a", "and", "for", "in", "of", "the", "to", "with"}
# An abbreviation of two characters, such as RA, has too many meanings to be guessed.
_SHORTEST_TO_GUESS = 3
_CLEAR_MAJORITY = 0.75
_DOI = re.compile(r"10\.\S+")  # which may be part of a link, or have other text after it
_SAMPLE_LENGTH = 30  # letters
_LONG_TEXT = 100  # letters, above which two equal texts are no coincidence

log = logging.getLogger(__name__)


class Spelling(NamedTuple):
    """A mention's text and type, with the long form that its own document gives it, if any."""

    text: str
    type: str
    long_form: str = ""


class Name(NamedTuple):
    """What the spellings of one name have in common."""

    key: str
    type: str


def spellings_in(document: Document) -> list[Spelling]:
    """The spelling of each of the document's mentions."""
    texts = [
        _tidy(" ".join(document.text[a:b] for a, b in m.fragments or [(m.start, m.end)]))
        for m in document.mentions
    ]
    long_forms: dict[str, str] = {}
    for short, long in _definitions(document, texts):
        long_forms.setdefault(_key(short), long)
    return [
        Spelling(text, mention.type, long_forms.get(_key(text), ""))
        for text, mention in zip(texts, document.mentions, strict=True)
    ]


def names_of(documents: Mapping[Spelling, int]) -> dict[Spelling, Name]:
    """The name of each spelling, given the number of documents in which each one occurs.

    Where a document does not define an abbreviation, it has the meaning that a clear majority of
    the other documents give it. Without such a majority it is a name of its own.
    """
    texts = {(s.long_form or s.text, s.type) for s in documents}
    known = {Name(_key(text), type_) for text, type_ in texts}
    words = {Name(_key(text), type_) for text, type_ in texts if text[-1:].islower()}
    singulars = {
        Name(_key(text), type_): singular
        for text, type_ in sorted(texts)
        if (singular := _singular(text, type_, known, words))
    }

    def name_of(text: str, type_: str) -> Name:
        return singulars.get(name := Name(_key(text), type_), name)

    meanings: defaultdict[Name, Counter[Name]] = defaultdict(Counter)
    for (text, type_, long_form), number in documents.items():
        if long_form:
            meanings[name_of(text, type_)][name_of(long_form, type_)] += number
    usual = {}
    for short, votes in meanings.items():
        ((long, number),) = votes.most_common(1)
        if len(short.key) >= _SHORTEST_TO_GUESS and number >= _CLEAR_MAJORITY * votes.total():
            usual[short] = long
    names = {s: name_of(s.long_form or s.text, s.type) for s in documents}
    return {s: name if s.long_form else usual.get(name, name) for s, name in names.items()}


def abbreviates(short: str, long: str) -> bool:
    """Whether the letters of `short` occur in order in `long` (Schwartz and Hearst, 2003)."""
    letters, text = [c for c in short.lower() if c.isalnum()], long.lower()
    rest = iter(text)
    return (
        1 < len(letters) < len(text) and letters[0] == text[0] and all(c in rest for c in letters)
    )


def _tidy(text: str) -> str:
    return " ".join((text if text.isascii() else INVISIBLE.sub("", text)).split())


@lru_cache(maxsize=1 << 16)
def _key(text: str) -> str:
    """The text without differences of case, hyphens, spacing, Greek letters or British spelling."""
    if not text.isascii():
        text = re.sub(f"[{APOSTROPHES}]", "'", text)
        text = re.sub(f"[{DASHES}]", "-", unicodedata.normalize("NFKC", text))
    text = re.sub(r"(?<=[A-Z]{2})s$|(?<=\w{3})'[sS]\b", "", text)  # "NSAIDs" and "Crohn's"
    if len(text) <= 2 and text.isalpha():  # CO is not Co
        return text
    key = ""
    words = [word for part in _GAP.split(text) for word in part.lower().translate(_GREEK).split()]
    for k, word in enumerate(words):
        # "IL-1-1" is not "IL-11", and "protein S" is not "proteins".
        is_last_letter = 0 < k == len(words) - 1 and len(word) == 1 and word.isalpha()
        after_word = words[k - 1].isalpha() and len(words[k - 1]) > 4
        if (key[-1:].isdecimal() and word[0].isdecimal()) or (is_last_letter and after_word):
            key += " "
        key += re.sub(r"[a-z]{5,}", _american, word)
    return key.capitalize() if re.match("[a-z][A-Z]{2}", text) else key  # eGFR is not EGFR


def _american(match: re.Match[str]) -> str:
    word = match[0]
    for british, american in _BRITISH:
        word = british.sub(american, word)
    return word


def _singular(text: str, type_: str, known: set[Name], words: set[Name]) -> Name | None:
    """The known name of which the text is the plural.

    A short word may be a symbol, such as RAS or kras. So it must be in lower case, and its singular
    must be among the `words`, which are the names with a spelling that ends in lower case.
    """
    word = re.split(r"[\W\d]", text)[-1]
    if word.endswith(("ss", "SS")):
        return None
    if len(word) <= _LONGEST_SYMBOL:
        if not (word.lower() == "men" or (word.islower() and len(word) >= 4)):
            return None
        known = words
    candidates = (
        Name(_key(text[: -len(plural)] + singular), type_)
        for plural, singular in _PLURALS
        if word.lower().endswith(plural)
    )
    return next((name for name in candidates if name in known), None)


def _definitions(document: Document, texts: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The abbreviations that the document defines, each with its long form."""
    text = document.text
    ending_at: defaultdict[int, list[Mention]] = defaultdict(list)
    for mention in document.mentions:
        if mention.end - mention.start <= _LONGEST_NAME:
            ending_at[mention.end].append(mention)
    for mention, own in zip(document.mentions, texts, strict=True):
        if len(own) > _LONGEST_NAME:
            continue
        start, end = mention.start, mention.end
        if start and text[start - 1] in "([" and text[end : end + 1] in tuple(")];,"):
            before = text[max(0, start - _LONGEST_NAME) : start - 1].rstrip()
            gap = len(text[max(0, start - _LONGEST_NAME) : start - 1]) - len(before)
            annotated = [_tidy(text[m.start : m.end]) for m in ending_at[start - 1 - gap]]
            candidates = [*_spelled_out(own, before), *sorted(annotated, key=len, reverse=True)]
            yield from ((own, long) for long in candidates if _defines(own, long))
        if (after := _BRACKET.match(text, end)) and _defines(own, long := _tidy(after[1])):
            is_annotated = any(m.start == after.start(1) for m in ending_at[after.end(1)])
            if is_annotated or long in _spelled_out(own, long):  # "TNF (tumor necrosis factor)"
                yield own, long
        if inner := _BRACKET.search(own):  # "interleukin (IL)-6" as one mention
            head, tail = own[: inner.start()], own[inner.end() :]
            if inner[0].endswith(")") and _defines(inner[1], head):
                yield own, head + tail
                yield inner[1] + tail, head + tail


def _spelled_out(short: str, before: str) -> Iterator[str]:
    """The last words of `before`, if their initials are the abbreviation."""
    letters, initials = re.sub(r"\W|(?<=[A-Z]{2})s$", "", short).lower(), ""
    for word in reversed(list(re.finditer(r"[^\W_]+(?:['’]s)?", before))):
        if word[0] not in _SMALL_WORDS or letters.endswith(word[0][0] + initials):
            initials = (word[0] if word[0].isdecimal() else word[0][0].lower()) + initials
        if not letters.endswith(initials):
            return
        if initials == letters:
            yield _tidy(before[word.start() :])
            return


def _defines(short: str, long: str) -> bool:
    """Stricter than `abbreviates`, which also accepts "IL-11 (IL-1)"."""
    return (
        len(short) <= min(12, len(long) - 4)
        and not short.islower()
        and short.lower() not in long.lower().split()
        and abbreviates(_key(short), _key(long))
    )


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

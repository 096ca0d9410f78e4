"""Decide which mentions have the same name: by their spelling, and by defined abbreviations.

The rules only compare strings, and are those of English. They know nothing of synonyms.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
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

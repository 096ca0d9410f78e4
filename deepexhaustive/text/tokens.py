"""Split text into sentences and tokens, with character offsets into the untouched text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import regex

from deepexhaustive.documents import Document, Offsets, Sentence
from deepexhaustive.text.languages import DEFAULT_LANGUAGE
from deepexhaustive.text.sentences import sentence_ends

# Scripts that are written without spaces get one token per character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = rf"(?:[A-Za-z0-9]++|[[\p{{L}}\p{{N}}\p{{M}}]--[\x00-\x7f{_UNSPACED}]])++"
_SPACE = r"\s\u200b\ufeff"
_CHARACTER = rf"[^{_SPACE}]\p{{M}}*+"
_COMPOUND = rf"{_WORD}(?:(?:[\-\u2010\u2011/+]++|\.|(?<=\d)[,:](?=\d)){_WORD})*+[\-+]*+"
_ENDING = r"(?i:n['’]t|['’](?:s|re|ve|ll|d|m))\b"
_TREEBANK = (
    _ENDING,
    rf"\p{{L}}{{1,20}}(?={_ENDING})",
    r"\p{L}{1,6}['’](?=\p{L}|$)",  # l', qu', dell'
    r"(?:\p{L}\.){2,}",  # U.S.
    rf"[@#]{_WORD}(?:_++{_WORD})*+",
)
# The change of one amino acid, as in V600E or Val66Met. It is often joined to its gene's name.
_SUBSTITUTION = r"(?:[A-Z]\d{2,4}[A-Z]|[A-Z][a-z]{2}\d{1,4}[A-Z][a-z]{2})\b"
_HAS_DIGIT = r"(?=[A-Za-z]{0,15}+\d)"  # only to pass over ordinary words quickly
_BEFORE_SUBSTITUTION = rf"{_HAS_DIGIT}(?:[A-Za-z0-9]{{3,12}}?|[a-z]{{1,2}})(?={_SUBSTITUTION})"

# From fine to coarse. Model files name these, so a pattern never changes once it is released.
TOKENISERS = {
    "characters": regex.compile(_CHARACTER, regex.V1),
    "alphanumeric": regex.compile(rf"{_WORD}|{_CHARACTER}", regex.V1),
    "hyphenated": regex.compile(rf"{_COMPOUND}|{_CHARACTER}", regex.V1),
    "treebank": regex.compile("|".join([*_TREEBANK, _COMPOUND, _CHARACTER]), regex.V1),
    "whitespace": regex.compile(rf"[^{_SPACE}]++", regex.V1),
    # As alphanumeric, but BRAFV600E is two tokens, and `without_capitals` applies.
    "biomedical": regex.compile(rf"{_BEFORE_SUBSTITUTION}|{_WORD}|{_CHARACTER}", regex.V1),
}
DEFAULT_TOKENISER = "alphanumeric"
BIOMEDICAL = "biomedical"
# After a tokeniser's name, this says that a model also splits the tokens that a document has. It
# then reads a corpus as it reads raw text, whatever that corpus makes of "Mr." or "IL-2".
RETOKENISE = "+recut"
_TREEBANK_ESCAPES = {
    **{"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"},
    **{"``": '"', "''": '"'},
}
# Soft hyphens, marks of the writing direction, and characters of zero width. Scripts such as Thai
# and Persian spell with the last, so those are ignored only after Latin, Greek and Cyrillic text.
INVISIBLE = re.compile(
    "[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff]"
    "(?<![^\0-\u052f\u1e00-\u22ff\ufeff][\u200b-\u200d])"
)


def split_tokens(text: str, tokeniser: str, start: int, end: int) -> tuple[Offsets, ...]:
    """The offsets of the tokens of `text[start:end]`, as if it had no invisible characters."""
    pattern = TOKENISERS[tokeniser.removesuffix(RETOKENISE)]
    if text.isascii() or not (hidden := {m.start() for m in INVISIBLE.finditer(text, start, end)}):
        return tuple([match.span() for match in pattern.finditer(text, start, end)])
    shown = [k for k in range(start, end) if k not in hidden]
    matches = pattern.finditer("".join([text[k] for k in shown]))
    return tuple([(shown[match.start()], shown[match.end() - 1] + 1) for match in matches])


def retokenise(text: str, token: Offsets, tokeniser: str) -> tuple[Offsets, ...]:
    """Split one of a document's own tokens as the model's tokeniser would."""
    if not tokeniser.endswith(RETOKENISE) or text[token[0] : token[1]] in _TREEBANK_ESCAPES:
        return (token,)
    return split_tokens(text, tokeniser, *token) or (token,)


def words_of(text: str, tokens: Sequence[Offsets], tokeniser: str) -> list[str]:
    """The words that a model reads at these offsets."""
    words = [text[start:end] for start, end in tokens]
    if not text.isascii():
        words = [word if word.isascii() else INVISIBLE.sub("", word) or word for word in words]
    if tokeniser.startswith(BIOMEDICAL):
        words = without_capitals(words)
    return (
        list(map(_TREEBANK_ESCAPES.get, words, words)) if tokeniser.endswith(RETOKENISE) else words
    )


def without_capitals(words: list[str]) -> list[str]:
    """A sentence that is printed in capitals, in lower case. Symbols such as BRCA1 keep theirs.

    To differ from a list of symbols, it needs three words, and one with at least seven letters.
    """
    if not "".join(words).isupper():
        return words
    lengths = [len(word) for word in words if word.isalpha()]
    if len(lengths) < 3 or max(lengths) < 7:
        return words
    return [word.lower() if word.isalpha() and len(word) > 1 else word for word in words]


def split_sentences(text: str, language: str = DEFAULT_LANGUAGE) -> Iterator[Sentence]:
    """The sentences of a text, without their tokens or the white space around them."""
    start = 0
    for end in sentence_ends(text, language):
        piece = text[start:end]
        if piece.strip():
            yield Sentence(end - len(piece.lstrip()), start + len(piece.rstrip()))
        start = end


def tokenise(
    document: Document, tokeniser: str = DEFAULT_TOKENISER, *, language: str = DEFAULT_LANGUAGE
) -> Document:
    """Give a document the sentences and tokens that it lacks. Those that it has are kept."""
    sentences = (
        sentence
        if sentence.tokens
        else Sentence(
            sentence.start,
            sentence.end,
            split_tokens(document.text, tokeniser, sentence.start, sentence.end),
        )
        for sentence in document.sentences or split_sentences(document.text, language)
    )
    return replace(document, sentences=tuple(s for s in sentences if s.tokens))

"""The one data model. Offsets count characters, start at 0, and ends are exclusive."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from deepexhaustive.errors import Error

Offsets = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Mention:
    """A typed stretch of a document's text.

    `score` is a tagger's confidence, from 0 to 1. A discontinuous mention lists its `fragments`,
    and runs from the start of the first to the end of the last.
    """

    start: int
    end: int
    type: str
    text: str = ""
    score: float | None = None
    fragments: tuple[Offsets, ...] = ()


@dataclass(frozen=True, slots=True)
class Sentence:
    """A stretch of a document's text, with its tokens if they are known."""

    start: int
    end: int
    tokens: tuple[Offsets, ...] = ()


@dataclass(frozen=True, slots=True)
class Document:
    """A text with its mentions, and with its sentences if they are known."""

    id: str
    text: str
    mentions: tuple[Mention, ...] = ()
    sentences: tuple[Sentence, ...] = ()

    def words(self, sentence: Sentence) -> list[str]:
        """The text of each token of one of this document's sentences."""
        text = self.text
        return [text[start:end] for start, end in sentence.tokens]


def with_valid_offsets(document: Document) -> Document:
    """The document itself, unless a mention lies outside its text."""
    for m in document.mentions:
        if not 0 <= m.start <= m.end <= len(document.text):
            raise Error(f"document {document.id!r}: {m.start} to {m.end} is not within its text")
    return document


def from_tokens(
    id: str, sentences: Iterable[tuple[Sequence[str], Iterable[tuple[int, int, str]]]]
) -> Document:
    """Build a document from each sentence's words and its (start, end, type) spans of tokens.

    The text has a space between tokens and a line break between sentences.
    """
    lines: list[str] = []
    placed: list[Sentence] = []
    mentions: list[Mention] = []
    position = 0
    for words, spans in sentences:
        if not words:
            continue
        line, origin, tokens = " ".join(words), position, []
        for word in words:
            tokens.append((position, position + len(word)))
            position += len(word) + 1
        for first, after, type_ in spans:
            start, end = tokens[first][0], tokens[after - 1][1]
            mentions.append(Mention(start, end, type_, line[start - origin : end - origin]))
        lines.append(line)
        placed.append(Sentence(origin, position - 1, tuple(tokens)))
    return Document(id, "\n".join(lines), tuple(mentions), tuple(placed))

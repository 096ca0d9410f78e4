"""The one data model. Offsets count characters, start at 0, and ends are exclusive."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Offsets = tuple[int, int]
MENTION_COLUMNS = ("document", "start", "end", "type", "text", "score", "fragments")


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
    """A text with its mentions, and with its sentences if they are known.

    `fields` has the other columns of a row of a table, such as its year, by their names.
    """

    id: str
    text: str
    mentions: tuple[Mention, ...] = ()
    sentences: tuple[Sentence, ...] = ()
    fields: Mapping[str, Any] = field(default_factory=dict, kw_only=True, hash=False, repr=False)

    def words(self, sentence: Sentence) -> list[str]:
        """The text of each token of one of this document's sentences."""
        text = self.text
        return [text[start:end] for start, end in sentence.tokens]

    def mention_rows(self) -> list[dict[str, Any]]:
        """A row for each mention, with this document's id and fields, as for `pandas.DataFrame`."""
        fields, rows = fields_apart_from(self, MENTION_COLUMNS), []
        for m in self.mentions:
            text = " ".join(self.text[a:b] for a, b in m.fragments or [(m.start, m.end)])
            values = self.id, m.start, m.end, m.type, text, m.score, m.fragments
            rows.append(dict(zip(MENTION_COLUMNS, values, strict=True)) | fields)
        return rows

    def _repr_html_(self) -> str:
        from deepexhaustive.boxes import notebook_html  # only a notebook pays for this import

        return notebook_html(str(self.id), self)


def fields_apart_from(document: Document, taken: Collection[str]) -> dict[str, Any]:
    """A document's fields, with `input_` before each name that an output uses for its own."""
    fields = {}
    for name, value in document.fields.items():
        free = name
        while free.lower() in taken or (free != name and free in document.fields):
            free = f"input_{free}"
        fields[free] = value
    return fields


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

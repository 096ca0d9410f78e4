"""For the readers of formats that hold tokens in place of the text."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from deepexhaustive.documents import Document, Mention, Sentence


class TokenSentence(NamedTuple):
    """Spans: (first token, token after the last, type). No space follows an `unspaced` token."""

    words: Sequence[str]
    spans: Iterable[tuple[int, int, str]]
    unspaced: Collection[int] = ()


def to_document(id_: str, sentences: Iterable[TokenSentence]) -> Document:
    """`documents.from_tokens`, for files that may say where the text had no space."""
    lines, placed, mentions, origin = [], [], [], 0
    for words, spans, unspaced in sentences:
        parts, tokens, position = [], [], origin
        for number, word in enumerate(words):
            tokens.append((position, position + len(word)))
            parts.append(word if number in unspaced or number == len(words) - 1 else f"{word} ")
            position += len(parts[-1])
        lines.append("".join(parts))
        for first, after, type_ in spans:
            start, end = tokens[first][0], tokens[after - 1][1]
            mentions.append(Mention(start, end, type_, lines[-1][start - origin : end - origin]))
        placed.append(Sentence(origin, position, tuple(tokens)))
        origin = position + 1
    return Document(id_, "\n".join(lines), tuple(mentions), tuple(placed))

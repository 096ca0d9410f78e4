"""For the formats that hold tokens in place of the text."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from deepexhaustive.documents import Document, Mention, Sentence
from deepexhaustive.formats.common.losses import count_scores

if TYPE_CHECKING:
    from deepexhaustive.text.examples import Example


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


def token_sentences(
    documents: Iterable[Document], left_out: Counter[str]
) -> Iterator[tuple[str, list["Example"]]]:
    """Each document's id and sentences. One warning counts the mentions that do not fit tokens."""
    # The tokenisers are slow to import, and readers do not need them.
    from deepexhaustive.text.examples import to_examples, warn_about

    skipped_mentions: Counter[str] = Counter()
    for document in documents:
        count_scores(document, left_out)
        sentences = to_examples([document], skipped_mentions=skipped_mentions)
        left_out["documents without a token"] += not sentences
        if sentences:
            yield document.id, sentences
    warn_about(skipped_mentions)

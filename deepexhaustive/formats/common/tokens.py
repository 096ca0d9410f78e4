"""Convert between documents and tokenised sentences, for formats that store only tokens."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from deepexhaustive.documents import Document, Mention, Offsets, Sentence
from deepexhaustive.formats.common.left_out import count_scores
from deepexhaustive.formats.common.tags import TokenSpan

if TYPE_CHECKING:
    from deepexhaustive.text.examples import Example


class TokenSentence(NamedTuple):
    """No space follows an `unspaced` word. An empty word is a space in the text, but no token."""

    words: Sequence[str]
    spans: Iterable[TokenSpan]
    unspaced: Collection[int] = ()


def to_document(id_: str, sentences: Iterable[TokenSentence]) -> Document:
    """`documents.from_tokens`, for files that may say where the text had no space."""
    lines, placed, mentions, origin = [], [], [], 0
    for words, spans, unspaced in sentences:
        gap, position = "", origin
        parts: list[str] = []
        tokens: list[Offsets] = []
        before = [0]  # for each word, the number of tokens before it
        for number, word in enumerate(words):
            if word:
                parts += gap, word
                position += len(gap) + len(word)
                tokens.append((position - len(word), position))
            gap = " " if tokens and not (word and number in unspaced) else ""
            before.append(len(tokens))
        if not tokens:
            continue
        lines.append(line := "".join(parts))
        for first, after, type_ in spans:
            if before[first] < before[after]:
                start, end = tokens[before[first]][0], tokens[before[after] - 1][1]
                mentions.append(Mention(start, end, type_, line[start - origin : end - origin]))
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

"""For writers: replace or drop what a format cannot hold, and count it in `left_out`."""

import re
from collections import Counter

from deepexhaustive.documents import Document, Mention

_SURROGATE = re.compile("[\ud800-\udfff]")


def replace_unfit(
    unfit: re.Pattern[str], by: str, text: str, left_out: Counter[str], what: str
) -> str:
    """The text with `by` for each match of `unfit`. Each counts as `what` in `left_out`."""
    text, count = unfit.subn(by, text)
    left_out[what] += count
    return text


def to_utf8(text: str, left_out: Counter[str]) -> bytes:
    """UTF-8 cannot hold half of a surrogate pair. U+FFFD takes its place, so offsets still hold."""
    return replace_unfit(_SURROGATE, "\ufffd", text, left_out, "halves of surrogate pairs").encode()


def continuous_mentions(document: Document, left_out: Counter[str]) -> list[Mention]:
    """The mentions that are one stretch of text, which is all that most editors can mark."""
    left_out["discontinuous mentions"] += sum(bool(m.fragments) for m in document.mentions)
    left_out["empty mentions"] += sum(m.start == m.end for m in document.mentions)
    return [m for m in document.mentions if m.start < m.end and not m.fragments]


def count_scores(document: Document, left_out: Counter[str]) -> None:
    left_out["scores"] += sum(mention.score is not None for mention in document.mentions)


def count_scores_and_tokens(document: Document, left_out: Counter[str]) -> None:
    count_scores(document, left_out)
    left_out["sentence and token offsets"] += len(document.sentences)

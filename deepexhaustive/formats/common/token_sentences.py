"""For the writers of formats that hold tokens in place of the text."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.losses import count_scores

if TYPE_CHECKING:
    from deepexhaustive.text.examples import Example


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

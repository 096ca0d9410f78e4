"""For the writers of formats that hold tokens and no text."""

from collections import Counter
from collections.abc import Iterable, Iterator

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.sink import Sink
from deepexhaustive.text.examples import SECOND_TYPE, Example, to_examples, warn_about


def token_sentences(documents: Iterable[Document], sink: Sink) -> Iterator[tuple[str, Example]]:
    """Each sentence with its document's id. One warning counts the mentions that do not fit."""
    skipped_mentions: Counter[str] = Counter()
    for document in documents:
        sink.notes["scores"] += sum(m.score is not None for m in document.mentions)
        for example in to_examples([document], skipped_mentions=skipped_mentions):
            yield document.id, example
    del skipped_mentions[SECOND_TYPE]  # these formats hold both
    warn_about(skipped_mentions)

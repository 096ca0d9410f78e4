"""The figures of `stats`: a corpus as its file gives it, and as the model would see it."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from deepexhaustive.documents import Document
from deepexhaustive.scoring.counts import Span
from deepexhaustive.scoring.levels import inner
from deepexhaustive.scoring.statistics import describe
from deepexhaustive.text.examples import to_examples


def describe_corpus(
    documents: Sequence[Document], skipped_mentions: Counter[str]
) -> dict[str, Any]:
    """Counts, as JSON.

    `sentences` are the file's own, if it marks any. `levels`, `depth` and `lengths` are of the
    mentions that fit tokens and sentences; `skipped_mentions` counts the rest. `coverage[k]` is
    the percentage of all distinct mentions that regions of up to k + 1 tokens can hold.
    """
    mentions = [(unit, m) for unit, document in enumerate(documents) for m in document.mentions]
    distinct = {(Span(unit, m.start, m.end, m.type), m.fragments) for unit, m in mentions}
    fitted = describe(to_examples(documents, skipped_mentions=skipped_mentions))
    return fitted | {
        "documents": len(documents),
        "sentences": sum(len(d.sentences) for d in documents) or fitted["sentences"],
        "mentions": len(mentions),
        "distinct": len(distinct),
        "discontinuous": sum(bool(mention.fragments) for _, mention in mentions),
        "inner": len(inner(span for span, fragments in distinct if not fragments)),
        "types": dict(sorted(Counter(mention.type for _, mention in mentions).items())),
        "coverage": [100 * held / len(distinct) for held in accumulate(fitted["lengths"])],
    }

"""Corpus statistics, for the paper's Table 1 and for `stats`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

from deepexhaustive.documents import Document
from deepexhaustive.metrics import Span, by_level, depth, gold_spans, inner
from deepexhaustive.text.examples import Example, split_between_mentions, to_examples
from deepexhaustive.text.languages import DEFAULT_LANGUAGE
from deepexhaustive.text.tokens import DEFAULT_TOKENISER, RETOKENISE


def describe(examples: Sequence[Example]) -> dict[str, Any]:
    """Counts, as JSON. `lengths[k]` is the number of mentions of k + 1 tokens."""
    spans = gold_spans(examples)
    lengths = Counter(span.end - span.start for span in spans)
    return {
        "documents": len({example.document for example in examples}),
        "sentences": len(examples),
        "tokens": sum(len(example.words) for example in examples),
        "mentions": len(spans),
        "types": dict(sorted(Counter(span.type for span in spans).items())),
        "levels": {level: len(members) for level, members in by_level(spans).items()},
        "depth": depth(spans),
        "lengths": [lengths[size] for size in range(1, max(lengths, default=0) + 1)],
    }


def describe_splits(splits: Mapping[str, Sequence[Example]]) -> dict[str, dict[str, Any]]:
    """`describe` each split. A document that spans two splits is counted in the first."""
    described = {}
    seen: set[int] = set()
    for name, examples in splits.items():
        documents = {example.document for example in examples}
        described[name] = describe(examples) | {"documents": len(documents - seen)}
        seen |= documents
    return described


def describe_corpus(
    documents: Sequence[Document],
    skipped_mentions: Counter[str],
    tokeniser: str = DEFAULT_TOKENISER,
    file_sizes: Sequence[int] = (),
) -> dict[str, Any]:
    """Counts, as JSON. `file_sizes` has the number of documents from each of several files.

    `sentences` and `tokens` count a file's own, if it has any. `levels`, `depth` and `lengths`
    describe the mentions that fit the tokens and sentences which training reads, and
    `skipped_mentions` counts the others. `coverage[k]` is the percentage of all distinct mentions
    that fit in a region of k + 1 such tokens.
    """
    mentions = [(unit, m) for unit, document in enumerate(documents) for m in document.mentions]
    distinct = {(Span(unit, m.start, m.end, m.type), m.fragments) for unit, m in mentions}
    split = [split_between_mentions(d, tokeniser, DEFAULT_LANGUAGE) for d in documents]
    fitted = describe(to_examples(split, tokeniser + RETOKENISE, skipped_mentions))
    own, ours = ([len(d.sentences) for d in each] for each in (documents, split))
    files = pairwise([0, *accumulate(file_sizes or [len(documents)])])
    return fitted | {
        "documents": len(documents),
        "sentences": sum(sum(own[a:b]) or sum(ours[a:b]) for a, b in files),
        "tokens": sum(len(sentence.tokens) for d in split for sentence in d.sentences),
        "mentions": len(mentions),
        "distinct": len(distinct),
        "discontinuous": sum(bool(mention.fragments) for _, mention in mentions),
        "inner": len(inner(span for span, fragments in distinct if not fragments)),
        "types": dict(sorted(Counter(mention.type for _, mention in mentions).items())),
        "coverage": [100 * covered / len(distinct) for covered in accumulate(fitted["lengths"])],
    }

"""Score predicted documents against gold ones."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from deepexhaustive.documents import Document
from deepexhaustive.metrics import Counts, Span, count, count_by, count_levels
from deepexhaustive.reports.alignment import GoldText, characters
from deepexhaustive.reports.bootstrap import FEWEST_PARTS, BootstrapUnits, Resampling, interval
from deepexhaustive.reports.error_analysis import Mistake, classify
from deepexhaustive.reports.inputs import (
    PathOrDocuments,
    as_documents,
    types_in,
    warn_if_no_type_is_shared,
    with_common_type_names,
)
from deepexhaustive.reports.passages import context, passages
from deepexhaustive.reports.report import Report, name_of
from deepexhaustive.reports.signature import Signature
from deepexhaustive.text.tokens import DEFAULT_TOKENISER, tokenise
from deepexhaustive.type_selection import Types, parse_types


def score(
    gold: PathOrDocuments, predicted: PathOrDocuments, *, types: Types | None = None
) -> Report:
    """Compare mentions by span and type. Their order and their repeats change nothing.

    Each side is a file's path or a list of documents. The two must hold the same text, apart from
    white space and document breaks; otherwise `Error` names the first difference. Every gold
    mention counts, discontinuous ones too.

    `types`, such as "Gene,protein=Gene", keeps some types on both sides and renames those with =.
    """
    names, selection = (name_of(predicted), name_of(gold)), parse_types(types)
    gold, predicted = with_common_type_names(
        selection, as_documents(gold, "gold"), as_documents(predicted, "predicted")
    )
    report = make_report(
        gold, predicted, types=selection, tokens=token_source(gold, DEFAULT_TOKENISER)
    )
    warn_if_no_type_is_shared(types_in(gold), types_in(predicted), "the prediction")
    return replace(report, system_name=names[0], gold_name=names[1])


def make_report(gold: list[Document], predicted: list[Document], **signature: object) -> Report:
    """`score`, for documents that are already checked, with more parts for the signature."""
    text = GoldText([tokenise(document) for document in gold])
    true, guessed = text.spans(text.documents), text.spans(predicted)
    lengths = {span: text.count_tokens(span) for span in {*true, *guessed}}
    by_length = count_by(lambda span: str(lengths[span]), true, guessed)

    errors = {}
    for error in classify(set(true), set(guessed)):
        gold_id, wanted = true[error.gold] if error.gold else (None, None)
        predicted_id, given = guessed[error.predicted] if error.predicted else ("", None)
        document = gold_id or predicted_id
        errors[error] = Mistake(error.kind, document, wanted, given, context(text, error))

    parts = BootstrapUnits(text, true)
    (tallies,) = parts.tallies(true.keys(), guessed.keys())
    resampling = Resampling(parts.unit, tallies.shape[1])
    data = gold_digest(gold, true)
    return Report(
        overall=count(true, guessed),
        by_type=count_by(lambda span: span.type, true, guessed),
        by_level=count_levels(true, guessed, lengths.__getitem__),
        by_length={length: by_length[str(length)] for length in sorted(map(int, by_length))},
        by_boundary={"left": _one_side(true, guessed, 1), "right": _one_side(true, guessed, 2)},
        errors=tuple(errors.values()),
        data=data,
        interval=interval(tallies) if resampling.count >= FEWEST_PARTS else None,
        resampling=resampling,
        signature=str(Signature(data=data, match="exact", **signature)),
        _passages=tuple(passages(text, errors, true, guessed)),
    )


def token_source(gold: Iterable[Document], tokeniser: str) -> str:
    """For a signature: "given" if the documents have tokens, or else the tokeniser's name."""
    given = any(sentence.tokens for document in gold for sentence in document.sentences)
    return "given" if given else tokeniser


def gold_digest(gold: Sequence[Document], spans: Iterable[Span]) -> str:
    """A short name for the gold text and mentions, the same whatever their format."""
    content = characters(gold) + repr(sorted(span[1:] for span in spans))
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:8]


def _one_side(gold: Iterable[Span], predicted: Iterable[Span], field: int) -> Counts:
    """Counts in which only the type and one of a span's fields, `start` or `end`, must match."""
    true, guessed = (Counter((s[field], s.type) for s in spans) for spans in (gold, predicted))
    return Counts(true.total(), guessed.total(), (true & guessed).total())

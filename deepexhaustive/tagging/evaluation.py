"""Tag the text of gold documents with a model, and score the result."""

import logging
import os
from collections import Counter
from dataclasses import replace

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.reports.alignment import (
    GENIA_PREFIX,
    PathOrDocuments,
    as_documents,
    common_selection,
    list_types,
    prefix_differs,
    types_in,
    warn_if_no_type_is_shared,
    warn_of_unannotated_types,
    without_prefix,
)
from deepexhaustive.reports.provenance import Overlap, training_fingerprint, training_overlap
from deepexhaustive.reports.scorer import Report, make_report, token_source
from deepexhaustive.reports.thresholds import THRESHOLDS
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.tagging.tagger import Tagger
from deepexhaustive.text.examples import count_too_long, to_examples, warn_about
from deepexhaustive.type_selection import Types, TypeSelection, parse_types

log = logging.getLogger(__name__)


def evaluate(
    gold: PathOrDocuments,
    model: str | os.PathLike[str] | Tagger | None = None,
    *,
    threshold: float | None = None,
    flat: bool = False,
    types: Types | None = None,
) -> Report:
    """Tag the text of `gold` as `tag` would, and score the result against its mentions.

    Every gold mention counts, including those that the model cannot find, which warnings name.
    The report also has the scores at other thresholds, and says if much of the text was in the
    model's training data.

    Args:
        gold: A file's path or a list of documents.
        model: A `Tagger`, or what `Tagger.load` takes; by default the bundled GENIA model.
        threshold: The score that a mention needs; by default the model's own threshold.
        flat: Whether to allow no overlaps, not even nesting.
        types: The types to keep and rename on both sides, as in "Gene,protein=Gene".
    """
    if not isinstance(model, Tagger | str | os.PathLike | None):
        raise Error(f"model must be a Tagger, a path or None, not {type(model).__name__}")
    documents = as_documents(gold, "gold")
    tagger = model if isinstance(model, Tagger) else Tagger.load(model)
    saved, asked = tagger.saved, parse_types(types)
    sides = [types_in(documents), set(tagger.types)]
    prefix = GENIA_PREFIX if prefix_differs(sides) else ""
    selection = common_selection(asked, sides, "the data with the model")
    names = {type_: type_.removeprefix(prefix) for type_ in tagger.types}
    if selection:
        names = {t: selection.names[name] for t, name in names.items() if name in selection.names}

    def renamed(document: Document) -> Document:
        document = without_prefix(document) if prefix else document
        return selection.apply(document) if selection else document

    wanted = selection and TypeSelection(tuple((type_, type_) for type_ in names))
    tagged = tagger.stream_at_thresholds(documents, [threshold, THRESHOLDS[0]], flat, wanted)
    pairs = list(tagger.progress.tracking(tagged, "tagging", len(documents), "documents"))
    predicted, candidates = ([renamed(pair[k]) for pair in pairs] for k in (0, 1))
    true = [renamed(tagger.tokenise(document)) for document in documents]
    _warn_about_types(types_in(true), set(names.values()))
    signature = {"types": asked, "tokens": token_source(documents, saved.tokeniser)}
    dictionary, overlaps = tagger.dictionary and tagger.dictionary.digest, tagger.overlaps(flat)
    if tagger.dictionary_only:
        report = make_report(true, predicted, **signature, dictionary=dictionary, overlaps=overlaps)
        report = replace(report, system_name="a dictionary").named(None, gold)
    else:
        threshold = threshold or tagger.threshold
        report = make_report(
            true,
            predicted,
            **signature,
            model=saved.about.key or None,
            **saved.encoder.resources,
            dictionary=dictionary,
            seed=saved.about.seed,
            threshold=threshold or "argmax",
            overlaps=overlaps,
        )
        name = f"a model of {saved.about.data.partition('#')[0]}"
        report = replace(report, train_overlap=_check_gold(true, saved), system_name=name)
        report = report.named(model, gold).with_thresholds(candidates, threshold)
    warn_of_unannotated_types(report.by_type, selection)
    return report


def _warn_about_types(gold: set[str], known: set[str]) -> None:
    if unknown := gold - known:
        log.warning("the model does not know the types %s", list_types(unknown))
    warn_if_no_type_is_shared(gold, known, "the model")


def _check_gold(gold: list[Document], saved: SavedModel) -> Overlap:
    """Warn of mentions that the model cannot find, and of text that it was trained on."""
    unreachable: Counter[str] = Counter()
    examples = to_examples(gold, saved.tokeniser, unreachable)
    count_too_long(examples, saved.settings.max_region, unreachable)
    warn_about(unreachable, "counted as missed")
    known = training_fingerprint(saved.training_sentences, saved.about.data)
    overlap = training_overlap("gold", (example.words for example in examples), known)
    if overlap.warning:
        log.warning("%s", overlap.warning)
    return overlap

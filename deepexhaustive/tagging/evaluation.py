"""Tag the text of gold documents with a model, and score the result."""

import logging
import os
from collections import Counter
from dataclasses import replace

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
    without_prefix,
)
from deepexhaustive.reports.provenance import training_fingerprint, training_overlap
from deepexhaustive.reports.scorer import Report, make_report, name_of, token_source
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

    Every gold mention counts, also those that the model cannot find. Warnings name those. If
    much of the text was in the model's training data, the report says so in each of its forms.

    Args:
        gold: A file's path or a list of documents.
        model: A `Tagger`, or what `Tagger.load` takes; by default the bundled GENIA model.
        threshold: The confidence that a mention needs; by default the model's own.
        flat: Whether to allow no overlaps, not even nesting.
        types: Those to keep and rename on both sides, as in "Gene,protein=Gene".
    """
    if not isinstance(model, Tagger | str | os.PathLike | None):
        raise Error(f"model must be a Tagger, a path or None, not {type(model).__name__}")
    gold_name, gold = name_of(gold), as_documents(gold, "gold")
    tagger = model if isinstance(model, Tagger) else Tagger.load(model)
    saved = tagger.saved
    tokens = token_source(gold, saved.tokeniser)
    asked, known_types = parse_types(types), set(tagger.types)
    selection = common_selection(asked, [types_in(gold), known_types], "the data with the model")
    prefix = GENIA_PREFIX if prefix_differs([types_in(gold), known_types]) else ""
    wanted = selection and TypeSelection(
        tuple((t, t) for t in tagger.types if t.removeprefix(prefix) in selection.names)
    )
    tagged = tagger.stream(gold, threshold, flat, wanted)
    predicted = list(tagger.progress.tracking(tagged, "tagging", len(gold), "documents"))
    gold = [tagger.tokenise(document) for document in gold]

    if prefix:
        gold, predicted = list(map(without_prefix, gold)), list(map(without_prefix, predicted))
        known_types = {type_.removeprefix(GENIA_PREFIX) for type_ in known_types}
    if selection:
        gold, predicted = list(map(selection.apply, gold)), list(map(selection.apply, predicted))
        known_types = {new for old, new in selection.names.items() if old in known_types}
    _warn_about_types(types_in(gold), known_types)
    skipped_mentions: Counter[str] = Counter()
    examples = to_examples(gold, saved.tokeniser, skipped_mentions)
    count_too_long(examples, saved.settings.max_region, skipped_mentions)
    warn_about(skipped_mentions, "counted as missed")
    known = training_fingerprint(saved.training_sentences, saved.about.data)
    overlap = training_overlap("gold", (example.words for example in examples), known)
    if overlap.warning:
        log.warning("%s", overlap.warning)

    report = make_report(
        gold,
        predicted,
        types=asked,
        tokens=tokens,
        model=saved.about.key or None,
        **saved.encoder.resources,
        dictionary=tagger.dictionary and tagger.dictionary.digest,
        seed=saved.about.seed,
        threshold=threshold or saved.settings.threshold or "argmax",
        overlaps=tagger.overlaps(flat),
    )
    name = name_of(model) or f"a model of {saved.about.data.partition('#')[0]}"
    return replace(report, train_overlap=overlap, system_name=name, gold_name=gold_name)


def _warn_about_types(gold: set[str], known: set[str]) -> None:
    if unknown := gold - known:
        log.warning("the model does not know the types %s", list_types(unknown))
    warn_if_no_type_is_shared(gold, known, "the model")

"""Decode a run's predicted mentions, and export them and the gold ones with their text."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from deepexhaustive import formats
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.documents import Document, from_tokens
from deepexhaustive.errors import Error
from deepexhaustive.formats.registry import SUFFIXES
from deepexhaustive.metrics import Span
from deepexhaustive.runs.record import Record
from deepexhaustive.runtime.protection import protecting
from deepexhaustive.runtime.receipts import writing_into
from deepexhaustive.text.examples import Example
from reproduce.runs import catalogue
from reproduce.runs.experiment import Experiment, in_file_name, own_paths

log = logging.getLogger("deepexhaustive.reproduce")


def predicted_mentions(
    record: Record, split: str, decoding: Mapping[str, Any] | None = None
) -> set[Span]:
    """The mentions that the tables score, unless `decoding` changes `threshold` or `overlaps`."""
    usual: dict[str, Any] = {"threshold": record.settings.threshold, "overlaps": record.overlaps}
    return record.predictions[split].mentions(**usual | dict(decoding or {}))


def export_runs(
    runs: Mapping[Experiment, list[Record]], splits: Sequence[str], folder: Path
) -> None:
    """Write `SPLIT.jsonl` and, for each run, `SPLIT-ROW-seedN.jsonl`.

    If the rows differ in a split's data, each has its own gold file, `SPLIT-ROW.jsonl`.
    """
    loaded = catalogue.load_corpora(experiment for experiment in runs if runs[experiment])
    names = {experiment: in_file_name(experiment.name)[:150] for experiment in loaded}
    if len({name.lower() for name in names.values()}) < len(names):
        names = {experiment: f"{k}-{name}" for k, (experiment, name) in enumerate(names.items(), 1)}
    inputs = [path for experiment in loaded for path in own_paths(experiment.corpus)]
    files: dict[str, Callable[[Path], Path]] = {}
    for split in splits:
        first, *others = (getattr(corpus, split) for corpus in loaded.values())
        shared = all(other == first for other in others)
        for experiment, corpus in loaded.items():
            stem = f"{split}-{names[experiment]}"
            files[split if shared else stem] = partial(write_gold, corpus, split)
            for record in runs[experiment]:
                files[f"{stem}-seed{record.seed}"] = partial(
                    write_predictions, corpus, split, record=record, decoding=experiment.decoding
                )
    with protecting(inputs), writing_into(folder) as draft:
        for stem, write in files.items():
            write(draft / stem)
    log.info("wrote %d files into %s", len(files), folder)


def write_gold(corpus: Corpus, split: str, stem: Path, format: str = "jsonl") -> Path:
    """Write a split's sentences, tokens and mentions. The format adds its suffix to `stem`."""
    return _write(getattr(corpus, split), stem, format)


def write_predictions(
    corpus: Corpus,
    split: str,
    stem: Path,
    format: str = "jsonl",
    *,
    record: Record,
    decoding: Mapping[str, Any] | None = None,
) -> Path:
    """`write_gold`, with a run's mentions in place of the gold ones."""
    examples: list[Example] = getattr(corpus, split)
    if record.data.rpartition("#")[2] != corpus.digest:
        raise Error(f"a run on {record.data} does not fit today's {corpus.name}#{corpus.digest}")
    spans: list[list[tuple[int, int, str]]] = [[] for _ in examples]
    for span in sorted(predicted_mentions(record, split, decoding)):
        spans[span.unit].append((span.start, span.end, span.type))
    tagged = [replace(e, spans=tuple(found)) for e, found in zip(examples, spans, strict=True)]
    return _write(tagged, stem, format)


def _write(examples: Sequence[Example], stem: Path, format: str) -> Path:
    path = stem.with_name(stem.name + SUFFIXES[format])
    formats.write(_documents(examples), path, format)
    return path


def _documents(examples: Sequence[Example]) -> Iterator[Document]:
    """Sentences stay in their documents, because those are what a significance test draws."""
    for number, sentences in groupby(examples, lambda example: example.document):
        yield from_tokens(f"d{number}", [(e.words, e.spans) for e in sentences])

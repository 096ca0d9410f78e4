"""Write a corpus's gold mentions, and the mentions that runs predicted, with their text."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from deepexhaustive import corpora, formats
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.documents import Document, from_tokens
from deepexhaustive.errors import Error
from deepexhaustive.formats.registry import SUFFIXES
from deepexhaustive.runs.record import Record
from deepexhaustive.runtime.files import protecting
from deepexhaustive.runtime.receipts import writing_into
from deepexhaustive.text.examples import Example
from reproduce.beyond.experiments import Comparison
from reproduce.experiment import Experiment, file_name
from reproduce.experiment_files import data_files
from reproduce.results import Recorded, Row

log = logging.getLogger("deepexhaustive.reproduce")


def export_corpus(name: str, folder: Path, format: str, recipe: str | None) -> list[Path]:
    """Write a built-in corpus's splits and, with a `recipe`, its recorded predictions."""
    experiment = Experiment(name, corpus=name)
    records = Recorded(recipe).runs(experiment) if recipe else []
    if recipe and not records:
        raise Error(f"no run of the {recipe} recipe on {name} is recorded")
    corpus = corpora.load(name)
    files = {split: getattr(corpus, split) for split in ("train", "dev", "test")}
    for record in records:
        for split in record.predictions:
            stem = f"{split}-{recipe}-seed{record.seed}"
            files[stem] = _predicted(corpus, Row(name, experiment, split), record)
    return _write(files.items(), folder, format)


def export_runs(comparison: Comparison, folder: Path) -> None:
    """Write `SPLIT.jsonl` and, for each run, `SPLIT-ROW-seedN.jsonl`.

    If the rows differ in a split's data, each has its own gold file, `SPLIT-ROW.jsonl`.
    """
    experiments, results = comparison.finished, comparison.results
    data = {each: results.corpora.get(each.name) or _built_in(each) for each in experiments}
    names = {each: file_name(each.name)[:150] for each in experiments}
    if len({name.lower() for name in names.values()}) < len(names):
        names = {each: f"{k}-{name}" for k, (each, name) in enumerate(names.items(), start=1)}

    def files() -> Iterator[tuple[str, Sequence[Example]]]:
        for split in comparison.splits:
            first, *others = (getattr(corpus, split) for corpus in data.values())
            if is_shared := all(other == first for other in others):
                yield split, first
            for each, corpus in data.items():
                stem, row = f"{split}-{names[each]}", Row(each.name, each, split)
                if not is_shared:
                    yield stem, getattr(corpus, split)
                for record in results.runs(each):
                    yield f"{stem}-seed{record.seed}", _predicted(corpus, row, record)

    with protecting([path for each in experiments for path in data_files(each.corpus)]):
        log.info("wrote %d files into %s", len(_write(files(), folder, "jsonl")), folder)


def _built_in(experiment: Experiment) -> Corpus:
    corpus = corpora.load(str(experiment.corpus))
    return replace(corpus, test=[]) if experiment.dev_only else corpus


def _predicted(corpus: Corpus, row: Row, record: Record) -> list[Example]:
    """A split's sentences, with a run's mentions in place of the gold ones."""
    if record.data.rpartition("#")[2] != corpus.digest:
        raise Error(f"a run on {record.data} does not fit today's {corpus.name}#{corpus.digest}")
    examples: list[Example] = getattr(corpus, row.split)
    spans: list[list[tuple[int, int, str]]] = [[] for _ in examples]
    for span in sorted(row.mentions(record)[1]):
        spans[span.unit].append((span.start, span.end, span.type))
    return [replace(e, spans=tuple(found)) for e, found in zip(examples, spans, strict=True)]


def _write(files: Iterable[tuple[str, Sequence[Example]]], folder: Path, format: str) -> list[Path]:
    names = []
    with writing_into(folder) as draft:
        for stem, examples in files:
            names.append(stem + SUFFIXES[format])
            formats.write(_documents(examples), draft / names[-1], format)
    return [folder / name for name in names]


def _documents(examples: Sequence[Example]) -> Iterator[Document]:
    """Sentences stay in their documents, because a significance test samples documents."""
    for number, sentences in groupby(examples, lambda example: example.document):
        yield from_tokens(f"d{number}", [(e.words, e.spans) for e in sentences])

"""Our recipes beside the results of later papers, in one table for each corpus."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from deepexhaustive.reports.tables import Table, columns
from deepexhaustive.runs.headers import BUNDLED_ENCODER
from deepexhaustive.runtime.display import counted
from deepexhaustive.vectors.loading import BUNDLED
from reproduce.beyond.experiments import Comparison, announce, changes_of
from reproduce.experiment import FOLDER, Experiment, Options, as_typed
from reproduce.experiment_files import first_stage, read_experiments
from reproduce.render import (
    INTERVAL,
    Block,
    Bullets,
    CaptionedTable,
    Heading,
    Output,
    Signatures,
    rounded,
)
from reproduce.results import SCORES, Recorded, Results

SPLIT = "test"
SEEDS = 3  # unless a row has a transformer, which takes most of an hour for one seed


@dataclass(frozen=True)
class Published:
    """A system's F on a test set, as its authors give it. docs/credits.md has the references."""

    name: str
    f: float
    uses_transformer: bool


@dataclass(frozen=True)
class Benchmark:
    """A corpus's published results, notes for the reader, and our rows.

    We have a row for each of `recipes` on the file experiments/CORPUS.toml.
    """

    published: Sequence[Published]
    notes: Sequence[str]
    recipes: Sequence[str] = ("paper", "tuned", "pretrained", "combined")


BENCHMARKS = {
    "genia-lu-roth": Benchmark(
        [
            Published("Second-best path (Shibuya and Hovy, 2020)", 77.36, uses_transformer=False),
            Published("Pyramid (Wang et al., 2020)", 77.78, uses_transformer=False),
            Published("Pyramid with BERT (Wang et al., 2020)", 79.19, uses_transformer=True),
        ],
        [
            "The mentions are those of Lu and Roth (2015). The tokens are ours, and differ from "
            "theirs in 155 of the 1,855 test sentences."
        ],
    ),
    "genia-shen": Benchmark(
        [Published("W2NER (Li et al., 2022)", 81.39, uses_transformer=True)],
        [
            "The sentences, tokens and mentions are those of Shen et al. (2021). Tokens end at the "
            "corpus's tags, which tells every system where a mention may end.",
            "Its dev sentences, but not its test sentences, are in the unlabelled text of our "
            "bundled word vectors.",
        ],
    ),
    "biored": Benchmark(
        [
            Published("PubMedBERT-CRF (Luo et al., 2023)", 89.3, uses_transformer=True),
            Published("AIONER (Luo et al., 2023)", 91.3, uses_transformer=True),
        ],
        [
            "These runs use no machine labels, unlike the bundled model biored. They share one "
            "first stage. AIONER also learns from other corpora.",
            "We score spans of tokens, and never split a sentence inside a gold mention.",
            "The test abstracts, without labels, are in the text of our bundled word vectors and "
            "encoder.",
        ],
        recipes=["pretrained"],
    ),
}


def literature_experiments(
    options: Options, corpora: Iterable[str] = BENCHMARKS, recipe: str | None = None
) -> list[Experiment]:
    """Our rows on some corpora. With `recipe`, only those that can use it."""
    rows = []
    for corpus in corpora:
        for name in [recipe] if recipe else BENCHMARKS[corpus].recipes:
            (row,) = read_experiments([FOLDER / f"{corpus}.toml"], replace(options, recipe=name))
            if row.recipe_name == Path(name).name:
                rows.append(replace(row, name=f"{corpus}, {row.recipe_name}"))
    return rows


def literature_results(experiments: Sequence[Experiment], options: Options) -> Results:
    if options.recorded:
        return Recorded(seeds=options.seeds)
    results = Results()
    for is_slow, group in groupby(experiments, lambda each: resources(each)["transformer"]):
        rows, seeds = list(group), options.seeds or (1 if is_slow else SEEDS)
        announce(len(rows), seeds)
        results.train(rows, replace(options, seeds=seeds), SPLIT)
    return results


def resources(experiment: Experiment) -> dict[str, Any]:
    """Whether a row has a transformer, and what it learns from besides the training split."""
    if stage := first_stage(experiment):
        return resources(stage) | {"extra_labels": f"those of the corpus {stage.corpus}"}
    recipe, labels = experiment.recipe, "none"
    text = [f"that of {recipe.settings.transformer}"] if recipe.settings.has_transformer else []
    if recipe.vectors in BUNDLED:
        text.append("10.8 million tokens for the word vectors")
    elif recipe.vectors != "none":
        text.append(f"that of {Path(recipe.vectors).name}")
    if recipe.init == BUNDLED_ENCODER:
        text.append("26.1 million tokens for the encoder")
    elif recipe.init:
        text.append(f"that of {recipe.init.name}")
        labels = f"any that {recipe.init.name} learned"
    return {
        "transformer": recipe.settings.has_transformer,
        "extra_text": " and ".join(text) or "none",
        "extra_labels": labels,
    }


def literature_output(
    experiments: Sequence[Experiment], results: Results, level: int = 2, only_f: bool = False
) -> Output:
    """With `only_f`, each table fits a terminal in one piece.

    In the JSON, `published` is null in our rows, and `reproduced` is null in the others.
    """
    page: list[Block] = []
    rows: list[dict[str, Any]] = []
    for corpus in BENCHMARKS:
        if own := [each for each in experiments if each.name.startswith(f"{corpus}, ")]:
            ours = Comparison(own, results, [SPLIT])
            page += _blocks(corpus, ours, level, only_f)
            rows += _as_dicts(corpus, ours)

    plain = ("corpus", "name", "transformer", "extra_text", "extra_labels", "seeds")
    lines: list[list[Any]] = [[*plain, "published_f", *SCORES, "f_sd", "low", "high"]]
    lines[0] += ["signature", "warning"]
    for row in rows:
        published, reproduced, sd = (row[key] or {} for key in ("published", "reproduced", "sd"))
        line = [*map(row.get, plain), published.get("f"), *map(reproduced.get, SCORES), sd.get("f")]
        lines.append([*line, *(row["interval"] or (None, None)), row["signature"], row["warning"]])
    return Output(page, {"rows": rounded(rows)}, lines)


def _blocks(corpus: str, ours: Comparison, level: int, only_f: bool) -> Iterator[Block]:
    rows, notes = [], [*ours.warnings(SPLIT), *BENCHMARKS[corpus].notes]
    for each in ours.experiments:
        used = resources(each)
        cells = ours.score_cells(each, SPLIT) or ["", "", "not run", ""]
        rows.append([_row_name(each, ours), "yes" if used["transformer"] else "no", *cells])
        notes.append(
            f"Unlabelled text behind our row {_label(each)}: {used['extra_text']}. "
            f"Labels besides the training set: {used['extra_labels']}."
        )
    for system in BENCHMARKS[corpus].published:
        has_transformer = "yes" if system.uses_transformer else "no"
        rows.append([system.name, has_transformer, "", "", str(system.f), ""])
    if ours.finished:
        notes += ours.about_scores("Each result of ours")

    title = f"Test scores on {corpus}"
    table = Table(columns("System", "Transformer", text=True) + columns(*"PRF", INTERVAL), rows)
    caption = " ".join([f"{title}.", *notes])
    yield Heading(title, level)
    yield CaptionedTable(table.only(0, 1, 4, 5) if only_f else table, corpus, caption)
    yield Bullets(notes)
    if ours.finished:
        yield Signatures([ours.signature(*ours.finished)])


def _label(experiment: Experiment) -> str:
    return experiment.name.partition(", ")[2]


def _row_name(experiment: Experiment, ours: Comparison) -> str:
    """It shows what the command line changed. The file's own settings are in the signature."""
    changes = changes_of(experiment).items()
    shown = "".join(f", {k}={as_typed(v)}" for k, v in changes if k not in experiment.settings)
    runs = ours.results.runs(experiment)
    seeds = f" ({counted(len(runs), 'seed')})" if runs else ""
    return f"Ours, {_label(experiment)}{shown}{seeds}{ours.flag(experiment, SPLIT)}"


def _as_dicts(corpus: str, ours: Comparison) -> Iterator[dict[str, Any]]:
    for each in ours.experiments:
        scores = ours.scores(each, SPLIT)
        yield {
            "name": _label(each),
            "corpus": corpus,
            **resources(each),
            "published": None,
            "reproduced": scores and scores.mean,
            "sd": scores and scores.sd,
            "interval": scores and scores.interval,
            "seeds": len(ours.results.runs(each)),
            "signature": scores and ours.signature(each),
            "warning": ours.overlap(each, SPLIT).warning,
        }
    for system in BENCHMARKS[corpus].published:
        yield {
            "name": system.name,
            "corpus": corpus,
            "transformer": system.uses_transformer,
            "published": {"f": system.f},
            **dict.fromkeys(("extra_text", "extra_labels", "reproduced", "sd", "interval")),
            "seeds": 0,
            "signature": None,
            "warning": None,
        }

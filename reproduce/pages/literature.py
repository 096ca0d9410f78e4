"""Our recipes beside later papers, in one table for each version of GENIA."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from reproduce.analysis.experiments import Row, score_rows, table_signature
from reproduce.analysis.literature import (
    LATER_PAPERS,
    Published,
    extra_data,
    literature_experiments,
)
from reproduce.analysis.measures import SCORES
from reproduce.pages.experiments import INTERVAL, SCORING, csv_text, score_cells, seeds_note
from reproduce.render.blocks import Block, Bullets, Code, Grid, Heading, under
from reproduce.runs.experiment import written
from reproduce.runs.results import recorded_runs

SPLIT = "test"
_ABOUT = {
    "genia-lu-roth": [
        "The mentions are those of Lu and Roth (2015), in our tokens, which differ from theirs in "
        "155 of the 1,855 test sentences."
    ],
    "genia-shen": [
        "The sentences, tokens and mentions are those of Shen et al. (2021). Tokens end at the "
        "corpus's tags, which tells every system where a mention may end.",
        "Its dev sentences, but not its test sentences, are in the unlabelled text of our "
        "bundled word vectors.",
    ],
}


def page(rows: Sequence[Row], level: int = 2) -> list[Block]:
    blocks: list[Block] = []
    for corpus, ours in _by_corpus(rows):
        finished = [row for row in ours if row.records]
        title = f"Test scores on {corpus}"
        notes = [*_ABOUT[corpus], *map(_extra_data_note, ours)]
        if finished:
            notes += [SCORING, seeds_note(finished).replace("Each result", "Each result of ours")]
        caption = " ".join([f"{title}.", *notes])
        blocks += [Heading(title, level), _grid(corpus, ours, caption), Bullets(notes)]
        blocks += [Code(table_signature(finished))] if finished else []
    return blocks


def recorded_blocks() -> list[Block]:
    """The tables of docs/literature.md."""
    runs = {experiment: recorded_runs(experiment, None) for experiment in literature_experiments()}
    return page(score_rows(runs, [SPLIT]), level=3)


def _by_corpus(rows: Sequence[Row]) -> Iterator[tuple[str, list[Row]]]:
    for corpus in LATER_PAPERS:
        if ours := [row for row in rows if row.experiment.corpus == corpus]:
            yield corpus, ours


def _grid(corpus: str, ours: Sequence[Row], caption: str) -> Grid:
    cells = [
        [
            _name(row),
            "no",
            *(score_cells(row.scores[SPLIT]) if row.scores else ["", "", "not run", ""]),
        ]
        for row in ours
    ]
    cells += [
        [system.name, "yes" if system.uses_transformer else "no", "", "", f"{system.f:.2f}", ""]
        for system in LATER_PAPERS[corpus]
    ]
    headers = under("", "System", "Transformer", "P", "R", "F", INTERVAL)
    grid = Grid(headers, cells, (0, 1), caption=caption, label=f"tab:{corpus}")
    return replace(grid, narrow=grid.only(0, 1, 4, 5))


def _name(row: Row) -> str:
    changes = "".join(f", {name}={written(value)}" for name, value in row.changes.items())
    seeds = {0: "", 1: " (1 seed)"}.get(len(row.records), f" ({len(row.records)} seeds)")
    return f"Ours, {row.experiment.recipe_name}{changes}{seeds}"


def _extra_data_note(row: Row) -> str:
    note = "Extra text of {name}: {extra_text}. Extra labels: {extra_labels}."
    return note.format(name=row.experiment.recipe_name, **extra_data(row.experiment.recipe))


def as_dict(rows: Sequence[Row]) -> dict[str, Any]:
    """`published` is null in our rows, and `reproduced` in the others'."""
    lines = []
    for corpus, ours in _by_corpus(rows):
        lines += [
            *map(_our_line, ours),
            *(_published_line(corpus, s) for s in LATER_PAPERS[corpus]),
        ]
    return {"rows": lines}


def _our_line(row: Row) -> dict[str, Any]:
    scores = row.scores.get(SPLIT)
    return {
        "name": row.experiment.recipe_name,
        "corpus": row.experiment.corpus,
        "transformer": False,
        **extra_data(row.experiment.recipe),
        "published": None,
        "reproduced": scores and scores.mean,
        "sd": scores and scores.sd,
        "interval": scores and scores.interval,
        "seeds": len(row.records),
        "signature": scores and row.signature,
    }


def _published_line(corpus: str, system: Published) -> dict[str, Any]:
    return {
        "name": system.name,
        "corpus": corpus,
        "transformer": system.uses_transformer,
        "published": {"f": system.f},
        **dict.fromkeys(("extra_text", "extra_labels", "reproduced", "sd", "interval")),
        "seeds": 0,
        "signature": None,
    }


def to_csv(rows: Sequence[Row]) -> str:
    plain = ("corpus", "name", "transformer", "extra_text", "extra_labels", "seeds")
    header = [*plain, "published_f", *SCORES, "f_sd", "low", "high", "signature"]
    lines: list[list[Any]] = [header]
    for line in as_dict(rows)["rows"]:
        published, ours, sd = (line[key] or {} for key in ("published", "reproduced", "sd"))
        figures = [published.get("f"), *map(ours.get, SCORES), sd.get("f")]
        interval = line["interval"] or (None, None)
        lines.append([*map(line.get, plain), *figures, *interval, line["signature"]])
    return csv_text(lines)

"""A table of experiments: as a page, as JSON and as CSV."""

import csv
import io
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from deepexhaustive.scoring.bootstrap import CONFIDENCE, FEWEST_PARTS, Difference
from reproduce.analysis.experiments import Row, Scores, score_rows, table_signature
from reproduce.analysis.measures import SCORES
from reproduce.pages.grids import signed
from reproduce.render.blocks import Block, Bullets, Code, Grid, Heading, under
from reproduce.render.data import DECIMALS
from reproduce.runs import catalogue
from reproduce.runs.experiment import read_experiments
from reproduce.runs.results import recorded_runs

INTERVAL = f"{CONFIDENCE}% CI"
SCORING = "Scores are standard: exact span and type, micro-averaged, in percent."


def page(rows: Sequence[Row], splits: Sequence[str], stepwise: bool, narrow: bool) -> list[Block]:
    """A grid for each split, the notes and the signature. If `narrow`, differences stand apart."""
    blocks: list[Block] = []
    notes = _notes(rows, stepwise)
    for split in splits:
        title = f"Scores on the {split} set"
        grid = _grid(rows, split, " ".join([f"{title}.", *notes]))
        blocks += [Heading(title), *(_differences_apart(grid) if narrow else [grid])]
    return [*blocks, Bullets(notes), Code(table_signature(rows))]


def only_floats(blocks: Sequence[Block]) -> list[Block]:
    """For LaTeX: the grids, whose captions hold the notes, and the signatures."""
    return [block for block in blocks if isinstance(block, Grid | Code)]


def levers_blocks() -> list[Block]:
    """The table of docs/tuned.md."""
    experiments = read_experiments(sorted((catalogue.FOLDER / "levers").glob("*.toml")))
    runs = {experiment: recorded_runs(experiment, seeds=1) for experiment in experiments}
    return [_grid(score_rows(runs, ["dev"], stepwise=True), "dev")]


def pretraining_blocks() -> list[Block]:
    """The table of docs/pretraining.md."""
    files = [catalogue.FOLDER / "pretraining" / name for name in ("baseline.toml", "genia.toml")]
    runs = {each: recorded_runs(each, seeds=3) for each in read_experiments(files)}
    return [_grid(score_rows(runs, ["dev"], stepwise=False), "dev")]


def score_cells(scores: Scores) -> list[str]:
    """P, R and F, each with its standard deviation if there is one, and F's interval."""
    sd = {name: f" ± {value:.1f}" for name, value in (scores.sd or {}).items()}
    interval = "{:.1f}–{:.1f}".format(*scores.interval) if scores.interval else ""
    return [*(f"{scores.mean[name]:.1f}{sd.get(name, '')}" for name in SCORES), interval]


def seeds_note(rows: Sequence[Row]) -> str:
    counts = sorted({len(row.records) for row in rows if row.records})
    if counts == [1]:
        return (
            "Each result is from one seed, so its interval leaves out the variation between seeds."
        )
    seeds = " or ".join(map(str, counts))
    return f"Each result is the mean ± standard deviation over {seeds} seeds."


def _grid(rows: Sequence[Row], split: str, caption: str = "") -> Grid:
    uneven = len({len(row.records) for row in rows if row.records}) > 1
    columns = [*under(split.capitalize(), "P", "R", "F", INTERVAL)]
    if paired := any(row.differences.get(split) for row in rows):
        columns += under("Gain", "F", INTERVAL, "p")
    cells = [
        [
            row.experiment.name,
            *[str(len(row.records))] * uneven,
            *(score_cells(row.scores[split]) if row.scores else ["not run", "", "", ""]),
            *_difference_cells(row.differences.get(split)) * paired,
        ]
        for row in rows
    ]
    headers = [*under("", "Experiment", *["Seeds"] * uneven), *columns]
    return Grid(
        headers, cells, caption=caption, label=f"tab:{rows[0].experiment.file.stem}-{split}"
    )


def _differences_apart(grid: Grid) -> list[Grid]:
    if len(grid.groups) < 3:
        return [grid]
    _, first, end = grid.group_columns[-1]
    differences = grid.only(0, *range(first, end))
    filled = [row for row in differences.rows if any(row[1:])]
    return [grid.only(*range(first)), replace(differences, rows=filled)]


def _difference_cells(difference: Difference | None) -> list[str]:
    if difference is None:
        return ["", "", ""]
    p = "< 0.002" if difference.p_value < 0.002 else f"{difference.p_value:.3f}"
    return [
        signed(difference.value, 2),
        f"{signed(difference.low)} to {signed(difference.high)}",
        p,
    ]


def _notes(rows: Sequence[Row], stepwise: bool) -> list[str]:
    scores = [found for row in rows for found in row.scores.values()]
    notes = [SCORING, seeds_note(rows)]
    rival = "the row above" if stepwise else "the first row"
    if units := " or ".join(sorted({found.unit for found in scores if found.interval})):
        notes.append(f"Intervals ({INTERVAL}) are of F, from a bootstrap over {units} and seeds.")
    if "sentences" in units:
        notes.append("There are too few documents to draw, so new ones may differ by more.")
    if not all(found.interval for found in scores):
        notes.append(f"An interval takes at least {FEWEST_PARTS} sentences with mentions.")
    elif any(None in row.differences.values() for row in rows):
        notes.append(f"A row has no gain if its data is not that of {rival}.")
    if any(any(row.differences.values()) for row in rows):
        notes.append(f"Gain is the paired difference from {rival}, with a two-sided p.")
    if capped := sum(not record.converged for row in rows for record in row.records):
        runs = sum(len(row.records) for row in rows)
        notes.append(f"The cap on epochs, not patience, ended {capped} of {runs} runs.")
    return notes


def as_dict(rows: Sequence[Row], splits: Sequence[str]) -> dict[str, Any]:
    return {"signature": table_signature(rows), "rows": [_row_dict(row, splits) for row in rows]}


def _row_dict(row: Row, splits: Sequence[str]) -> dict[str, Any]:
    experiment = row.experiment
    return {
        "name": experiment.name,
        "corpus": str(experiment.corpus),
        "recipe": experiment.recipe_name,
        "vectors": experiment.recipe.vectors,
        "settings": asdict(experiment.recipe.settings),
        "decoding": experiment.decoding,
        "seeds": len(row.records),
        **{split: row.scores[split].mean if row.scores else None for split in splits},
        "details": {split: _details(row, split) for split in row.scores},
        "signature": row.signature,
    }


def _details(row: Row, split: str) -> dict[str, Any]:
    scores, paired = row.scores[split], row.differences.get(split)
    seeds = zip(row.records, scores.by_seed, strict=True)
    return {
        "sd": scores.sd,
        "interval": scores.interval,
        "paired": paired
        and {
            "difference": paired.value,
            "interval": [paired.low, paired.high],
            "p": paired.p_value,
        },
        "by_seed": [{"seed": r.seed, "best_epoch": r.best_epoch, **found} for r, found in seeds],
    }


def to_csv(rows: Sequence[Row]) -> str:
    """One line for each row and split that has scores."""
    header = ["name", "split", "seeds", *SCORES, *(f"{name}_sd" for name in SCORES), "low", "high"]
    lines = [[*header, "difference", "difference_low", "difference_high", "p_value", "signature"]]
    for row in rows:
        for split, scores in row.scores.items():
            paired = row.differences.get(split)
            line: list[Any] = [row.experiment.name, split, len(row.records), *scores.mean.values()]
            line += scores.sd.values() if scores.sd else [None] * 3
            line += scores.interval or [None] * 2
            line += [*(asdict(paired).values() if paired else [None] * 4), row.signature]
            lines.append(line)
    return csv_text(lines)


def csv_text(lines: Sequence[Sequence[Any]]) -> str:
    def cell(value: Any) -> Any:
        if isinstance(value, str) and value.startswith(tuple("=+-@")):
            return f"'{value}"  # or a spreadsheet would take a name for a formula
        return round(value, DECIMALS) if isinstance(value, float) else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, line) for line in lines)
    return text.getvalue()

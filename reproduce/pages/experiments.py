"""A table of experiments: as a page, as JSON and as CSV."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from deepexhaustive.reports.bootstrap import Difference
from deepexhaustive.reports.tables import Table, columns
from reproduce.analysis.experiments import ScoredExperiment, Scores, table_signature
from reproduce.analysis.measures import SCORES
from reproduce.pages.tables import INTERVAL, p_value, signed
from reproduce.pages.template import fill
from reproduce.render.blocks import Block
from reproduce.render.json_csv import rounded, to_csv


def page(rows: Sequence[ScoredExperiment], splits: Sequence[str], stepwise: bool) -> list[Block]:
    """A table for each split, the notes and the signature."""
    return fill(
        "experiments.html",
        rows=rows,
        tables={split: scores_table(rows, split) for split in splits},
        scores=[scores for row in rows for scores in row.scores.values()],
        differences=[difference for row in rows for difference in row.differences.values()],
        stepwise=stepwise,
        signature=table_signature(rows),
    )


def score_cells(scores: Scores) -> list[str]:
    """P, R and F, each with its standard deviation if there is one, and F's interval."""
    sd = {name: f" ± {value:.1f}" for name, value in (scores.sd or {}).items()}
    interval = "{:.1f}–{:.1f}".format(*scores.interval) if scores.interval else ""
    return [*(f"{scores.mean[name]:.1f}{sd.get(name, '')}" for name in SCORES), interval]


def scores_table(rows: Sequence[ScoredExperiment], split: str) -> Table:
    uneven = len({len(row.records) for row in rows if row.records}) > 1
    paired = any(row.differences.get(split) for row in rows)
    headings = [
        *columns("Experiment", *["Seeds"] * uneven),
        *columns(*"PRF", INTERVAL, group=split.capitalize()),
        *columns("F", INTERVAL, "p", group="Gain") * paired,
    ]
    cells = [
        [
            row.experiment.name + row.mark(split),
            *[str(len(row.records))] * uneven,
            *(score_cells(row.scores[split]) if row.scores else ["not run", "", "", ""]),
            *_difference_cells(row.differences.get(split)) * paired,
        ]
        for row in rows
    ]
    return Table(headings, cells)


def _difference_cells(difference: Difference | None) -> list[str]:
    if difference is None:
        return ["", "", ""]
    interval = f"{signed(difference.low)} to {signed(difference.high)}"
    return [signed(difference.value, 2), interval, p_value(difference.p_value)]


def as_dict(rows: Sequence[ScoredExperiment], splits: Sequence[str]) -> dict[str, Any]:
    return {"signature": table_signature(rows), "rows": [_row_dict(row, splits) for row in rows]}


def _row_dict(row: ScoredExperiment, splits: Sequence[str]) -> dict[str, Any]:
    experiment = row.experiment
    return {
        "name": experiment.name,
        "corpus": str(experiment.corpus),
        "recipe": experiment.recipe_name,
        "vectors": experiment.recipe.vectors,
        "settings": asdict(experiment.recipe.settings),
        "decoding": experiment.decoding,
        "seeds": len(row.records),
        **{split: rounded(row.scores[split].mean) if row.scores else None for split in splits},
        "details": {split: rounded(_details(row, split)) for split in row.scores},
        "signature": row.signature,
    }


def _details(row: ScoredExperiment, split: str) -> dict[str, Any]:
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
        **row.overlap(split).as_dict(),
    }


def as_csv(rows: Sequence[ScoredExperiment]) -> str:
    """One line for each row and split that has scores."""
    header = ["name", "split", "seeds", *SCORES, *(f"{name}_sd" for name in SCORES), "low", "high"]
    header += ["difference", "difference_low", "difference_high", "p_value"]
    lines: list[list[Any]] = [[*header, "signature", "warning"]]
    for row in rows:
        for split, scores in row.scores.items():
            paired = row.differences.get(split)
            line: list[Any] = [row.experiment.name, split, len(row.records), *scores.mean.values()]
            line += scores.sd.values() if scores.sd else [None] * 3
            line += scores.interval or [None] * 2
            line += [*(asdict(paired).values() if paired else [None] * 4), row.signature]
            lines.append([*line, row.warning(split)])
    return to_csv(lines)

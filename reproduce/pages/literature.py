"""Our recipes beside later papers, in one table for each corpus."""

from collections.abc import Iterator, Sequence
from typing import Any

from deepexhaustive.reports.tables import Table, columns
from reproduce.analysis.experiments import ScoredExperiment, table_signature
from reproduce.analysis.literature import BENCHMARKS, Published, resources
from reproduce.analysis.measures import SCORES
from reproduce.pages.experiments import score_cells
from reproduce.pages.tables import INTERVAL, counted
from reproduce.pages.template import fill
from reproduce.render.blocks import Block
from reproduce.render.json_csv import rounded, to_csv
from reproduce.runs.experiment import written

SPLIT = "test"


def page(rows: Sequence[ScoredExperiment], level: int = 2, only_f: bool = False) -> list[Block]:
    """With `only_f`, a table fits a terminal in one piece."""
    return fill(
        "literature.html",
        level,
        corpora=[(name, ours, _table(name, ours, only_f)) for name, ours in _by_corpus(rows)],
        resources=resources,
        table_signature=table_signature,
        BENCHMARKS=BENCHMARKS,
        SPLIT=SPLIT,
    )


def _by_corpus(rows: Sequence[ScoredExperiment]) -> Iterator[tuple[str, list[ScoredExperiment]]]:
    for corpus in BENCHMARKS:
        if ours := [row for row in rows if row.experiment.corpus == corpus]:
            yield corpus, ours


def _table(corpus: str, ours: Sequence[ScoredExperiment], only_f: bool) -> Table:
    cells = [
        [
            _name(row),
            "yes" if resources(row.experiment.recipe)["transformer"] else "no",
            *(score_cells(row.scores[SPLIT]) if row.scores else ["", "", "not run", ""]),
        ]
        for row in ours
    ]
    cells += [
        [system.name, "yes" if system.uses_transformer else "no", "", "", str(system.f), ""]
        for system in BENCHMARKS[corpus].published
    ]
    table = Table(columns("System", "Transformer", text=True) + columns(*"PRF", INTERVAL), cells)
    return table.only(0, 1, 4, 5) if only_f else table


def _name(row: ScoredExperiment) -> str:
    """The settings of the corpus's own file are left to the signature."""
    own = row.experiment.file_settings
    changes = "".join(f", {k}={written(v)}" for k, v in row.changes.items() if k not in own)
    seeds = f" ({counted(len(row.records))})" if row.records else ""
    return f"Ours, {row.experiment.recipe_name}{changes}{seeds}{row.mark(SPLIT)}"


def as_dict(rows: Sequence[ScoredExperiment]) -> dict[str, Any]:
    """`published` is null in our rows, and `reproduced` in the others'."""
    lines = []
    for corpus, ours in _by_corpus(rows):
        lines += [
            *map(_our_line, ours),
            *(_published_line(corpus, s) for s in BENCHMARKS[corpus].published),
        ]
    return {"rows": rounded(lines)}


def _our_line(row: ScoredExperiment) -> dict[str, Any]:
    scores = row.scores.get(SPLIT)
    return {
        "name": row.experiment.recipe_name,
        "corpus": row.experiment.corpus,
        **resources(row.experiment.recipe),
        "published": None,
        "reproduced": scores and scores.mean,
        "sd": scores and scores.sd,
        "interval": scores and scores.interval,
        "seeds": len(row.records),
        "signature": scores and row.signature,
        "warning": row.warning(SPLIT),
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
        "warning": None,
    }


def as_csv(rows: Sequence[ScoredExperiment]) -> str:
    plain = ("corpus", "name", "transformer", "extra_text", "extra_labels", "seeds")
    header = [*plain, "published_f", *SCORES, "f_sd", "low", "high", "signature", "warning"]
    lines: list[list[Any]] = [header]
    for line in as_dict(rows)["rows"]:
        published, ours, sd = (line[key] or {} for key in ("published", "reproduced", "sd"))
        figures = [published.get("f"), *map(ours.get, SCORES), sd.get("f")]
        interval = line["interval"] or (None, None)
        lines.append(
            [*map(line.get, plain), *figures, *interval, line["signature"], line["warning"]]
        )
    return to_csv(lines)

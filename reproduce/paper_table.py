"""A table of the paper: its rows and claims, filled in with our scores and laid out."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from deepexhaustive.errors import Error
from deepexhaustive.recipes import BEYOND_THE_PAPER, load_recipe
from deepexhaustive.reports.bootstrap import CONFIDENCE
from deepexhaustive.reports.tables import Column, Link, Table, columns
from deepexhaustive.runs.record import Record
from deepexhaustive.runtime.display import counted
from reproduce.experiment import Experiment, Options, as_typed, changed_settings
from reproduce.published import Figures
from reproduce.render import (
    INTERVAL,
    STANDARD_SCORING,
    Block,
    Bullets,
    CaptionedTable,
    Heading,
    Output,
    Paragraph,
    Signatures,
    figure_cells,
    interval_cell,
    p_value_cell,
    rounded,
    signed,
)
from reproduce.results import SCORES, Range, Recorded, Results, Row, Scores

MARGIN = 1.0  # points by which the claims "reaches" and "is no worse" may fall short
ABOUT_INTERVALS = f"Intervals ({INTERVAL}) are from a bootstrap over abstracts and seeds."
ABOUT_VERDICTS = (
    "A claim holds if the whole interval of its difference is above zero, and does not hold if "
    f'all of it is below. "Reaches" and "no worse" may fall short by {MARGIN:g} point.'
)
OUR_RECIPES = {
    "tuned": "Tuned is our own recipe, with layers and training methods that the paper lacks.",
    "pretrained": "Pretrained is that recipe with LSTMs that were pretrained on unlabelled text.",
}
# The heading of each figure, in the order of the columns.
_HEADINGS = {
    "train": "Train",
    "dev": "Dev",
    "test": "Test",
    "coverage": "Ratio",
    "p": "P",
    "r": "R",
    "f": "F",
    "finkel_manning_f": "F&M",
    "interval": INTERVAL,
    "range": "Range",
    "seeds": "Seeds",
    "place": "Ours is",
}
_KINDS = ("published", "reproduced", "difference", "sd", "diagnostic")


@dataclass(frozen=True)
class Finding:
    """The verdict on a claim. The difference is in points, and is None if runs are missing."""

    claim: str
    verdict: str = "cannot tell"
    difference: float | None = None
    interval: tuple[float, float] | None = None
    p_value: float | None = None


@dataclass(frozen=True)
class Claim:
    """The claim that `subject` has a higher F than `rival` minus `margin`.

    The rival is a row of ours or a published F.
    """

    text: str
    subject: Row
    rival: Row | float
    margin: float = 0.0

    def __call__(self, results: Results) -> Finding:
        ours = results.scores(self.subject)
        if isinstance(self.rival, Row):
            theirs = results.scores(self.rival)
            if not (ours and theirs and (paired := ours.minus(theirs))):
                return Finding(self.text)
            value, low, high, p = paired.value, paired.low, paired.high, paired.p_value
        elif ours and ours.interval:
            value, low, high = (f - self.rival for f in (ours.mean["f"], *ours.interval))
            p = None
        else:
            return Finding(self.text)
        return Finding(self.text, verdict(low, high, self.margin), value, (low, high), p)


def verdict(low: float, high: float, margin: float) -> str:
    """The verdict on a claim that a difference with this interval is above `-margin`."""
    if low > -margin:
        return "holds"
    return "does not hold" if high < -margin else "cannot tell"


@dataclass
class FilledRow:
    """The paper's figures beside ours. Only a freshly trained row has a `recorded_range`."""

    name: str
    published: Figures | None
    reproduced: Figures | None = None
    signature: str | None = None
    seeds: int = 0
    sd: Figures | None = None
    interval: tuple[float, float] | None = None
    range: Range | None = None
    recorded_range: Range | None = None
    diagnostic: Figures | None = None
    decimals: int = 1

    @property
    def difference(self) -> Figures | None:
        return self.minus_published(self.reproduced)

    @property
    def beyond_recorded_range(self) -> float | None:
        """0 within the range, and None if there is no range to compare with."""
        if not (self.recorded_range and self.reproduced):
            return None
        return self.recorded_range.excess(self.reproduced["f"])

    def minus_published(self, ours: Figures | None) -> Figures | None:
        if not (self.published and ours):
            return None
        return {name: ours[name] - self.published[name] for name in ours if name in self.published}


@dataclass
class FilledTable:
    """With `--diagnostic`, `diagnostic` has its protocol, description, signature and seeds."""

    number: int
    title: str
    subject: str
    rows: list[FilledRow]
    notes: list[str]
    signature: str
    findings: list[Finding] = field(default_factory=list)
    diagnostic: dict[str, Any] | None = None

    @property
    def heading(self) -> str:
        return f"Table {self.number}: {self.title}"


@dataclass(frozen=True)
class PaperTable:
    """One of the paper's tables.

    Attributes:
        subject: The heading of the rows' names.
        other_systems: Published rows that we do not reproduce.
        more_figures: A row's figures besides P, R and F, from its first run.
        is_ablation: Whether it varies the paper's model, and so accepts no other bundled recipe.
    """

    number: int
    title: str
    subject: str
    rows: Sequence[Row] = ()
    other_systems: Mapping[str, Figures] = field(default_factory=dict)
    more_figures: Callable[[Record], Figures] | None = None
    claims: Sequence[Callable[[Results], Finding]] = ()
    notes: Sequence[str] = ()
    is_ablation: bool = False

    def fill(self, results: Results, recorded: Results | None = None) -> FilledTable:
        """Fresh `results` are also compared with the range of the `recorded` seeds, if given."""
        added = [
            row
            for row in self.rows
            if not row.published and row.recipe != results.recipe and results.scores(row)
        ]
        rows = [
            *(self._fill_row(row, results, recorded) for row in self.rows if row.published),
            *(FilledRow(name, figures) for name, figures in self.other_systems.items()),
            *(self._fill_row(row, results, recorded) for row in added),
        ]
        experiments = experiments_of([self])
        runs = {experiment.name: results.runs(experiment) for experiment in experiments}
        notes = [*self.notes, *(OUR_RECIPES[row.recipe] for row in added if row.recipe)]
        notes += _warnings(runs)
        changes = departures(results)
        faithful = not changes and all(run.converged for seeds in runs.values() for run in seeds)
        if self.claims and not faithful:
            notes.append("The paper's claims are tested only on its own recipe, fully trained.")
        if results.changes and any(row.recorded_range for row in rows):
            notes.append("The recorded seeds were trained without these changes.")
        elif recorded and any(row.recorded_range for row in rows):
            theirs = {run.vectors for each in experiments for run in recorded.runs(each)}
            if any(run.vectors not in theirs for seeds in runs.values() for run in seeds):
                notes.append("The recorded seeds were trained with other word vectors.")
        return FilledTable(
            self.number,
            f"{self.title} ({changes})" if changes else self.title,
            self.subject,
            rows,
            notes,
            results.signature(experiments),
            [test(results) for test in self.claims if faithful],
        )

    def _fill_row(self, row: Row, results: Results, recorded: Results | None) -> FilledRow:
        if not (scores := results.scores(row)):
            return FilledRow(row.name, row.published)
        first = results.runs(row.experiment, row.recipe)[0]
        committed = recorded.runs(row.experiment, row.recipe) if recorded else []
        comparable = [record for record in committed if record.data == first.data]
        return FilledRow(
            row.name,
            row.published,
            scores.mean | (self.more_figures(first) if self.more_figures else {}),
            results.signature([row.experiment], row.recipe),
            len(scores.by_seed),
            scores.sd,
            scores.interval,
            Range.of(scores.by_seed),
            Range.of(Scores(row, comparable).by_seed) if comparable else None,
        )


def rows_of_our_recipes(row: Row) -> list[Row]:
    """A row again for each recipe that goes beyond the paper."""
    return [
        replace(row, name=f"{recipe.title()} (beyond the paper)", published=None, recipe=recipe)
        for recipe in OUR_RECIPES
    ]


def experiments_of(tables: Iterable[PaperTable]) -> list[Experiment]:
    return list(dict.fromkeys(row.experiment for table in tables for row in table.rows))


def collect_results(experiments: Sequence[Experiment], options: Options) -> Results:
    """The runs of the tables' experiments: the committed ones, or else ones trained on demand."""
    if options.recorded:
        return Recorded(options.recipe, seeds=options.seeds)
    options.check_size(len(experiments))
    experiments = options.apply_to([replace(each, base=options.recipe) for each in experiments])
    if options.recipe not in BEYOND_THE_PAPER:  # paper.toml may have been edited too
        # A row such as "size = 10" relies on the recipe for the setting that other rows change.
        varied = {name for experiment in experiments for name in experiment.settings}
        if clash := varied & load_recipe(options.recipe).settings.differences().keys():
            raise Error(f"the rows differ in {min(clash)}, so {options.recipe} cannot change it")

    settings = options.overrides
    vectors = settings.pop("vectors", None)
    recipe = load_recipe(options.recipe).changed(settings)
    results = Results(Path(options.recipe).name, changed_settings(options.recipe, recipe))
    results.train(experiments, options)
    if (vectors or recipe.vectors) == "none":
        results.changes["vectors"] = "none"
    for splits in results.training_overlaps.values() if recipe.init else ():
        for split, overlap in splits.items():
            if overlap.warning:  # the initial model was trained on the text that is scored
                results.changes[f"{split}_in_training_data"] = f"{overlap.percent:.0f}%"
    return results


def departures(results: Results) -> str:
    """How the runs differ from the paper's recipe, in words. It is empty if they do not."""
    recipe = [] if results.recipe == "paper" else [f"{results.recipe} recipe, beyond the paper"]
    changes = [f"{name} = {as_typed(value)}" for name, value in results.changes.items()]
    return ", ".join([*recipe, *changes])


def coverage(record: Record, size: int) -> float:
    """The percentage of a run's dev mentions that are at most `size` tokens long."""
    dev = record.statistics["dev"]
    return 100 * sum(dev["lengths"][:size]) / dev["mentions"]


def _warnings(runs: Mapping[str, list[Record]]) -> Iterator[str]:
    if absent := [name for name, seeds in runs.items() if not seeds]:
        yield f"Not run: {', '.join(absent)}."
    capped = [
        f"{name} seed {run.seed} (cap {run.settings.epochs})"
        for name, seeds in runs.items()
        for run in seeds
        if not run.converged
    ]
    if len(capped) == sum(map(len, runs.values())) > 1:
        capped = ["every run"]
    if capped:
        yield f"Stopped by the cap on epochs, not by early stopping: {', '.join(capped)}."


def output(tables: Sequence[FilledTable]) -> Output:
    """The tables with their claims. The CSV has one line for each cell."""
    page = [block for table in tables for block in blocks(table)]
    method = []
    if any(row.seeds for table in tables for row in table.rows):
        method += [f"Our scores are {STANDARD_SCORING}.", ABOUT_INTERVALS]
    if any(table.findings for table in tables):
        method.append(ABOUT_VERDICTS)
    page.append(Paragraph(" ".join(method)))

    lines: list[list[Any]] = [["table", "row", "figure", *_KINDS]]
    lines[0] += ["low", "high", "seeds", "signature"]
    for table in tables:
        for row in table.rows:
            for name in row.published or row.reproduced or ():
                line = [(getattr(row, kind) or {}).get(name) for kind in _KINDS]
                line += row.interval if name == "f" and row.interval else (None, None)
                lines.append([table.number, row.name, name, *line, row.seeds, row.signature])

    data = [_as_dict(table) for table in tables]
    return Output(page, rounded(data[0] if len(data) == 1 else {"tables": data}), lines)


def _as_dict(table: FilledTable) -> dict[str, Any]:
    rows = [
        {
            "name": row.name,
            **{key: getattr(row, key) for key in (*_KINDS, "interval", "seeds")},
            "range": row.range and row.range._asdict(),
            "recorded_range": row.recorded_range and row.recorded_range._asdict(),
            "within_recorded_range": row.recorded_range and not row.beyond_recorded_range,
            "signature": row.signature,
        }
        for row in table.rows
    ]
    return {
        "table": table.number,
        "title": table.title,
        "signature": table.signature,
        "rows": rows,
        "claims": [asdict(finding) for finding in table.findings],
        "notes": table.notes,
        "diagnostic_protocol": table.diagnostic and table.diagnostic["protocol"],
        "diagnostic": table.diagnostic,
    }


def blocks(
    table: FilledTable, level: int = 2, with_claims: bool = True, brief: bool = False
) -> Iterator[Block]:
    """One table, in parts that each fit a terminal. If `brief`, the differences are left out."""
    name, title = f"table{table.number}", table.title
    about_seeds, about_range = _about_seeds(table), _about_recorded_range(table)
    yield Heading(table.heading, level)

    caption = [f"{title}."]
    if any(row.published for row in table.rows):
        caption.append(f"The paper is Sohrab and Miwa (2018), Table {table.number}.")
    if about_seeds:
        caption += [f"Our scores are {STANDARD_SCORING}.", *about_seeds]
    scores = _laid_out(table, lambda row: _score_cells(row, with_interval=brief))
    yield CaptionedTable(scores, name, " ".join([*caption, *table.notes]))

    if diagnostic := table.diagnostic:
        about = (
            "Diagnostic, not comparable with other papers: "
            f"{diagnostic['description']} ({counted(diagnostic['seeds'], 'seed')})."
        )
        yield Paragraph(about)
        diagnosed = _laid_out(table, _diagnostic_cells)
        yield CaptionedTable(diagnosed, f"{name}-diagnostic", f"{title}. {about}")

    with_range = any(row.range and not row.recorded_range for row in table.rows)
    details = _laid_out(table, lambda row: _detail_cells(row, with_range))
    if details.rows and not brief:
        caption = [f"{title}: differences."]
        caption += [ABOUT_INTERVALS, *about_range] if about_seeds else []
        yield CaptionedTable(details, f"{name}-details", " ".join(caption))
    if table.findings and with_claims:
        about = f"{title}: the paper's claims. {ABOUT_VERDICTS}"
        yield CaptionedTable(claims_table([table]), f"{name}-claims", about)

    yield Bullets([*about_seeds, *about_range, *table.notes])
    signatures = [table.signature]
    signatures += [row.signature for row in table.rows if row.signature and not row.published]
    signatures += [diagnostic["signature"]] if diagnostic else []
    yield Signatures(list(dict.fromkeys(signatures)))


class _Verdict(str):
    """A cell that the report colours."""

    def __html__(self) -> str:
        colour = {"holds": "holds", "does not hold": "fails"}.get(self, "open")
        return f'<span class="{colour}">{self}</span>'


def claims_table(tables: Sequence[FilledTable], linked: bool = False) -> Table:
    """If `linked`, each claim is a link to its table."""
    rows = [
        [
            Link(found.claim, f"#{Heading(table.heading).anchor}") if linked else found.claim,
            "not run" if found.difference is None else signed(found.difference),
            " to ".join(map(signed, found.interval or ())),
            p_value_cell(found.p_value),
            _Verdict(found.verdict),
        ]
        for table in tables
        for found in table.findings
    ]
    headings = columns("The paper's claim", "Diff.", f"{CONFIDENCE}% interval", "p")
    claims = Table([*headings, Column("Verdict", text=True)], rows)
    return claims if any(row[3] for row in rows) else claims.only(0, 1, 2, 4)


Cells = dict[str, dict[str, str]]  # a row's text, by group of columns and by figure


def _laid_out(table: FilledTable, cells_of: Callable[[FilledRow], Cells]) -> Table:
    """A table of the rows that have cells, with a column for each figure that any of them has."""
    rows = [(row.name, cells) for row in table.rows if (cells := cells_of(row))]
    used = dict.fromkeys((g, name) for _, cells in rows for g in cells for name in cells[g])
    groups, names = rows[0][1] if rows else (), dict.fromkeys([*_HEADINGS, *(n for _, n in used)])
    shown = [(group, name) for group in groups for name in names if (group, name) in used]
    return Table(
        [Column(table.subject), *(Column(_HEADINGS.get(name, name), g) for g, name in shown)],
        [[row, *(cells[g].get(name, "") for g, name in shown)] for row, cells in rows],
    )


def _score_cells(row: FilledRow, with_interval: bool) -> Cells:
    ours = figure_cells(row.reproduced or {}, row.sd, row.decimals)
    if with_interval and row.interval:
        ours["interval"] = interval_cell(row.interval)
    return {"Paper": figure_cells(row.published or {}, decimals=row.decimals), "Ours": ours}


def _diagnostic_cells(row: FilledRow) -> Cells:
    if not (row.published and row.diagnostic):
        return {}
    differences = row.minus_published(row.diagnostic) or {}
    return {
        "Paper": figure_cells({name: row.published[name] for name in SCORES}),
        "Diagnostic": figure_cells(row.diagnostic),
        "Difference": {name: signed(value) for name, value in differences.items()},
    }


def _detail_cells(row: FilledRow, with_range: bool) -> Cells:
    """The differences from the paper, and how much our F varies between abstracts and seeds."""
    if not row.reproduced:
        return {}
    differences = {k: signed(value, row.decimals) for k, value in (row.difference or {}).items()}
    ours = {"interval": interval_cell(row.interval)} if row.interval else {}
    if with_range:
        ours |= {"range": str(row.range or "–"), "seeds": str(row.seeds)}
    recorded = {}
    if (excess := row.beyond_recorded_range) is not None:
        place = f"{abs(excess):.1f} {'above' if excess > 0 else 'below'}" if excess else "within"
        recorded = {"range": str(row.recorded_range), "place": place}
    return {"Difference": differences, "Our F": ours, "Recorded F": recorded}


def _about_seeds(table: FilledTable) -> list[str]:
    if not (seeds := {row.name: row.seeds for row in table.rows if row.seeds}):
        return []
    if max(seeds.values()) == 1:
        return ["Ours is from one seed, so intervals leave out the variation between seeds."]
    return [f"Ours is the mean ± standard deviation over {_seeds_by_row(seeds)}."]


def _about_recorded_range(table: FilledTable) -> list[str]:
    if not (seeds := {r.name: r.recorded_range.seeds for r in table.rows if r.recorded_range}):
        return []
    fewest = min(seeds.values())
    return [
        f"The recorded range is over {_seeds_by_row(seeds)}. By chance alone, "
        f"2 in {fewest + 1} new seeds fall outside the range of {fewest} seeds."
    ]


def _seeds_by_row(seeds: Mapping[str, int]) -> str:
    """For example "3 seeds (size = 10: 10 seeds)", which names the rows that differ from most."""
    ((usual, _),) = Counter(seeds.values()).most_common(1)
    others = "; ".join(f"{name}: {counted(n, 'seed')}" for name, n in seeds.items() if n != usual)
    return f"{counted(usual, 'seed')} ({others})" if others else counted(usual, "seed")

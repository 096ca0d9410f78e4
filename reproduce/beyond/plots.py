"""The report's plots, each for a wide page or a phone, and the learning curves of experiments."""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, product
from pathlib import Path
from statistics import fmean
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from deepexhaustive.metrics import count
from deepexhaustive.runs.record import Record
from deepexhaustive.runtime.display import visible
from deepexhaustive.runtime.files import replacing
from reproduce.beyond.audit import EPOCH_CAPS, GENIA, HEADLINE_ROW, SCORE_NAMES, THRESHOLDS, Audit
from reproduce.beyond.diagnostic import GOLD_REGIONS, Hypothesis
from reproduce.beyond.experiments import Comparison
from reproduce.paper_table import coverage
from reproduce.published import HEADLINE, TABLE5, Figures
from reproduce.results import SCORES, Row

WIDE, NARROW = 9.5, 3.6  # inches. On a phone, the narrow one's labels are 12 pixels high.
EPOCHS_SHOWN = 8

Style = dict[str, Any]

PAPER_STYLE: Style = {"color": "#1c2128", "marker": "D", "markersize": 5, "label": "paper"}
OUR_STYLE: Style = {
    "color": "#0072b2",
    "marker": "o",
    "markersize": 5,
    "label": "ours, standard scoring",
}
DIAGNOSTIC_STYLE: Style = {
    "color": "#d55e00",
    "marker": "o",
    "markersize": 6,
    "markerfacecolor": "none",
}
FROZEN_STYLE: Style = {
    "color": "#009e73",
    "marker": "s",
    "markersize": 3,
    "label": "ours, frozen vectors",
}
_SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "deepexhaustive",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e9ed",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


@contextmanager
def _our_style() -> Iterator[None]:
    """Draw in our style, whatever the user's matplotlib settings."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)  # type: ignore[arg-type]
        yield


def draw(plot: Callable[[Audit, bool], Figure], audit: Audit, narrow: bool) -> str:
    """A plot as SVG that is the same each time, with the legend of its first panel above it."""
    with _our_style():
        figure = plot(audit, narrow)
        handles, labels = figure.axes[0].get_legend_handles_labels()
        if handles:
            columns = 1 if narrow else len(handles)
            figure.legend(handles, labels, loc="outside upper center", ncols=columns)
        svg = io.StringIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        return svg.getvalue()


def recall_by_epoch(audit: Audit, narrow: bool) -> Figure:
    """Each dev row's recall as training goes on, with the published value."""
    rows = [row for row in _rows(audit) if row.split == "dev"]
    figure, panels = _panels(len(rows), narrow)
    for axes, row in zip(panels, rows, strict=True):
        published = audit.published[row]["r"]
        axes.axhline(published, color=PAPER_STYLE["color"], linestyle="--", label="paper")
        trained = _recall_curve(audit.results.runs(row.experiment))
        style: Style = OUR_STYLE | {"markersize": 3, "label": "ours"}
        axes.plot(range(1, len(trained) + 1), trained, **style)
        if frozen := _frozen_recall(audit, row):
            axes.plot(list(frozen), list(frozen.values()), linewidth=1, **FROZEN_STYLE)
        stop = len(audit.diagnostic.results.runs(row.experiment)[0].history)
        style = DIAGNOSTIC_STYLE | {"markersize": 8, "label": "diagnostic"}
        axes.plot(stop, audit.diagnosed.scores[row]["r"], linestyle="", **style)
        axes.set(title=audit.names[row], xlim=(0.5, EPOCHS_SHOWN + 0.5))
        axes.set_xticks(range(2, EPOCHS_SHOWN + 1, 2))
    figure.supxlabel("Epoch", size=9)
    figure.supylabel("Dev recall", size=9)
    return figure


def _recall_curve(runs: Sequence[Record]) -> list[float]:
    fitting = coverage(runs[0], runs[0].settings.max_region) / 100
    epochs = zip(*(run.history[:EPOCHS_SHOWN] for run in runs), strict=False)
    return [fmean(epoch.r for epoch in seeds) / fitting for seeds in epochs]


def _frozen_recall(audit: Audit, row: Row) -> dict[int, float]:
    fits = {cap: audit.candidates.get(Hypothesis(cap, True, GOLD_REGIONS)) for cap in EPOCH_CAPS}
    return {cap: fit.scores[row]["r"] for cap, fit in fits.items() if fit and row in fit.scores}


def published_against_reproduced(audit: Audit, narrow: bool) -> Figure:
    rows = _rows(audit)
    figure, panels = _panel_for_each_score(1.2 + 0.21 * len(rows), narrow)
    names = [audit.names[row] for row in rows]
    series = _series(audit)
    for name, axes in panels.items():
        for scores, style in series:
            axes.plot([scores[row][name] for row in rows], names, linestyle="", **style)
        axes.set(xlabel=SCORE_NAMES[name].capitalize(), ylim=(len(rows) - 0.4, -0.6))
    return figure


def precision_against_recall(audit: Audit, narrow: bool) -> Figure:
    figure = Figure((NARROW if narrow else WIDE, 4.2))
    axes = figure.subplots()
    for record in audit.results.runs(GENIA):
        found = record.predictions[HEADLINE_ROW.split]
        curve = [count(found.gold, found.mentions(threshold)) for threshold in THRESHOLDS]
        points = [(c.r, c.p) for c in curve if c.predicted]
        axes.plot(*zip(*points, strict=True), color=OUR_STYLE["color"], linewidth=1, alpha=0.6)
    for point, style in [
        (HEADLINE, PAPER_STYLE),
        (audit.standard.scores[HEADLINE_ROW], OUR_STYLE),
        (audit.diagnosed.scores[HEADLINE_ROW], _diagnostic(audit)),
    ]:
        (marker,) = axes.plot(point["r"], point["p"], linestyle="", **style)
        marker.set_markersize(8)
    axes.set(xlabel="Recall", ylabel="Precision")
    return figure


def region_size(audit: Audit, narrow: bool) -> Figure:
    (table,) = (table for table in audit.tables if table.number == 5)
    rows = {r.experiment.recipe.settings.max_region: r for r in table.rows if r in _rows(audit)}
    figure, panels = _panel_for_each_score(3.3, narrow)
    for name, axes in panels.items():
        for scores, style in _series(audit):
            axes.plot(list(rows), [scores[row][name] for row in rows.values()], **style)
        axes.set(
            title=SCORE_NAMES[name].capitalize(), xlabel="Maximum region size", xticks=list(TABLE5)
        )
    sizes = range(min(TABLE5), max(TABLE5) + 1)
    panels["r"].plot(sizes, list(map(audit.coverage, sizes)), ":", color="#57606a")
    return figure


def learning_curves(audit: Audit, narrow: bool) -> Figure:
    figure, panels = _panels(len(audit.experiments), narrow)
    for axes, experiment in zip(panels, audit.experiments, strict=True):
        for record in audit.results.runs(experiment):
            scores = [epoch.f for epoch in record.history]
            (line,) = axes.plot(range(1, len(scores) + 1), scores, linewidth=1)
            axes.plot(record.best_epoch, scores[record.best_epoch - 1], ".", color=line.get_color())
        axes.set_title(experiment.name)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.supxlabel("Epoch", size=9)
    figure.supylabel("Dev F", size=9)
    return figure


def save_curves(comparison: Comparison, path: Path) -> None:
    """Dev F and the training loss by epoch: a colour for each row, and a line for each seed."""
    rows = comparison.finished
    with _our_style():
        matplotlib.rcParams["text.parse_math"] = False  # a name may contain dollar signs
        figure = Figure((9, 3.4 + 0.1 * len(rows)))
        dev, training = figure.subplots(1, 2, sharex=True)
        styles, handles = cycle(product(("-", "--", ":"), TABLEAU_COLORS)), []
        for row, (dashes, colour) in zip(rows, styles, strict=False):
            style = {"color": colour, "linestyle": dashes, "linewidth": 1, "marker": "."}
            for record in comparison.results.runs(row):
                epochs, scores = range(1, len(record.history) + 1), [e.f for e in record.history]
                (line,) = dev.plot(epochs, scores, markersize=3, **style)
                dev.plot(record.best_epoch, scores[record.best_epoch - 1], "o", color=colour)
                training.plot(epochs, [e.loss for e in record.history], markersize=3, **style)
            handles.append(line)
        dev.set(xlabel="Epoch (a large dot marks the one that was kept)", ylabel="Dev F")
        training.set(xlabel="Epoch", ylabel="Training loss for each sentence", ylim=(0, None))
        dev.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        names = [visible(row.name) + comparison.flag(row, "dev") for row in rows]
        figure.legend(handles, names, loc="outside upper center", ncols=min(2, len(rows)))
        with replacing(path) as draft:
            figure.savefig(draft, format=path.suffix[1:].lower(), dpi=150)


def _panel_for_each_score(height: float, narrow: bool) -> tuple[Figure, dict[str, Axes]]:
    figure = Figure((NARROW, 2.2 * height) if narrow else (WIDE, height))
    panels = figure.subplots(*((3, 1) if narrow else (1, 3)), sharey=True)
    return figure, dict(zip(SCORES, panels, strict=True))


def _panels(count: int, narrow: bool) -> tuple[Figure, list[Axes]]:
    """Small plots in rows, which share their vertical scale."""
    width, in_a_row = (NARROW, 2) if narrow else (WIDE, 4)
    rows = math.ceil(count / in_a_row)
    figure = Figure((width, 0.2 + 2.1 * rows))
    panels = list(figure.subplots(rows, in_a_row, sharey=True).flat)
    for unused in panels[count:]:
        unused.remove()
    return figure, panels[:count]


def _rows(audit: Audit) -> list[Row]:
    """The published rows that have both our usual runs and the diagnostic's."""
    return [row for row in audit.standard.scores if row in audit.diagnosed.scores]


def _series(audit: Audit) -> list[tuple[dict[Row, Figures], Style]]:
    return [
        (audit.published, PAPER_STYLE),
        (audit.standard.scores, OUR_STYLE),
        (audit.diagnosed.scores, _diagnostic(audit)),
    ]


def _diagnostic(audit: Audit) -> Style:
    return DIAGNOSTIC_STYLE | {"label": f"diagnostic: {audit.diagnostic.training}, gold regions"}

"""The report's plots."""

import io
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from deepexhaustive.scoring.counts import count
from deepexhaustive.scoring.predictions import KEPT_ABOVE
from reproduce import table5
from reproduce.analysis.measures import SCORE_NAMES, SCORES, Measure, coverage
from reproduce.analysis.protocols import STANDARD
from reproduce.analysis.ranking import Fit, fit_of
from reproduce.output.blocks import Plot
from reproduce.pages.arithmetic import HEADLINE
from reproduce.published import TABLE5, Figures
from reproduce.runs.results import Results
from reproduce.table2 import OURS
from reproduce.tables import EXPERIMENTS, NAMED_ROWS

Style = dict[str, Any]

_PAPER: Style = {"color": "#1c2128", "marker": "D", "markersize": 5, "label": "paper"}
_OURS: Style = {
    "color": "#0072b2",
    "marker": "o",
    "markersize": 5,
    "label": "ours, standard scoring",
}
_DIAGNOSTIC = {"color": "#d55e00", "marker": "o", "markersize": 6, "markerfacecolor": "none"}
_STYLE = {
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


def plots(fits: Sequence[Fit], results: Results) -> list[Plot]:
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)  # type: ignore[arg-type]
        return [
            _published_against_reproduced(fits),
            _precision_against_recall(fits[0], results),
            _region_size(fits, results),
            _learning_curves(results),
        ]


def _published_against_reproduced(fits: Sequence[Fit]) -> Plot:
    figure = Figure((9.5, 1.2 + 0.21 * len(fits[0].scores)))
    rows = list(fits[0].scores)
    names = [NAMED_ROWS[row][0] for row in rows]
    series = _series(fits)
    for axes, name in zip(figure.subplots(1, 3, sharey=True), SCORES, strict=True):
        for scores, style in series:
            axes.plot([scores[row][name] for row in rows], names, linestyle="", **style)
        axes.set(xlabel=SCORE_NAMES[name].capitalize(), ylim=(len(rows) - 0.4, -0.6))
    caption = "Every distinct row of Tables 2 to 7. The diagnostic is the audit's nearest protocol."
    return _finish(figure, "published-against-reproduced", caption)


def _precision_against_recall(best: Fit, results: Results) -> Plot:
    thresholds = [*np.arange(KEPT_ABOVE, 0.96, 0.05).tolist(), 0.98]
    figure = Figure((9.5, 4.2))
    axes = figure.subplots()
    for record in OURS.runs(results):
        found = record.predictions[OURS.split]
        curve = [count(found.gold, found.mentions(threshold)) for threshold in thresholds]
        points = [(c.r, c.p) for c in curve if c.predicted]
        axes.plot(*zip(*points, strict=True), color=_OURS["color"], linewidth=1, alpha=0.6)
    for point, style in [
        (HEADLINE, _PAPER),
        (OURS.mean(results), _OURS),
        (best.scores[OURS], _diagnostic(best)),
    ]:
        (marker,) = axes.plot(point["r"], point["p"], linestyle="", **style)
        marker.set_markersize(8)
    axes.set(xlabel="Recall", ylabel="Precision")
    caption = (
        f"GENIA's test set as the threshold goes from {thresholds[0]} to {thresholds[-1]}, one "
        "line a seed. The dots are means over seeds, with no threshold."
    )
    return _finish(figure, "precision-against-recall", caption)


def _region_size(fits: Sequence[Fit], results: Results) -> Plot:
    rows = {size: row for size, row in table5.ROWS.items() if row in fits[0].scores}
    figure = Figure((9.5, 3.3))
    panels = dict(zip(SCORES, figure.subplots(1, 3, sharey=True), strict=True))
    for name, axes in panels.items():
        for scores, style in _series(fits):
            axes.plot(list(rows), [scores[row][name] for row in rows.values()], **style)
        axes.set(
            title=SCORE_NAMES[name].capitalize(), xlabel="Maximum region size", xticks=list(TABLE5)
        )
    sizes, dev = range(min(TABLE5), max(TABLE5) + 1), OURS.runs(results)[0].statistics["dev"]
    panels["r"].plot(sizes, [coverage(dev, size) for size in sizes], ":", color="#57606a")
    caption = "GENIA's dev set. The dotted line is the coverage, which bounds a standard recall."
    return _finish(figure, "region-size", caption)


def _learning_curves(results: Results) -> Plot:
    figure = Figure((9.5, 4.2))
    for axes, name in zip(figure.subplots(2, 4, sharey=True).flat, EXPERIMENTS, strict=True):
        for record in results.runs(name):
            scores = [epoch.f for epoch in record.history]
            (line,) = axes.plot(range(1, len(scores) + 1), scores, linewidth=1)
            axes.plot(record.best_epoch, scores[record.best_epoch - 1], ".", color=line.get_color())
        axes.set_title(name)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.supxlabel("Epoch", size=9)
    figure.supylabel("Dev F", size=9)
    caption = "Dev F after each epoch, one line a seed. A dot marks the epoch that was kept."
    return _finish(figure, "learning-curves", caption)


def _series(fits: Sequence[Fit]) -> list[tuple[dict[Measure, Figures], Style]]:
    published = {row: figures for row, (_, figures) in NAMED_ROWS.items()}
    ours = fit_of(STANDARD, fits).scores
    return [(published, _PAPER), (ours, _OURS), (fits[0].scores, _diagnostic(fits[0]))]


def _diagnostic(fit: Fit) -> Style:
    return _DIAGNOSTIC | {"label": f"diagnostic: {fit.protocol.name}"}


def _finish(figure: Figure, name: str, caption: str) -> Plot:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if handles:
        figure.legend(handles, labels, loc="outside upper center", ncols=len(handles))
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Plot(name, caption, svg.getvalue())

"""The report's plots."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from deepexhaustive.inference.predictions import KEPT_ABOVE
from deepexhaustive.scoring.counts import count
from reproduce.analysis.measures import (
    HEADLINE_ROW,
    REGION_SIZES,
    SCORE_NAMES,
    SCORES,
    Measure,
    coverage,
)
from reproduce.analysis.paper import Paper
from reproduce.analysis.protocols import STANDARD
from reproduce.analysis.ranking import Fit, fit_of
from reproduce.pages.arithmetic import HEADLINE
from reproduce.published import TABLE5, Figures
from reproduce.render.blocks import Plot
from reproduce.render.drawing import (
    DIAGNOSTIC_STYLE,
    OUR_STYLE,
    PAPER_STYLE,
    Style,
    as_plot,
    house_style,
)
from reproduce.runs.results import Results


def plots(paper: Paper, fits: Sequence[Fit], results: Results) -> list[Plot]:
    with house_style():
        return [
            _published_against_reproduced(paper, fits),
            _precision_against_recall(fits[0], results),
            _region_size(paper, fits, results),
            _learning_curves(paper, results),
        ]


def _published_against_reproduced(paper: Paper, fits: Sequence[Fit]) -> Plot:
    figure = Figure((9.5, 1.2 + 0.21 * len(fits[0].scores)))
    rows = list(fits[0].scores)
    names = [paper.names[row] for row in rows]
    series = _series(paper, fits)
    for axes, name in zip(figure.subplots(1, 3, sharey=True), SCORES, strict=True):
        for scores, style in series:
            axes.plot([scores[row][name] for row in rows], names, linestyle="", **style)
        axes.set(xlabel=SCORE_NAMES[name].capitalize(), ylim=(len(rows) - 0.4, -0.6))
    caption = "Every distinct row of Tables 2 to 7. The diagnostic is the audit's nearest protocol."
    return as_plot(figure, "published-against-reproduced", caption)


def _precision_against_recall(best: Fit, results: Results) -> Plot:
    thresholds = [*np.arange(KEPT_ABOVE, 0.96, 0.05).tolist(), 0.98]
    figure = Figure((9.5, 4.2))
    axes = figure.subplots()
    for record in HEADLINE_ROW.runs(results):
        found = record.predictions[HEADLINE_ROW.split]
        curve = [count(found.gold, found.mentions(threshold)) for threshold in thresholds]
        points = [(c.r, c.p) for c in curve if c.predicted]
        axes.plot(*zip(*points, strict=True), color=OUR_STYLE["color"], linewidth=1, alpha=0.6)
    for point, style in [
        (HEADLINE, PAPER_STYLE),
        (HEADLINE_ROW.mean(results), OUR_STYLE),
        (best.scores[HEADLINE_ROW], _diagnostic(best)),
    ]:
        (marker,) = axes.plot(point["r"], point["p"], linestyle="", **style)
        marker.set_markersize(8)
    axes.set(xlabel="Recall", ylabel="Precision")
    caption = (
        f"GENIA's test set as the threshold goes from {thresholds[0]} to {thresholds[-1]}, one "
        "line a seed. The dots are means over seeds, with no threshold."
    )
    return as_plot(figure, "precision-against-recall", caption)


def _region_size(paper: Paper, fits: Sequence[Fit], results: Results) -> Plot:
    rows = {size: row for size, row in REGION_SIZES.items() if row in fits[0].scores}
    figure = Figure((9.5, 3.3))
    panels = dict(zip(SCORES, figure.subplots(1, 3, sharey=True), strict=True))
    for name, axes in panels.items():
        for scores, style in _series(paper, fits):
            axes.plot(list(rows), [scores[row][name] for row in rows.values()], **style)
        axes.set(
            title=SCORE_NAMES[name].capitalize(), xlabel="Maximum region size", xticks=list(TABLE5)
        )
    sizes, dev = (
        range(min(TABLE5), max(TABLE5) + 1),
        HEADLINE_ROW.runs(results)[0].statistics["dev"],
    )
    panels["r"].plot(sizes, [coverage(dev, size) for size in sizes], ":", color="#57606a")
    caption = "GENIA's dev set. The dotted line is the coverage, which bounds a standard recall."
    return as_plot(figure, "region-size", caption)


def _learning_curves(paper: Paper, results: Results) -> Plot:
    columns = 4
    rows = math.ceil(len(paper.experiments) / columns)
    figure = Figure((9.5, 2.1 * rows))
    for place, name in enumerate(paper.experiments, start=1):
        axes = figure.add_subplot(rows, columns, place, sharey=next(iter(figure.axes), None))
        for record in results.runs(name):
            scores = [epoch.f for epoch in record.history]
            (line,) = axes.plot(range(1, len(scores) + 1), scores, linewidth=1)
            axes.plot(record.best_epoch, scores[record.best_epoch - 1], ".", color=line.get_color())
        axes.set_title(name)
        axes.tick_params(labelleft=place % columns == 1)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.supxlabel("Epoch", size=9)
    figure.supylabel("Dev F", size=9)
    caption = "Dev F after each epoch, one line a seed. A dot marks the epoch that was kept."
    return as_plot(figure, "learning-curves", caption)


def _series(paper: Paper, fits: Sequence[Fit]) -> list[tuple[dict[Measure, Figures], Style]]:
    ours = fit_of(STANDARD, fits).scores
    return [
        (paper.published, PAPER_STYLE),
        (ours, OUR_STYLE),
        (fits[0].scores, _diagnostic(fits[0])),
    ]


def _diagnostic(fit: Fit) -> Style:
    return DIAGNOSTIC_STYLE | {"label": f"diagnostic: {fit.protocol.name}"}

"""The report's plots."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from deepexhaustive.inference.predictions import KEPT_ABOVE
from deepexhaustive.scoring.counts import count
from deepexhaustive.training.record import Record
from reproduce.analysis.audit import Audit
from reproduce.analysis.measures import (
    HEADLINE_ROW,
    REGION_SIZES,
    SCORE_NAMES,
    SCORES,
    Measure,
    coverage,
)
from reproduce.analysis.protocols import GOLD_REGIONS
from reproduce.analysis.reading import EPOCH_CAPS, Reading
from reproduce.published import HEADLINE, TABLE5, Figures
from reproduce.render.blocks import Plot
from reproduce.render.drawing import (
    DIAGNOSTIC_STYLE,
    OUR_STYLE,
    PAPER_STYLE,
    Style,
    as_plot,
    house_style,
)

PANELS_IN_A_ROW = 4
EPOCHS_SHOWN = 8
FROZEN_STYLE: Style = {
    "color": "#009e73",
    "marker": "s",
    "markersize": 3,
    "label": "ours, frozen vectors",
}


def plots(audit: Audit) -> list[Plot]:
    with house_style():
        return [
            _published_against_reproduced(audit),
            _precision_against_recall(audit),
            _region_size(audit),
            _learning_curves(audit),
        ]


def recall_by_epoch(audit: Audit) -> Plot:
    """Each dev row's recall as training goes on, with the published value."""
    rows = [row for row in _rows(audit) if row.split == "dev"]
    with house_style():
        figure, panels = _panels(len(rows))
        for axes, row in zip(panels, rows, strict=True):
            published = audit.paper.published[row]["r"]
            axes.axhline(published, color=PAPER_STYLE["color"], linestyle="--", label="paper")
            trained = _recall_curve(row.runs(audit.results))
            style: Style = OUR_STYLE | {"markersize": 3, "label": "ours"}
            axes.plot(range(1, len(trained) + 1), trained, **style)
            if frozen := _frozen_recall(audit, row):
                axes.plot(list(frozen), list(frozen.values()), linewidth=1, **FROZEN_STYLE)
            stop = len(row.runs(audit.diagnostic.results)[0].history)
            style = DIAGNOSTIC_STYLE | {"markersize": 8, "label": "diagnostic"}
            axes.plot(stop, audit.reading.scores[row]["r"], linestyle="", **style)
            axes.set(title=audit.paper.names[row], xlim=(0.5, EPOCHS_SHOWN + 0.5))
        figure.supxlabel("Epoch", size=9)
        figure.supylabel("Dev recall", size=9)
        caption = (
            "Dev recall among the mentions that fit in a region, as a mean over seeds. A curve "
            "ends where its first seed stopped. Size 10 is the full model."
        )
        return as_plot(figure, "recall-by-epoch", caption)


def _recall_curve(runs: Sequence[Record]) -> list[float]:
    fitting = coverage(runs[0].statistics["dev"], runs[0].settings.max_region) / 100
    epochs = zip(*(run.history[:EPOCHS_SHOWN] for run in runs), strict=False)
    return [fmean(epoch.r for epoch in seeds) / fitting for seeds in epochs]


def _frozen_recall(audit: Audit, row: Measure) -> dict[int, float]:
    fits = {cap: audit.candidates.get(Reading(cap, True, GOLD_REGIONS)) for cap in EPOCH_CAPS}
    return {cap: fit.scores[row]["r"] for cap, fit in fits.items() if fit and row in fit.scores}


def _published_against_reproduced(audit: Audit) -> Plot:
    rows = _rows(audit)
    figure = Figure((9.5, 1.2 + 0.21 * len(rows)))
    names = [audit.paper.names[row] for row in rows]
    series = _series(audit)
    for axes, name in zip(figure.subplots(1, 3, sharey=True), SCORES, strict=True):
        for scores, style in series:
            axes.plot([scores[row][name] for row in rows], names, linestyle="", **style)
        axes.set(xlabel=SCORE_NAMES[name].capitalize(), ylim=(len(rows) - 0.4, -0.6))
    caption = "Each distinct row of Tables 2 to 7. The diagnostic compares with no other paper."
    return as_plot(figure, "published-against-reproduced", caption)


def _precision_against_recall(audit: Audit) -> Plot:
    thresholds = [*np.arange(KEPT_ABOVE, 0.96, 0.05).tolist(), 0.98]
    figure = Figure((9.5, 4.2))
    axes = figure.subplots()
    for record in HEADLINE_ROW.runs(audit.results):
        found = record.predictions[HEADLINE_ROW.split]
        curve = [count(found.gold, found.mentions(threshold)) for threshold in thresholds]
        points = [(c.r, c.p) for c in curve if c.predicted]
        axes.plot(*zip(*points, strict=True), color=OUR_STYLE["color"], linewidth=1, alpha=0.6)
    for point, style in [
        (HEADLINE, PAPER_STYLE),
        (audit.standard.scores[HEADLINE_ROW], OUR_STYLE),
        (audit.reading.scores[HEADLINE_ROW], _diagnostic(audit)),
    ]:
        (marker,) = axes.plot(point["r"], point["p"], linestyle="", **style)
        marker.set_markersize(8)
    axes.set(xlabel="Recall", ylabel="Precision")
    caption = (
        f"GENIA's test set as the threshold goes from {thresholds[0]} to {thresholds[-1]}, one "
        "line for each seed. The dots are means over seeds, with no threshold."
    )
    return as_plot(figure, "precision-against-recall", caption)


def _region_size(audit: Audit) -> Plot:
    rows = {size: row for size, row in REGION_SIZES.items() if row in _rows(audit)}
    figure = Figure((9.5, 3.3))
    panels = dict(zip(SCORES, figure.subplots(1, 3, sharey=True), strict=True))
    for name, axes in panels.items():
        for scores, style in _series(audit):
            axes.plot(list(rows), [scores[row][name] for row in rows.values()], **style)
        axes.set(
            title=SCORE_NAMES[name].capitalize(), xlabel="Maximum region size", xticks=list(TABLE5)
        )
    sizes, dev = (
        range(min(TABLE5), max(TABLE5) + 1),
        HEADLINE_ROW.runs(audit.results)[0].statistics["dev"],
    )
    panels["r"].plot(sizes, [coverage(dev, size) for size in sizes], ":", color="#57606a")
    caption = "GENIA's dev set. The dotted line is the coverage, which bounds a standard recall."
    return as_plot(figure, "region-size", caption)


def _learning_curves(audit: Audit) -> Plot:
    figure, panels = _panels(len(audit.paper.experiments))
    for axes, name in zip(panels, audit.paper.experiments, strict=True):
        for record in audit.results.runs(name):
            scores = [epoch.f for epoch in record.history]
            (line,) = axes.plot(range(1, len(scores) + 1), scores, linewidth=1)
            axes.plot(record.best_epoch, scores[record.best_epoch - 1], ".", color=line.get_color())
        axes.set_title(name)
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.supxlabel("Epoch", size=9)
    figure.supylabel("Dev F", size=9)
    caption = "Dev F after each epoch, one line for each seed. A dot marks the epoch that was kept."
    return as_plot(figure, "learning-curves", caption)


def _panels(count: int) -> tuple[Figure, list[Axes]]:
    """Small plots in rows, which share their vertical scale."""
    rows = math.ceil(count / PANELS_IN_A_ROW)
    figure = Figure((9.5, 0.2 + 2.1 * rows))
    panels = list(figure.subplots(rows, PANELS_IN_A_ROW, sharey=True).flat)
    for unused in panels[count:]:
        unused.remove()
    return figure, panels[:count]


def _rows(audit: Audit) -> list[Measure]:
    """The published rows that have both our usual runs and the diagnostic's."""
    return [row for row in audit.standard.scores if row in audit.reading.scores]


def _series(audit: Audit) -> list[tuple[dict[Measure, Figures], Style]]:
    return [
        (audit.paper.published, PAPER_STYLE),
        (audit.standard.scores, OUR_STYLE),
        (audit.reading.scores, _diagnostic(audit)),
    ]


def _diagnostic(audit: Audit) -> Style:
    return DIAGNOSTIC_STYLE | {"label": f"diagnostic: {audit.diagnostic.training}, gold regions"}

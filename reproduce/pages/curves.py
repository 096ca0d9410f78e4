"""A plot of experiments' learning curves."""

from collections.abc import Sequence
from itertools import cycle, product
from pathlib import Path

from matplotlib import rc_context
from matplotlib.colors import TABLEAU_COLORS
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from deepexhaustive.runtime.files import replacing
from reproduce.analysis.experiments import Row
from reproduce.render.drawing import house_style


def save_curves(rows: Sequence[Row], path: Path) -> None:
    """Dev F and the training loss by epoch: a colour for each row, and a line for each seed."""
    rows = [row for row in rows if row.records]
    with house_style(), rc_context({"text.parse_math": False}):  # a name may hold dollar signs
        figure = Figure((9, 3.4 + 0.1 * len(rows)))
        dev, training = figure.subplots(1, 2, sharex=True)
        styles, handles = cycle(product(("-", "--", ":"), TABLEAU_COLORS)), []
        for row, (dashes, colour) in zip(rows, styles, strict=False):
            style = {"color": colour, "linestyle": dashes, "linewidth": 1, "marker": "."}
            for record in row.records:
                epochs, scores = range(1, len(record.history) + 1), [e.f for e in record.history]
                (line,) = dev.plot(epochs, scores, markersize=3, **style)
                dev.plot(record.best_epoch, scores[record.best_epoch - 1], "o", color=colour)
                training.plot(epochs, [e.loss for e in record.history], markersize=3, **style)
            handles.append(line)
        dev.set(xlabel="Epoch (a large dot marks the one that was kept)", ylabel="Dev F")
        training.set(xlabel="Epoch", ylabel="Training loss for each sentence", ylim=(0, None))
        dev.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        names = [row.experiment.name for row in rows]
        figure.legend(handles, names, loc="outside upper center", ncols=min(2, len(rows)))
        with replacing(path) as draft:
            figure.savefig(draft, format=path.suffix[1:].lower(), dpi=150)

"""How plots look, and how one becomes SVG that is the same each time."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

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
def house_style() -> Iterator[None]:
    """Draw in our style, whatever the user's own settings of matplotlib."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_SETTINGS)  # type: ignore[arg-type]
        yield


def as_svg(figure: Figure, narrow: bool) -> str:
    """The figure, with the legend of its first panel above it."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if handles:
        columns = 1 if narrow else len(handles)
        figure.legend(handles, labels, loc="outside upper center", ncols=columns)
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return svg.getvalue()

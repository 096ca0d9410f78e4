"""The audit: why the published scores differ from ours, as far as measurements can say."""

from collections.abc import Sequence

from reproduce.analysis.measures import HEADLINE_ROW
from reproduce.analysis.paper import Paper
from reproduce.analysis.protocols import PROTOCOLS, STANDARD
from reproduce.analysis.ranking import Fit, fit_of
from reproduce.pages.arithmetic import HEADLINE, arithmetic_blocks, triple
from reproduce.render.blocks import Block, Bullets, Code, Grid, Heading, Paragraph, under
from reproduce.runs.results import Results, signature

TITLE = "Why the published scores differ from ours"


def evidence(paper: Paper, fits: Sequence[Fit], results: Results, level: int) -> list[Block]:
    """`fits` is ranked, and holds the headline row."""
    runs = [record for name in paper.experiments for record in results.runs(name)]
    return [
        Heading("The same predictions under each protocol", level),
        Paragraph(
            "The distance is the mean absolute difference from the published cells, in points. "
            "It is taken over every distinct row of Tables 2 to 7 that has been run: "
            f"{len(fits[0].scores)} of {len(paper.published)}. The runs are the same throughout, "
            "and their epochs were chosen under standard scoring."
        ),
        ranking_grid(fits),
        Bullets([f"{p.name.capitalize()}. {p.description}" for p in PROTOCOLS]),
        Heading("Row by row", level),
        Paragraph(
            f'"Nearest" is "{fits[0].protocol.name}". Only the standard columns can be compared '
            "with other papers."
        ),
        _rows_grid(paper, fits),
        *arithmetic_blocks(paper, results, level),
        Code(signature(runs, results.recipe)),
    ]


def ranking_grid(fits: Sequence[Fit]) -> Grid:
    rows = [["(the paper)", *triple(HEADLINE), "", "", "", ""]]
    rows += [
        [
            f.protocol.name,
            *triple(f.scores[HEADLINE_ROW]),
            *triple(f.distances),
            f"{f.distance:.1f}",
        ]
        for f in fits
    ]
    headers = [("", "Protocol"), *under("GENIA test", *"PRF"), *under("Distance", *"PRF", "all")]
    narrow = Grid([*headers[:4], headers[-1]], [[*row[:4], row[-1]] for row in rows])
    return Grid(headers, rows, narrow=narrow)


def _rows_grid(paper: Paper, fits: Sequence[Fit]) -> Grid:
    best, standard = fits[0].scores, fit_of(STANDARD, fits).scores
    rows = [
        [paper.names[measure], *triple(printed), *triple(standard[measure]), *triple(best[measure])]
        for measure, printed in paper.published.items()
        if measure in best
    ]
    groups = (
        header for group in ("Paper", "Standard", "Nearest") for header in under(group, *"PRF")
    )
    return Grid([("", "Row"), *groups], rows)

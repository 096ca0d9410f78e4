"""The short answer: our headline beside the paper's, and why the two differ."""

from reproduce.analysis.audit import Audit
from reproduce.analysis.comparison import Range
from reproduce.analysis.measures import HEADLINE_ROW, Measure, averaged
from reproduce.analysis.protocols import STANDARD, Protocol
from reproduce.analysis.table import departures, lines_beyond_the_paper
from reproduce.pages.grids import from_to, triple
from reproduce.published import HEADLINE
from reproduce.render.blocks import Grid, Paragraph, under
from reproduce.runs.results import Results


def conclusion(audit: Audit) -> Paragraph:
    """Three sentences: what we get, what brings it near the paper, and how sure that is."""
    ours, before, after = audit.standard.scores[HEADLINE_ROW], audit.standard, audit.reading
    changed = f" ({departures(audit.results)})" if departures(audit.results) else ""
    measured = (
        f"Scored in the standard way, our model{changed} has a precision of {ours['p']:.1f} and an "
        f"F of {ours['f']:.1f} on GENIA, where the paper prints {HEADLINE['p']} and "
        f"{HEADLINE['f']}."
    )
    reading = (
        f"If we stop training after {audit.diagnostic.training} and score only the regions that "
        "are gold mentions, which hides most false alarms, the mean distance from the paper's "
        f"figures goes from {before.distance:.1f} points to {after.distance:.1f}."
    )
    inferred = (
        "They may have arisen that way, but we fitted the number of epochs and the authors' "
        "scorer is not public, so this is an inference; compare other systems only with our "
        "standard scores."
    )
    if after.distance >= before.distance / 2:
        inferred = "That reading does not explain most of the distance for these runs."
    return Paragraph(f"{measured} {reading} {inferred}")


def headline_grid(audit: Audit) -> Grid:
    """GENIA's test set: the paper, ours, the diagnostic and our own recipes that have runs."""
    diagnostic = audit.diagnostic
    rows = [
        ["The paper, as printed", *triple(HEADLINE), "", ""],
        ["Ours, standard scoring", *_over_seeds(HEADLINE_ROW, audit.results)],
        [
            "Diagnostic (not comparable with other papers)",
            *_over_seeds(HEADLINE_ROW, diagnostic.results, diagnostic.protocol),
        ],
    ]
    for line in lines_beyond_the_paper(HEADLINE_ROW):
        if line.measure and line.measure.runs(audit.results):
            rows.append([line.name, *_over_seeds(line.measure, audit.results)])
    return Grid(under("", "GENIA test set", "P", "R", "F", "Range of F", "Seeds"), rows)


def _over_seeds(row: Measure, results: Results, protocol: Protocol = STANDARD) -> list[str]:
    seeds = [row.score(record, protocol) for record in row.runs(results)]
    return [*triple(averaged(seeds)), from_to(Range.of(seeds)), str(len(seeds))]

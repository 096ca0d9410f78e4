"""The audit: why the published scores differ from ours, as far as measurements can say."""

from reproduce.analysis.audit import Audit
from reproduce.analysis.measures import HEADLINE_ROW
from reproduce.analysis.protocols import PROTOCOLS, RAISED_THRESHOLD
from reproduce.analysis.ranking import fit_of
from reproduce.pages import reading
from reproduce.pages.arithmetic import arithmetic_blocks
from reproduce.pages.conclusion import conclusion
from reproduce.pages.grids import triple
from reproduce.published import HEADLINE
from reproduce.render.blocks import Block, Bullets, Code, Grid, Heading, Paragraph, under

TITLE = "Why the published scores differ from ours"


def audit_page(audit: Audit, level: int = 1, with_plot: bool = True) -> list[Block]:
    below = level + 1
    return [
        Heading(TITLE if level == 1 else "Audit", level),
        conclusion(audit),
        _summary_grid(audit),
        Paragraph(
            "The distance is the mean absolute difference from the published P, R and F, in "
            f"points, over {len(audit.reading.scores)} "
            'distinct rows of Tables 2 to 7. The last row is the "diagnostic" of the tables. '
            "Only the standard scores can be compared with other papers."
        ),
        *reading.choice(audit, below),
        *reading.row_by_row(audit, below),
        *reading.ablations(audit, below, with_plot),
        *reading.objections(audit, below),
        *_protocols(audit, below),
        *arithmetic_blocks(audit.paper, audit.results, below),
        Code("\n".join(map(audit.signature, (audit.results, audit.diagnostic.results)))),
    ]


def ranking_grid(audit: Audit) -> Grid:
    rows = [
        [
            f.protocol.name,
            *triple(f.scores[HEADLINE_ROW]),
            *triple(f.distances),
            f"{f.distance:.1f}",
        ]
        for f in audit.fits
    ]
    headers = [("", "Protocol"), *under("GENIA test", *"PRF"), *under("Distance", *"PRF", "all")]
    caption = "The runs of our tables under each protocol."
    return Grid(headers, rows, caption=caption, label="tab:audit-protocols")


def _summary_grid(audit: Audit) -> Grid:
    short = audit.diagnostic.training
    fits = [
        ("as in our tables", "standard", audit.standard),
        ("as in our tables", "gold regions", audit.scoring_only),
        (short, "standard", audit.stopping_only),
        (short, "gold regions", audit.reading),
    ]
    rows = [
        [training, scoring, *triple(fit.scores[HEADLINE_ROW]), f"{fit.distance:.1f}"]
        for training, scoring, fit in fits
    ]
    return Grid(
        [*under("", "Training", "Scoring"), *under("GENIA test", *"PRF"), ("", "Distance")],
        [["(the paper)", "", *triple(HEADLINE), ""], *rows],
        left_aligned=(0, 1),
        caption="Mean distance from the published cells. Only standard scoring can be compared "
        "with other papers.",
        label="tab:audit",
    )


def _protocols(audit: Audit, level: int) -> list[Block]:
    best = audit.fits[0]
    text = (
        "A protocol is a way to score the same predictions. On the runs of our tables, the nearest "
        f'of {len(audit.fits)} is "{best.protocol.name}", at a distance of {best.distance:.1f}.'
    )
    if audit.standard.scores[HEADLINE_ROW]["r"] > HEADLINE["r"]:
        raised = fit_of(RAISED_THRESHOLD, audit.fits).scores[HEADLINE_ROW]
        text += (
            f" A threshold that brings our recall down to the paper's {HEADLINE['r']} gives a "
            f"precision of {raised['p']:.1f}, against its {HEADLINE['p']}."
        )
    return [
        Heading("Scoring alone", level),
        Paragraph(text),
        ranking_grid(audit),
        Bullets([f"{p.name.capitalize()}. {p.description}" for p in PROTOCOLS]),
    ]

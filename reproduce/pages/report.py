"""The report: a short answer, verdicts, tables, plots, the audit and our set-up."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from deepexhaustive.scoring.bootstrap import RESAMPLES
from reproduce.analysis.audit import Audit
from reproduce.analysis.comparison import Comparison
from reproduce.analysis.measures import HEADLINE_ROW
from reproduce.analysis.table import departures
from reproduce.pages import setup
from reproduce.pages.audit import audit_page
from reproduce.pages.conclusion import headline_grid
from reproduce.pages.grids import findings_grid
from reproduce.pages.tables import INTERVALS, VERDICTS, table_blocks
from reproduce.published import HEADLINE
from reproduce.render.blocks import Block, Grid, Heading, Paragraph

CITATION = '"Deep Exhaustive Model for Nested Named Entity Recognition" (Sohrab and Miwa, 2018)'
STATISTICS = (
    f"{VERDICTS} {INTERVALS} It has {RESAMPLES:,} draws. Two results of ours are compared on the "
    "same draws of abstracts; p is two-sided, and not corrected for the number of tests. A "
    "published F is taken as exact, though its data may differ from ours."
)


@dataclass
class Report:
    audit: Audit

    @cached_property
    def tables(self) -> list[Comparison]:
        return [table.fill(self.audit.results) for table in self.audit.paper.tables]

    @cached_property
    def claims(self) -> Grid:
        return findings_grid([finding for table in self.tables for finding in table.findings])

    def page(self, title: str, with_audit: bool) -> list[Block]:
        from reproduce.pages.plots import plots  # matplotlib takes long to import

        audit = self.audit
        claims: list[Block] = [Heading("The paper's claims"), self.claims, Paragraph(STATISTICS)]
        return [
            Heading(title, 1),
            Paragraph(self._short_answer()),
            headline_grid(audit),
            Paragraph(
                "Standard scoring needs the exact span and type, counts every prediction and every "
                "gold mention, and is micro-averaged. The diagnostic is the audit's attempt to "
                f"reach the printed figures: {audit.diagnostic.description}."
            ),
            *(claims if self.claims.rows else []),
            Heading("Tables"),
            *(block for table in self.tables for block in table_blocks(table, 3, findings=False)),
            Heading("Plots"),
            *plots(audit),
            *(audit_page(audit, 2) if with_audit else []),
            Heading("How our set-up differs"),
            setup.deviations(HEADLINE_ROW.runs(audit.results)[0]),
            Heading("Runs"),
            *setup.runs_blocks(audit.paper, audit.results),
        ]

    def _short_answer(self) -> str:
        changes = departures(self.audit.results)
        text = (
            f"We ran the experiments of {CITATION} again{f' with {changes}' if changes else ''}. "
            f"On GENIA the model has an F of {self.audit.standard.scores[HEADLINE_ROW]['f']:.1f}, "
            f"where the paper prints {HEADLINE['f']}."
        )
        verdicts = Counter(f.verdict for table in self.tables for f in table.findings)
        if not verdicts:
            return f"{text} Runs that are capped or changed give no verdict on the paper's claims."
        return (
            f"{text} Of {verdicts.total()} claims of the paper that we test, {verdicts['holds']} "
            f"hold, {verdicts['does not hold']} do not, and on {verdicts['cannot tell']} we cannot "
            "tell."
        )

"""The report: a summary, verdicts, tables, plots, the audit and our set-up."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from deepexhaustive.errors import Error
from reproduce.analysis.comparison import Comparison
from reproduce.analysis.measures import HEADLINE_ROW
from reproduce.analysis.paper import Paper
from reproduce.analysis.ranking import Fit, rank
from reproduce.pages import audit, setup
from reproduce.pages.conclusion import conclusion
from reproduce.pages.grids import findings_grid
from reproduce.pages.tables import SCORING, VERDICTS, table_blocks
from reproduce.render.blocks import Block, Grid, Heading, Paragraph
from reproduce.runs.results import Results

CITATION = '"Deep Exhaustive Model for Nested Named Entity Recognition" (Sohrab and Miwa, 2018)'


@dataclass
class Report:
    """Each analysis is computed once, when a page first needs it."""

    paper: Paper
    results: Results

    def __post_init__(self) -> None:
        if not HEADLINE_ROW.runs(self.results):
            raise Error("there is no finished run of the full model on GENIA to report on")

    @cached_property
    def fits(self) -> list[Fit]:
        return rank(self.paper.published, self.results)

    @cached_property
    def tables(self) -> list[Comparison]:
        return [table.fill(self.results) for table in self.paper.tables]

    @cached_property
    def claims(self) -> Grid:
        return findings_grid([finding for table in self.tables for finding in table.findings])

    def audit_page(self) -> list[Block]:
        evidence = audit.evidence(self.paper, self.fits, self.results, 2)
        return [Heading(audit.TITLE, 1), *conclusion(self.fits), *evidence]

    def page(self, title: str, with_audit: bool) -> list[Block]:
        from reproduce.pages.plots import plots  # matplotlib takes long to import

        verdicts = Counter(f.verdict for table in self.tables for f in table.findings)
        return [
            Heading(title, 1),
            Paragraph(f"The experiments of {CITATION}, run again. {SCORING}"),
            *conclusion(self.fits),
            Heading("The paper's claims"),
            Paragraph(
                f"In our set-up and under standard scoring, the {verdicts.total()} verdicts are: "
                f"holds, {verdicts['holds']}; does not hold, {verdicts['does not hold']}; "
                f"cannot tell, {verdicts['cannot tell']}."
            ),
            self.claims,
            Paragraph(VERDICTS),
            Heading("Tables"),
            *(block for table in self.tables for block in table_blocks(table, 3, findings=False)),
            Heading("Plots"),
            *plots(self.paper, self.fits, self.results),
            *(
                [Heading("Audit"), *audit.evidence(self.paper, self.fits, self.results, 3)]
                if with_audit
                else []
            ),
            Heading("How our set-up differs"),
            setup.deviations(HEADLINE_ROW.runs(self.results)[0]),
            Heading("Runs"),
            *setup.runs_blocks(self.paper, self.results),
        ]

"""A filled table with its notes, the verdicts on its claims and its signature."""

from collections.abc import Sequence

from deepexhaustive.scoring.uncertainty import CONFIDENCE, RESAMPLES
from reproduce.analysis.claims import MARGIN
from reproduce.analysis.comparison import Comparison
from reproduce.pages.grids import comparison_grid, findings_grid
from reproduce.render.blocks import Block, Bullets, Code, Heading, Paragraph

SCORING = (
    "Scores are percentages: exact span and type, micro-averaged, with every prediction and every "
    f"gold mention counted. Intervals are {CONFIDENCE}% bootstrap intervals from {RESAMPLES:,} "
    "draws of abstracts and seeds."
)
VERDICTS = (
    "A claim holds if the whole interval of its difference is above zero, and does not hold if it "
    f'is all below. "Reaches" and "no worse" may fall short by {MARGIN:g} point. Two results of '
    "ours are compared on the same draws of abstracts; p is two-sided, and not corrected for the "
    "number of tests. A published F is taken as exact, though its data may differ from ours."
)


def table_blocks(table: Comparison, level: int = 2, findings: bool = True) -> list[Block]:
    notes = [*seed_notes(table), *table.notes]
    if table.diagnostic_protocol:
        notes.append(
            f'Diagnostic: the same predictions scored by "{table.diagnostic_protocol}", the '
            "audit's protocol nearest to this table. It is not comparable with other papers."
        )
    blocks: list[Block] = [Heading(f"Table {table.number}: {table.title}", level)]
    blocks += [comparison_grid(table), Bullets(notes)]
    if findings and table.findings:
        blocks.append(findings_grid(table.findings))
    added = (row.signature for row in table.rows if row.signature and not row.published)
    return [*blocks, Code("\n".join(dict.fromkeys([table.signature, *added])))]


def tables_page(tables: Sequence[Comparison]) -> list[Block]:
    blocks = [block for table in tables for block in table_blocks(table)]
    if any(row.seeds for table in tables for row in table.rows):
        blocks.append(Paragraph(SCORING))
    if any(table.findings for table in tables):
        blocks.append(Paragraph(VERDICTS))
    return blocks


def seed_notes(table: Comparison) -> list[str]:
    """How many seeds lie behind the rows, naming those that differ from the first."""
    rows = [row for row in table.rows if row.seeds]
    if not rows:
        return []
    usual = rows[0].seeds
    others = "; ".join(f"{row.name} has {row.seeds}" for row in rows if row.seeds != usual)
    text = f"Ours is the mean ± standard deviation over {usual} seeds"
    if usual == 1:
        text = "Ours is from one seed, so intervals leave out the variation between seeds"
    return [f"{text}; {others}." if others else f"{text}."]

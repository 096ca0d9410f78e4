"""A filled table with its notes, the verdicts on its claims and its signatures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from deepexhaustive.scoring.bootstrap import CONFIDENCE
from reproduce.analysis.claims import MARGIN
from reproduce.analysis.comparison import Comparison
from reproduce.pages.grids import comparison_grid, details_grid, diagnostic_grid, findings_grid
from reproduce.render.blocks import Block, Bullets, Code, Grid, Heading, Paragraph

SCORING = "Our scores are standard: exact span and type, micro-averaged, in percent."
INTERVALS = f"Intervals ({CONFIDENCE}% CI) are from a bootstrap over abstracts and seeds."
VERDICTS = (
    "A claim holds if its whole interval is above zero, and does not if it is all below. "
    f'"Reaches" and "no worse" may fall short by {MARGIN:g} point.'
)


def tables_page(tables: Sequence[Comparison]) -> list[Block]:
    blocks = [block for table in tables for block in table_blocks(table)]
    footer = [SCORING, INTERVALS] if any(r.seeds for table in tables for r in table.rows) else []
    if any(table.findings for table in tables):
        footer.append(VERDICTS)
    return [*blocks, Paragraph(" ".join(footer))] if footer else blocks


def table_blocks(table: Comparison, level: int = 2, findings: bool = True) -> list[Block]:
    def captioned(grid: Grid, part: str, *sentences: str) -> Grid:
        label = f"tab:table{table.number}-{part}".rstrip("-")
        return replace(grid, caption=" ".join(sentences), label=label)

    title, scored = table.title, any(row.seeds for row in table.rows)
    seeds, ranges = seed_notes(table), _range_notes(table)
    source = f"The paper is Sohrab and Miwa (2018), Table {table.number}."
    about = [source] if any(row.published for row in table.rows) else []
    about += [SCORING] if scored else []
    blocks: list[Block] = [
        Heading(f"Table {table.number}: {title}", level),
        captioned(comparison_grid(table), "", f"{title}.", *about, *seeds, *table.notes),
    ]
    if table.diagnostic:
        text = (
            f"Diagnostic, not comparable with other papers: {table.diagnostic.description} "
            f"({_counted(table.diagnostic.seeds)})."
        )
        grid = captioned(diagnostic_grid(table), "diagnostic", f"{title}.", text)
        blocks += [Paragraph(text), grid]
    if (details := details_grid(table)).rows:
        notes = [INTERVALS, *ranges] if scored else []
        blocks.append(captioned(details, "details", f"{title}: differences.", *notes))
    if findings and table.findings:
        grid = findings_grid(table.findings)
        blocks.append(captioned(grid, "claims", f"{title}: the paper's claims.", VERDICTS))
    if notes := [*seeds, *ranges, *table.notes]:
        blocks.append(Bullets(notes))
    return [*blocks, Code("\n".join(_signatures(table)))]


def _signatures(table: Comparison) -> list[str]:
    """The table's, then those of the rows that another recipe adds, then the diagnostic's."""
    added = [row.signature for row in table.rows if row.signature and not row.published]
    diagnostic = [table.diagnostic.signature] if table.diagnostic else []
    return list(dict.fromkeys([table.signature, *added, *diagnostic]))


def seed_notes(table: Comparison) -> list[str]:
    seeds = {row.name: row.seeds for row in table.rows if row.seeds}
    if set(seeds.values()) == {1}:
        return ["Ours is from one seed, so intervals leave out the variation between seeds."]
    return [f"Ours is the mean ± standard deviation over {_by_row(seeds)}."] if seeds else []


def _range_notes(table: Comparison) -> list[str]:
    seeds = {row.name: row.recorded_range.seeds for row in table.rows if row.recorded_range}
    if not seeds:
        return []
    fewest = min(seeds.values())
    return [
        f"The recorded range is over {_by_row(seeds)}. By chance alone, 2 in {fewest + 1} new "
        f"seeds fall outside the range of {fewest}."
    ]


def _by_row(seeds: dict[str, int]) -> str:
    """Such as "3 seeds (size = 10: 10 seeds)", which names the rows that differ from most."""
    ((usual, _),) = Counter(seeds.values()).most_common(1)
    others = "; ".join(f"{name}: {_counted(n)}" for name, n in seeds.items() if n != usual)
    return f"{_counted(usual)} ({others})" if others else _counted(usual)


def _counted(seeds: int) -> str:
    return "1 seed" if seeds == 1 else f"{seeds} seeds"

"""Keep the README and the docs equal to the records.

`docs/results.md`, `docs/audit.md` and their plots are written whole. In any other page, the text
between `<!-- NAME -->` and `<!-- /NAME -->` is replaced. For a block, NAME is `table1` to `table7`,
`headline`, `conclusion`, `claims`, `protocols`, `levers`, `pretraining` or `literature`. For a mean
within a sentence it is RECIPE.EXPERIMENT.SPLIT.SCORE, such as `paper.genia.test.f`. A further
`.gold-regions-only` names a protocol, and `.range` asks for the lowest and the highest seed.
"""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean

from deepexhaustive.errors import Error
from deepexhaustive.settings import RECIPES
from reproduce.analysis.measures import SCORES, Measure
from reproduce.analysis.protocols import PROTOCOLS
from reproduce.pages import experiments, literature
from reproduce.pages.audit import audit_page, ranking_grid
from reproduce.pages.conclusion import conclusion, headline_grid
from reproduce.pages.grids import comparison_grid
from reproduce.pages.report import Report
from reproduce.pages.tables import seed_notes
from reproduce.render import markdown
from reproduce.render.blocks import Block, Paragraph, Plot

COMMAND = "python -m reproduce.report --docs"
_MARKED = re.compile(r"(<!-- ([\w.-]+) -->).*?(<!-- /\2 -->)", re.DOTALL)
_PROTOCOLS = {re.sub(r"\W+", "-", protocol.name): protocol for protocol in PROTOCOLS}


def generate(report: Report, root: Path) -> dict[Path, str]:
    """What each page and plot under `root` should hold."""
    docs = root / "docs"
    results = report.page("Results", with_audit=False)
    audit = audit_page(report.audit)
    footer = f"\nThis page is written by `{COMMAND}`. "
    files = {
        docs / "results.md": f"{markdown.render(results)}{footer}See also the [audit](audit.md).\n",
        docs / "audit.md": f"{markdown.render(audit)}{footer}See also the [results](results.md).\n",
    }
    for plot in (*results, *audit):
        if isinstance(plot, Plot):
            files[docs / markdown.FIGURES / f"{plot.name}.svg"] = plot.svg
    for page in [*root.glob("README.md"), *sorted(docs.glob("*.md"))]:
        if page not in files:
            files[page] = _MARKED.sub(partial(_refill, report), page.read_text(encoding="utf-8"))
    return files


def _refill(report: Report, marked: re.Match[str]) -> str:
    opening, name, closing = marked.groups()
    blocks: dict[str, Callable[[], list[Block]]] = {
        **{
            f"table{table.number}": partial(_table, report, table.number) for table in report.tables
        },
        "levers": experiments.levers_blocks,
        "pretraining": experiments.pretraining_blocks,
        "literature": literature.recorded_blocks,
        "claims": lambda: [report.claims],
        "conclusion": lambda: [conclusion(report.audit)],
        "headline": lambda: [headline_grid(report.audit)],
        "protocols": lambda: [ranking_grid(report.audit)],
    }
    if name in blocks:
        return f"{opening}\n\n{markdown.render(blocks[name]())}\n{closing}"
    if name.partition(".")[0] in RECIPES:
        return f"{opening}{_figure(report, name)}{closing}"
    return marked[0]


def _table(report: Report, number: int) -> list[Block]:
    table = report.tables[number - 1]
    return [comparison_grid(table), *map(Paragraph, seed_notes(table))]


def _figure(report: Report, name: str) -> str:
    pattern = r"(\w+)\.([\w-]+)\.(dev|test)\.(\w)(?:\.([\w-]+))?"
    parts = re.fullmatch(pattern, name.removesuffix(".range"))
    if not parts or parts[4] not in SCORES or (parts[5] or "standard") not in _PROTOCOLS:
        raise Error(f"the marker {name} is not RECIPE.EXPERIMENT.SPLIT.SCORE[.PROTOCOL][.range]")
    measure = Measure(parts[2], parts[3], recipe=parts[1])
    if not (runs := measure.runs(report.audit.results)):
        raise Error(f"the marker {name} names an experiment that has no run")
    seeds = [measure.score(run, _PROTOCOLS[parts[5] or "standard"])[parts[4]] for run in runs]
    if name.endswith(".range"):
        return f"{min(seeds):.1f} to {max(seeds):.1f}"
    return f"{fmean(seeds):.1f}"

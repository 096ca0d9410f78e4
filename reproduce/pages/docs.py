"""Keep the README and the docs equal to the records.

`docs/results.md`, `docs/audit.md` and their plots are written whole. In any other page, the text
between `<!-- NAME -->` and `<!-- /NAME -->` is replaced. NAME is `table1` to `table7`, `claims`,
`conclusion` or `protocols` for a block, or RECIPE.EXPERIMENT.SPLIT.SCORE for a mean within a
sentence, such as `paper.genia.test.f`; a further `.gold-regions-only` names a protocol.
"""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from deepexhaustive.errors import Error
from deepexhaustive.settings import RECIPES
from reproduce.analysis.measures import SCORES, Measure
from reproduce.analysis.protocols import PROTOCOLS
from reproduce.pages import audit, experiments, literature
from reproduce.pages.conclusion import conclusion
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
    footer = f"\nThis page is written by `{COMMAND}`. "
    files = {
        docs / "results.md": f"{markdown.render(results)}{footer}See also the [audit](audit.md).\n",
        docs / "audit.md": f"{markdown.render(report.audit_page())}{footer}"
        "See also the [results](results.md).\n",
    }
    for plot in results:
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
        "literature": literature.recorded_blocks,
        "claims": lambda: [report.claims],
        "conclusion": lambda: conclusion(report.fits),
        "protocols": lambda: [audit.ranking_grid(report.fits)],
    }
    if name in blocks:
        return f"{opening}\n\n{markdown.render(blocks[name]())}\n{closing}"
    if name.partition(".")[0] in RECIPES:
        return f"{opening}{_mean(report, name)}{closing}"
    return marked[0]


def _table(report: Report, number: int) -> list[Block]:
    table = report.tables[number - 1]
    return [comparison_grid(table), *map(Paragraph, seed_notes(table))]


def _mean(report: Report, name: str) -> str:
    parts = re.fullmatch(r"(\w+)\.([\w-]+)\.(dev|test)\.(\w)(?:\.([\w-]+))?", name)
    if not parts or parts[4] not in SCORES or (parts[5] or "standard") not in _PROTOCOLS:
        raise Error(f"the marker {name} is not RECIPE.EXPERIMENT.SPLIT.SCORE[.PROTOCOL]")
    measure = Measure(parts[2], parts[3], recipe=parts[1])
    if not measure.runs(report.results):
        raise Error(f"the marker {name} names an experiment that has no run")
    return f"{measure.mean(report.results, _PROTOCOLS[parts[5] or 'standard'])[parts[4]]:.1f}"

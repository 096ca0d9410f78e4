"""Keep the README and the docs equal to the records.

`docs/results.md`, `docs/audit.md` and their plots are written whole. In any other page, the text
between `<!-- NAME -->` and `<!-- /NAME -->` is replaced, on whichever page that stands. For a
block, NAME is `headline`, `conclusion`, `levers`, `pretraining` or `literature`. For a mean
within a sentence it is RECIPE.EXPERIMENT.SPLIT.SCORE, such as `paper.genia.test.f`. A further
`.gold-regions-only` names a protocol, and `.range` asks for the lowest and the highest seed.
"""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean

from deepexhaustive.errors import Error
from deepexhaustive.recipes import RECIPES
from reproduce.analysis.audit import Audit
from reproduce.analysis.experiments import score_rows
from reproduce.analysis.literature import literature_experiments
from reproduce.analysis.measures import SCORES, Measure
from reproduce.analysis.protocols import PROTOCOLS
from reproduce.pages import experiments, literature
from reproduce.pages.audit import audit_page
from reproduce.pages.report import headline_table, report_page
from reproduce.pages.template import fill
from reproduce.render import markdown
from reproduce.render.blocks import Block, CaptionedTable, Plot
from reproduce.runs import catalogue
from reproduce.runs.experiment import read_experiments
from reproduce.runs.results import recorded_runs

COMMAND = "python -m reproduce.report --docs"
_MARKED = re.compile(r"(<!-- ([\w.-]+) -->).*?(<!-- /\2 -->)", re.DOTALL)
_PROTOCOLS = {re.sub(r"\W+", "-", protocol.name): protocol for protocol in PROTOCOLS}


def generate(audit: Audit, root: Path) -> dict[Path, str]:
    """What each page and plot under `root` should hold."""
    docs, files = root / "docs", {}
    for name, write in (("results.md", report_page), ("audit.md", audit_page)):
        blocks = write(audit, brief=True)
        files[docs / name] = f"{markdown.render(blocks)}\nThis page is written by `{COMMAND}`.\n"
        for plot in blocks:
            if isinstance(plot, Plot):
                files[docs / markdown.FIGURES / f"{plot.name}.svg"] = plot.draw(False)
    for page in [*root.glob("README.md"), *sorted(docs.glob("*.md"))]:
        if page not in files:
            files[page] = _MARKED.sub(partial(_refill, audit), page.read_text(encoding="utf-8"))
    return files


def _refill(audit: Audit, marked: re.Match[str]) -> str:
    opening, name, closing = marked.groups()
    blocks: dict[str, Callable[[], list[Block]]] = {
        "headline": lambda: [CaptionedTable(headline_table(audit))],
        "conclusion": lambda: fill("conclusion.html", audit=audit),
        "levers": lambda: _dev_scores(["levers/*"], seeds=1, stepwise=True),
        "pretraining": lambda: _dev_scores(["pretraining/baseline", "pretraining/genia"], seeds=3),
        "literature": _literature,
    }
    if name in blocks:
        return f"{opening}\n\n{markdown.render(blocks[name]())}\n{closing}"
    if name.partition(".")[0] in RECIPES:
        return f"{opening}{_figure(audit, name)}{closing}"
    return marked[0]


def _dev_scores(patterns: list[str], seeds: int, stepwise: bool = False) -> list[Block]:
    files = [file for name in patterns for file in sorted(catalogue.FOLDER.glob(f"{name}.toml"))]
    runs = {each: recorded_runs(each, seeds) for each in read_experiments(files)}
    return [CaptionedTable(experiments.scores_table(score_rows(runs, ["dev"], stepwise), "dev"))]


def _literature() -> list[Block]:
    runs = {each: recorded_runs(each, None) for each in literature_experiments()}
    return literature.page(score_rows(runs, [literature.SPLIT]), level=3)


def _figure(audit: Audit, name: str) -> str:
    pattern = r"(\w+)\.([\w-]+)\.(dev|test)\.(\w)(?:\.([\w-]+))?"
    parts = re.fullmatch(pattern, name.removesuffix(".range"))
    if not parts or parts[4] not in SCORES or (parts[5] or "standard") not in _PROTOCOLS:
        raise Error(f"the marker {name} is not RECIPE.EXPERIMENT.SPLIT.SCORE[.PROTOCOL][.range]")
    measure = Measure(parts[2], parts[3], recipe=parts[1])
    if not (runs := measure.runs(audit.results)):
        raise Error(f"the marker {name} names an experiment that has no run")
    seeds = [measure.score(run, _PROTOCOLS[parts[5] or "standard"])[parts[4]] for run in runs]
    if name.endswith(".range"):
        return f"{min(seeds):.1f} to {max(seeds):.1f}"
    return f"{fmean(seeds):.1f}"

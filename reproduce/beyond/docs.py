"""Keep the figures in the README and the docs equal to the records.

`docs/results.md`, `docs/audit.md` and their plots are written whole. In any other page, the text
between `<!-- NAME -->` and `<!-- /NAME -->` is replaced. For a block, NAME is `headline`,
`conclusion`, `levers`, `pretraining` or `literature`. For a mean within a sentence, it is
FOLDER.EXPERIMENT.SPLIT.SCORE, such as `paper.genia.test.f` for the records paper/genia-seedN.
Add `.gold-regions-only` to name a protocol, or `.range` for the lowest and the highest seed.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from deepexhaustive.errors import Error
from deepexhaustive.recipes import RECIPES
from reproduce.beyond.audit import Audit
from reproduce.beyond.diagnostic import PROTOCOLS
from reproduce.beyond.experiments import Comparison
from reproduce.beyond.literature import literature_experiments, literature_output
from reproduce.beyond.report import audit_page, fill, headline_table, report_page
from reproduce.experiment import FOLDER, Experiment, Options, records_folder
from reproduce.experiment_files import read_experiments
from reproduce.render import FIGURES, Block, CaptionedTable, Plot, markdown
from reproduce.results import SCORES, Recorded, Row

COMMAND = "python -m reproduce.report --docs"
_BETWEEN_MARKERS = re.compile(r"(<!-- ([\w.-]+) -->).*?(<!-- /\2 -->)", re.DOTALL)
_PROTOCOLS = {re.sub(r"\W+", "-", protocol.name): protocol for protocol in PROTOCOLS}


def generate(audit: Audit, root: Path) -> dict[Path, str]:
    """What each page and plot under `root` should contain."""
    docs, files = root / "docs", {}
    for name, write in (("results.md", report_page), ("audit.md", audit_page)):
        blocks = write(audit, brief=True)
        files[docs / name] = f"{markdown(blocks)}\nThis page is written by `{COMMAND}`.\n"
        for plot in blocks:
            if isinstance(plot, Plot):
                files[docs / FIGURES / f"{plot.name}.svg"] = plot.draw(False)
    for page in [*root.glob("README.md"), *sorted(docs.glob("*.md"))]:
        if page not in files:
            files[page] = _BETWEEN_MARKERS.sub(
                partial(_refill, audit), page.read_text(encoding="utf-8")
            )
    return files


def _refill(audit: Audit, found: re.Match[str]) -> str:
    opening, name, closing = found.groups()
    blocks: dict[str, Callable[[], Sequence[Block]]] = {
        "headline": lambda: [CaptionedTable(headline_table(audit))],
        "conclusion": lambda: fill("conclusion.html", audit),
        "levers": lambda: _dev_scores(["levers/*"], seeds=1, stepwise=True),
        "pretraining": lambda: _dev_scores(["pretraining/baseline", "pretraining/genia"], seeds=3),
        "literature": lambda: (
            literature_output(literature_experiments(Options()), audit.results, 3).page
        ),
    }
    if name in blocks:
        return f"{opening}\n\n{markdown(blocks[name]())}\n{closing}"
    folder = name.partition(".")[0]
    if folder in RECIPES or ("." in name and (records_folder() / folder).is_dir()):
        return f"{opening}{_figure(audit, name)}{closing}"
    return found[0]


def _dev_scores(patterns: list[str], seeds: int, stepwise: bool = False) -> list[Block]:
    files = [file for name in patterns for file in sorted(FOLDER.glob(f"{name}.toml"))]
    comparison = Comparison(read_experiments(files), Recorded(seeds=seeds), stepwise=stepwise)
    return [CaptionedTable(comparison.table("dev"))]


def _figure(audit: Audit, name: str) -> str:
    pattern = r"([\w-]+)\.([\w-]+)\.(dev|test)\.(\w)(?:\.([\w-]+))?"
    parts = re.fullmatch(pattern, name.removesuffix(".range"))
    if not parts or parts[4] not in SCORES or (parts[5] or "standard") not in _PROTOCOLS:
        raise Error(f"the marker {name} is not FOLDER.EXPERIMENT.SPLIT.SCORE[.PROTOCOL][.range]")
    row = Row(name, Experiment(parts[2], corpus=""), parts[3], recipe=parts[1])
    by_seed = _PROTOCOLS[parts[5] or "standard"].by_seed(row, audit.results)
    if not (seeds := [figures[parts[4]] for figures in by_seed]):
        raise Error(f"the marker {name} names an experiment that has no run")
    if name.endswith(".range"):
        return f"{min(seeds):.1f} to {max(seeds):.1f}"
    return f"{fmean(seeds):.1f}"

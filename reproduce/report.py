"""The tables, plots, verdicts and audit as one HTML page, or as the project's docs."""

from pathlib import Path
from typing import Any

import click

from deepexhaustive.errors import printable
from reproduce.analysis.audit import Audit
from reproduce.cli.diagnostic import load_diagnostic
from reproduce.cli.source import HELP, RunOptions, run_options
from reproduce.pages import docs
from reproduce.pages.report import Report
from reproduce.render import html
from reproduce.tables import EXPERIMENTS, PAPER

TITLE = "Reproducing the deep exhaustive model"


@click.command(
    "report", short_help="Everything, with plots, as one HTML page.", context_settings=HELP
)
@click.argument("page", type=click.Path(dir_okay=False, path_type=Path), default="report.html")
@run_options()
@click.option(
    "--docs",
    "refresh_docs",
    is_flag=True,
    help="Instead of PAGE, write the recorded results into ./docs and ./README.md.",
)
def main(page: Path, refresh_docs: bool, **options: Any) -> None:
    """Write the whole reproduction as one self-contained HTML page, by default report.html."""
    options["recorded"] |= refresh_docs
    source = RunOptions(**options)
    with source.results(EXPERIMENTS) as results:
        report = Report(Audit(PAPER, results, load_diagnostic(source, EXPERIMENTS, results)))
        if refresh_docs:
            files = docs.generate(report, Path())
        else:
            files = {page: html.render(report.page(TITLE, with_audit=True))}
        for path, text in files.items():
            if refresh_docs and path.exists() and path.read_bytes() == text.encode():
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
            click.echo(printable(str(path)))


if __name__ == "__main__":
    main()

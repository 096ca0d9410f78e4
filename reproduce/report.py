"""The tables, plots, verdicts and audit as one HTML page, or as the project's docs."""

from pathlib import Path
from typing import Any

import click

from deepexhaustive.cli.command import Command
from deepexhaustive.errors import printable
from deepexhaustive.runtime.files import replacing
from reproduce.analysis.audit import Audit
from reproduce.cli.run_source import HELP, RunSource, run_options
from reproduce.pages import docs
from reproduce.pages.report import report_page
from reproduce.render import html
from reproduce.tables import EXPERIMENTS, PAPER


@click.command(
    "report", Command, short_help="Everything, with plots, as one HTML page.", context_settings=HELP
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
    source = RunSource(**options)
    with source.results(EXPERIMENTS) as results:
        audit = Audit(PAPER, results, source.diagnostic(EXPERIMENTS, results))
        files = (
            docs.generate(audit, Path())
            if refresh_docs
            else {page: html.render(report_page(audit))}
        )
        for path, text in files.items():
            if refresh_docs and path.exists() and path.read_bytes() == text.encode():
                continue
            with replacing(path) as draft:
                draft.write_bytes(text.encode())
            click.echo(printable(str(path)))


if __name__ == "__main__":
    main()

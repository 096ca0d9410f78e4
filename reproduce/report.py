"""The tables, plots, verdicts and audit as one HTML page, or as the project's docs."""

from dataclasses import replace
from pathlib import Path

import click

from deepexhaustive.errors import printable
from deepexhaustive.runtime.files import replacing
from reproduce.beyond import docs
from reproduce.beyond.audit import Audit
from reproduce.beyond.pages import html
from reproduce.beyond.report import report_page
from reproduce.command import command, run_options, showing
from reproduce.experiment import Options
from reproduce.tables import TABLES


@command("report", short_help="Everything, with plots, as one HTML page.")
@click.argument("page", type=click.Path(dir_okay=False, path_type=Path), default="report.html")
@run_options()
@click.option(
    "--docs",
    "refresh_docs",
    is_flag=True,
    help="Instead of PAGE, write the recorded results into ./docs and ./README.md.",
)
def main(page: Path, options: Options, refresh_docs: bool) -> None:
    """Write the whole reproduction as one self-contained HTML page, by default report.html."""
    audit = Audit(TABLES, replace(options, recorded=True) if refresh_docs else options)
    with showing(audit.results):
        files = docs.generate(audit, Path()) if refresh_docs else {page: html(report_page(audit))}
        for path, text in files.items():
            if refresh_docs and path.exists() and path.read_bytes() == text.encode():
                continue
            with replacing(path) as draft:
                draft.write_bytes(text.encode())
            click.echo(printable(str(path)))


if __name__ == "__main__":
    main()

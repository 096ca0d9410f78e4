"""Why the published scores differ from ours."""

import click

from reproduce.beyond.audit import Audit
from reproduce.beyond.report import audit_page
from reproduce.command import command, format_options, run_options, showing
from reproduce.experiment import Options
from reproduce.render import Output, rounded
from reproduce.tables import TABLES


@command("audit", short_help="Why the published scores differ from ours.")
@run_options()
@format_options("text", "markdown", "latex", "json")
def main(options: Options, format: str) -> None:
    """Measure how close shorter training and other ways of scoring come to the paper's tables."""
    audit = Audit(TABLES, options)
    with showing(audit.results):
        output = Output(audit_page(audit), rounded(audit.as_dict()), is_essay=True)
        click.echo(output.written_as(format), nl=False)


if __name__ == "__main__":
    main()

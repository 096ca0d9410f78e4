"""Why the published scores differ from ours."""

from typing import Any

import click

from deepexhaustive.cli.command import Command
from reproduce.analysis.audit import Audit
from reproduce.cli.command import RENDERERS, format_options
from reproduce.cli.run_source import HELP, RunSource, run_options
from reproduce.pages.audit import audit_page
from reproduce.pages.machine_readable import audit_as_dict
from reproduce.render.json_csv import rounded, to_json
from reproduce.tables import EXPERIMENTS, PAPER


@click.command(
    "audit", Command, short_help="Why the published scores differ from ours.", context_settings=HELP
)
@run_options()
@format_options(*RENDERERS, "json")
def main(format_: str, as_json: bool, **options: Any) -> None:
    """Measure how near shorter training and other ways of scoring come to the paper's tables."""
    source = RunSource(**options)
    with source.results(EXPERIMENTS) as results:
        audit = Audit(PAPER, results, source.diagnostic(EXPERIMENTS, results))
        if as_json or format_ == "json":
            click.echo(to_json(rounded(audit_as_dict(audit))), nl=False)
        else:
            click.echo(RENDERERS[format_](audit_page(audit)), nl=False)


if __name__ == "__main__":
    main()

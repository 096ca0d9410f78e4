"""Why the published scores differ from ours."""

from typing import Any

import click

from reproduce.analysis.audit import Audit
from reproduce.cli.command import RENDERERS, format_options
from reproduce.cli.diagnostic import load_diagnostic
from reproduce.cli.source import HELP, RunOptions, run_options
from reproduce.pages.audit import audit_page
from reproduce.pages.data import audit_as_dict
from reproduce.render.data import to_json
from reproduce.tables import EXPERIMENTS, PAPER


@click.command(
    "audit", short_help="Why the published scores differ from ours.", context_settings=HELP
)
@run_options()
@format_options(*RENDERERS, "json")
def main(format_: str, as_json: bool, **options: Any) -> None:
    """Measure how near shorter training and other ways of scoring come to the paper's tables."""
    source = RunOptions(**options)
    with source.results(EXPERIMENTS) as results:
        audit = Audit(PAPER, results, load_diagnostic(source, EXPERIMENTS, results))
        if as_json or format_ == "json":
            click.echo(to_json(audit_as_dict(audit)), nl=False)
        else:
            click.echo(RENDERERS[format_](audit_page(audit, with_plot=False)), nl=False)


if __name__ == "__main__":
    main()

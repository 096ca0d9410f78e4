"""Why the published scores differ from ours."""

from typing import Any

import click

from reproduce.cli.command import RENDERERS, format_options
from reproduce.cli.source import HELP, Source, source_options
from reproduce.pages.report import Report
from reproduce.render.data import to_json
from reproduce.runs.results import signature
from reproduce.tables import EXPERIMENTS, PAPER


@click.command(
    "audit", short_help="Why the published scores differ from ours.", context_settings=HELP
)
@source_options
@format_options(*RENDERERS, "json")
def main(format_: str, as_json: bool, **options: Any) -> None:
    """Check the paper's arithmetic, and rank ways of scoring by their fit to its tables."""
    with Source(**options).results(EXPERIMENTS) as results:
        report = Report(PAPER, results)
        if as_json or format_ == "json":
            click.echo(to_json(_as_dict(report)), nl=False)
        else:
            click.echo(RENDERERS[format_](report.audit_page()), nl=False)


def _as_dict(report: Report) -> dict[str, Any]:
    runs = (record for name in EXPERIMENTS for record in report.results.runs(name))
    protocols = [
        {
            "name": fit.protocol.name,
            "description": fit.protocol.description,
            "distance": fit.distance,
            "rows": [
                {"name": PAPER.names[row], "published": PAPER.published[row], "reproduced": ours}
                for row, ours in fit.scores.items()
            ],
        }
        for fit in report.fits
    ]
    return {"signature": signature(runs, report.results.recipe), "protocols": protocols}


if __name__ == "__main__":
    main()

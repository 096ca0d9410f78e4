"""`deepexhaustive info`."""

import json

import click

from deepexhaustive.cli.command import Command
from deepexhaustive.cli.reports import json_option


@click.command(cls=Command)
@click.argument("model", required=False)
@json_option
def info(model: str | None, as_json: bool) -> None:
    """Show a model's types, settings, data, dev scores and format version.

    MODEL is a file, a training folder, or genia or biored. The default is genia.

    \b
    Example:
      deepexhaustive info my-model
    """
    from deepexhaustive.formats.display import visible
    from deepexhaustive.runs.headers import describe_file, locate_model

    facts = describe_file(locate_model(model))
    if as_json:
        click.echo(json.dumps(facts, indent=2))
        return
    facts.pop("curves", None)  # too long to read
    for name, value in facts.items():
        if isinstance(value, dict):
            click.echo(visible(name))
            for key, part in value.items():
                click.echo(visible(f"  {key:22}{_show(part)}"))
        else:
            click.echo(visible(f"{name.replace('_', ' '):24}{_show(value)}"))


def _show(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    return f"{value:.4g}" if isinstance(value, float) else str(value)

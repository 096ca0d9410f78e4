"""`deepexhaustive info`."""

import json
from pathlib import Path

import click


@click.command()
@click.argument("model", required=False, type=click.Path(path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def info(model: Path | None, as_json: bool) -> None:
    """Show a model's types, settings, data, dev scores and format version.

    Without MODEL, it shows the bundled one.

    \b
    Example:
      deepexhaustive info my-model
    """
    from deepexhaustive.formats.common.display import visible
    from deepexhaustive.model.file import describe_file, locate_model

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

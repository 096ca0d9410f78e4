"""Options that several commands share. Those for reading match the keywords of `formats.read`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from deepexhaustive.errors import Error
from deepexhaustive.recipes import RECIPES, parse_assignments

_Command = TypeVar("_Command", bound=Callable[..., Any])


class RecipeChoice(click.Choice[str]):
    """The name of a bundled recipe, or a TOML file."""

    def __init__(self) -> None:
        super().__init__(RECIPES)

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return "|".join([*RECIPES, "FILE.toml"])

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if value not in RECIPES and not value.lower().endswith(".toml"):
            self.fail(f"{value!r} is not {', '.join(RECIPES)} or a .toml file.", param, ctx)
        return value


def _parse_settings(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> object:
    try:
        return parse_assignments(given)
    except Error as error:
        raise click.ClickException(str(error)) from error


device_option = click.option(
    "--device", default="auto", show_default=True, metavar="auto|cpu|gpu[:N]", help="Where to run."
)
engine_option = click.option(
    "--engine",
    type=click.Choice(["fused", "stock"]),
    help="Our kernels, or plain Chainer.  [default: fused]",
)
threads_option = click.option(
    "--threads", type=click.IntRange(min=1), help="CPU threads; the fused LSTM uses one or two."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Send the work to this Dask cluster."
)
model_option = click.option(
    "--model",
    type=click.Path(),
    metavar="genia|biored|PATH",
    help="A bundled model, a model file or a training folder.  [default: genia]",
)
dictionary_option = click.option(
    "--dictionary",
    "dictionaries",
    multiple=True,
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE[:COLUMN,…]",
    help="Also annotate every term in this table, plain list or OBO file. Columns after a colon "
    "are those that contain the terms. Repeat it for more files.",
)
threshold_option = click.option(
    "--threshold",
    type=click.FloatRange(0, 1, min_open=True),
    help="The score that a mention needs.  [default: the model's own]",
)
flat_option = click.option("--flat", is_flag=True, help="Allow no overlaps, not even nesting.")
set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    callback=_parse_settings,
    help="Change a setting of the recipe, as in lstm_units=300. Repeat it for more.",
)
retrain_option = click.option(
    "--retrain", is_flag=True, help="Train afresh, in place of a finished or interrupted run."
)
types_option = click.option(
    "--types",
    metavar="A,B=A,…",
    help="Keep only these types, and rename those with =, as in Gene,FamilyName=Gene.",
)


def _split_names(_context: click.Context, _option: click.Parameter, names: str | None) -> Any:
    """Also takes a list as Python prints it."""
    if names is None:
        return None
    listed = re.split("," if "," in names else r"\s+", names.strip("[] \n"))
    return [name.strip(" \n'\"") for name in listed]


skip_bad_option = click.option(
    "--skip-bad", is_flag=True, help="Skip and count bad records, instead of stopping."
)
tag_names_option = click.option(
    "--tag-names",
    metavar="O,B-X,…",
    callback=_split_names,
    help="The names, in order, of tags that a file gives as numbers.",
)


_text_field_option = click.option(
    "--text-field",
    metavar="NAME",
    multiple=True,
    callback=lambda _context, _option, names: names[0] if len(names) == 1 else names or None,
    help="A table's field of texts; repeat it to join several.  "
    "[default: text, or title and abstract, …]",
)
_id_field_option = click.option(
    "--id-field", metavar="NAME", help="Its field of ids.  [default: id, pmid, …, or row numbers]"
)


def table_options(command: _Command) -> _Command:
    """Give a command the parameters `text_field` and `id_field`."""
    return _text_field_option(_id_field_option(command))


def reading_options(command: _Command) -> _Command:
    """Give a command the parameters `skip_bad` and `tag_names`."""
    return skip_bad_option(tag_names_option(command))

"""The options of every command that reads documents. They match the keywords of `formats.read`."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., Any])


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

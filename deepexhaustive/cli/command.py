"""The base class of all commands: checks of options, protection of inputs, one-line errors."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from deepexhaustive.cli.errors import plain_messages, tidy_termination
from deepexhaustive.errors import Error

# The options and arguments that say where to write. Every other path is an input.
_OUTPUTS = {"--out", "--into", "--html", "--plot", "--export", "target", "page", "folder"}
# A model is protected by its content, and the rest of its folder is not read.
_MODELS = {"--model", "--init"}
# How the help shows an option that takes a path.
_TAKES_PATH = re.compile("PATH|FILE|FOLDER|DIR")


class Command(click.Command):
    """Refuses a repeated option, protects its inputs from its outputs, and fails in one line."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            takes_one = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
            if takes_one and times > 1 and not ctx.resilient_parsing:
                ctx.fail(f"{option.opts[0]} takes one value, but was given {times} times")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        from deepexhaustive.runtime.protection import check_replaceable, protecting

        outputs = [parameter for parameter in self.params if parameter.opts[0] in _OUTPUTS]
        inputs = [p for p in self.params if _is_input(p, ctx)]
        with tidy_termination(), plain_messages(), protecting(_files_read(inputs, ctx)):
            # Checked again when they are written, but that may be after hours of work.
            for path in filter(Path.is_file, (Path("/dev/stdout"), *_paths(outputs, ctx))):
                check_replaceable(path)
            return super().invoke(ctx)


def _is_input(parameter: click.Parameter, ctx: click.Context) -> bool:
    if parameter.opts[0] in _OUTPUTS | _MODELS:
        return False
    if isinstance(parameter, click.Argument):
        return not isinstance(parameter.type, click.Choice)
    return bool(_TAKES_PATH.search(parameter.make_metavar(ctx)))


def _paths(parameters: list[click.Parameter], ctx: click.Context) -> Iterator[Path]:
    for parameter in parameters:
        given = ctx.params.get(parameter.name or "")
        values = given if isinstance(given, tuple | list) else [given]
        yield from (
            Path(v) for v in values if isinstance(v, str | Path) and str(v) not in ("", "-")
        )


def _files_read(inputs: list[click.Parameter], ctx: click.Context) -> Iterator[Path]:
    from deepexhaustive.formats import files_of

    yield Path("/dev/stdin")
    for path in _paths(inputs, ctx):
        yield path
        with suppress(Error, OSError):  # for the command to report, when it reads this input
            yield from files_of(path)

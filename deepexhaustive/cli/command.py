"""The base class of all commands, which checks options, protects inputs and fails in one line."""

import errno
import logging
import os
import re
import signal
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

import click
from click.exceptions import NoArgsIsHelpError

from deepexhaustive.errors import Error, StandardErrorHandler, explain, printable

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
        from deepexhaustive.runtime.files import check_replaceable, protecting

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


@contextmanager
def plain_messages() -> Iterator[None]:
    """Print this package's log on standard error, and hand its errors to Click."""
    _replace_closed_streams()
    logger, handler = logging.getLogger("deepexhaustive"), StandardErrorHandler()
    if not any(isinstance(other, StandardErrorHandler) for other in logger.handlers):
        logger.addHandler(handler)
    level = logger.level
    logger.setLevel(logging.INFO)
    try:
        yield
        sys.stdout.flush()
    except (BrokenPipeError, NoArgsIsHelpError):
        raise  # Click ends quietly, or prints the help
    except click.ClickException as error:
        error.message = printable(error.message)  # type: ignore[misc]
        raise
    except Exception as error:
        if (message := explain(error)) is None:
            raise
        raise click.ClickException(printable(_stream_failure(error) or message)) from error
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


class _Terminated(BaseException):
    """SIGTERM has arrived."""


@contextmanager
def tidy_termination() -> Iterator[None]:
    """Let SIGTERM unwind the block, which removes its drafts, before it ends the process."""

    def unwind(*_: object) -> NoReturn:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a second one ends it at once
        raise _Terminated

    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, unwind)
    try:
        yield
    except _Terminated:
        signal.raise_signal(signal.SIGTERM)
        raise SystemExit(128 + signal.SIGTERM) from None  # a container's first process survives it
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _stream_failure(error: Exception) -> str | None:
    """Which standard stream has failed, if any. Python would say it again as it exits."""
    try:
        sys.stdout.flush()
    except OSError as failure:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if failure.errno == errno.EBADF:
            return "standard output is closed"
        return None if failure.errno == errno.EPIPE else f"standard output: {failure.strerror}"
    return "standard input is closed" if getattr(error, "errno", 0) == errno.EBADF else None


def _replace_closed_streams() -> None:
    """Python has None for a stream that was closed when it started, as by `<&-` or `>&-`.

    The null device takes each one's number, which would otherwise go to the next file opened.
    For input and output it is opened the wrong way round, so that using them still fails.
    """
    streams = ("stdin", os.O_WRONLY, "r"), ("stdout", os.O_RDONLY, "w"), ("stderr", os.O_RDWR, "w")
    for name, access, mode in streams:
        if getattr(sys, name) is None:
            number = os.open(os.devnull, access)
            os.set_inheritable(number, True)  # for worker processes
            setattr(sys, name, os.fdopen(number, mode, encoding="utf-8"))

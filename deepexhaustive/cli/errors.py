"""Turn what can go wrong into one line on standard error and a non-zero exit."""

import errno
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import click
from click.exceptions import NoArgsIsHelpError

from deepexhaustive.errors import StandardErrorHandler, explain, printable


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

"""Turn what can go wrong into one line on standard error and a non-zero exit."""

import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

import click
from click.exceptions import NoArgsIsHelpError

from deepexhaustive.errors import Error, explain, printable
from deepexhaustive.runtime.messages import StandardError


@contextmanager
def plain_messages() -> Iterator[None]:
    """Print this package's log on standard error, and hand its errors to Click."""
    _replace_closed_streams()
    logger, handler = logging.getLogger("deepexhaustive"), StandardError()
    logger.addHandler(handler)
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
        raise click.ClickException(printable(_output_failure() or message)) from error
    finally:
        logger.removeHandler(handler)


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


def _output_failure() -> str | None:
    """Why standard output cannot be written, if so. Python would say it again as it exits."""
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return None if isinstance(error, BrokenPipeError) else f"standard output: {error.strerror}"
    return None


def _replace_closed_streams() -> None:
    """Python has None for a stream that was closed when it started, as by `<&-` or `>&-`.

    The null device takes each one's number, which would otherwise go to the next file opened.
    """
    if sys.stdin is None:
        _open_null()
        sys.stdin = io.TextIOWrapper(io.BufferedReader(_Closed("standard input")), "utf-8")
    if sys.stdout is None:
        _open_null()
        sys.stdout = io.TextIOWrapper(_Closed("standard output"), "utf-8", write_through=True)
    if sys.stderr is None:
        sys.stderr = os.fdopen(_open_null(), "w", encoding="utf-8")


def _open_null() -> int:
    number = os.open(os.devnull, os.O_RDWR)
    os.set_inheritable(number, True)  # for worker processes
    return number


class _Closed(io.RawIOBase):
    """A stream that stops only those commands that use it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def readable(self) -> bool:
        return True

    def readinto(self, _: Any) -> NoReturn:
        raise Error(f"{self.name} is closed")

    writable, write = readable, readinto

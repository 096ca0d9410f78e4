"""Turn what can go wrong into one line on standard error and a non-zero exit."""

import errno
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from deepexhaustive.errors import Error


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        click.echo(prefix + record.getMessage(), file=sys.stderr)


@contextmanager
def plain_messages() -> Iterator[None]:
    """Print this package's log on standard error, and hand its errors to Click."""
    logger, handler = logging.getLogger("deepexhaustive"), _StandardError()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
        sys.stdout.flush()
    except Error as error:
        raise click.ClickException(str(error)) from error
    except OSError as error:
        if error.errno == errno.EPIPE:
            raise  # Click ends quietly
        place = f"{error.filename}: " if error.filename else ""
        raise click.ClickException(f"{place}{error.strerror or error}") from error
    except MemoryError as error:
        raise click.ClickException("out of memory") from error
    finally:
        logger.removeHandler(handler)

"""Print this package's log on standard error."""

import logging
import sys

from deepexhaustive.errors import printable

_PREFIXES = {logging.WARNING: "warning: ", logging.ERROR: "Error: "}


class StandardErrorHandler(logging.Handler):
    """One line for each message, with control characters escaped."""

    def emit(self, record: logging.LogRecord) -> None:
        # One write, so that the lines of several workers do not mix.
        sys.stderr.write(f"{_PREFIXES.get(record.levelno, '')}{printable(record.getMessage())}\n")
        sys.stderr.flush()

"""The one exception that this package raises on purpose, and how errors and logs are printed."""

import logging
import re
import sys

# Control characters, line breaks, overrides of the writing direction, and undecodable bytes.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# How CUDA's runtime, its driver and cuBLAS say that memory is full.
_FULL_GPU = re.compile("cudaErrorMemoryAllocation|CUDA_ERROR_OUT_OF_MEMORY|_STATUS_ALLOC_FAILED")
_PREFIXES = {logging.WARNING: "warning: ", logging.ERROR: "Error: "}


class Error(Exception):
    """Something that the user can mend. The message is one line and names the cause."""


def explain(error: BaseException) -> str | None:
    """One line for a failure that the user can mend, or None for what may be a bug."""
    if isinstance(error, Error):
        return str(error)
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}"
    # CuPy's exceptions are told by name, since importing it takes long and may fail.
    if type(error).__name__ == "OutOfMemoryError" or _FULL_GPU.search(str(error)):
        return (
            "the GPU ran out of memory; use --jobs 1 if several share it, or --device cpu, "
            "or train with a smaller --set batch_size=N"
        )
    return "out of memory" if isinstance(error, MemoryError) else None


def printable(message: str) -> str:
    """A message on one line, in which a file's name cannot drive a terminal: ESC reads `\\x1b`."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], message)


class StandardErrorHandler(logging.Handler):
    """One line for each message, with control characters escaped."""

    def emit(self, record: logging.LogRecord) -> None:
        # One write, so that the lines of several workers do not mix.
        sys.stderr.write(f"{_PREFIXES.get(record.levelno, '')}{printable(record.getMessage())}\n")
        sys.stderr.flush()

"""Show how long work is going: in the log, and to a user at a terminal or in a notebook."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TypeVar

log = logging.getLogger(__name__)

Item = TypeVar("Item")
QUIET_SECONDS = 1.0  # work that ends sooner shows no bar


class Progress:
    """Unless it is `shown` and somebody is watching, it only writes to the log."""

    def __init__(self, label: str = "", shown: bool = False) -> None:
        self.prefix = f"{label}: " if label else ""
        self.in_notebook = shown and _is_notebook()
        self.in_terminal = shown and sys.stderr is not None and sys.stderr.isatty()

    def say(self, line: str) -> None:
        if log.isEnabledFor(logging.INFO) or not (self.in_notebook or self.in_terminal):
            log.info("%s%s", self.prefix, line)
        else:  # a program that has not set up logging
            print(self.prefix + line, file=sys.stdout if self.in_notebook else sys.stderr)

    @contextmanager
    def counting(self, title: str, total: int | None, unit: str) -> Iterator[Callable[[int], None]]:
        """Yield a function to call with the number of units, such as sentences, just finished."""
        done, next_update = 0, time.monotonic() + QUIET_SECONDS
        show: Callable[[int], None] | None = None

        def advance(units: int) -> None:
            nonlocal done, next_update, show
            done += units
            if (self.in_notebook or self.in_terminal) and time.monotonic() >= next_update:
                draw = _notebook_line if self.in_notebook else _terminal_bar
                show = show or opened.enter_context(draw(self.prefix + title, total, unit))
                show(done)
                next_update = time.monotonic() + 0.2

        with ExitStack() as opened:
            yield advance

    def tracking(
        self, items: Iterable[Item], title: str, total: int | None, unit: str
    ) -> Iterator[Item]:
        """The items, counted as they are consumed."""
        with self.counting(title, total, unit) as advance:
            for item in items:
                yield item
                advance(1)


def _is_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _amount(done: int, total: int | None, unit: str) -> str:
    return f"{done:,} {unit}" if total is None else f"{done:,} of {total:,} {unit}"


@contextmanager
def _notebook_line(title: str, total: int | None, unit: str) -> Iterator[Callable[[int], None]]:
    """Rich's bar would need ipywidgets in a notebook."""
    yield lambda done: print(f"{title}  {_amount(done, total, unit)}", end="\r", flush=True)


@contextmanager
def _terminal_bar(title: str, total: int | None, unit: str) -> Iterator[Callable[[int], None]]:
    from rich import console, progress  # a short job does without this import

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[amount]}"),
        progress.TimeRemainingColumn() if total else progress.TimeElapsedColumn(),
        console=console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(title, total=total, amount="")
        yield lambda done: bar.update(task, completed=done, amount=_amount(done, total, unit))

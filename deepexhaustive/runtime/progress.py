"""Show how training goes: in the log, and to a user at a terminal or in a notebook."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

log = logging.getLogger(__name__)

STEPS_BETWEEN_NOTEBOOK_UPDATES = 10


class Progress:
    """If it is not `shown`, or nobody is watching, it only writes to the log."""

    def __init__(self, label: str = "", shown: bool = False) -> None:
        from rich.console import Console  # tagging does without it

        self.prefix = f"{label}: " if label else ""
        self.console = Console(stderr=True)
        self.in_notebook = shown and self.console.is_jupyter
        self.in_terminal = shown and self.console.is_terminal

    def say(self, line: str) -> None:
        if log.isEnabledFor(logging.INFO) or not (self.in_notebook or self.in_terminal):
            log.info("%s%s", self.prefix, line)
        else:  # a program that has not set up logging
            print(self.prefix + line, file=None if self.in_notebook else self.console.file)

    @contextmanager
    def counting(self, title: str, steps: int) -> Iterator[Callable[[], None]]:
        """Yield a function to call after each step."""
        title = self.prefix + title
        if self.in_notebook:  # rich's bar would need ipywidgets there
            done = count(1)

            def advance() -> None:
                if (step := next(done)) % STEPS_BETWEEN_NOTEBOOK_UPDATES == 0:
                    print(f"{title}  step {step} of {steps}", end="\r", flush=True)

            yield advance
            return
        from rich import progress

        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeRemainingColumn(),
            console=self.console,
            transient=True,
            disable=not self.in_terminal,
        ) as bar:
            task = bar.add_task(title, total=steps)
            yield lambda: bar.advance(task)

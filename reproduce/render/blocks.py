"""The parts of a page. All text is plain; each format escapes it in its own way."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import groupby


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Plot:
    name: str
    caption: str
    svg: str


@dataclass(frozen=True)
class Grid:
    """Rows of cells under (group, label) headers. `narrow` says the same in less width."""

    headers: Sequence[tuple[str, str]]
    rows: Sequence[Sequence[str]]
    left_aligned: Container[int] = (0,)
    narrow: "Grid | None" = None

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each run of columns that share a group, with its length; nothing if none has a group."""
        names = [group for group, _ in self.headers]
        return [(name, len(list(run))) for name, run in groupby(names)] if any(names) else []


Block = Heading | Paragraph | Bullets | Code | Plot | Grid


def under(group: str, *labels: str) -> list[tuple[str, str]]:
    """The headers of some columns of one group, which may be "" for none."""
    return [(group, label) for label in labels]

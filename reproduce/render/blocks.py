"""The parts of a page. All text is plain; each format escapes it in its own way."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby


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
    """Rows of cells under (group, label) headers.

    `narrow` says the same in less width. `caption` and `label` are for a LaTeX float.
    """

    headers: Sequence[tuple[str, str]]
    rows: Sequence[Sequence[str]]
    left_aligned: Container[int] = (0,)
    narrow: "Grid | None" = None
    caption: str = ""
    label: str = ""

    @property
    def groups(self) -> list[tuple[str, int]]:
        """Each run of columns that share a group, with its length; nothing if none has a group."""
        names = [group for group, _ in self.headers]
        return [(name, len(list(run))) for name, run in groupby(names)] if any(names) else []

    @property
    def group_columns(self) -> list[tuple[str, int, int]]:
        """Each group with its first column and the column after its last."""
        ends = accumulate(size for _, size in self.groups)
        return [
            (name, end - size, end) for (name, size), end in zip(self.groups, ends, strict=True)
        ]

    def only(self, *columns: int) -> "Grid":
        """The grid with just these columns."""
        return replace(
            self,
            headers=[self.headers[i] for i in columns],
            rows=[[row[i] for i in columns] for row in self.rows],
            left_aligned=[place for place, i in enumerate(columns) if i in self.left_aligned],
            narrow=None,
        )


Block = Heading | Paragraph | Bullets | Code | Plot | Grid


def under(group: str, *labels: str) -> list[tuple[str, str]]:
    """The headers of some columns of one group, which may be "" for none."""
    return [(group, label) for label in labels]

"""`--types`: keep some types of mention, and rename some of those."""

import logging
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from deepexhaustive.documents import Document, Mention
from deepexhaustive.errors import Error

log = logging.getLogger(__name__)

# "Gene,FamilyName=Gene", a list of such parts, or a dictionary from old names to new ones.
Types = str | Iterable[str] | Mapping[str, str]


@dataclass(frozen=True)
class TypeSelection:
    """Pairs of an old and a new name. A type that others are renamed to is kept as well."""

    pairs: tuple[tuple[str, str], ...]

    @classmethod
    def parse(cls, given: Types) -> Self:
        if isinstance(given, Mapping):
            pairs = list(given.items())
        else:
            parts = filter(str.strip, given.split(",")) if isinstance(given, str) else given
            if not isinstance(parts, Iterable):
                raise Error("types must be names, as in 'Gene,FamilyName=Gene'")
            pairs = [_pair(part) for part in parts]
        if not pairs or not all(isinstance(name, str) and name for pair in pairs for name in pair):
            raise Error("types must be names, as in 'Gene,FamilyName=Gene'")
        names: dict[str, str] = {}
        for old, new in pairs:
            if names.setdefault(old, new) != new:
                raise Error(f"the type {old!r} is renamed to both {names[old]!r} and {new!r}")
        return cls(tuple(sorted(names.items())))

    def __str__(self) -> str:
        """The value of `--types`. Selections that have the same effect give the same text."""
        names = sorted(self.names.items())
        return ",".join(old if old == new else f"{old}={new}" for old, new in names)

    @cached_property
    def names(self) -> dict[str, str]:
        """The new name of each type that is kept."""
        return {new: new for _, new in self.pairs} | dict(self.pairs)

    def apply(self, document: Document) -> Document:
        """The document with the mentions that are kept. Those that become equal are merged."""
        names, kept = self.names, dict[object, Mention]()
        for m in document.mentions:
            if m.type in names:
                place = (m.start, m.end, m.fragments, names[m.type])
                kept.setdefault(place, replace(m, type=names[m.type]))
        return replace(document, mentions=tuple(kept.values()))

    def apply_to_all(self, documents: Iterable[Document], source: str) -> Iterator[Document]:
        """Apply the selection to each document, and at the end `check` it against their types."""
        present: set[str] = set()
        for document in documents:
            present.update(mention.type for mention in document.mentions)
            yield self.apply(document)
        self.check(present, source)

    def check(self, present: Collection[str], source: str) -> None:
        """Refuse a selection that keeps none of the types `present`. Warn of unknown names."""
        there = f"{source} has {', '.join(sorted(present)) or 'none'}"
        if self.names.keys().isdisjoint(present):
            raise Error(f"--types keeps no type; {there}")
        made = {new for old, new in self.pairs if old in present}
        if absent := [old for old, _ in self.pairs if old not in present and old not in made]:
            log.warning("--types names %s, but %s", ", ".join(absent), there)


def parse_types(given: Types | None) -> TypeSelection | None:
    """The selection that an argument `types` asks for, if any."""
    return None if given is None else TypeSelection.parse(given)


def _pair(part: object) -> tuple[str, str]:
    old, equals, new = part.partition("=") if isinstance(part, str) else ("", "", "")
    return old.strip(), (new if equals else old).strip()

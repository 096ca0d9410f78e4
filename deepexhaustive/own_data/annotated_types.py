"""Partial annotation: infer which types each file marks.

A corpus of diseases leaves genes unannotated, and must not teach that they are no entities.
"""

import logging
import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Self

from deepexhaustive.errors import Error
from deepexhaustive.runtime.user_folders import expand_home
from deepexhaustive.text.examples import Example

log = logging.getLogger(__name__)

ALL = "all"
# Mentions of a type come in bursts, so absence is counted in passages of this many sentences.
PASSAGE = 5
BEYOND_CHANCE = 1e-6
# A single novel or paper may well lack a type. So only a file or folder is judged that has this
# many tokens, or this share of them all.
ENOUGH_TOKENS, ENOUGH_SHARE = 10_000, 0.1


@dataclass(frozen=True)
class StatedTypes:
    """The parsed `--marks`: the types that each file or folder marks. None means all."""

    stated: tuple[tuple[Path | None, frozenset[str] | None], ...] = ()

    @classmethod
    def parse(cls, given: object, folder: Path = Path()) -> Self:
        """From "all", or a dictionary from paths to "all", "Gene,Disease" or a list of types."""
        if given is None or given == ALL:
            return cls(((None, None),) * (given == ALL))
        if not isinstance(given, Mapping):
            raise Error('marks must be "all", or give the types of each file')
        stated = []
        for path, types in given.items():
            names = types.split(",") if isinstance(types, str) else types
            if not isinstance(path, str | os.PathLike) or not isinstance(names, Iterable):
                raise Error('marks must be "all", or give the types of each file')
            listed = frozenset(str(name).strip() for name in names)
            stated.append(
                ((folder / expand_home(path)).resolve(), None if types == ALL else listed)
            )
        return cls(tuple(stated))


@dataclass(frozen=True, eq=False)
class FileExamples:
    """The examples of one file. One that is not `annotated` has no mention of any type."""

    path: Path | None
    examples: list[Example]
    annotated: bool

    @cached_property
    def passages(self) -> list[set[str]]:
        """The types in each passage of each document."""
        documents = [list(group) for _, group in groupby(self.examples, lambda e: e.document)]
        return [
            {span[2] for example in document[first : first + PASSAGE] for span in example.spans}
            for document in documents
            for first in range(0, len(document), PASSAGE)
        ]

    @cached_property
    def types(self) -> set[str]:
        return set().union(*self.passages)

    @cached_property
    def tokens(self) -> int:
        return sum(len(example.words) for example in self.examples)

    def lies_in(self, path: Path | None) -> bool:
        return path is None or (self.path is not None and self.path.resolve().is_relative_to(path))


def unannotated_types(
    splits: Sequence[list[FileExamples]], known: set[str], marks: StatedTypes
) -> dict[FileExamples, frozenset[str]]:
    """The types that each source does not mark, which are also reported.

    The first of `splits` is the training data. `known` are the types of a model to fine-tune:
    one that no training file holds is unannotated, however small the files are.
    """
    train = splits[0]
    taught = set().union(*(source.types for source in train))
    unannotated = {source: known - taught - source.types for split in splits for source in split}
    for split in splits:
        pool = train if split is train else [*train, *split]
        for group, absent in _absent_beyond_chance(split, pool):
            for source in group:
                unannotated[source] |= absent & (taught | known)
    for path, types in marks.stated:
        sources = [source for source in unannotated if source.lies_in(path)]
        if not sources:
            raise Error(f"--marks names {path}, which is none of the files to learn or score")
        if unknown := set(types or ()) - taught - known:
            raise Error(f"--marks names the type {min(unknown)!r}, which the training data lacks")
        for source in sources:
            if omitted := set() if types is None else source.types - types:
                raise Error(
                    f"{source.path}: has mentions of {min(omitted)!r}, which --marks leaves out"
                )
            unannotated[source] = set() if types is None else (taught | known) - types
    _report(unannotated, known)
    return {source: frozenset(types) for source, types in unannotated.items()}


def _absent_beyond_chance(
    sources: list[FileExamples], pool: list[FileExamples]
) -> Iterator[tuple[list[FileExamples], set[str]]]:
    """Each large file and folder of `sources`, with the types that it lacks beyond chance."""
    passages = [passage for source in pool for passage in source.passages]
    holding = Counter(type_ for passage in passages for type_ in passage)
    enough = min(ENOUGH_TOKENS, ENOUGH_SHARE * sum(source.tokens for source in pool))
    folders = defaultdict(list)
    for source in sources:
        folders[source.path and source.path.resolve().parent].append(source)
    for group in (*([source] for source in sources), *folders.values()):
        # A file without any mention is there to show what is no entity.
        if any(s.annotated for s in group) and sum(s.tokens for s in group) >= enough:
            size = sum(len(source.passages) for source in group)
            absent = holding.keys() - set().union(*(source.types for source in group))
            chances = {t: _chance_of_none(size, holding[t], len(passages)) for t in absent}
            yield group, {t for t in absent if chances[t] < BEYOND_CHANCE}


def _chance_of_none(drawn: int, holding: int, total: int) -> float:
    """The probability that `drawn` of `total` passages miss all the `holding` that have a type."""
    return math.prod((total - drawn - k) / (total - k) for k in range(holding))


def _report(unannotated: Mapping[FileExamples, set[str]], known: set[str]) -> None:
    files = defaultdict(list)
    for source, types in unannotated.items():
        if types and source.examples:
            files[tuple(sorted(types))].append(str(source.path or "the documents"))
    for absent, names in files.items():
        more = f" and {len(names) - 3} more" * (len(names) > 3)
        kept = ", and the model's own predictions of them are kept" * known.issuperset(absent)
        log.info(
            "not marked in %s%s: %s; their absence there is neither learned nor scored%s "
            "(--marks FILE=all overrules this)",
            *(", ".join(names[:3]), more, ", ".join(absent), kept),
        )

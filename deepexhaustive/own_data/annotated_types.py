"""Partial annotation: infer which types each document annotates.

A corpus of diseases leaves its genes unannotated, and must not teach that they are not entities.
There are three kinds of evidence:

- A large file or folder lacks a type that the rest of the data has too often for that to be chance.
- The documents fall into groups whose types never occur together, as when two corpora are mixed.
- A model to fine-tune finds many mentions of one of its types that the annotations do not have.
"""

import logging
import math
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import Self

from deepexhaustive.errors import Error
from deepexhaustive.metrics import Span
from deepexhaustive.runtime.files import expand_home
from deepexhaustive.text.examples import Example

log = logging.getLogger(__name__)

ALL = "all"

# Mentions of a type come in bursts, so absence is counted in passages of this many sentences.
PASSAGE = 5
BEYOND_CHANCE = 1e-6
# A single novel or paper may well lack a type. So a file or folder is judged only if it has this
# many tokens, or this share of all tokens.
ENOUGH_TOKENS, ENOUGH_SHARE = 10_000, 0.1

# Corpora are told apart by one frequent type each. Those types must occur in this share of the
# documents, and the chance that two of them never meet must be this low.
MIXED_SHARE, MIXED_CHANCE = 0.8, 0.005
_MOST_CORPORA = 10
_SHORTEST_DOCUMENT = 3  # sentences; in a file of queries, say, each has its own few types

# Text annotates a type of the initial model if the model finds at most this many further mentions,
# plus this share of the annotated ones. Those few are then learned as the model's errors.
FEW_ERRORS, ERROR_SHARE = 3, 0.5
# A name counts at most this often, so that one error that is corrected many times is still few.
MOST_REPEATS = 2

# The mentions that the initial model finds in some sentences.
Finder = Callable[[Sequence[Example]], Iterable[Span]]


@dataclass(frozen=True)
class StatedTypes:
    """The parsed `--marks`: the types that each file or folder annotates. None means all."""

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
    """The examples of one file or brat folder, or of one document in it.

    Attributes:
        has_mentions: Whether the file has any, even of a type that `--types` leaves out.
    """

    path: Path | None
    examples: list[Example]
    has_mentions: bool

    @cached_property
    def documents(self) -> list[Self]:
        examples = defaultdict(list)
        for example in self.examples:
            examples[example.document].append(example)
        return [replace(self, examples=own) for own in examples.values()]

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

    @cached_property
    def folder(self) -> Path | None:
        return self.path and self.path.resolve().parent

    def lies_in(self, path: Path | None) -> bool:
        return path is None or (self.path is not None and self.path.resolve().is_relative_to(path))


# The types that each document does not annotate.
_Unannotated = dict[FileExamples, set[str]]


def with_unannotated_types(
    splits: Sequence[list[FileExamples]], marks: StatedTypes, known: set[str], find: Finder | None
) -> list[list[Example]]:
    """Each split's examples, with the types that they do not annotate. These are also reported.

    An example may have some mentions of such a type. They are learned, but their absence is not.

    Args:
        splits: The files of the training data, and then those of the data to score.
        known: The types of the model to fine-tune, if there is one.
        find: Runs that model.
    """
    train, scored = splits[0], list(chain(*splits[1:]))
    types = _types(train) | known
    unannotated: _Unannotated = {d: set() for file in (*train, *scored) for d in file.documents}
    stated = _stated_types(marks, [*train, *scored], types)

    for split in splits:
        pool = train if split is train else [*train, *split]
        for files, absent in _absent_beyond_chance(split, pool):
            for document in _documents(files):
                unannotated[document] |= absent & types
    _tell_corpora_apart(splits, unannotated, stated.keys(), known)

    evidence = _gather_evidence(_documents(train), known, find) if find else {}
    incomplete = _judge_known_types(train, known, evidence, unannotated)
    for file in scored:  # never judged by the model, whose errors would then escape the score
        for document in file.documents:
            unannotated[document] |= incomplete - file.types

    for file, annotated in stated.items():
        unannotated |= dict.fromkeys(file.documents, types - annotated)
    _report([*train, *scored], unannotated, known, evidence)
    shared = {frozenset(each): frozenset(each) for each in unannotated.values()}
    by_number = {d.examples[0].document: shared[frozenset(t)] for d, t in unannotated.items()}
    return [
        [replace(e, unannotated=by_number[e.document]) for file in split for e in file.examples]
        for split in splits
    ]


def _documents(files: Iterable[FileExamples]) -> list[FileExamples]:
    return [document for file in files for document in file.documents]


def _types(files: Iterable[FileExamples]) -> set[str]:
    return set().union(*(file.types for file in files))


def _stated_types(
    marks: StatedTypes, files: list[FileExamples], types: set[str]
) -> dict[FileExamples, Set[str]]:
    """The types that `--marks` gives to each file that it names."""
    stated: dict[FileExamples, Set[str]] = {}
    for path, listed in marks.stated:
        if not (named := [file for file in files if file.lies_in(path)]):
            raise Error(f"--marks names {path}, which is none of the files to learn or score")
        if unknown := set(listed or ()) - types:
            raise Error(f"--marks names the type {min(unknown)!r}, which the training data lacks")
        stated |= dict.fromkeys(named, types if listed is None else listed)
    return stated


# Evidence from the annotations alone


def _absent_beyond_chance(
    files: list[FileExamples], pool: list[FileExamples]
) -> Iterator[tuple[list[FileExamples], set[str]]]:
    """Each large file and folder among `files`, with the types that it lacks beyond chance."""
    passages = [passage for file in pool for passage in file.passages]
    counts = Counter(chain(*passages))
    enough = _enough_tokens(pool)
    folders = defaultdict(list)
    for file in files:
        folders[file.folder].append(file)
    for group in (*([file] for file in files), *folders.values()):
        # A file without any mention is there to show what is not an entity.
        if any(f.has_mentions for f in group) and sum(f.tokens for f in group) >= enough:
            size = sum(len(file.passages) for file in group)
            absent = counts.keys() - _types(group)
            chances = {t: _chance_of_none(size, counts[t], len(passages)) for t in absent}
            yield group, {t for t in absent if chances[t] < BEYOND_CHANCE}


def _enough_tokens(pool: list[FileExamples]) -> float:
    return min(ENOUGH_TOKENS, ENOUGH_SHARE * sum(file.tokens for file in pool))


def _chance_of_none(sampled: int, with_type: int, total: int) -> float:
    """The probability that a sample of `total` texts misses all those that contain a type."""
    return math.prod((total - sampled - k) / (total - k) for k in range(with_type))


def _tell_corpora_apart(
    splits: Sequence[list[FileExamples]],
    unannotated: _Unannotated,
    stated: Set[FileExamples],
    known: set[str],
) -> None:
    """Find corpora whose documents are mixed in the files that nothing has been concluded about."""
    undecided = [
        [f for f in split if f not in stated and not any(unannotated[d] for d in f.documents)]
        for split in splits
    ]
    texts = [list(_texts(files, _enough_tokens(splits[0]))) for files in undecided]
    corpora = _mixed_corpora([text.types for text in texts[0] if text.types])
    if not corpora and _types(undecided[0]) - known:  # an initial model settles its own types
        _ask_if_types_never_meet(undecided[0])
    every = set[str]().union(*corpora)
    for split in texts:
        candidates = [[types for types in corpora if text.types <= types] for text in split]
        if split is texts[0] or all(candidates):  # dev data may well annotate every type
            for text, own in zip(split, candidates, strict=True):
                for document in [text] if text in unannotated else text.documents:
                    unannotated[document].update(*(every - types for types in own))


def _texts(files: list[FileExamples], large: float) -> Iterator[FileExamples]:
    """The pieces that each come from one corpus: small files, and the documents of the others."""
    for file in files:
        if file.path and file.path.is_dir():
            yield from file.documents
        elif file.tokens < large or len(file.documents) == 1:
            yield file
        else:
            yield from (d for d in file.documents if len(d.examples) >= _SHORTEST_DOCUMENT)


def _mixed_corpora(texts: list[set[str]]) -> list[set[str]]:
    """The types of each corpus, if texts with these types plainly come from several."""
    frequent = Counter(t for types in texts for t in sorted(types)).most_common(_MOST_CORPORA)
    with_type = [{k for k, types in enumerate(texts) if type_ in types} for type_, _ in frequent]
    for place, first in enumerate(with_type):
        groups = [first]
        for other in with_type[place + 1 :]:
            apart = all(other.isdisjoint(group) for group in groups)
            if apart and _chance_of_none(len(first), len(other), len(texts)) < MIXED_CHANCE:
                groups.append(other)
        if len(groups) > 1 and sum(map(len, groups)) >= MIXED_SHARE * len(texts):
            return [set().union(*(texts[k] for k in group)) for group in groups]
    return []


def _ask_if_types_never_meet(files: list[FileExamples]) -> None:
    """Warn of files that seem to come from two corpora, but are too few to be sure."""
    files = [file for file in files if file.types and file.path]
    if not files:
        return
    first, linked = files[0], set(files[0].types)
    while more := _types(file for file in files if file.types & linked) - linked:
        linked |= more
    if other := next((file for file in files if not file.types & linked), None):
        log.warning(
            "%s and %s share no type, so each teaches that the other's types are not entities; if "
            "they come from different corpora, give each one's types, as in --marks %s=%s",
            *(first.path, other.path, other.path, ",".join(sorted(other.types))),
        )


# Evidence from the initial model


@dataclass
class _Evidence:
    """The names of one type in some text: those annotated, and those that only the model finds."""

    annotated: Counter[tuple[str, ...]] = field(default_factory=Counter)
    further: Counter[tuple[str, ...]] = field(default_factory=Counter)

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        whole = cls()
        for part in parts:
            whole.annotated.update(part.annotated)
            whole.further.update(part.further)
        return whole

    def has_few_errors(self, few: float = FEW_ERRORS) -> bool:
        return _weight(self.further) <= few + ERROR_SHARE * _weight(self.annotated)


_EvidenceByDocument = Mapping[FileExamples, Mapping[str, _Evidence]]


def _weight(names: Counter[tuple[str, ...]]) -> int:
    return sum(min(count, MOST_REPEATS) for count in names.values())


def _gather_evidence(
    documents: list[FileExamples], known: set[str], find: Finder
) -> _EvidenceByDocument:
    """A prediction that overlaps a mention of a known type is not a further one: it was seen."""
    evidence = {document: defaultdict[str, _Evidence](_Evidence) for document in documents}
    sentences = [(evidence[d], example) for d in documents for example in d.examples]
    covered: list[set[int]] = [set() for _ in sentences]
    for (by_type, example), tokens in zip(sentences, covered, strict=True):
        for start, end, type_ in example.spans:
            if type_ in known:
                by_type[type_].annotated[example.words[start:end]] += 1
                tokens.update(range(start, end))
    for unit, start, end, type_ in find([example for _, example in sentences]):
        if covered[unit].isdisjoint(range(start, end)):
            by_type, example = sentences[unit]
            by_type[type_].further[example.words[start:end]] += 1
    return evidence


def _judge_known_types(
    train: list[FileExamples],
    known: set[str],
    evidence: _EvidenceByDocument,
    unannotated: _Unannotated,
) -> set[str]:
    """Add the known types that each document does not annotate. Returns those of whole files."""
    collections = [_documents(files) for files in _collections(train)]
    incomplete = set()
    for type_ in known:
        found = [[evidence[d].get(type_, _Evidence()) for d in each] for each in collections]
        wholes = list(map(_Evidence.joined, found))
        support = sum(_weight(whole.annotated) for whole in wholes if whole.has_few_errors())
        for documents, parts, whole in zip(collections, found, wholes, strict=True):
            if whole.annotated:
                is_complete = whole.has_few_errors()
            else:  # it may correct a type that other files annotate, if they outweigh it
                limit = FEW_ERRORS if any(d.has_mentions for d in documents) else math.inf
                errors = _weight(whole.further)
                is_complete = support > 0 and errors <= min(limit, ERROR_SHARE * support)
            if not is_complete:
                incomplete.add(type_)
            for document, own in zip(documents, parts, strict=True):
                if is_complete:
                    annotates = own.has_few_errors() or not document.has_mentions
                else:
                    annotates = bool(own.annotated) and own.has_few_errors(few=0)
                if not annotates:
                    unannotated[document].add(type_)
    return incomplete


def _collections(files: list[FileExamples]) -> Iterable[list[FileExamples]]:
    """Each file of several documents, and each folder's files of one document."""
    collections: defaultdict[object, list[FileExamples]] = defaultdict(list)
    for file in files:
        if file.examples:
            collections[file if len(file.documents) > 1 else file.folder].append(file)
    return collections.values()


# What the user is told


def _report(
    files: list[FileExamples],
    unannotated: _Unannotated,
    known: set[str],
    evidence: _EvidenceByDocument,
) -> None:
    """One line for all the files about which the same was concluded, and one for corrections."""
    alike = defaultdict(list)
    for file in files:
        counts = Counter(chain.from_iterable(unannotated[d] for d in file.documents))
        absent = {t for t, n in counts.items() if n == len(file.documents)} - file.types
        for types, is_absent in ((absent, True), (counts.keys() - absent, False)):
            if types:
                alike[tuple(sorted(types)), is_absent].append(file)

    def further(documents: list[FileExamples], type_: str) -> int:
        return sum(e.further.total() for d in documents if (e := evidence.get(d, {}).get(type_)))

    for (names, is_absent), group in alike.items():
        described = []
        for type_ in names:
            documents = [d for d in _documents(group) if type_ in unannotated[d]]
            facts = (
                []
                if is_absent
                else [f"in {len(documents):,} of {len(_documents(group)):,} documents"]
            )
            if number := further(documents, type_):
                facts.append(f"the model finds {number:,}{'' if is_absent else ' more'}")
            described.append(f"{type_} ({', '.join(facts)})" if facts else type_)
        kept = ", and the model's own predictions are kept" if known.issuperset(names) else ""
        log.info(
            "%s annotated in %s: %s; their absence there is neither learned nor scored%s "
            "(--marks FILE=all overrules this)",
            *("not" if is_absent else "only partly", _names(group), ", ".join(described), kept),
        )
    errors = {t: further([d for d in evidence if t not in unannotated[d]], t) for t in known}
    if listed := ", ".join(f"{t} ({n:,})" for t, n in sorted(errors.items()) if n):
        log.info(
            "learned as errors, since the model finds them in text that annotates their type: %s "
            "(--marks FILE=TYPES overrules this)",
            listed,
        )


def _names(files: list[FileExamples]) -> str:
    names = ", ".join(str(file.path or "the documents") for file in files[:3])
    return names if len(files) <= 3 else f"{names} and {len(files) - 3} more"

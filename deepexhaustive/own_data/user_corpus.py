"""A user's files or documents as training, dev and test sentences."""

import logging
import os
import shlex
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deepexhaustive import formats
from deepexhaustive.corpora import MODULES
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.document_checks import checked_documents
from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.own_data.annotated_types import (
    FileExamples,
    StatedTypes,
    with_unannotated_types,
)
from deepexhaustive.own_data.dev_split import hold_out
from deepexhaustive.settings import MAX_REGION
from deepexhaustive.text.examples import Example, split_between_mentions, to_examples
from deepexhaustive.text.languages import DEFAULT_LANGUAGE
from deepexhaustive.text.tokens import DEFAULT_TOKENISER, TOKENISERS
from deepexhaustive.type_selection import TypeSelection

if TYPE_CHECKING:
    from deepexhaustive.runs.saved_model import SavedModel

log = logging.getLogger(__name__)

# A file or folder, several of them, or documents.
CorpusData = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | Iterable[Document]
# If more of the mentions begin or end inside a word, as in Korean, each character is a token.
INSIDE_WORDS = 0.1


@dataclass(frozen=True)
class Split:
    """The files of one split, in order. Documents that a program gave have the path None."""

    name: str = ""
    files: list[tuple[Path | None, list[Document]]] = field(default_factory=list)

    @property
    def documents(self) -> list[Document]:
        return [document for _, documents in self.files for document in documents]

    @property
    def groups(self) -> list[int]:
        """A number for each document. Records of one file with the same id share it.

        Some formats give each sentence as a record, under its document's id.
        """
        groups: list[int] = []
        for _, documents in self.files:
            first: dict[str | int, int] = {}
            numbered = enumerate(documents, len(groups))
            groups += [first.setdefault(d.id or k, k) for k, d in numbered]
        return groups


@dataclass(frozen=True, eq=False)
class UserCorpus:
    """A user's data, and how to read it.

    Attributes:
        dev_split: Divides the training sentences into training and dev data, unless `dev` is given.
        longest_mention: In tokens. A longer one cannot be learned, so it joins no sentences.
    """

    train: CorpusData
    dev: CorpusData | None = None
    test: CorpusData | None = None
    format: str | None = None
    skip_bad: bool = False
    tag_names: Sequence[str] | None = None
    types: TypeSelection | None = None
    marks: StatedTypes = field(default_factory=StatedTypes)
    language: str = DEFAULT_LANGUAGE
    dev_split: Callable[[list[Example]], tuple[list[Example], list[Example]]] = hold_out
    longest_mention: float = MAX_REGION

    @cached_property
    def splits(self) -> tuple[Split, Split, Split]:
        """The training, dev and test documents as they were read."""
        return (
            self._read(self.train, "the training data"),
            Split() if self.dev is None else self._read(self.dev, "the dev data"),
            Split() if self.test is None else self._read(self.test, "the test data"),
        )

    def changed(self, **rules: Any) -> "UserCorpus":
        """The same documents, without reading them again, to be prepared by other rules."""
        other = replace(self, **rules)
        vars(other).update(splits=self.splits, _warnings=self._warnings)
        return other

    def __getstate__(self) -> dict[str, Any]:
        """Pickle without the cached documents, which a worker does not need."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def name(self) -> str:
        name = Path(self.splits[0].name).name
        # A record that had a built-in corpus's name would be scored as that corpus is.
        return f"./{name}" if name.partition("#")[0].lower() in MODULES else name

    @cached_property
    def suitable_tokeniser(self) -> str:
        """The default tokeniser, or characters if the corpus's tokens or mentions split words."""
        documents = list(map(self._with_selected_types, self.splits[0].documents))
        tokens = [(d.text, *t) for d in documents for s in d.sentences for t in s.tokens]
        if tokens and all(end - start == 1 for _, start, end in tokens):
            return "characters"
        inside_words = [
            _inside_word(d.text, m.start) or _inside_word(d.text, m.end)
            for d in documents
            for m in d.mentions
        ]
        by_character = sum(inside_words) > INSIDE_WORDS * len(inside_words)
        return "characters" if by_character else DEFAULT_TOKENISER

    def selected(self, types: Collection[str]) -> set[str]:
        """What is left of some types, once the selection has kept and renamed them."""
        names = self.types.names if self.types else {type_: type_ for type_ in types}
        return {names[type_] for type_ in types if type_ in names}

    def prepare(
        self, tokeniser: str, initial: "SavedModel | None" = None
    ) -> tuple[Corpus, Counter[str]]:
        """Tokenise and split the data, and count the mentions that do not fit the tokens.

        `initial` is the model to fine-tune, if any. Jobs share the result.
        """
        asked = (tokeniser, initial and (initial.about.key, initial.about.best_epoch))
        if asked not in self._prepared:
            self._prepared[asked] = self._prepare(tokeniser, initial)
        return self._prepared[asked]

    def warn_once(self, warning: str) -> None:
        """Several jobs of one corpus would otherwise repeat a warning."""
        if warning not in self._warnings:
            self._warnings.add(warning)
            log.warning("%s", warning)

    @cached_property
    def _prepared(self) -> dict[object, tuple[Corpus, Counter[str]]]:
        return {}

    @cached_property
    def _warnings(self) -> set[str]:
        return set()

    def _prepare(self, tokeniser: str, initial: "SavedModel | None") -> tuple[Corpus, Counter[str]]:
        from deepexhaustive.runs.fine_tuning import find_mentions  # `stats` does without Chainer

        skipped_mentions: Counter[str] = Counter()
        self._check_types(initial.labels.types if initial else ())
        known_types = self.selected(initial.labels.types if initial else ())
        files, first = [], 0
        for split in self.splits:
            files.append(list(self._examples(split, first, tokeniser, skipped_mentions)))
            first += len(split.documents)
        find = partial(find_mentions, initial, self.types) if initial and known_types else None
        train, dev, test = with_unannotated_types(files, self.marks, known_types, find)
        if not any(example.spans for example in train):
            raise Error(f"{self.splits[0].name}: none of its mentions can be learned")
        if dev and not any(example.spans for example in dev):
            raise Error(f"{self.splits[1].name}: has no mention left to score")
        if not dev:
            train, dev = self.dev_split(train)
        if only_dev := ", ".join(map(repr, sorted(_types(dev) - _types(train) - known_types))):
            log.warning("only the dev data has mentions of %s, so they are not learned", only_dev)
        return Corpus(self.name, tokeniser, train, dev, test, combines_types=True), skipped_mentions

    def _check_types(self, known: Collection[str]) -> None:
        """Check the selection against the data, and name the `known` types that it drops."""
        if not self.types:
            return
        present = {m.type for split in self.splits for d in split.documents for m in d.mentions}
        self.types.check(present.union(known), "the data")
        if dropped := sorted(set(known) - self.types.names.keys()):
            log.warning(
                "--types leaves out the initial model's %s, which the new model will not find; "
                "to keep them, give --types %s",
                *(", ".join(dropped), shlex.quote(",".join([str(self.types), *dropped]))),
            )

    def _with_selected_types(self, document: Document) -> Document:
        return self.types.apply(document) if self.types else document

    def _examples(
        self, split: Split, first: int, tokeniser: str, skipped: Counter[str]
    ) -> Iterator[FileExamples]:
        """Each file's examples, with documents numbered from `first`."""
        numbers = (first + group for group in split.groups)
        for path, documents in split.files:
            examples: list[Example] = []
            for document in documents:
                number = next(numbers)
                selected = self._with_selected_types(document)
                tokenised = split_between_mentions(
                    selected, tokeniser, self.language, self.longest_mention
                )
                found = to_examples([tokenised], tokeniser, skipped)
                examples += [replace(example, document=number) for example in found]
            yield FileExamples(path, examples, any(document.mentions for document in documents))

    def _read(self, data: CorpusData, name: str) -> Split:
        # Anything else, such as a data frame, is left to `checked_documents`.
        items: Any = [data] if isinstance(data, str | os.PathLike) else data
        paths: list[Any] = []
        if isinstance(items, Collection | Iterator) and not hasattr(items, "columns"):
            items = list(items)
            paths = [item for item in items if isinstance(item, str | os.PathLike)]
            items = [item for item in items if not isinstance(item, str | os.PathLike)]
        options = {"needs": "mentions", "skip_bad": self.skip_bad, "tag_names": self.tag_names}
        files = formats.read_by_file(paths, self.format, **options) if paths else {}
        split = Split(
            f"{os.fspath(paths[0])}{f'+{len(paths) - 1}' * (len(paths) > 1)}" if paths else name,
            [
                (None, list(checked_documents(items))),
                *(part for file in files.items() for part in _by_subfolder(*file)),
            ],
        )
        if not any(document.mentions for document in split.documents):
            raise Error(f"{', '.join(map(str, paths)) or name}: contains no mentions")
        return split


def _by_subfolder(path: Path, documents: list[Document]) -> list[tuple[Path, list[Document]]]:
    """Group a brat folder's documents by subfolder, since each may annotate other types."""
    if not path.is_dir():
        return [(path, documents)]
    folders = groupby(documents, lambda document: (path / document.id).parent)
    return [(folder, list(own)) for folder, own in folders]


def _types(examples: Iterable[Example]) -> set[str]:
    return {type_ for example in examples for _, _, type_ in example.spans}


def _inside_word(text: str, offset: int) -> bool:
    neighbours = text[max(offset - 1, 0) : offset + 1]
    return len(neighbours) == 2 and bool(TOKENISERS[DEFAULT_TOKENISER].fullmatch(neighbours))

"""Read documents from a file of any format."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats import columns
from deepexhaustive.formats.brat import files as brat_files
from deepexhaustive.formats.brat.reading import read_folder
from deepexhaustive.formats.common.input_file import Options, Warnings, opened
from deepexhaustive.formats.common.paths import label
from deepexhaustive.formats.detection import detect_format
from deepexhaustive.formats.folders import Paths, matching, named_files
from deepexhaustive.formats.names import UNANNOTATED, reader

log = logging.getLogger(__name__)

_NO_MENTIONS = "reads as {}, which holds no mentions; if it has some, name its format with --from"


def read(
    path: Paths,
    format: str | None = None,
    *,
    skip_bad: bool = False,
    tag_names: Sequence[str] | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
) -> list[Document]:
    """The documents of a file, a folder, a pattern such as "*.conll", or a list of these.

    "-" is standard input. The format is recognised unless it is given, and files may be compressed.
    What a document cannot hold, such as relations, is named in a warning. Bad input raises `Error`.

    With `skip_bad`, a bad record is skipped and counted. `tag_names` lists the names of tags that
    the file gives as numbers, from 0: ["O", "B-PER", "I-PER"].

    `text_field` and `id_field` name those fields of a table of texts, where they are not obvious.
    Its other fields become each document's `fields`.
    """
    options = Options("corpus", skip_bad, tag_names, text_field, id_field)
    return list(_documents(path, format, options))


def read_annotated(
    path: Paths,
    format: str | None = None,
    *,
    skip_bad: bool | None = False,
    tag_names: Sequence[str] | None = None,
) -> list[Document]:
    """`read`, for training and scoring: refuses a file that is empty or cannot hold mentions."""
    options = Options("mentions", skip_bad, tag_names)
    return list(_documents(path, format, options, as_corpus=True))


def stream(
    path: Paths,
    format: str | None = None,
    *,
    skip_bad: bool | None = None,
    tag_names: Sequence[str] | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
) -> Iterator[Document]:
    """`read`, one document at a time, for callers that need only the texts.

    Annotation that is not understood gives only a warning, and unannotated tasks are kept.
    """
    options = Options("text", skip_bad, tag_names, text_field, id_field)
    return _documents(path, format, options)


def stream_corpus(
    path: Paths,
    format: str | None = None,
    *,
    skip_bad: bool = False,
    tag_names: Sequence[str] | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
) -> Iterator[Document]:
    """`read`, one document at a time. Refuses an empty file, and warns of one taken for prose."""
    options = Options("corpus", skip_bad, tag_names, text_field, id_field)
    return _documents(path, format, options, as_corpus=True)


def read_gold_and_predicted(
    path: Paths, *, skip_bad: bool = False
) -> tuple[list[Document], list[Document]]:
    """Both sides of a file in conlleval's layout: each row ends in a gold and a predicted tag."""
    gold: list[Document] = []
    predicted: list[Document] = []
    files = named_files(path, "columns", for_text=False)
    ids = _DistinctIds(len(files))
    for each, name in files.items():
        warnings = Warnings()
        with opened(each, Options("mentions", skip_bad), warnings) as file:
            if detect_format(each, file.look_ahead()) not in ("columns", "table", "text"):
                raise Error(f"{label(each)}: expected rows that end in a gold and a predicted tag")
            true, guessed = columns.read_gold_and_predicted(file)
        warnings.log(label(each))
        true = list(ids.of(iter(true), name))
        gold += true
        predicted += (replace(one, id=twin.id) for one, twin in zip(guessed, true, strict=True))
    return gold, predicted


def files_of(path: Path) -> list[Path]:
    """An input and each file that may be read with it: a folder's, or brat's text."""
    files = [path]
    for each in matching(path):
        held = brat_files.files_in(each) if each.is_dir() else [each]
        pairs = brat_files.pairs_among(held)
        files += [each, *([f for pair in pairs for f in (*pair.annotations, pair.text)] or held)]
    return list(dict.fromkeys(files))


class _DistinctIds:
    """Of several files, an id that is only a count or that an earlier file has gets its file's
    name in front. Within a file, documents that share an id are parts of one text."""

    def __init__(self, files: int) -> None:
        self.needed, self.taken = files > 1, set[str]()

    def of(self, documents: Iterator[Document], name: Path) -> Iterator[Document]:
        if not self.needed:
            yield from documents
            return
        first, own = list(islice(documents, 2)), set()
        counts = [one.id for one in first] in (["1", "2"], ["1"] if name.stem != "1" else [])
        for document in chain(first, documents):
            if counts or document.id in self.taken:
                document = replace(document, id=f"{name.as_posix()}:{document.id}")
            own.add(document.id)
            yield document
        self.taken |= own


def _documents(
    paths: Paths, format: str | None, options: Options, as_corpus: bool = False
) -> Iterator[Document]:
    if isinstance(options.tag_names, str):
        raise Error('tag_names is a list of names, such as ["O", "B-PER", "I-PER"]')
    if not all(isinstance(name, str | None) for name in (options.text_field, options.id_field)):
        raise Error("text_field and id_field are each the name of one field")
    files = named_files(paths, format, for_text=options.needs == "text")
    ids = _DistinctIds(len(files))
    for path, name in files.items():
        warnings, empty = Warnings(), True
        if path.is_dir():
            _require_fields(path, "brat", options)
            documents = read_folder(path, options, warnings)
        else:
            documents = _of_file(path, name, format, options, warnings, as_corpus)
        for document in ids.of(documents, name):
            empty = False
            yield document
        warnings.log(label(path))
        if empty and (as_corpus or (warnings.skipped and options.needs == "text")):
            raise Error(f"{label(path)}: holds no documents")


def _require_fields(path: Path, format: str, options: Options) -> None:
    if options.names_fields and format not in ("table", "jsonl", "parquet"):
        problem = f"--text-field and --id-field are for CSV, TSV, Parquet and JSON, not {format}"
        raise Error(f"{label(path)}: {problem}")


def _of_file(
    path: Path, name: Path, given: str | None, options: Options, warnings: Warnings, as_corpus: bool
) -> Iterator[Document]:
    with opened(path, options, warnings) as file:
        file.name = name
        format = given or detect_format(path, file.look_ahead())
        if options.names_fields and not given and format in ("text", "columns", "lu-roth"):
            format = "table"
        _require_fields(path, format, options)
        if format == "table" and options.needs == "mentions":  # before it asks for --text-field
            raise Error(f"{label(path)}: {_NO_MENTIONS.format(UNANNOTATED[format])}")
        for number, document in enumerate(reader(format)(file)):
            if not number and format in UNANNOTATED and as_corpus:
                problem = f"{label(path)}: {_NO_MENTIONS.format(UNANNOTATED[format])}"
                if options.needs == "mentions":
                    raise Error(problem)
                if format == "text" and not given:
                    log.warning("%s", problem)
            yield document

"""Read documents from a file of any format."""

import logging
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats.brat import files as brat_files
from deepexhaustive.formats.common.input_file import Options, Warnings, opened
from deepexhaustive.formats.common.paths import as_path, label, suffix
from deepexhaustive.formats.names import UNANNOTATED, reader
from deepexhaustive.formats.recognition import recognise

log = logging.getLogger(__name__)

_NO_MENTIONS = "reads as {}, which holds no mentions; if it has some, name its format with --from"


def read(
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    skip_bad: bool = False,
    tag_names: Sequence[str] | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
) -> list[Document]:
    """The documents of a file, of a brat folder, or of standard input for "-".

    The format is recognised unless it is given, and the file may be compressed. What a document
    cannot hold, such as relations, is named in one warning. Bad input raises `Error`.

    With `skip_bad`, a bad record is skipped and counted. `tag_names` lists the names of tags that
    the file gives as numbers, from 0: ["O", "B-PER", "I-PER"].

    `text_field` and `id_field` name those fields of a table of texts, where they are not obvious.
    Its other fields become each document's `fields`.
    """
    options = Options("corpus", skip_bad, tag_names, text_field, id_field)
    return list(_documents(as_path(path), format, options))


def read_annotated(
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    skip_bad: bool = False,
    tag_names: Sequence[str] | None = None,
) -> list[Document]:
    """`read`, for training and scoring: refuses a file that is empty or cannot hold mentions."""
    options = Options("mentions", skip_bad, tag_names)
    return list(_documents(as_path(path), format, options, as_corpus=True))


def stream(
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    skip_bad: bool = False,
    tag_names: Sequence[str] | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
) -> Iterator[Document]:
    """`read`, one document at a time, for callers that need only the texts.

    Annotation that is not understood gives only a warning, and unannotated tasks are kept.
    """
    options = Options("text", skip_bad, tag_names, text_field, id_field)
    return _documents(as_path(path), format, options)


def stream_corpus(
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    skip_bad: bool = False,
    tag_names: Sequence[str] | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
) -> Iterator[Document]:
    """`read`, one document at a time. Refuses an empty file, and warns of one taken for prose."""
    options = Options("corpus", skip_bad, tag_names, text_field, id_field)
    return _documents(as_path(path), format, options, as_corpus=True)


def read_gold_and_predicted(
    path: str | os.PathLike[str], *, skip_bad: bool = False
) -> tuple[list[Document], list[Document]]:
    """Both sides of a file in conlleval's layout: each row ends in a gold and a predicted tag."""
    path, warnings = as_path(path), Warnings()
    with opened(path, Options("mentions", skip_bad), warnings) as file:
        if recognise(path, file.look_ahead()) not in ("columns", "table", "text"):
            raise Error(f"{label(path)}: expected rows that end in a gold and a predicted tag")
        sides = reader("columns").read_gold_and_predicted(file)
    warnings.log(label(path))
    return sides


def files_of(path: Path) -> list[Path]:
    """An input and, if it is brat, each file of annotations or text that is read with it."""
    if path.is_dir():
        pairs = brat_files.pairs_among(brat_files.files_in(path))
    else:
        pairs = [brat_files.pair_of(path)] if suffix(path) in brat_files.ANNOTATION_SUFFIXES else []
    return list(
        dict.fromkeys([path, *(f for pair in pairs for f in (*pair.annotations, pair.text))])
    )


def _documents(
    path: Path, format: str | None, options: Options, as_corpus: bool = False
) -> Iterator[Document]:
    if isinstance(options.tag_names, str):
        raise Error('tag_names is a list of names, such as ["O", "B-PER", "I-PER"]')
    if not all(isinstance(name, str | None) for name in (options.text_field, options.id_field)):
        raise Error("text_field and id_field are each the name of one field")
    warnings, empty = Warnings(), True
    if path.is_dir() and format in (None, "brat"):
        _require_fields(path, "brat", options)
        documents = reader("brat").read_folder(path, options, warnings)
    else:
        documents = _of_file(path, format, options, warnings, as_corpus)
    for document in documents:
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
    path: Path, given: str | None, options: Options, warnings: Warnings, as_corpus: bool
) -> Iterator[Document]:
    with opened(path, options, warnings) as file:
        format = given or recognise(path, file.look_ahead())
        if options.names_fields and not given and format in ("text", "columns", "lu-roth"):
            format = "table"
        _require_fields(path, format, options)
        if format == "table" and options.needs == "mentions":  # before it asks for --text-field
            raise Error(f"{label(path)}: {_NO_MENTIONS.format(UNANNOTATED[format])}")
        for number, document in enumerate(reader(format).read(file)):
            if not number and format in UNANNOTATED and as_corpus:
                problem = f"{label(path)}: {_NO_MENTIONS.format(UNANNOTATED[format])}"
                if options.needs == "mentions":
                    raise Error(problem)
                if format == "text" and not given:
                    log.warning("%s", problem)
            yield document

"""Read documents from a file of any format."""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats.brat import read_folder
from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.input_file import (
    RECORDS_TO_TRY,
    Findings,
    InputFile,
    Malformed,
    ReadOptions,
    opened,
)
from deepexhaustive.formats.common.mentions import judge_offsets
from deepexhaustive.formats.common.paths import name_of
from deepexhaustive.formats.common.tags import type_with_a_tag
from deepexhaustive.formats.detection import detect_format
from deepexhaustive.formats.folders import Paths, named_files
from deepexhaustive.formats.registry import NO_MENTIONS, UNANNOTATED, reader
from deepexhaustive.type_selection import Types, parse_types

log = logging.getLogger(__name__)

_Reader = Callable[[InputFile], Iterator[Document]]


def read(
    path: Paths,
    format: str | None = None,
    *,
    skip_bad: bool = False,
    tag_names: Sequence[str] | None = None,
    text_field: str | Sequence[str] | None = None,
    id_field: str | None = None,
    types: Types | None = None,
) -> list[Document]:
    """The documents of a file, a folder, a pattern such as "*.conll", or a list of these.

    "-" is standard input. The format is detected unless it is given, and files may be compressed.
    What a document cannot hold, such as relations, is named in a warning. Bad input raises `Error`.

    With `skip_bad`, a bad record is skipped and counted. `tag_names` lists the names of tags that
    the file gives as numbers, from 0: ["O", "B-PER", "I-PER"].

    `text_field` and `id_field` name those fields of a table of texts, where they are not obvious.
    Several fields of text are joined. The other fields become each document's `fields`.

    `types`, such as "Gene,FamilyName=Gene", keeps some types of mention and renames those with =.
    """
    options = ReadOptions("corpus", skip_bad, tag_names, text_field, id_field)
    return list(_selected(_documents(path, format, options), types))


def read_annotated(
    path: Paths,
    format: str | None = None,
    *,
    skip_bad: bool | None = False,
    tag_names: Sequence[str] | None = None,
) -> list[Document]:
    """`read`, for training and scoring: refuses a file that is empty or cannot hold mentions."""
    return list(_documents(path, format, ReadOptions("mentions", skip_bad, tag_names, strict=True)))


def stream(
    path: Paths,
    format: str | None = None,
    *,
    skip_bad: bool | None = None,
    tag_names: Sequence[str] | None = None,
    text_field: str | Sequence[str] | None = None,
    id_field: str | None = None,
) -> Iterator[Document]:
    """`read`, one document at a time, for callers that need only the texts.

    Annotation that is not understood gives only a warning, and unannotated tasks are kept.
    """
    options = ReadOptions("text", skip_bad, tag_names, text_field, id_field)
    return _documents(path, format, options)


def stream_corpus(
    path: Paths,
    format: str | None = None,
    *,
    skip_bad: bool = False,
    tag_names: Sequence[str] | None = None,
    text_field: str | Sequence[str] | None = None,
    id_field: str | None = None,
    types: Types | None = None,
) -> Iterator[Document]:
    """`read`, one document at a time. Refuses an empty file, and warns of one taken for prose."""
    options = ReadOptions("corpus", skip_bad, tag_names, text_field, id_field, strict=True)
    return _selected(_documents(path, format, options), types)


def read_corpus_by_file(
    path: Paths,
    format: str | None = None,
    *,
    skip_bad: bool = False,
    tag_names: Sequence[str] | None = None,
) -> list[list[Document]]:
    """What `stream_corpus` gives, in one list for each file or brat folder."""
    options = ReadOptions("corpus", skip_bad, tag_names, strict=True)
    return list(map(list, _by_file(path, format, options)))


def read_gold_and_predicted(
    path: Paths, *, skip_bad: bool = False
) -> tuple[list[Document], list[Document]]:
    """Both sides of a file in conlleval's layout: each row ends in a gold and a predicted tag."""
    from deepexhaustive.formats import columns  # readers are imported when a file needs them

    def read_both(file: InputFile) -> Iterator[Document]:
        if detect_format(file) not in ("columns", "table", "text"):
            raise Malformed("expected rows that end in a gold and a predicted tag")
        return columns.read_gold_and_predicted(file)

    options = ReadOptions("mentions", skip_bad, strict=True)
    documents = list(_documents(path, "columns", options, read_both))
    return documents[::2], documents[1::2]


def _selected(documents: Iterator[Document], types: Types | None) -> Iterator[Document]:
    selection = parse_types(types)
    return selection.apply_to_all(documents, "the corpus") if selection else documents


def _documents(
    paths: Paths, format: str | None, options: ReadOptions, read: _Reader | None = None
) -> Iterator[Document]:
    for documents in _by_file(paths, format, options, read):
        yield from documents


def _by_file(
    paths: Paths, format: str | None, options: ReadOptions, read: _Reader | None = None
) -> Iterator[Iterator[Document]]:
    files, taken = named_files(paths, format, for_text=options.needs == "text"), set[str]()
    for path, name in files.items():
        findings = Findings(expects_mentions=options.needs == "mentions")
        if path.is_dir():
            _require_fields(path, "brat", options)
            documents = read_folder(path, options, findings)
        else:
            documents = _read_file(path, name, format, options, findings, read)
        documents = _with_verdict(documents, path, options, findings)
        yield documents if len(files) == 1 else _with_distinct_ids(documents, name, taken)


def _require_fields(path: Path, format: str, options: ReadOptions) -> None:
    if options.names_fields and format not in ("table", "jsonl", "parquet"):
        problem = f"--text-field and --id-field are for CSV, TSV, Parquet and JSON, not {format}"
        raise Error(f"{name_of(path)}: {problem}")


def _read_file(
    path: Path,
    name: Path,
    given: str | None,
    options: ReadOptions,
    findings: Findings,
    read: _Reader | None,
) -> Iterator[Document]:
    with opened(path, options, findings) as file:
        file.name = name
        format = given or detect_format(file)
        if options.names_fields and not given and format in ("text", "columns", "lu-roth"):
            format = "table"
        if given == "label-studio" and detect_format(file) == "table":  # its CSV export
            format = "table"
        _require_fields(path, format, options)
        for number, document in enumerate((read or reader(format))(file)):
            if not number and options.strict and format in UNANNOTATED:
                problem = f"{name_of(path)}: {NO_MENTIONS.format(UNANNOTATED[format])}"
                if options.needs == "mentions":
                    raise Error(problem)
                if format == "text" and not given:
                    log.warning("%s", problem)
            yield document


def _with_verdict(
    documents: Iterator[Document], path: Path, options: ReadOptions, findings: Findings
) -> Iterator[Document]:
    """Yield a reader's documents, then log its warnings, or raise if it met bad records."""
    count, types = 0, set[str]()
    is_live = options.needs == "text" and not path.is_file()  # more input may never come
    try:
        for document in documents:
            count += 1
            types.update(mention.type for mention in document.mentions)
            if findings.skipped and not options.skip_bad:
                more = islice(documents, 0 if is_live else RECORDS_TO_TRY)
                types.update(mention.type for later in more for mention in later.mentions)
                break
            yield document
    except Error:
        if findings.skipped and not options.skip_bad:
            raise findings.first_problem(skipping_helps=False) from None
        raise
    if findings.skipped:
        in_vain = findings.expects_mentions and options.needs != "text" and not types
        if not options.skip_bad:
            raise findings.first_problem(skipping_helps=not (findings.mostly_bad or in_vain))
        if findings.mostly_bad or in_vain:
            outcome = "are too many to skip" if findings.mostly_bad else "hold all its mentions"
            bad = f"the bad records ({findings.skipped:,} of {findings.records:,})"
            raise Error(f"{findings.first_skipped[0]}; {bad} {outcome}")
    if options.needs != "text":
        judge_offsets(findings, name_of(path))
        if type_ := type_with_a_tag(types):
            log.warning("%s: the type %s seems to hold a tag", name_of(path), quote(type_))
    findings.log(name_of(path))
    if options.strict and not count:
        raise Error(f"{name_of(path)}: holds no documents")


def _with_distinct_ids(
    documents: Iterator[Document], name: Path, taken: set[str]
) -> Iterator[Document]:
    """Prefix the file's name to ids that are running numbers or `taken` by an earlier file.

    Within a file, documents that share an id are parts of one text, and stay so.
    """
    first, own = list(islice(documents, 2)), set()
    only_count = [one.id for one in first] in (["1", "2"], ["1"] if name.stem != "1" else [])
    for document in chain(first, documents):
        if only_count or document.id in taken:
            document = replace(document, id=f"{name.as_posix()}:{document.id}")
        own.add(document.id)
        yield document
    taken |= own

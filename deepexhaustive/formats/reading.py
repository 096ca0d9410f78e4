"""Read documents from a file of any format."""

import glob
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats.brat import ANNOTATION_SUFFIXES, pairs_among, read_folder
from deepexhaustive.formats.detection import detect_format
from deepexhaustive.formats.display import listing, quote
from deepexhaustive.formats.input_file import (
    RECORDS_TO_TRY,
    Findings,
    InputFile,
    Malformed,
    ReadOptions,
    as_path,
    files_in,
    in_order,
    name_of,
    opened,
    suffix,
)
from deepexhaustive.formats.mentions import judge_offsets
from deepexhaustive.formats.registry import ANNOTATED, BY_SUFFIX, NO_MENTIONS, UNANNOTATED, reader
from deepexhaustive.formats.tags import type_with_a_tag
from deepexhaustive.runtime.protection import trained_kind
from deepexhaustive.type_selection import Types, parse_types

log = logging.getLogger(__name__)

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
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


_DOCUMENTATION = re.compile(r"(?i)(?:readme|licen[cs]e|copying|changelog|citation)(?:\.\w+)?")
_TEXT_SUFFIXES = (".txt", ".text", ".md", "")


def corpus_files(
    path: str | os.PathLike[str], format: str | None = None, *, for_text: bool = False
) -> list[Path]:
    """The files that are read for a file, a folder or a pattern. A brat folder counts as one.

    Of a folder, these are the annotated files or, if it has none or `for_text`, all that hold
    text. A warning names the others.
    """
    return list(named_files(as_path(path), format, for_text))


def named_files(paths: Paths, format: str | None, for_text: bool) -> dict[Path, Path]:
    """Each file to read, with a distinct name: its path from the folder that holds them all."""
    several = isinstance(paths, Iterable) and not isinstance(paths, str | bytes)
    listed: Iterable[object] = paths if several else [paths]  # type: ignore[assignment]
    given = [match for path in listed for match in matching(as_path(path))]
    if not given:
        raise Error("expected a file's path, not an empty list")
    files: dict[str, Path] = {}
    for path in given:
        for file in _files_to_read(path, format, for_text) if path.is_dir() else [path]:
            if files.setdefault(os.path.realpath(file), file) is not file:
                raise Error(f"{name_of(file)}: is given twice")
    root = os.path.commonpath([p.absolute() if p.is_dir() else p.absolute().parent for p in given])
    return {file: file.absolute().relative_to(root) for file in files.values()}


def files_of(path: Path) -> list[Path]:
    """An input and each file that may be read with it: a folder's, or brat's text."""
    files = [path]
    for each in matching(path):
        held = files_in(each) if each.is_dir() else [each]
        pairs = pairs_among(held)
        files += [each, *([f for pair in pairs for f in (*pair.annotations, pair.text)] or held)]
    return list(dict.fromkeys(files))


def matching(path: Path) -> list[Path]:
    """The paths that a pattern such as gold/*.conll matches. Any other path stands for itself."""
    found = [] if os.path.lexists(path) else glob.glob(str(path), recursive=True)  # noqa: PTH207
    return in_order(map(Path, found)) or [path]


def _files_to_read(folder: Path, format: str | None, for_text: bool) -> list[Path]:
    files = [file for file in files_in(folder) if not _is_ignored(file)]
    if format == "brat" or (not format and any(suffix(f) in ANNOTATION_SUFFIXES for f in files)):
        others = (file for file in files if BY_SUFFIX.get(suffix(file), "brat") != "brat")
        _warn_of(list(others), folder, "are not brat's")
        return [folder]
    if not (files := [file for file in files if file.stat().st_size]):
        raise Error(f"{name_of(folder)}: the folder holds no documents")
    wanted = [format] if format else () if for_text else ANNOTATED
    suffixes = (
        _suffixes(files, lambda file: _format_of(file) in wanted)
        or _suffixes(files, lambda f: suffix(f) in _TEXT_SUFFIXES or _format_of(f) != "text")
        or set(map(suffix, files))
    )
    others = (file for file in files if suffix(file) not in suffixes)
    _warn_of(list(others), folder, "are of another kind")
    return [file for file in files if suffix(file) in suffixes]


def _is_ignored(file: Path) -> bool:
    """Documentation, and the files of a run that lies within its corpus's folder."""
    is_model = file.suffix in (".safetensors", ".xz") and trained_kind(file)
    return bool(is_model or file.suffix == ".states" or _DOCUMENTATION.fullmatch(file.name))


def _suffixes(files: list[Path], fits: Callable[[Path], bool]) -> set[str]:
    """The suffixes of the files that `fits`. A damaged file with one is then still read."""
    found = set()
    for file in files:
        if suffix(file) not in found and fits(file):
            found.add(suffix(file))
    return found


def _format_of(path: Path) -> str:
    try:
        with opened(path, ReadOptions(), Findings()) as file:
            return detect_format(file)
    except Error:
        return BY_SUFFIX.get(suffix(path), "text")


def _warn_of(files: list[Path], folder: Path, why: str) -> None:
    if files:
        names = listing((name_of(file.relative_to(folder)) for file in files), 3)
        log.warning("%s: left out files that %s (%d): %s", name_of(folder), why, len(files), names)

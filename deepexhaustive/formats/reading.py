"""Read documents from files of any format, and apply the caller's policy to what readers find."""

import glob
import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats import registry
from deepexhaustive.formats.brat import ANNOTATION_SUFFIXES, pairs_among, read_folder
from deepexhaustive.formats.detection import Unreadable, detect_format
from deepexhaustive.formats.input_file import (
    BadRecord,
    Findings,
    InputFile,
    Malformed,
    ReadOptions,
    opened,
)
from deepexhaustive.formats.mentions import judge_offsets
from deepexhaustive.formats.tags import type_with_a_tag
from deepexhaustive.runtime.display import counted, listing, quote
from deepexhaustive.runtime.files import as_path, files_in, in_order, name_of, suffix, trained_kind
from deepexhaustive.type_selection import Types, parse_types

log = logging.getLogger(__name__)

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class _Request(ReadOptions):
    """What a caller reads and needs, and so which findings are errors.

    `needs` is "text" if annotation does not matter, "mentions" if it is required, and "corpus" if
    it is read wherever there is some. `skip_bad` is None if the caller does not offer that option,
    so that no message advises it. `strict` refuses an empty file and objects to plain text.
    """

    format: str | None = None
    needs: Literal["text", "corpus", "mentions"] = "corpus"
    skip_bad: bool | None = False
    strict: bool = True
    quiet: bool = False  # about what was read
    reader: Callable[[InputFile], Iterator[Document]] | None = None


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
    What a document cannot have, such as relations, is named in a warning. Bad input raises `Error`.

    With `skip_bad`, a bad record is skipped and counted. `tag_names` lists the names of tags that
    the file gives as numbers, from 0: ["O", "B-PER", "I-PER"].

    `text_field` and `id_field` name those fields of a table of texts, where they are not obvious.
    Several fields of text are joined. The other fields become each document's `fields`.

    `types`, such as "Gene,FamilyName=Gene", keeps some types of mention and renames those with =.
    """
    request = _Request(tag_names, text_field, id_field, format, "corpus", skip_bad, strict=False)
    return list(_documents(path, replace(request, quiet=format is not None), types))


def read_annotated(path: Paths, format: str | None = None, **options: Any) -> list[Document]:
    """`read`, for training and scoring. Refuses a file that is empty or cannot have mentions."""
    return list(_documents(path, _Request(format=format, needs="mentions", **options)))


def read_by_file(path: Paths, format: str | None, **options: Any) -> dict[Path, list[Document]]:
    """The documents of each file or brat folder, with the ids that they have there."""
    files = _each_file(path, _Request(format=format, **options))
    return {file: list(documents) for file, _, documents in files}


def stream(path: Paths, format: str | None = None, **options: Any) -> Iterator[Document]:
    """`read`, one document at a time, for callers that need only the texts."""
    options = {"needs": "text", "skip_bad": None, "strict": False} | options
    return _documents(path, _Request(format=format, **options))


def stream_corpus(
    path: Paths, format: str | None = None, *, types: Types | None = None, **options: Any
) -> Iterator[Document]:
    """`read`, one document at a time. Refuses an empty file, and warns of one taken for prose."""
    return _documents(path, _Request(format=format, **options), types)


def read_gold_and_predicted(path: Paths, **options: Any) -> tuple[list[Document], list[Document]]:
    """Both sides of a file in conlleval's layout: each row ends in a gold and a predicted tag."""
    from deepexhaustive.formats import columns  # readers are imported when a file needs them

    def read_both(file: InputFile) -> Iterator[Document]:
        if detect_format(file) not in ("columns", "table", "text"):
            raise Malformed("expected rows that end in a gold and a predicted tag")
        return columns.read_gold_and_predicted(file)

    documents = read_annotated(path, "columns", reader=read_both, quiet=True, **options)
    return documents[::2], documents[1::2]


def _documents(paths: Paths, request: _Request, types: Types | None = None) -> Iterator[Document]:
    selection, taken = parse_types(types), set[str]()
    documents = chain.from_iterable(
        _with_distinct_ids(own, name, taken) if name else own
        for _, name, own in _each_file(paths, request)
    )
    return selection.apply_to_all(documents, "the corpus") if selection else documents


def _each_file(
    paths: Paths, request: _Request
) -> Iterator[tuple[Path, Path | None, Iterator[Document]]]:
    """Each file, its name if it is one of several, and its documents. Then say what was read."""
    files = named_files(paths, request.format, for_text=request.needs == "text")
    by_kind: dict[str, dict[Path, int]] = {}
    for path, name in files.items():
        findings = Findings(goes_on=bool(request.skip_bad))
        documents = _read_file(path, name, request, findings)
        documents = _apply_policy(request, documents, findings, name_of(path))
        yield path, name if len(files) > 1 else None, documents
        by_kind.setdefault(findings.kind, {})[path] = findings.documents
    for kind, counts in by_kind.items():
        if kind != registry.DESCRIPTIONS["text"] and not request.quiet:
            what = counted(len(counts), "file") if len(counts) > 1 else name_of(*counts)
            log.info("read %s as %s: %s", what, kind, counted(sum(counts.values()), "document"))


def _read_file(path: Path, name: Path, request: _Request, findings: Findings) -> Iterator[Document]:
    def note(format: str) -> None:
        if request.names_fields and format not in ("table", "jsonl", "parquet"):
            problem = "--text-field and --id-field are for CSV, TSV, Parquet and JSON"
            raise Error(f"{name_of(path)}: {problem}, not {format}")
        findings.format, findings.kind = format, registry.DESCRIPTIONS.get(format, format)

    if path.is_dir():
        note("brat")
        yield from read_folder(path, request, findings)
        return
    with opened(path, request, findings) as file:
        file.name, given = name, request.format
        format = given or detect_format(file)
        if request.names_fields and not given and format in ("text", "columns", "lu-roth"):
            format = "table"
        if given == "label-studio" and detect_format(file) == "table":  # its CSV export
            format = "table"
        note(format)
        yield from (request.reader or registry.reader(format))(file)


def _apply_policy(
    request: _Request, documents: Iterator[Document], findings: Findings, name: str
) -> Iterator[Document]:
    """Yield a reader's documents, and turn its findings into this caller's errors and warnings."""
    types = set[str]()
    reads_mentions, needs_mentions = request.needs != "text", request.needs == "mentions"

    def refuse_unusable() -> None:
        if reads_mentions and findings.not_understood:
            raise Error(findings.not_understood)
        if needs_mentions and findings.documents and findings.format in registry.UNANNOTATED:
            raise Error(f"{name}: {registry.NO_MENTIONS.format(findings.kind)}")
        if needs_mentions and findings.why_no_mentions:
            raise Error(f"{name}: {findings.why_no_mentions}")

    try:
        for document in documents:
            refuse_unusable()
            is_unannotated = document.id in findings.unannotated
            findings.unannotated.discard(document.id)
            if is_unannotated and reads_mentions:  # it is no example of a text without mentions
                findings.left_out["tasks that were cancelled or never annotated"] += 1
                continue
            if needs_mentions and document.fields:
                keys = (key for key, value in document.fields.items() if value and key != "answer")
                findings.left_out.update(f"the key {quote(key)}" for key in keys)
                document = replace(document, fields={})
            findings.documents += 1
            types.update(mention.type for mention in document.mentions)
            yield document
    except Error as error:
        refuse_unusable()
        if isinstance(error, BadRecord) and request.skip_bad is not None:
            raise Error(f"{error}; --skip-bad skips such records") from None
        raise
    too_many = findings.bad_records > findings.records / 2
    lost_all = reads_mentions and not types and (needs_mentions or findings.expects_mentions)
    if too_many or (findings.bad_records and lost_all):
        outcome = "are too many to skip" if too_many else "contain all its mentions"
        bad = f"the bad records ({findings.bad_records:,} of {findings.records:,})"
        raise Error(f"{findings.first_problems[0]}; {bad} {outcome}")
    if request.strict and not (findings.documents or findings.not_understood):
        findings.log(name)
        raise Error(f"{name}: contains no documents")
    refuse_unusable()
    if reads_mentions:
        judge_offsets(findings, name)
        if type_ := type_with_a_tag(types):
            log.warning("%s: the type %s seems to contain a tag", name, quote(type_))
    if request.strict and findings.format == "text" and not request.format:
        log.warning("%s: %s", name, registry.NO_MENTIONS.format(findings.kind))
    findings.log(name)


def _with_distinct_ids(
    documents: Iterator[Document], name: Path, taken: set[str]
) -> Iterator[Document]:
    """Prefix the file's name to ids that are running numbers or `taken` by an earlier file.

    Within a file, documents that share an id are parts of one text, and stay so.
    """
    first, own = list(islice(documents, 2)), set()
    ids = [document.id for document in first]
    are_running_numbers = ids == ["1", "2"] or (ids == ["1"] and name.stem != "1")
    for document in chain(first, documents):
        if are_running_numbers or document.id in taken:
            document = replace(document, id=f"{name.as_posix()}:{document.id}")
        own.add(document.id)
        yield document
    taken |= own


_ABOUT_A_CORPUS = re.compile(
    r"(?i)(?:readme|licen[cs]e|copying)(?:\.\w+)?|(?:dataset_(?:infos?|dict)|state)\.json"
)
_MAY_BE_ABOUT_A_CORPUS = re.compile(r"(?i)(?:changelog|citation)(?:\.txt|\.md)?")
_TEXT_SUFFIXES = (".txt", ".text", ".md", "")
_MOST_NAMES = 200  # of skipped files, in one warning


def corpus_files(
    path: str | os.PathLike[str], format: str | None = None, *, for_text: bool = False
) -> list[Path]:
    """The files that are read for a file, a folder or a pattern. A brat folder counts as one.

    Of a folder, these are the annotated files or, if it has none or `for_text`, all that contain
    text. A warning names the others.
    """
    return list(named_files(as_path(path), format, for_text))


def named_files(paths: Paths, format: str | None, for_text: bool) -> dict[Path, Path]:
    """Each file to read, with a distinct name: its path from the folder that contains them."""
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
        contents = files_in(each) if each.is_dir() else [each]
        brat = [file for pair in pairs_among(contents) for file in (*pair.annotations, pair.text)]
        files += [each, *(brat or contents)]
    return list(dict.fromkeys(files))


def matching(path: Path) -> list[Path]:
    """The paths that a pattern such as gold/*.conll matches. Any other path stands for itself."""
    found = [] if os.path.lexists(path) else glob.glob(str(path), recursive=True)  # noqa: PTH207
    return in_order(map(Path, found)) or [path]


def _files_to_read(folder: Path, format: str | None, for_text: bool) -> list[Path]:
    """A warning names each file that is skipped, unless it is hidden."""
    files = files_in(folder)
    if format == "brat" or (not format and any(suffix(f) in ANNOTATION_SUFFIXES for f in files)):
        paired = {file for pair in pairs_among(files) for file in (pair.text, *pair.annotations)}
        chosen, used = [folder], paired | {file for file in files if file.suffix == ".conf"}
    else:
        chosen = _of_one_kind([f for f in files if _may_have_documents(f)], format, for_text)
        used = set(chosen)
    if skipped := [name_of(file.relative_to(folder)) for file in files if file not in used]:
        number, names = counted(len(skipped), "file"), listing(skipped, _MOST_NAMES)
        log.warning("%s: skipped %s: %s", name_of(folder), number, names)
    if not chosen:
        raise Error(f"{name_of(folder)}: the folder contains no documents")
    return chosen


def _may_have_documents(file: Path) -> bool:
    """False for an empty file, documentation, and the files of a run in its corpus's folder."""
    if not file.stat().st_size or file.suffix == ".states" or _ABOUT_A_CORPUS.fullmatch(file.name):
        return False
    return not (file.suffix in (".safetensors", ".xz") and trained_kind(file))


def _of_one_kind(files: list[Path], format: str | None, for_text: bool) -> list[Path]:
    """Files are chosen by suffix, so that a damaged one among good ones is not passed over."""
    wanted = [format] if format else () if for_text else registry.ANNOTATED
    if wanted and (suffixes := _suffixes(files, lambda file: _format_of(file) in wanted)):
        if format not in registry.UNANNOTATED:
            notes = filter(lambda file: _MAY_BE_ABOUT_A_CORPUS.fullmatch(file.name), files)
            files = in_order({*files} - {file for file in notes if _format_of(file) == "text"})
    else:
        suffixes = _suffixes(
            files, lambda file: suffix(file) in _TEXT_SUFFIXES or _format_of(file) != "text"
        )
    return [file for file in files if suffix(file) in suffixes or not suffixes]


def _suffixes(files: list[Path], fits: Callable[[Path], bool]) -> set[str]:
    found = set()
    for file in files:
        if suffix(file) not in found and fits(file):
            found.add(suffix(file))
    return found


def _format_of(path: Path) -> str:
    """A file that no reader takes counts as text, which is read only if its suffix says so."""
    try:
        with opened(path, ReadOptions(), Findings()) as file:
            return detect_format(file)
    except Error as error:
        is_foreign = isinstance(error.__cause__, Unreadable)
        return "text" if is_foreign else registry.BY_SUFFIX.get(suffix(path), "text")

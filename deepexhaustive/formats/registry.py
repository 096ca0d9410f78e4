"""The table of formats: their names, suffixes and modules."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

from deepexhaustive.errors import Error


class Format(NamedTuple):
    """Where a format is read and written, and its suffixes, the usual one first.

    A place is `module:function`, or a module whose function is called `read` or `render`.
    """

    reader: str | None
    writer: str | None
    suffixes: str = ""


FORMATS = {
    "jsonl": Format("jsonl", "jsonl", ".jsonl .json .jsonlines .ndjson"),
    "columns": Format("columns", "columns", ".conll .columns .iob .iob2 .bio .bioes"),
    "conllu": Format("conllu", None, ".conllu"),
    "webanno": Format("webanno", None),
    "brat": Format("brat", "brat:write_pairs", ".brat .ann .a1 .a2"),
    "pubtator": Format("pubtator", "pubtator", ".pubtator"),
    "bioc": Format("pubtator:read_bioc", None),
    "genia": Format("genia", None),
    "spert": Format("jsonl", "jsonl:spert", ".json .spert"),
    "w2ner": Format("jsonl", "jsonl:w2ner", ".json .w2ner"),
    "lu-roth": Format("lu_roth", "lu_roth", ".data .lu-roth"),
    "label-studio": Format("jsonl", "jsonl:label_studio", ".json"),
    "doccano": Format("jsonl", "jsonl:doccano", ".jsonl"),
    "parquet": Format("parquet", "parquet", ".parquet"),
    "spacy": Format("spacy", None, ".spacy"),
    "pubmed": Format("pubmed", None, ".nbib .ris .enw .ciw .nxml"),
    "text": Format("text", None),
    "lines": Format("text:read_lines", None),
    "paragraphs": Format("text:read_paragraphs", None),
    "table": Format("text_table", None),
    "csv": Format(None, "mention_tables:mentions_csv", ".csv"),
    "counts": Format(None, "mention_tables:counts_csv", ".csv"),
    "tsv": Format(None, "mention_tables:mentions_tsv", ".tsv"),
    "brackets": Format(None, "highlighted:brackets", ".brackets"),
    "html": Format(None, "highlighted:html", ".html .htm"),
}

READABLE = tuple(name for name, format in FORMATS.items() if format.reader)
WRITABLE = tuple(name for name, format in FORMATS.items() if format.writer)
PLAIN_TEXT = ("text", "lines", "paragraphs")
# What messages call a format, where its name does not say enough. A reader may be more exact.
DESCRIPTIONS = {
    "jsonl": "JSON",
    "columns": "token columns",
    "conllu": "CoNLL-U",
    "webanno": "WebAnno TSV",
    "pubtator": "PubTator",
    "bioc": "BioC",
    "genia": "GENIA XML",
    "lu-roth": "Lu and Roth's format",
    "parquet": "Parquet",
    "spacy": "spaCy's DocBin",
    "pubmed": "a list of citations",
    "table": "a table",
} | dict.fromkeys(PLAIN_TEXT, "plain text")
NO_MENTIONS = "reads as {}, which has no mentions; if it has some, name its format with --from"
UNANNOTATED = (*PLAIN_TEXT, "pubmed")
ANNOTATED = tuple(name for name in READABLE if name not in (*UNANNOTATED, "table"))
# The writers that keep tokens in place of the text.
OF_TOKENS = ("columns", "spert", "w2ner", "lu-roth")
# The writers of corpora that have no place for a table's other fields.
WITHOUT_FIELDS = (*OF_TOKENS, "brat", "pubtator")

SUFFIXES = {name: FORMATS[name].suffixes.split()[0] for name in WRITABLE}
# A suffix that several formats have belongs to the first.
BY_SUFFIX = {end: name for name in reversed(FORMATS) for end in FORMATS[name].suffixes.split()}


def output_name(input_name: str, format: str) -> str:
    """What to call an input's output. Annotation tools and spreadsheets go by the suffix."""
    suffix = SUFFIXES[format] if format in ("label-studio", "doccano", "counts") else ""
    return f"{input_name}.{format}{suffix}"


def reader(format: str) -> Callable[..., Any]:
    """The function that reads a format."""
    _require(format, READABLE)
    return _function(FORMATS[format].reader, "read")


def writer(format: str) -> Callable[..., Any]:
    """The function that writes a format."""
    _require(format, WRITABLE)
    return _function(FORMATS[format].writer, "render")


def _require(format: str, choices: tuple[str, ...]) -> None:
    if format not in choices:
        raise Error(f"the format {format!r} is not one of {', '.join(choices)}")


def _function(place: str | None, default: str) -> Callable[..., Any]:
    module, _, name = str(place).partition(":")
    return getattr(import_module(f"deepexhaustive.formats.{module}"), name or default)

"""The table of formats: their names, suffixes and modules."""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from deepexhaustive.errors import Error


class Format(NamedTuple):
    """The modules that read and write a format, and its suffixes, the usual one first."""

    reader: str | None
    writer: str | None
    suffixes: str = ""


FORMATS = {
    "jsonl": Format("jsonl.reading", "jsonl.writing", ".jsonl .json .jsonlines .ndjson"),
    "columns": Format(
        "columns.reading", "columns.writing", ".conll .columns .iob .iob2 .bio .bioes"
    ),
    "conllu": Format("conllu", None, ".conllu"),
    "webanno": Format("webanno", None),
    "brat": Format("brat.reading", "brat.writing", ".brat .ann .a1 .a2"),
    "pubtator": Format("pubtator", "pubtator", ".pubtator"),
    "bioc": Format("bioc", None),
    "genia": Format("genia", None),
    "spert": Format("jsonl.reading", "spert", ".json .spert"),
    "w2ner": Format("jsonl.reading", "w2ner", ".json .w2ner"),
    "lu-roth": Format("lu_roth", "lu_roth", ".data .lu-roth"),
    "label-studio": Format("jsonl.reading", "label_studio", ".json"),
    "doccano": Format("jsonl.reading", "doccano", ".jsonl"),
    "parquet": Format("parquet.reading", "parquet.writing", ".parquet"),
    "spacy": Format("spacy", None, ".spacy"),
    "pubmed": Format("pubmed", None),
    "text": Format("text", None),
    "lines": Format("lines", None),
    "paragraphs": Format("paragraphs", None),
    "table": Format("table.reading", None),
    "tsv": Format(None, "tsv", ".tsv"),
    "brackets": Format(None, "brackets", ".brackets"),
    "html": Format(None, "html", ".html .htm"),
}

READABLE = tuple(name for name, format in FORMATS.items() if format.reader)
WRITABLE = tuple(name for name, format in FORMATS.items() if format.writer)
# The readable formats that hold no mentions, with what messages call them.
UNANNOTATED = {
    "text": "plain text",
    "lines": "plain text",
    "paragraphs": "plain text",
    "table": "a table of texts",
    "pubmed": "PubMed XML",
}
ANNOTATED = tuple(name for name in READABLE if name not in UNANNOTATED)
# The writers that keep tokens in place of the text.
OF_TOKENS = ("columns", "spert", "w2ner", "lu-roth")
# The writers of corpora that have no place for a table's other fields.
WITHOUT_FIELDS = (*OF_TOKENS, "brat", "pubtator")

SUFFIXES = {name: FORMATS[name].suffixes.split()[0] for name in WRITABLE}
# A suffix that several formats have belongs to the first.
BY_SUFFIX = {end: name for name in reversed(FORMATS) for end in FORMATS[name].suffixes.split()}


def output_name(input_name: str, format: str) -> str:
    """What to call an input's output. Annotation tools go by the suffix of what they import."""
    suffix = SUFFIXES[format] if format in ("label-studio", "doccano") else ""
    return f"{input_name}.{format}{suffix}"


def reader(format: str) -> ModuleType:
    """The module that reads a format."""
    _require(format, READABLE)
    return import_module(f"deepexhaustive.formats.{FORMATS[format].reader}")


def writer(format: str) -> ModuleType:
    """The module that writes a format."""
    _require(format, WRITABLE)
    return import_module(f"deepexhaustive.formats.{FORMATS[format].writer}")


def _require(format: str, choices: tuple[str, ...]) -> None:
    if format not in choices:
        raise Error(f"the format {format!r} is not one of {', '.join(choices)}")

"""The formats' names and suffixes."""

from collections.abc import Collection
from importlib import import_module
from types import ModuleType

from deepexhaustive.errors import Error

ANNOTATED = ("columns", "lu-roth", "genia", "brat", "pubtator", "bioc", "jsonl")
UNANNOTATED = {"text": "plain text", "lines": "plain text", "pubmed": "PubMed XML"}
READABLE = (*ANNOTATED, *UNANNOTATED)

# The usual suffix of each writer's output. What brat writes is a folder.
SUFFIXES = {
    "jsonl": ".jsonl",
    "columns": ".conll",
    "brat": ".brat",
    "pubtator": ".pubtator",
    "spert": ".json",
    "w2ner": ".json",
    "lu-roth": ".data",
    "tsv": ".tsv",
    "brackets": ".brackets",
    "html": ".html",
}
WRITABLE = tuple(SUFFIXES)

BY_SUFFIX = {
    **{suffix: name for name, suffix in SUFFIXES.items()},
    **dict.fromkeys((".json", ".jsonlines", ".ndjson"), "jsonl"),
    **dict.fromkeys((".columns", ".iob", ".iob2", ".bio", ".bioes"), "columns"),
    ".ann": "brat",
    ".htm": "html",
}


def module(format: str, among: Collection[str]) -> ModuleType:
    """The module of a format, which must be one of `among`."""
    if format not in among:
        raise Error(f"the format {format!r} is not one of {', '.join(among)}")
    return import_module(f"deepexhaustive.formats.{format.replace('-', '_')}")

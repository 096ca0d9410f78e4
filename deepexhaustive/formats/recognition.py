"""Tell a file's format from its first bytes. What is not plainly annotation is plain text."""

import re
from pathlib import Path

from deepexhaustive.formats.common.source import Malformed
from deepexhaustive.formats.lu_roth import looks_like_lu_roth
from deepexhaustive.formats.names import BY_SUFFIX
from deepexhaustive.formats.rows import looks_like_columns

_XML_PROLOGUE = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>)*+"
_XML_ROOTS = {
    "set": "genia",
    "collection": "bioc",
    "PubmedArticleSet": "pubmed",
    "PubmedArticle": "pubmed",
    "MedlineCitationSet": "pubmed",
}
_SIGNS = {
    "jsonl": r'\A\s*+(?:\[\s*+)?\{\s*+"[^"\n]*+"\s*+:',
    "pubtator": r"^([^|\s]++)\|t\|.*+\n(?:\1(?:\|a\||\t)|\n*+\d++\|t\|)",
    "brat": r"^T\d++\t[^\t\n]+ \d++ \d++\t",
}


def suffix(path: Path) -> str:
    """A file's suffix in lower case, looking past `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def recognise(path: Path, head: bytes) -> str:
    """The name of the format of a file that starts with `head`."""
    text = re.sub("\r\n?", "\n", head.decode("utf-8-sig", "replace"))
    root = re.match(rf"{_XML_PROLOGUE}<(\w+)[^<]*<", text, re.DOTALL)
    if root and root[1] in _XML_ROOTS:
        return _XML_ROOTS[root[1]]
    if text.lstrip().startswith("<?xml") or suffix(path) == ".xml":
        raise Malformed("not GENIA, BioC or PubMed XML in UTF-8")
    for name, sign in _SIGNS.items():
        if re.search(sign, text, re.MULTILINE):
            return name
    if looks_like_lu_roth(text):
        return "lu-roth"
    if looks_like_columns(text.split("\n")):
        return "columns"
    named = BY_SUFFIX.get(suffix(path), "")
    return named if named in ("jsonl", "columns", "brat", "pubtator") else "text"

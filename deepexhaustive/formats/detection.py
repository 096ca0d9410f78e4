"""Detect a file's format from its first bytes. What is not plainly annotation is plain text."""

import re

from deepexhaustive.formats.input_file import InputFile, Malformed, suffix
from deepexhaustive.formats.registry import ANNOTATED, BY_SUFFIX

# PAR1 is also a protein. A Thrift field follows it in Parquet, and zlib's header starts a DocBin.
_BINARY_STARTS = {b"PAR1\x15": "parquet", b"\x78\x9c": "spacy"}
_XML_PROLOGUE = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>)*+"
_XML_ROOTS = {
    "genia": ("set",),
    "bioc": ("collection",),
    "pubmed": (
        *("PubmedArticleSet", "PubmedArticle", "MedlineCitationSet", "MedlineCitation"),
        *("PubmedBookArticleSet", "PubmedBookArticle", "BookDocumentSet", "BookDocument"),
    ),
}
# An object's first key, or one of spaCy's pairs: ["A text", {…}].
_JSON = r'\A\s*+(?:\[\s*+)??(?:\{\s*+"[^"\n]*+"\s*+:|\[\s*+"(?:[^"\\\n]|\\.)*+",\s*+[{\[])'
MAX_PREAMBLE = 8  # lines above the first citation, in which publishers name themselves
_CITATION = r"(?:PMID- *+\d++|TY  - \w++) *+\n[A-Z][A-Z\d ]{3}-"
_NOT_A_TAG = r"(?:\t(?![BIS]-|O\t)[^\t\n]++)"
_PATTERNS = {
    "bioc": rf'(?={_JSON})(?=(?s:.*?)"passages"\s*+:)(?s:.*?)"offset"\s*+:',
    "jsonl": _JSON,
    "columns": r"\A-DOCSTART-(?:\t| -X- )",
    "pubmed": rf"\A\s*+(?:.*+\n){{0,{MAX_PREAMBLE}}}{_CITATION}",
    "webanno": r"\A\s*+#FORMAT=WebAnno TSV 3",
    "pubtator": r"^([^|\s]++)\|t\|.*+\n(?:\1(?:\|a\||\t)|\n*+\d++\|t\|)",
    "brat": r"^T\d++\t[^\t\n]+ \d++ \d++\t",
    # The first word: number, form, lemma, three fields, its head, two fields, and MISC.
    "conllu": rf"\A(?:\s*+#.*+)*+\s*+1(?:-\d)?(?:\t[^\t\n]++){{2}}{_NOT_A_TAG}{{3}}"
    rf"\t(?:\d++|_){_NOT_A_TAG}{{2}}\t",
}


def detect_format(file: InputFile) -> str:
    """The name of a file's format."""
    head, path = file.look_ahead(), file.path
    for start, name in _BINARY_STARTS.items():
        if head.startswith(start):
            return name
    text = re.sub("\r\n?", "\n", head.decode("utf-8", "replace").replace("\ufeff", ""))
    root = re.match(rf"{_XML_PROLOGUE}<(\w+)(?:[^<]*<|[^<]{{1000}})", text, re.DOTALL)
    for name, roots in _XML_ROOTS.items():
        if root and root[1] in roots:
            return name
    if text.lstrip().startswith("<?xml") or suffix(path) == ".xml":
        raise Malformed("not GENIA, BioC or PubMed XML in UTF-8")
    for name, pattern in _PATTERNS.items():
        if re.search(pattern, text, re.MULTILINE):
            return name
    return _detect_by_layout(text, suffix(path))


def _detect_by_layout(text: str, ending: str) -> str:
    # These import whole readers, which would slow the start of every command.
    from deepexhaustive.formats.column_rows import find_sentence_layout, looks_like_columns
    from deepexhaustive.formats.lu_roth import looks_like_lu_roth
    from deepexhaustive.formats.text_table import looks_like_table

    named = BY_SUFFIX.get(ending, "text")
    if looks_like_lu_roth(text, named == "lu-roth"):
        return "lu-roth"
    lines = text.split("\n")
    if find_sentence_layout(lines):
        return "columns"
    if looks_like_table(text):
        return "table"
    if looks_like_columns(lines):
        return "columns"
    if ending in (".csv", ".tsv"):
        return "table"
    # Plain text may be called .data too.
    return named if named in ANNOTATED and named != "lu-roth" else "text"

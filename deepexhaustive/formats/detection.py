"""Detect a file's format from its suffix, or from a signature that prose cannot have.

A file that is plainly something else, such as a web page, is refused by name. The rest is prose.
"""

import re

from deepexhaustive.formats.input_file import BLOCK, InputFile, Malformed
from deepexhaustive.formats.registry import BY_SUFFIX, READABLE
from deepexhaustive.runtime.files import suffix

# PAR1 is also a protein. A Thrift field follows it in Parquet, and zlib's header starts a DocBin.
_BINARY_STARTS = {b"PAR1\x15": "parquet", b"\x78\x9c": "spacy"}
_XML_PROLOGUE = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>)*+"
_THEN_A_TAG = r"(?![\w-])(?:[^<]*<|[^<]{1000})"
_XML_ROOTS = {
    "genia": f"set{_THEN_A_TAG}",
    "bioc": f"collection{_THEN_A_TAG}",
    "pubmed": rf"(?:Pubmed(?:Book)?Article|MedlineCitation|BookDocument)(?:Set)?{_THEN_A_TAG}"
    r"|(?:article|pmc-articleset|articles|OAI-PMH)\b.*?<front>|xml>\s*<records>",
}
# An object's first key, or one of spaCy's pairs: ["A text", {…}].
_JSON = r'\A\s*+(?:\[\s*+)??(?:\{\s*+"[^"\n]*+"\s*+:|\[\s*+"(?:[^"\\\n]|\\.)*+",\s*+[{\[])'
_NOT_A_TAG = r"(?:\t(?![BIS]-|O\t)[^\t\n]++)"
_SIGNATURES = {
    "bioc": rf'(?={_JSON})(?=(?s:.*?)"passages"\s*+:)(?s:.*?)"offset"\s*+:',
    "jsonl": _JSON,
    "columns": r"\A-DOCSTART-(?:\t| -X- )",
    "webanno": r"\A\s*+#FORMAT=WebAnno TSV 3",
    "pubtator": r"^([^|\s]++)\|t\|.*+\n(?:\1(?:\|a\||\t)|\n*+\d++\|t\|)",
    "brat": r"^T\d++\t[^\t\n]+ \d++ \d++\t",
    # The first word: number, form, lemma, three fields, its head, two fields, and MISC.
    "conllu": rf"\A(?:\s*+#.*+)*+\s*+1(?:-\d)?(?:\t[^\t\n]++){{2}}{_NOT_A_TAG}{{3}}"
    rf"\t(?:\d++|_){_NOT_A_TAG}{{2}}\t",
}
_AS_TEXT, _OVERRULE = "save it as plain text", ", or give --from text to read it as it is"
_FROM_OFFICE = "unpack it, or save it as plain text or CSV UTF-8"
_OTHER_XML = "XML, but not GENIA's, BioC, PubMed's, JATS or EndNote's in UTF-8"
_BIBTEX = r"(?:.*+\n){0,8}?\s*+@[A-Za-z]++ ?\{[^\n{}=]*,\s*+[\w-]++\s*+="
# What is not read: its name, its suffixes, how it starts, and what to do about it.
_UNREADABLE = (
    ("a PDF", ".pdf", r"%PDF-\d", _AS_TEXT),
    ("a Word, Excel or zip file", ".doc .docx .odt .xls .xlsx .ods .zip", "PK\3\4", _FROM_OFFICE),
    ("rich text (RTF)", ".rtf", r"\{\\rtf1", _AS_TEXT),
    ("an Arrow table", ".arrow", r"ARROW1\0", "save it with to_parquet() or to_json()"),
    ("BibTeX", ".bib .bibtex", _BIBTEX, "export the citations as RIS"),
    ("HTML", ".html .htm", r"(?i)\s*+(?:<\?xml[^>]*>\s*+)?<(?:!DOCTYPE html|html[\s>])", _AS_TEXT),
    (_OTHER_XML, ".xml", r"\s*+<(?:\?xml|!DOCTYPE) ", _AS_TEXT),
)
_MANY_TAGS = 20


class Unreadable(Malformed):
    """A file is of a kind that no reader takes."""


def detect_format(file: InputFile) -> str:
    """The name of a file's format."""
    head, ending = file.look_ahead(), suffix(file.path)
    for magic, name in _BINARY_STARTS.items():
        if head.startswith(magic):
            return name
    text = re.sub("\r\n?", "\n", head.decode("utf-8", "replace").replace("\ufeff", ""))
    for name, root in _XML_ROOTS.items():
        if re.match(f"{_XML_PROLOGUE}<(?:{root})", text, re.DOTALL):
            return name
    for name, signature in _SIGNATURES.items():
        if re.search(signature, text, re.MULTILINE):
            return name
    is_whole = len(head) < BLOCK
    if name := _detect_by_layout(text if is_whole else text[: text.rfind("\n") + 1], ending):
        return name
    for kind, suffixes, start, advice in _UNREADABLE:
        if re.match(start, text) or ending in suffixes.split():
            overrule = "" if re.search("\0|^%PDF", text) else _OVERRULE
            raise Unreadable(f"seems to be {kind}; {advice}{overrule}")
    if ending in (".csv", ".tsv"):
        return "table"
    if (named := BY_SUFFIX.get(ending)) in READABLE and ending != ".data":  # prose may be .data too
        return named
    if tag := re.match(r"\s*+<([A-Za-z][\w:-]*+)[^<>]*+>", text):
        is_closed = is_whole and text.rstrip().endswith(f"</{tag[1]}>")
        if text.count("</") >= (2 if is_closed else _MANY_TAGS):
            raise Unreadable(f"seems to be XML or HTML; {_AS_TEXT}{_OVERRULE}")
    return "text"


def _detect_by_layout(text: str, ending: str) -> str:
    """The format that the arrangement of whole lines shows, or ""."""
    # These import whole readers, which would slow the start of every command.
    from deepexhaustive.formats.column_rows import looks_like_columns, looks_like_tagged_sentences
    from deepexhaustive.formats.lu_roth import looks_like_lu_roth
    from deepexhaustive.formats.pubmed import looks_like_citations
    from deepexhaustive.formats.text_table import is_plainly_a_table, looks_like_table_of_texts

    named, lines = BY_SUFFIX.get(ending), text.split("\n")
    if looks_like_citations(text):
        return "pubmed"
    if looks_like_lu_roth(text, has_the_suffix=named == "lu-roth"):
        return "lu-roth"
    if looks_like_tagged_sentences(lines):
        return "columns"
    if looks_like_table_of_texts(text):
        return "table"
    if named == "columns" or looks_like_columns(lines, may_be_prose=named not in ("csv", "tsv")):
        return "columns"
    return "table" if named is None and is_plainly_a_table(text) else ""

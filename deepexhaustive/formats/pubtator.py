"""PubTator: `id|t|title`, `id|a|abstract`, then one mention or relation per line."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from deepexhaustive.documents import Document
from deepexhaustive.formats.display import one_line, quote
from deepexhaustive.formats.input_file import InputFile, Malformed
from deepexhaustive.formats.mentions import Annotation, fit_to_text, refuse_too_many, whole_number
from deepexhaustive.formats.writing import (
    continuous_mentions,
    count_scores_and_tokens,
    replace_unfit,
)

_TEXT = re.compile(r"([^|\t]*+)\|([taTA])\|(.*)")
_TITLE_END = re.compile(r"\n|(?<=[.?!]) (?![a-z])|\Z")
_UNFIT_IN_ID = re.compile(r"[\s|\ufeff]")


def read(file: InputFile) -> Iterator[Document]:
    """The text is the title, a space and the abstract."""
    id_, parts = None, [""]
    annotations: list[Annotation] = []
    for line in filter(str.strip, file.lines()):
        text = _TEXT.match(line)
        with file.record():
            if text and text[2] in "tT":
                if id_ is not None:
                    yield _document(id_, parts, annotations, file)
                id_, parts, annotations = text[1].strip(), [text[3]], []
            elif id_ != (text[1] if text else line.partition("\t")[0]).strip():
                raise Malformed(f"expected a title such as 123|t|Title before {quote(line)}")
            elif text and len(parts) == 1:
                parts.append(text[3])
            else:
                annotations += _annotation(line, file)
                refuse_too_many(len(annotations))
    if id_ is not None:
        yield _document(id_, parts, annotations, file)


def _annotation(line: str, file: InputFile) -> Iterator[Annotation]:
    fields = line.split("\t")
    if len(fields) >= 5 and fields[1].strip().isdecimal():
        offsets = whole_number(fields[1]), whole_number(fields[2])
        file.left_out["concept ids"] += "".join(fields[5:]).strip() not in ("", "-")
        yield Annotation([offsets], fields[4], fields[3], line=file.line)
    elif len(fields) >= 3 and any(map(str.isalpha, fields[1])):
        file.left_out["relations"] += 1
    else:
        raise Malformed(f"expected id, start, end, text and type with tabs, not {quote(line)}")


def _document(
    id_: str, parts: list[str], annotations: list[Annotation], file: InputFile
) -> Document:
    parts = parts if parts[-1] else parts[:1]
    versions = " ".join(parts), " ".join(map(str.rstrip, parts))
    return Document(id_, *fit_to_text(file, versions, annotations))


def render(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[str]:
    """The title is the first line or sentence. Offsets are unchanged."""
    for number, document in enumerate(documents, 1):
        id_ = (
            replace_unfit(_UNFIT_IN_ID, "_", document.id, left_out, "spaces and bars in ids")
            or number
        )
        text, cut = one_line(document.text), next(_TITLE_END.finditer(document.text)).start()
        lines = [f"{id_}|t|{text[:cut]}", f"{id_}|a|{text[cut + 1 :]}"]
        for m in continuous_mentions(document, left_out):
            type_ = one_line(m.type)
            left_out["tabs and line breaks in types"] += type_ != m.type
            lines.append(f"{id_}\t{m.start}\t{m.end}\t{text[m.start : m.end]}\t{type_}\t-")
        changed = sum(map(str.__ne__, text, document.text)) - document.text.startswith("\n", cut)
        left_out["tabs and line breaks"] += changed
        count_scores_and_tokens(document, left_out)
        yield "\n".join(lines) + "\n\n"

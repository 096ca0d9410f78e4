"""PubTator: `id|t|title`, `id|a|abstract`, then a mention or a relation a line."""

import re
from collections.abc import Iterable, Iterator

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.display import one_line, quote
from deepexhaustive.formats.common.mentions import Quoted, place, whole_number
from deepexhaustive.formats.common.sink import Sink
from deepexhaustive.formats.common.source import Malformed, Source

_TEXT = re.compile(r"([^|\t]*+)\|([taTA])\|(.*)")
_TITLE_END = re.compile(r"\n|(?<=[.?!]) (?![a-z])|\Z")


def read(source: Source) -> Iterator[Document]:
    """The text is the title, a space and the abstract."""
    id_, parts = None, [""]
    rows: list[Quoted] = []
    for line in filter(str.strip, source.lines()):
        text, fields = _TEXT.match(line), line.split("\t")
        if text and text[2] in "tT":
            if id_ is not None:
                yield _document(id_, parts, rows, source)
            id_, parts, rows = text[1].strip(), [text[3]], []
        elif id_ != (text[1] if text else fields[0]).strip():
            raise Malformed(f"expected a title such as 123|t|Title before {quote(line)}")
        elif text and len(parts) == 1:
            parts.append(text[3])
        elif len(fields) >= 5 and fields[1].strip().isdecimal():
            offsets = whole_number(fields[1]), whole_number(fields[2])
            rows.append(Quoted(source.line, [offsets], fields[4], fields[3]))
            source.notes["concept ids"] += "".join(fields[5:]).strip() not in ("", "-")
        elif len(fields) >= 4 and not fields[1].strip().isdecimal():
            source.notes["relations"] += 1
        else:
            raise Malformed(f"expected id, start, end, text and type with tabs, not {quote(line)}")
    if id_ is not None:
        yield _document(id_, parts, rows, source)


def _document(id_: str, parts: list[str], rows: list[Quoted], source: Source) -> Document:
    parts = parts if parts[-1] else parts[:1]
    return Document(id_, *place(source, (" ".join(parts), " ".join(map(str.rstrip, parts))), rows))


def render(documents: Iterable[Document], sink: Sink) -> Iterator[str]:
    """The title is the first line or sentence. Offsets are unchanged."""
    for number, document in enumerate(documents, 1):
        id_, text = re.sub(r"[\s|]", "_", document.id) or number, one_line(document.text)
        cut = next(_TITLE_END.finditer(document.text)).start()
        lines = [f"{id_}|t|{text[:cut]}", f"{id_}|a|{text[cut + 1 :]}"]
        lines += [
            f"{id_}\t{m.start}\t{m.end}\t{text[m.start : m.end]}\t{one_line(m.type)}\t-"
            for m in document.mentions
            if not m.fragments
        ]
        sink.notes["discontinuous mentions"] += sum(bool(m.fragments) for m in document.mentions)
        sink.notes["spaces and bars in ids"] += bool(document.id) and id_ != document.id
        sink.notes["tabs"] += document.text.count("\t")
        sink.notes["line breaks"] += document.text.count("\n", cut + 1)
        sink.note_scores_and_tokens(document)
        yield "\n".join(lines) + "\n\n"

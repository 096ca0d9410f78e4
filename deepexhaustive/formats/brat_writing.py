"""Write brat's pairs of files: into a folder, or as NAME.ann and NAME.txt for one document."""

import re
import tempfile
from collections.abc import Iterable
from pathlib import Path

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats.common.display import one_line, visible
from deepexhaustive.formats.common.sink import Sink, pieces_of, text_of


def write_pairs(documents: Iterable[Document], path: Path, sink: Sink) -> None:
    """Nothing appears until every document is written, and no other text is replaced."""
    single = path.suffix.lower() == ".ann"
    folder = path.parent if single else path
    if str(path) == "-" or (folder.exists() and not folder.is_dir()):
        raise Error(f"{visible(str(path))}: brat is written to a folder, or to a file NAME.ann")
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.is_dir())
    with tempfile.TemporaryDirectory(prefix=".unfinished", dir=nearest) as draft:
        taken: set[str] = set()
        for number, document in enumerate(documents, 1):
            if single and number > 1:
                raise Error(f"{visible(str(path))}: holds one document; name a folder instead")
            name = path.stem if single else _file_name(document.id, number, taken)
            sink.notes["ids that cannot be file names"] += not single and name != document.id
            text = document.text.encode(errors="replace")
            annotations = _annotations(document, sink).encode(errors="replace")
            Path(draft, f"{name}.ann").write_bytes(annotations)
            if not (earlier := folder / f"{name}.txt").exists():
                Path(draft, earlier.name).write_bytes(text)
            elif earlier.read_bytes().removeprefix("\ufeff".encode()) != text:
                raise Error(f"{visible(str(earlier))}: holds another text; name a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        for file in sorted(Path(draft).iterdir(), reverse=True):
            file.replace(folder / file.name)


def _file_name(id_: str, number: int, taken: set[str]) -> str:
    """A name that stays inside the folder, and is new also where letter case is ignored."""
    name = re.sub(r"[^\w.@ -]|^\.", "_", id_.encode(errors="replace")[:200].decode(errors="ignore"))
    while not name or name.casefold() in taken:
        name += f"_{number}"
    taken.add(name.casefold())
    return name


def _annotations(document: Document, sink: Sink) -> str:
    lines = []
    for number, mention in enumerate(document.mentions, 1):
        type_ = re.sub(r"\s", "_", mention.type)
        sink.notes["spaces in types"] += type_ != mention.type
        offsets = ";".join(f"{start} {end}" for start, end in pieces_of(mention))
        text = one_line(text_of(mention, document.text))
        lines.append(f"T{number}\t{type_} {offsets}\t{text}\n")
    sink.note_scores_and_tokens(document)
    return "".join(lines)

"""Write brat's pairs of files: into a folder, or as NAME.ann and NAME.txt for one document."""

import re
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats.brat.configuration import write_configuration
from deepexhaustive.formats.common.display import visible
from deepexhaustive.formats.common.losses import count_scores_and_tokens, replaced, to_utf8
from deepexhaustive.formats.common.mentions import pieces_of, trimmed

_LINE = re.compile("[^\n-\r\x1c-\x1e\x85\u2028\u2029]+")
_SPACE = re.compile(r"\s")


def write_pairs(documents: Iterable[Document], path: Path, left_out: Counter[str]) -> None:
    """Nothing appears until every document is written, and no other text is replaced."""
    single = path.suffix.lower() == ".ann"
    folder = path.parent if single else path
    if str(path) == "-" or (folder.exists() and not folder.is_dir()):
        raise Error(f"{visible(str(path))}: brat is written to a folder, or to a file NAME.ann")
    nearest = next(place for place in (folder, *folder.absolute().parents) if place.is_dir())
    with tempfile.TemporaryDirectory(prefix=".unfinished", dir=nearest) as draft:
        taken: set[str] = set()
        types: set[str] = set()
        for number, document in enumerate(documents, 1):
            if single and number > 1:
                raise Error(f"{visible(str(path))}: holds one document; name a folder instead")
            name = path.stem if single else _file_name(document.id, number, taken)
            left_out["ids that cannot be file names"] += not single and name != document.id
            text = to_utf8(document.text, left_out)
            annotations = to_utf8(_annotations(document, left_out), left_out)
            types.update(_SPACE.sub("_", mention.type) for mention in document.mentions)
            Path(draft, f"{name}.ann").write_bytes(annotations)
            if not (earlier := folder / f"{name}.txt").exists():
                Path(draft, earlier.name).write_bytes(text)
            elif earlier.read_bytes().removeprefix("\ufeff".encode()) != text:
                raise Error(f"{visible(str(earlier))}: holds another text; name a new folder")
        if not single:
            write_configuration(types, Path(draft), folder, left_out)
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


def _annotations(document: Document, left_out: Counter[str]) -> str:
    """brat requires a quote to equal the text, so a mention gets a fragment for each line."""
    lines, text = [], document.text
    for number, mention in enumerate(document.mentions, 1):
        type_ = replaced(_SPACE, "_", mention.type, left_out, "spaces in types")
        on_lines = (
            line.span() for a, b in pieces_of(mention) for line in _LINE.finditer(text, a, b)
        )
        if not (pieces := trimmed(text, on_lines)):
            left_out["empty mentions"] += 1
            continue
        offsets = ";".join(f"{start} {end}" for start, end in pieces)
        quoted = " ".join(text[start:end] for start, end in pieces)
        lines.append(f"T{number}\t{type_} {offsets}\t{quoted}\n")
    count_scores_and_tokens(document, left_out)
    return "".join(lines)

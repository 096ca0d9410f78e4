"""Write brat's pairs of files: into a folder, or as NAME.ann and NAME.txt for one document."""

import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats.common.display import visible
from deepexhaustive.formats.common.losses import count_scores_and_tokens, replaced, to_utf8
from deepexhaustive.formats.common.mentions import pieces_of, trimmed
from deepexhaustive.runtime.files import destination
from deepexhaustive.runtime.protection import refuse_input
from deepexhaustive.runtime.receipts import writing_into

_LINE = re.compile("[^\n-\r\x1c-\x1e\x85\u2028\u2029]+")
_SPACE = re.compile(r"\s")
_CONFIGURATION = "annotation.conf"
_VALID_TYPE = re.compile(r"\w[\w-]*")
# brat requires all four sections. The one relation lets mentions nest.
_LATER_SECTIONS = """
[relations]
<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>

[events]

[attributes]
"""


def write_pairs(documents: Iterable[Document], path: Path, left_out: Counter[str]) -> None:
    """Nothing appears until every document is written, and no other text or edit is replaced."""
    single = path.suffix.lower() == ".ann"
    folder = path.parent if single else path
    if str(path) == "-" or (folder.exists() and not folder.is_dir()):
        raise Error(f"{visible(str(path))}: brat is written to a folder, or to a file NAME.ann")
    refuse_input(path)
    with writing_into(folder) as draft:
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
            _write_configuration(types, draft / _CONFIGURATION, left_out)


def _write_configuration(types: Collection[str], draft: Path, left_out: Counter[str]) -> None:
    """Without this file brat marks every mention as an error. One that is there already stays."""
    if (earlier := destination(draft)).exists():
        shutil.copyfile(earlier, draft)
        listed = earlier.read_text("utf-8", "replace").split()
    else:
        listed = sorted(filter(_VALID_TYPE.fullmatch, types))
        entities = "".join(f"{type_}\n" for type_ in listed)
        draft.write_bytes(f"[entities]\n{entities}{_LATER_SECTIONS}".encode())
    left_out[f"types from {_CONFIGURATION}"] += len(set(types) - set(listed))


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

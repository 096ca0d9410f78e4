"""Which files make up a brat document. The BioNLP shared tasks split NAME.ann into .a1 and .a2."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from deepexhaustive.formats.common.paths import COMPRESSIONS, suffix, uncompressed

ANNOTATION_SUFFIXES = (".ann", ".a1", ".a2")


class Pair(NamedTuple):
    """A document's text, which may be missing, and its files of annotations."""

    text: Path
    annotations: tuple[Path, ...]


def pair_of(annotations: Path) -> Pair:
    """The files that are read with a file of annotations."""
    stem = uncompressed(annotations).with_suffix("")
    text = _existing(stem, ".txt") or stem.with_name(f"{stem.name}.txt")
    if suffix(annotations) in (".a1", ".a2"):
        return Pair(text, tuple(filter(None, (_existing(stem, ".a1"), _existing(stem, ".a2")))))
    return Pair(text, (annotations,))


def files_in(folder: Path) -> list[Path]:
    """The files in and below a folder that are not hidden, in order of name, with 2 before 10."""
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    return in_order(p for p in paths if "/." not in f"/{p.relative_to(folder).as_posix()}")


def in_order(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=_by_number)


def pairs_among(files: list[Path]) -> list[Pair]:
    """One pair for each text. NAME.ann prevails over NAME.a1, from which it is usually made."""
    pairs: dict[Path, Pair] = {}
    for path in files:
        if suffix(path) in ANNOTATION_SUFFIXES:
            pair = pair_of(path)
            if suffix(path) == ".ann" or pair.text not in pairs:
                pairs[pair.text] = pair
    return list(pairs.values())


def _existing(stem: Path, ending: str) -> Path | None:
    names = (
        stem.name + end + more for more in ("", *COMPRESSIONS) for end in (ending, ending.upper())
    )
    return next((path for path in map(stem.with_name, names) if path.is_file()), None)


def _by_number(path: Path) -> tuple[str, Path]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)), path

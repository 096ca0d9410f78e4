"""Write files into a folder without overwriting those that a user has edited.

A hidden receipt lists the digest of each file that we wrote there, and only a file that still has
that content is replaced. Modification times play no part.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from deepexhaustive.errors import Error
from deepexhaustive.runtime.files import (
    check_replaceable,
    draft_folder,
    errors_naming,
    file_digest,
    move_into_place,
    remove_drafts,
    sync,
)

FOLDER_RECEIPT = ".deepexhaustive.done"


@dataclass(frozen=True)
class Receipt:
    """Digests by each file's path from the folder, with None for a file that was removed.

    It is saved before the files are moved in. `replaced` has their earlier digests, so that they
    are still known as ours if the writer is killed in between. `origin` is the writer's own note.
    """

    origin: dict[str, Any] = field(default_factory=dict)
    files: dict[str, str | None] = field(default_factory=dict)
    replaced: dict[str, str | None] = field(default_factory=dict)

    @classmethod
    def load(cls, path: Path) -> Self:
        """An empty receipt if the file is missing or damaged."""
        try:
            return cls(**json.loads(path.read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return cls()

    def differences(self, folder: Path) -> dict[str, str | None]:
        """Today's digest of each file that is not as this receipt lists it."""
        found = {name: _digest(folder / name) for name in self.files}
        return {name: digest for name, digest in found.items() if digest != self.files[name]}

    def edited(self, folder: Path, digests: dict[str, str | None]) -> list[Path]:
        """The files among `digests` whose content we did not write."""
        return [
            folder / name
            for name, digest in digests.items()
            if digest not in (None, self.files.get(name), self.replaced.get(name))
            # An empty file contains nobody's work, but in brat it says that a text has no mentions.
            and ((folder / name).stat().st_size or name.endswith(".ann"))
        ]


@contextmanager
def writing_into(
    folder: Path, receipt_name: str = FOLDER_RECEIPT, origin: dict[str, Any] | None = None
) -> Iterator[Path]:
    """Yield a draft folder, whose content moves into `folder` if the block succeeds.

    A subfolder of the draft replaces all that we wrote earlier in the subfolder of that name.
    If any file in the way is not ours, this raises `Error` and changes nothing.
    """
    receipt_path, is_new = folder / receipt_name, not folder.exists()
    remove_drafts(receipt_path)
    try:
        with errors_naming(folder), draft_folder(receipt_path) as draft:
            yield draft
            _move_in(draft, receipt_path, origin or {})
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise


def _move_in(draft: Path, receipt_path: Path, origin: dict[str, Any]) -> None:
    folder, old = receipt_path.parent, Receipt.load(receipt_path)
    wanted = _wanted_files(draft, old)
    changes = Receipt(files=wanted).differences(folder)
    for name in changes:
        check_replaceable(folder / name)
    if edited := old.edited(folder, changes):
        others = f" (and {len(edited) - 1:,} more)" if len(edited) > 1 else ""
        raise Error(
            f"{edited[0]}{others}: was edited, or is not known as our output; "
            "move or delete it, or choose another folder"
        )
    replaced = {name: digest for name, digest in changes.items() if digest}
    new = Receipt(origin, old.files | wanted, old.replaced | replaced)
    (saved := draft / receipt_path.name).write_text(json.dumps(vars(new)), encoding="ascii")
    for path in (saved, *(draft / name for name in replaced if wanted[name])):
        sync(path)
    saved.replace(receipt_path)
    for name in changes:
        if wanted[name]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            move_into_place(draft / name, folder / name)
        else:
            (folder / name).unlink()


def _wanted_files(draft: Path, old: Receipt) -> dict[str, str | None]:
    """None for each file that is to go, and then the digest of each file in the draft."""
    # In reverse, a brat text arrives before its annotations.
    drafted = {
        path.relative_to(draft).as_posix(): file_digest(path)
        for path in sorted(draft.rglob("*"), reverse=True)
        if path.is_file() and path.name != FOLDER_RECEIPT
    }
    subfolders = {path.name for path in draft.iterdir() if path.is_dir()}
    outdated = [n for n in old.files if n.rpartition("/")[0] in subfolders and n not in drafted]
    return dict.fromkeys(outdated) | drafted


def _digest(path: Path) -> str | None:
    return file_digest(path) if path.is_file() else None

"""A frozen transformer's states for a corpus, kept on disk so that memory does not grow with it."""

import hashlib
import json
import random
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from deepexhaustive.errors import Error
from deepexhaustive.model.encoder import Sentences
from deepexhaustive.progress import Progress
from deepexhaustive.runtime.files import replacing

FILE_TOKENS = 2000  # a kill loses at most this much encoding
_SUFFIX = ".states"
# The files' names depend on these sentences' states, so other settings or edited code never read
# stale states. They have words of many pieces and of none, and one is longer than a window.
_HARD_SENTENCES = (("Two", "Zqxjv", "κ", "\0", "qz" * 600, "."), ("Zqxjv", "is", ",") * 130)
_STORED = np.dtype("<f2")


class StateCache:
    """Each file contains the (tokens, width) states of some sentences, and is named after them."""

    def __init__(self, folder: Path, sentences: Sentences, width: int) -> None:
        self.folder, self.width = folder, width
        self._groups: list[list[tuple[str, ...]]] = []
        self._places: dict[tuple[str, ...], tuple[int, int]] = {}  # the group, and the first row
        self._paths: list[Path] = []
        rows = FILE_TOKENS
        for sentence in dict.fromkeys(map(tuple, sentences)):
            if rows >= FILE_TOKENS:
                self._groups.append([])
                rows = 0
            self._groups[-1].append(sentence)
            self._places[sentence] = (len(self._groups) - 1, rows)
            rows += len(sentence)

    def fill(
        self, encode: Callable[[Sentences], np.ndarray], digest: str, progress: Progress
    ) -> None:
        """Encode the sentences that the folder lacks. `digest` names the transformer's weights."""
        states = encode(_HARD_SENTENCES)
        directions = np.random.default_rng(0).standard_normal((3, *states.shape))
        sample = [f"{figure:.3g}" for figure in (directions * states).sum(axis=(1, 2))]
        names = (json.dumps([digest, sample, group]).encode() for group in self._groups)
        self._paths = [
            self.folder / f"{hashlib.sha256(n).hexdigest()[:24]}{_SUFFIX}" for n in names
        ]
        missing = [k for k in range(len(self._groups)) if not self._is_whole(k)]
        if not missing:
            return
        left = sum(len(self._groups[k]) for k in missing)
        progress.say(f"encoding {left:,} of {len(self._places):,} sentences, once")
        random.Random().shuffle(missing)  # runs that share the folder then share the work
        with progress.counting("encoding", left, "sentences") as advance:
            for k in missing:
                if not self._is_whole(k):
                    limit = np.finfo(_STORED).max
                    states = encode(self._groups[k]).clip(-limit, limit).astype(_STORED)
                    with replacing(self._paths[k]) as draft:
                        draft.write_bytes(states.data)
                advance(len(self._groups[k]))

    def read(self, sentences: Sentences) -> np.ndarray | None:
        """The sentences' (T, width) states, or None unless all are here."""
        parts = []
        for sentence in sentences:
            if (place := self._places.get(tuple(sentence))) is None:
                return None
            count, offset = len(sentence) * self.width, place[1] * self.width * _STORED.itemsize
            parts.append(np.fromfile(path := self._paths[place[0]], _STORED, count, offset=offset))
            if len(parts[-1]) < count:
                raise Error(
                    f"{path}: has been cut short since it was written; run the same command "
                    "again, which encodes these sentences anew and resumes"
                )
        return np.concatenate(parts, dtype=np.float32).reshape(-1, self.width)

    @staticmethod
    def discard(folder: Path) -> None:
        for path in folder.glob(f"*{_SUFFIX}"):
            path.unlink()
        with suppress(OSError):
            folder.rmdir()

    def _is_whole(self, k: int) -> bool:
        size = sum(map(len, self._groups[k])) * self.width * _STORED.itemsize
        return self._paths[k].is_file() and self._paths[k].stat().st_size == size

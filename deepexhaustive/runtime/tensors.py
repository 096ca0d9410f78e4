"""Arrays and a JSON header in one safetensors file. Nothing is ever unpickled."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from deepexhaustive.errors import Error
from deepexhaustive.runtime.files import replacing

Arrays = dict[str, np.ndarray]

# The newest version of each kind of file. Readers must keep opening every older one.
FORMAT_VERSIONS = {"model": 1, "checkpoint": 1, "vectors": 1}
_HEADER = "deepexhaustive"


def save_tensors(path: Path, kind: str, header: dict[str, Any], arrays: Arrays) -> None:
    header = {"kind": kind, "format_version": FORMAT_VERSIONS[kind], **header}
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    with replacing(path) as draft:
        draft.touch()
        usual_mode = draft.stat().st_mode  # safetensors makes files that only their owner can read
        try:
            save_file(contiguous, draft, {_HEADER: json.dumps(header)})
        except SafetensorError as error:
            raise Error(f"{path}: cannot be written ({error})") from error
        draft.chmod(usual_mode)


@contextmanager
def open_tensors(path: Path, kind: str) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """Yield a file's header and arrays. What the block finds missing counts as damage."""
    if not path.is_file():
        raise Error(f"{path}: no such {kind} file")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {}).get(_HEADER, "{}"))
            if header.get("kind") != kind:
                raise Error(f"{path}: not a deepexhaustive {kind} file")
            if header["format_version"] > FORMAT_VERSIONS[kind]:
                raise Error(f"{path}: written by a newer deepexhaustive; upgrade to read it")
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        yield header, arrays
    except (SafetensorError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise Error(f"{path}: not a {kind} file, or a damaged one ({error})") from error


def with_prefix(prefix: str, arrays: Arrays) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def under_prefix(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def pack_words(words: Sequence[str]) -> np.ndarray:
    """A list of words as uint8, since a header cannot hold millions."""
    return np.frombuffer(json.dumps(list(words), separators=(",", ":")).encode(), np.uint8)


def unpack_words(packed: np.ndarray) -> list[str]:
    return json.loads(packed.tobytes())


def quantise(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An (N, D) matrix as (N, D) int8 values and the (N,) float16 scale of each row."""
    scales = (np.abs(matrix).max(axis=1) / 127).astype(np.float16)
    values = np.rint(matrix / np.where(scales > 0, scales, 1)[:, None])
    return values.clip(-127, 127).astype(np.int8), scales

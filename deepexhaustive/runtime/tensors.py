"""Arrays and a JSON header in one safetensors file. Nothing is ever unpickled."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save_file

from deepexhaustive.errors import Error
from deepexhaustive.runtime.files import replacing

Arrays = dict[str, np.ndarray]

# The newest version of each kind of file. Readers must keep opening every older one.
FORMAT_VERSIONS = {"model": 3, "checkpoint": 3, "vectors": 1}
_HEADER = "deepexhaustive"
# What reading a damaged file, or using its content, can raise.
DAMAGE = (
    SafetensorError,
    msgspec.ValidationError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    ArithmeticError,
    RecursionError,
)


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
def open_header(path: Path, kind: str) -> Iterator[dict[str, Any]]:
    """Yield a file's header.

    If the block raises over a missing or unusable entry, the file is reported as damaged.
    """
    if not path.is_file():
        raise Error(f"{path}: no such {kind} file")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {}).get(_HEADER, "{}"))
        _check_header(header, path, kind)
        yield header
    except DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise Error(f"{path}: not a {kind} file, or a damaged one ({cause})") from error


@contextmanager
def open_tensors(path: Path, kind: str) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """`open_header`, and also the file's arrays, which are finite."""
    with open_header(path, kind) as header:
        arrays = load_file(path)
        for name, array in arrays.items():
            if array.dtype.kind not in "biu" and not _is_finite(array):
                raise Error(f"{path}: is damaged; {name!r} has values that are not finite")
        yield header, arrays


def _check_header(header: Any, path: Path, kind: str) -> None:
    if not isinstance(header, dict) or header.get("kind") != kind:
        raise Error(f"{path}: not a deepexhaustive {kind} file")
    version = header["format_version"]
    if type(version) is not int or version < 1:
        raise ValueError("its format_version is not a positive whole number")
    if version > FORMAT_VERSIONS[kind]:
        raise Error(f"{path}: written by a newer deepexhaustive; upgrade to read it")


def _is_finite(array: np.ndarray) -> bool:
    """Whether all values are real and within the range of float32. NaN fails both comparisons."""
    largest = float(np.finfo(np.float32).max)
    if array.dtype == np.float16:  # whose min and max are slow
        return bool(np.isfinite(array).all())
    return -largest <= array.min(initial=0).item() and array.max(initial=0).item() <= largest


def with_prefix(prefix: str, arrays: Arrays) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def under_prefix(prefix: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}


def pack_words(words: Sequence[str]) -> np.ndarray:
    """A list of words as uint8, since a header has no room for millions."""
    return np.frombuffer(json.dumps(list(words), separators=(",", ":")).encode(), np.uint8)


def unpack_words(packed: np.ndarray) -> list[str]:
    return msgspec.convert(json.loads(packed.tobytes()), list[str])


def quantise(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An (N, D) matrix as (N, D) int8 values and the (N,) float16 scale of each row."""
    scales = (np.abs(matrix).max(axis=1) / 127).astype(np.float16)
    values = np.rint(matrix / np.where(scales > 0, scales, 1)[:, None])
    return values.clip(-127, 127).astype(np.int8), scales

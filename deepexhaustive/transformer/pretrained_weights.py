"""A pretrained model's weights, read from safetensors files by the names that BERT gives them."""

import json
import math
import mmap
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from deepexhaustive.errors import Error
from deepexhaustive.transformer.config import damaged
from deepexhaustive.transformer.hub import Pretrained

WORD_TABLE = "embeddings.word_embeddings.weight"
_NUMPY_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_OLD_NAMES = {"gamma": "weight", "beta": "bias"}


class StoredTensor(NamedTuple):
    """A tensor in a memory-mapped file. `read` copies rows of it out, as float32.

    The safetensors library would read all of a table to pick rows, and has no bfloat16 for NumPy.
    """

    file: mmap.mmap
    start: int
    kind: str
    shape: tuple[int, ...]

    def read(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        flat = np.frombuffer(self.file, _NUMPY_TYPES[self.kind], math.prod(self.shape), self.start)
        chosen = flat.reshape(self.shape)[rows]
        if self.kind == "BF16":  # the upper half of a float32
            chosen = (chosen.astype(np.uint32) << 16).view(np.float32)
        values = chosen.astype(np.float32)
        if hasattr(mmap, "MADV_DONTNEED"):  # or each page read would count as this process's memory
            self.file.madvise(mmap.MADV_DONTNEED)
        return values


class StoredWeights:
    def __init__(self, pretrained: Pretrained) -> None:
        self.name = pretrained.name
        self.tensors: dict[str, StoredTensor] = {}
        for file in pretrained.files:
            if file.endswith(".safetensors"):
                self.tensors |= _map_tensors(pretrained.folder / file)
        # A model that was saved with a task's head has "bert." or "roberta." before each name.
        tables = [name for name in self.tensors if name.endswith(WORD_TABLE)]
        self.prefix = min(tables, key=len, default="").removesuffix(WORD_TABLE)

    def find(self, name: str, *shape: int | None) -> StoredTensor:
        """The tensor of that name, which must have that shape. None stands for any size."""
        tensor = self.tensors.get(self.prefix + name)
        if tensor is None:
            problem = "is missing"
        elif tensor.kind not in _NUMPY_TYPES:
            problem = f"is quantised to {tensor.kind}"
        elif len(shape) != len(tensor.shape) or any(
            size not in (found, None) for size, found in zip(shape, tensor.shape, strict=True)
        ):
            problem = f"has shape {tensor.shape}, unlike in config.json"
        else:
            return tensor
        raise Error(f"{self.name}: the weight {name} {problem}; use the model's original files")


def _map_tensors(path: Path) -> dict[str, StoredTensor]:
    try:
        safe_open(path, "numpy")  # checks the header against the file's size
    except SafetensorError as error:
        raise damaged(path, error) from error
    with path.open("rb") as opened:
        file = mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)
    header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    header.pop("__metadata__", None)
    tensors = {}
    for name, entry in header.items():
        link, dot, part = name.rpartition(".")
        start = file.tell() + entry["data_offsets"][0]
        tensor = StoredTensor(file, start, entry["dtype"], tuple(entry["shape"]))
        tensors[link + dot + _OLD_NAMES.get(part, part)] = tensor
    return tensors

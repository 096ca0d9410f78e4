"""Read a pretrained model's weights from safetensors files, or from those that PyTorch wrote.

PyTorch's files are pickles, and unpickling can run code. So they are not unpickled. `_describe`
reads a pickle's instructions as data, and understands only those that describe named tensors.
"""

import json
import math
import mmap
import pickletools
import struct
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open

from deepexhaustive.errors import Error
from deepexhaustive.transformer.files import damaged
from deepexhaustive.transformer.hub import Pretrained

WORD_TABLE = "embeddings.word_embeddings.weight"
_FLOATS = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
# Other models' words for the parts of BERT.
_OLD_NAMES = {"gamma": "weight", "beta": "bias"}
_DISTILBERT_NAMES = {
    "transformer.layer.": "encoder.layer.",
    ".q_lin.": ".self.query.",
    ".k_lin.": ".self.key.",
    ".v_lin.": ".self.value.",
    ".out_lin.": ".output.dense.",
    ".sa_layer_norm.": ".attention.output.LayerNorm.",
    ".ffn.lin1.": ".intermediate.dense.",
    ".ffn.lin2.": ".output.dense.",
    ".output_layer_norm.": ".output.LayerNorm.",
}

# PyTorch's classes of storage, each with its name in safetensors and the bytes of one element.
_STORAGES = {
    "torch.DoubleStorage": ("F64", 8),
    "torch.FloatStorage": ("F32", 4),
    "torch.HalfStorage": ("F16", 2),
    "torch.BFloat16Storage": ("BF16", 2),
    "torch.LongStorage": ("I64", 8),
    "torch.IntStorage": ("I32", 4),
    "torch.ShortStorage": ("I16", 2),
    "torch.CharStorage": ("I8", 1),
    "torch.ByteStorage": ("U8", 1),
    "torch.BoolStorage": ("BOOL", 1),
}
_DICTIONARY, _TENSOR = "collections.OrderedDict", "torch._utils._rebuild_tensor_v2"
_LEGACY_SIGNATURE = 0x1950A86A20F9469CFC6C
_LITERALS = {"BININT", "BININT1", "BININT2", "LONG1", "BINFLOAT", "BINUNICODE", "SHORT_BINUNICODE"}
_LITERALS |= {"BINSTRING", "SHORT_BINSTRING"}  # Python 2 wrote these
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
# How many values each of these instructions takes from the pickle's stack.
_OPERANDS = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3, "APPEND": 1, "SETITEM": 2, "BINPERSID": 1}
_OPERANDS |= {"STACK_GLOBAL": 2, "REDUCE": 2, "BUILD": 1}
_MOST_INSTRUCTIONS = 10**6  # a model of 24 layers has about 15,000
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, OverflowError, struct.error)


class StoredTensor(NamedTuple):
    """A tensor in a memory-mapped file. `read` copies rows of it out, as float32.

    The safetensors library would read all of a table to pick rows, and has no bfloat16 for NumPy.
    """

    file: mmap.mmap
    start: int
    kind: str
    shape: tuple[int, ...]
    strides: tuple[int, ...] | None = None  # in bytes; None means C order

    def read(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        kind = _FLOATS[self.kind]
        chosen = np.ndarray(self.shape, kind, self.file, self.start, self.strides)[rows]
        if self.kind == "BF16":  # the upper half of a float32
            chosen = (chosen.astype(np.uint32) << 16).view(np.float32)
        values = chosen.astype(np.float32, order="C")
        if hasattr(mmap, "MADV_DONTNEED"):  # or each page read would count as this process's memory
            self.file.madvise(mmap.MADV_DONTNEED)
        return values

    def __deepcopy__(self, memo: object) -> "StoredTensor":
        """Copies of a network share the file, which is only read."""
        return self


class StoredWeights:
    """A model's tensors, under the names that BERT gives them."""

    def __init__(self, pretrained: Pretrained) -> None:
        self.name = pretrained.name
        self.tensors: dict[str, StoredTensor] = {}
        readers = {".safetensors": _safetensors, ".bin": _pytorch_tensors}
        for path in map(pretrained.folder.joinpath, pretrained.files):
            if path.suffix in readers:
                for name, tensor in readers[path.suffix](path).items():
                    self.tensors[_berts_name(name, pretrained.config.family)] = tensor
        # A model that was saved with a task's head has "bert." or "roberta." before each name.
        tables = [name for name in self.tensors if name.endswith(WORD_TABLE)]
        self.prefix = min(tables, key=len, default="").removesuffix(WORD_TABLE)

    def find(self, name: str, *shape: int | None) -> StoredTensor:
        """The tensor of that name, which must have that shape. None stands for any size."""
        tensor = self.tensors.get(self.prefix + name)
        if tensor is None or 0 in tensor.shape:
            problem = "is missing"
        elif tensor.kind not in _FLOATS:
            problem = f"is quantised to {tensor.kind}"
        elif len(shape) != len(tensor.shape) or any(
            size not in (found, None) for size, found in zip(shape, tensor.shape, strict=True)
        ):
            problem = f"has shape {tensor.shape}, unlike in config.json"
        else:
            return tensor
        raise Error(f"{self.name}: the weight {name} {problem}; use the model's original files")


def _berts_name(name: str, family: str) -> str:
    if family == "distilbert":
        for own, usual in _DISTILBERT_NAMES.items():
            name = name.replace(own, usual)
    link, dot, part = name.rpartition(".")
    return link + dot + _OLD_NAMES.get(part, part)


def _mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as opened:
        return mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)


def _safetensors(path: Path) -> dict[str, StoredTensor]:
    try:
        safe_open(path, "numpy")  # checks the header against the file's size
    except SafetensorError as error:
        raise damaged(path, error) from error
    file = _mapped(path)
    header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    header.pop("__metadata__", None)
    return {
        name: StoredTensor(file, file.tell() + e["data_offsets"][0], e["dtype"], tuple(e["shape"]))
        for name, e in header.items()
    }


class _Name(NamedTuple):
    """A class or function that a pickle names. It is never imported."""

    dotted: str


class _Storage(NamedTuple):
    """A block of numbers that several tensors may share."""

    key: str
    kind: str
    element_bytes: int


class _View(NamedTuple):
    """A tensor within a storage. The offset and strides count elements."""

    storage: _Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


def _pytorch_tensors(path: Path) -> dict[str, StoredTensor]:
    """The tensors of a `state_dict` that `torch.save` wrote, as a ZIP archive or as before 1.6."""
    try:
        file = _mapped(path)
        content, blocks = _zip_layout(path, file) if file[:2] == b"PK" else _legacy_layout(file)
        return {
            name: _checked(file, view, blocks[view.storage.key])
            for name, view in content.items()
            if isinstance(view, _View)
        }
    except Error as error:
        raise Error(f"{path}: {error}") from error
    except (*_MALFORMED, zipfile.BadZipFile, NotImplementedError) as error:
        raise damaged(path, error) from error


def _zip_layout(path: Path, file: mmap.mmap) -> tuple[dict[str, Any], dict[str, range]]:
    """What the pickle describes, and the bytes of the file that each storage takes."""
    members = {}
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.compress_type != zipfile.ZIP_STORED:
                raise ValueError("it was compressed after PyTorch wrote it")
            # A member's own header has 30 bytes, which end with the lengths of two more fields.
            start = member.header_offset + 30
            start += sum(struct.unpack_from("<HH", file, start - 4))
            members[member.filename.partition("/")[2]] = range(start, start + member.file_size)
    if (order := members.get("byteorder")) and file[order.start : order.stop] != b"little":
        raise Error("was written on a big-endian machine; save it again as safetensors")
    file.seek(members["data.pkl"].start)
    return _describe(file), {name.removeprefix("data/"): at for name, at in members.items()}


def _legacy_layout(file: mmap.mmap) -> tuple[dict[str, Any], dict[str, range]]:
    """As `_zip_layout`. Five pickles are followed by each storage's length and numbers."""
    if file[:1] != b"\x80" or _describe(file) != _LEGACY_SIGNATURE:
        raise ValueError("PyTorch did not write it")
    storages: dict[str, _Storage] = {}
    _version, _machine, content, keys = (_describe(file, storages) for _ in range(4))
    blocks, start = {}, file.tell()
    for key in map(_text, keys):
        size = struct.unpack_from("<Q", file, start)[0] * storages[key].element_bytes
        blocks[key] = range(start + 8, start + 8 + size)
        start = blocks[key].stop
    return content, blocks


def _checked(file: mmap.mmap, view: _View, block: range) -> StoredTensor:
    """The view as a tensor, if all its elements lie within its storage's bytes."""
    storage, offset, shape, strides = view
    size = storage.element_bytes
    if len(shape) > 32 or not all(
        type(n) is int and 0 <= n < 2**48 for n in (offset, *shape, *strides)
    ):
        raise ValueError("a tensor has an impossible shape")
    last = offset + sum((n - 1) * stride for n, stride in zip(shape, strides, strict=True))
    # With a stride of 0, a few bytes could stand for more weights than fit in memory.
    needed = max(last + 1, math.prod(shape) if storage.kind in _FLOATS else 0)
    if block.stop > len(file) or (all(shape) and needed * size > len(block)):
        raise ValueError("a tensor reaches beyond its data")
    start = block.start + offset * size
    return StoredTensor(file, start, storage.kind, shape, tuple(size * s for s in strides))


def _describe(file: mmap.mmap, storages: dict[str, _Storage] | None = None) -> Any:
    """The next pickle in the file as plain data, with a `_View` for each tensor.

    Each storage that it refers to is added to `storages`.
    """
    stack: list[Any] = []
    outer: list[list[Any]] = []  # the stacks that were set aside at each MARK
    memo: dict[int, Any] = {}
    for instruction, argument in _instructions(file):
        if instruction in ("TUPLE", "APPENDS", "SETITEMS"):
            items, stack = stack, outer.pop()
        elif count := _OPERANDS.get(instruction):
            items = [stack.pop() for _ in range(count)][::-1]
        match instruction:
            case "MARK":
                outer.append(stack)
                stack = []
            case "EMPTY_DICT" | "EMPTY_LIST":
                stack.append({} if instruction == "EMPTY_DICT" else [])
            case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3":
                stack.append(tuple(items))
            case "APPEND" | "APPENDS":
                list.extend(stack[-1], items)
            case "SETITEM" | "SETITEMS":
                dict.update(stack[-1], zip(map(_text, items[::2]), items[1::2], strict=True))
            case "BINPUT" | "LONG_BINPUT" | "MEMOIZE":
                memo[len(memo) if instruction == "MEMOIZE" else argument] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(memo[argument])
            case "GLOBAL" | "STACK_GLOBAL":
                stack.append(_known_name(argument.split(" ") if instruction == "GLOBAL" else items))
            case "BINPERSID":
                stack.append(storage := _storage(*items[0]))
                if storages is not None:
                    storages[storage.key] = storage
            case "REDUCE":
                stack.append(_result(*items))
            case "PROTO" | "FRAME" | "STOP" | "BUILD":  # BUILD would only attach version numbers
                pass
            case _ if instruction in _LITERALS or instruction in _CONSTANTS:
                stack.append(_CONSTANTS.get(instruction, argument))
            case _:
                raise _refusal(f"the pickle instruction {instruction}")
    return stack.pop()


def _instructions(file: Any) -> Iterator[tuple[str, Any]]:
    for number, (instruction, argument, _) in enumerate(pickletools.genops(file)):
        if number == _MOST_INSTRUCTIONS:
            raise _refusal(f"more than {_MOST_INSTRUCTIONS:,} pickle instructions")
        yield instruction.name, argument


def _known_name(parts: list[Any]) -> _Name:
    dotted = ".".join(map(_text, parts))
    if dotted not in (_DICTIONARY, _TENSOR, *_STORAGES):
        raise _refusal(f"the object {dotted!r:.80}")
    return _Name(dotted)


def _storage(
    _: str, name: _Name, key: str, _device: str, _length: int, part: Any = None
) -> _Storage:
    if part is not None:
        raise _refusal("a part of a storage, which only PyTorch before 0.4.1 wrote")
    return _Storage(_text(key), *_STORAGES[name.dotted])


def _result(function: _Name, arguments: tuple[Any, ...]) -> Any:
    """What stands for the result of calling one of the two functions that a pickle may name."""
    if function.dotted == _TENSOR:
        return _View(*arguments[:4])
    if function.dotted != _DICTIONARY:
        raise _refusal(f"a call of {function.dotted}")
    pairs = arguments[0] if arguments else []  # Python 2 passes the items here
    if not isinstance(pairs, list):
        raise ValueError("a dictionary's items are not a list")
    found = {_text(key): value for key, value in pairs}
    pairs.clear()  # or one long list could be copied again and again
    return found


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise ValueError("a name is not text")
    return value


def _refusal(found: str) -> Error:
    return Error(
        f"contains {found}, and not only weights, so it is not read; if you trust the model, save "
        "it to a folder with `save_pretrained` of the transformers library, and name that folder"
    )

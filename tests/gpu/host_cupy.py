"""The little of CuPy that the launch code uses, on the host, and stricter than the real one.

Device arrays refuse to mix with NumPy's. They start as NaN and lie between margins of NaN, so a
read of the wrong place spoils the result and a write there is noticed.
"""

import ctypes
import re
import subprocess
import tempfile
from contextlib import nullcontext
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np

MARGIN = 2048  # 32-bit words
POISON = 0xFFBFFFFF  # a signalling NaN, whose bits any arithmetic changes
schedule = SimpleNamespace(backwards=False)


class ndarray:
    device = nullcontext()

    def __init__(self, values, memory=None):
        self.values, self.memory = values, memory
        self.shape, self.size, self.flags = values.shape, values.size, values.flags
        self.data = SimpleNamespace(ptr=values.ctypes.data)

    def __len__(self):
        return len(self.values)

    def __getitem__(self, index):
        return ndarray(self.values[index], self.memory)

    def reshape(self, *shape):
        return ndarray(self.values.reshape(*shape), self.memory)

    def transpose(self, *axes):
        return ndarray(self.values.transpose(*axes), self.memory)

    T = property(transpose)

    def get(self):
        return self.values

    def copy(self):
        return asarray(self.values)

    def dot(self, other):
        return asarray(self.values.dot(other.values))

    def sum(self, axis=None):
        return asarray(np.asarray(self.values.sum(axis)))

    def __iadd__(self, other):
        return add(self, other, out=self)


def empty(shape, dtype):
    words = int(np.prod(shape)) * np.dtype(dtype).itemsize // 4
    memory = np.full(words + 2 * MARGIN, POISON, np.uint32)
    return ndarray(memory[MARGIN:-MARGIN].view(dtype).reshape(shape), memory)


def zeros(shape, dtype):
    return asarray(np.zeros(shape, dtype))


def asarray(array):
    if isinstance(array, ndarray):
        return array
    assert isinstance(array, np.ndarray)
    sent = empty(array.shape, array.dtype)
    sent.values[...] = array
    return sent


def add(left, right, out):
    np.add(left.values, right.values, out=out.values)
    return out


class RawKernel:
    def __init__(self, code, name):
        library = _compile(code)
        self.run, describe = library[f"run_{name}"], library[f"parameters_of_{name}"]
        self.run.restype, describe.restype = ctypes.c_bool, ctypes.c_char_p
        self.parameters = describe().decode().split()

    def __call__(self, grid, block, arguments):
        (across, down), (threads,) = (*grid, 1)[:2], block
        assert across >= 1 and 1 <= down < 1 << 16 and 1 <= threads <= 1024
        kinds, values = zip(*map(_as_passed, arguments), strict=True)
        assert list(kinds) == self.parameters
        pointers = np.array([value.ctypes.data for value in values], np.uintp)
        shape = np.array([across, down, threads], np.uint32)
        assert self.run(shape.ctypes, schedule.backwards, pointers.ctypes), "a divergent barrier"
        for memory in (a.memory for a in arguments if isinstance(a, ndarray)):
            assert (memory[:MARGIN] == POISON).all() and (memory[-MARGIN:] == POISON).all()


def _as_passed(argument):
    """CuPy passes an array's address and a number's own bytes, whatever the kernel expects."""
    if isinstance(argument, ndarray):
        return f"{argument.values.dtype}*", np.array(argument.data.ptr, np.uintp)
    assert np.isscalar(argument)
    return str(np.array(argument).dtype), np.array(argument)


@cache
def _compile(code):
    exports = "".join(f"EXPORT({name})\n" for name in re.findall(r"^KERNEL (\w+)", code, re.M))
    shim = Path(__file__).with_name("host_cuda.hpp")
    with tempfile.TemporaryDirectory() as folder:
        options = ["-std=c++17", "-shared", "-fPIC", "-Wl,-Bsymbolic", "-include", shim]
        command = ["g++", *options, "-x", "c++", "-", "-o", f"{folder}/kernels.so"]
        subprocess.run(command, input=code + exports, text=True, check=True)
        return ctypes.CDLL(f"{folder}/kernels.so")

"""NVIDIA's compiler, which needs no GPU, accepts every kernel."""

import ctypes
import os
import re
import sys
from functools import cache
from pathlib import Path

import pytest

from deepexhaustive import kernels as fused

FOLDER = Path(fused.__file__).with_name("gpu")
# The major version of CUDA that compiles for each: P100, V100, T4 and H100.
ARCHITECTURES = {"sm_60": 12, "sm_70": 12, "sm_75": 13, "sm_90": 13}


@cache
def load_nvrtc(major):
    pattern = f"nvidia/*/lib/libnvrtc.so.{major}"
    found = [path for root in sys.path for path in Path(root).glob(pattern)]
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("run make .venv/.nvrtc")
    ctypes.CDLL(str(next(found[0].parent.glob("libnvrtc-builtins.so.*"))))
    return ctypes.CDLL(str(found[0]))


def build(source, architecture):
    """The compiler's messages, and the machine code."""

    def read(what):
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        contents = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, contents)
        return contents.raw

    nvrtc, program = load_nvrtc(ARCHITECTURES[architecture]), ctypes.c_void_p()
    options = [f"-arch={architecture}".encode(), b"-ftz=true"]
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, None, 0, None, None) == 0
    nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options))
    messages, code = read("ProgramLog").rstrip(b"\0").decode(), read("CUBIN")
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return messages, code


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.glob("*.cu")))
def test_kernels_compile_without_a_warning(name, architecture):
    source = (FOLDER / "common.cuh").read_bytes() + (FOLDER / name).read_bytes()
    messages, code = build(source, architecture)
    assert [line for line in messages.splitlines() if "Architectures prior to" not in line] == []
    kernels = re.findall(rb"^KERNEL (\w+)", source, re.M)
    assert kernels and all(b".text.%b\0" % kernel in code for kernel in kernels)


def test_a_host_function_is_refused():
    messages, code = build(b"__global__ void wrong() { rand(); }", "sm_90")
    assert "rand" in messages and not code

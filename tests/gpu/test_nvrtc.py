"""NVIDIA's compiler, which needs no GPU, accepts every kernel."""

import ctypes
import os
import re
import sys
from pathlib import Path

import pytest

from deepexhaustive.model import fused

FOLDER = Path(fused.__file__).with_name("gpu")


@pytest.fixture(scope="module")
def nvrtc():
    found = [path for root in sys.path for path in Path(root).glob("nvidia/*/lib/libnvrtc.so.*")]
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("run make .venv/.nvrtc")
    ctypes.CDLL(str(next(found[0].parent.glob("libnvrtc-builtins.so.*"))))
    return ctypes.CDLL(str(found[0]))


def build(nvrtc, source, architecture):
    """The compiler's messages, and the machine code."""

    def read(what):
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        contents = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, contents)
        return contents.raw

    program, options = ctypes.c_void_p(), [f"-arch={architecture}".encode(), b"-ftz=true"]
    assert nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, None, 0, None, None) == 0
    nvrtc.nvrtcCompileProgram(program, len(options), (ctypes.c_char_p * len(options))(*options))
    messages, code = read("ProgramLog").rstrip(b"\0").decode(), read("CUBIN")
    nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
    return messages, code


@pytest.mark.parametrize("architecture", ["sm_75", "sm_90"])
@pytest.mark.parametrize("name", sorted(path.name for path in FOLDER.glob("*.cu")))
def test_kernels_compile_without_a_warning(nvrtc, name, architecture):
    source = (FOLDER / "common.cuh").read_bytes() + (FOLDER / name).read_bytes()
    messages, code = build(nvrtc, source, architecture)
    assert messages == ""
    kernels = re.findall(rb"^KERNEL (\w+)", source, re.M)
    assert kernels and all(b".text.%b\0" % kernel in code for kernel in kernels)


def test_a_host_function_is_refused(nvrtc):
    messages, code = build(nvrtc, b"__global__ void wrong() { rand(); }", "sm_90")
    assert "rand" in messages and not code

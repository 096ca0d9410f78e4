import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from deepexhaustive.errors import Error
from deepexhaustive.runtime.files import remove_drafts
from deepexhaustive.runtime.tensors import open_tensors, save_tensors, unpack_words

# The limit on a file's size kills the process while safetensors writes.
KILLED_WHILE_SAVING = """
import pathlib, resource, signal, sys
import numpy
from deepexhaustive.runtime.tensors import save_tensors

signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
save_tensors(pathlib.Path(sys.argv[1]), "model", {}, {"w": numpy.ones(1000)})
"""


def read(path):
    with open_tensors(path, "model") as (_, arrays):
        return arrays


def test_a_kill_while_saving_leaves_the_old_file_and_only_drafts_that_we_find(tmp_path):
    path = tmp_path / "model"
    save_tensors(path, "model", {}, {"w": np.zeros(1)})
    assert list(tmp_path.iterdir()) == [path]
    command = [sys.executable, "-B", "-c", KILLED_WHILE_SAVING, path]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode < 0
    assert len(list(tmp_path.iterdir())) > 1
    remove_drafts(path)
    assert list(tmp_path.iterdir()) == [path]
    assert read(path)["w"].tolist() == [0]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_value_that_is_not_finite_is_refused(tmp_path, dtype, value):
    save_tensors(tmp_path / "m", "model", {}, {"bias": np.array([1, value, 2], dtype)})
    with pytest.raises(Error, match="m: is damaged; 'bias' has values that are not finite"):
        read(tmp_path / "m")


def test_empty_arrays_and_the_largest_values_are_kept(tmp_path):
    limits = np.finfo(np.float32)
    arrays = {"none": np.zeros((0, 3), np.float32), "ends": np.array([limits.min, limits.max])}
    save_tensors(tmp_path / "m", "model", {}, arrays)
    np.testing.assert_equal(read(tmp_path / "m"), arrays)


@pytest.mark.parametrize(
    "header",
    [
        *(json.dumps({"kind": "model", "format_version": v}) for v in ("1", None, [], True, 0.5)),
        *('{"kind": "model"}', '{"kind": ["model"]}', "[]", "null", "{"),
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_a_header_of_the_wrong_shape_is_one_line(tmp_path, header):
    save_file({}, tmp_path / "m", {"deepexhaustive": header})
    with pytest.raises(Error, match=r"m: not a [^\n]*\Z"):
        read(tmp_path / "m")


@pytest.mark.parametrize("words", [b'"abc"', b"[1]", b'[["a"]]', b'{"a": 1}', b"\xff"])
def test_words_must_be_a_list_of_strings(tmp_path, words):
    save_tensors(tmp_path / "m", "model", {}, {"words": np.frombuffer(words, np.uint8)})
    with pytest.raises(Error, match="damaged"), open_tensors(tmp_path / "m", "model") as opened:
        unpack_words(opened[1]["words"])

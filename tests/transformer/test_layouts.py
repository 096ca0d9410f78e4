"""Files that PyTorch and `transformers` wrote, in the layouts of the models that people name."""

import json
import pickle
import shutil
import subprocess
import sys
import zipfile
from contextlib import suppress
from importlib.util import find_spec

import numpy as np
import pytest

from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.transformer.bert import Transformer
from deepexhaustive.transformer.hub import locate
from deepexhaustive.transformer.operations import operations_of
from deepexhaustive.transformer.pieces import Splitter
from tests.transformer.mock_hub import mock_hub
from tests.transformer.write_layouts import LAYOUTS, SENTENCE, reference

EXPECTED = json.loads((LAYOUTS / "expected.json").read_text())
ZIP, LEGACY = "biolinkbert", "biobert-v1.1"
needs_transformers = pytest.mark.skipif(
    not (find_spec("transformers") and find_spec("torch")),
    reason="needs requirements/comparison.txt",
)


def encode(name, engine="stock", layers=0):
    """The pieces of SENTENCE, and its words' states in the last layer."""
    pretrained = locate(name)
    pieces = Splitter(pretrained, Splitter(pretrained).suitable_case()).split([SENTENCE])
    with chainer.using_config("train", False):
        model = Transformer(pretrained, layers)
        return pieces, model(pieces, operations_of(choose_engine(engine)), 1).array


def assert_agree(found, ids, states):
    pieces, words = found
    assert pieces.ids.tolist() == ids
    means = [np.array(states)[pieces.words == k].mean(axis=0) for k in range(len(SENTENCE))]
    np.testing.assert_allclose(words, means, atol=1e-5)


def with_weights(folder, content, layout=ZIP):
    shutil.copytree(LAYOUTS / layout, folder, dirs_exist_ok=True)
    (folder / "pytorch_model.bin").write_bytes(content)
    return folder


@pytest.mark.parametrize("layout", EXPECTED)
def test_each_loads_by_name_and_gives_the_stored_states_of_transformers(tmp_path, layout):
    with mock_hub(tmp_path) as hub:
        shutil.copytree(LAYOUTS / layout, hub.root / "lab" / layout)
        for engine in ("stock", "fused"):
            assert_agree(encode(f"lab/{layout}", engine), **EXPECTED[layout])


@needs_transformers
@pytest.mark.parametrize("layout", EXPECTED)
def test_each_layer_agrees_with_the_installed_transformers(layout):
    options = {"do_lower_case": False} if layout.startswith(("biobert", "gbert")) else {}
    ids, layers = reference(LAYOUTS / layout, **options)
    for depth, states in enumerate(layers, 1):
        assert_agree(encode(LAYOUTS / layout, layers=depth), ids, states)


def test_reading_pytorchs_files_imports_no_pytorch():
    program = (
        "import sys; from deepexhaustive.transformer import hub, weights;"
        "weights.StoredWeights(hub.locate(sys.argv[1])); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program, LAYOUTS / ZIP]) == b"False\n"


@pytest.mark.parametrize(("file", "tolerance"), [("one-storage.bin", 0), ("bfloat16.bin", 0.05)])
def test_shared_storage_protocol_4_and_bfloat16(tmp_path, file, tolerance):
    folder = with_weights(tmp_path, (LAYOUTS / "pickles" / file).read_bytes())
    np.testing.assert_allclose(encode(folder)[1], encode(LAYOUTS / ZIP)[1], rtol=0, atol=tolerance)


@pytest.mark.parametrize("file", ["object-zip.bin", "object-legacy.bin"])
def test_a_file_that_names_another_object_is_refused(tmp_path, file):
    with pytest.raises(Error, match=r"bin: contains the object 'argparse.Namespace', and not only"):
        encode(with_weights(tmp_path, (LAYOUTS / "pickles" / file).read_bytes()))


@pytest.mark.parametrize("protocol", range(6))
def test_nothing_in_a_pickle_is_called(tmp_path, protocol):
    class Touching:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    with zipfile.ZipFile(tmp_path / "zip", "w") as archive:
        archive.writestr("archive/data.pkl", content := pickle.dumps(Touching(), protocol))
    for each in (content, (tmp_path / "zip").read_bytes()):
        with pytest.raises(Error, match=r"io\.open|PyTorch did not write it"):
            encode(with_weights(tmp_path / "model", each))
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("layout", [ZIP, LEGACY])
@pytest.mark.parametrize("kept", [0, 0.01, 0.2, 0.999])
def test_a_file_that_was_cut_short_is_named(tmp_path, layout, kept):
    content = (LAYOUTS / layout / "pytorch_model.bin").read_bytes()
    with pytest.raises(Error, match=r"pytorch_model.bin: is damaged"):
        encode(with_weights(tmp_path, content[: int(kept * len(content))], layout))


def test_a_tensor_may_not_reach_beyond_its_storage(tmp_path):
    content = (LAYOUTS / ZIP / "pytorch_model.bin").read_bytes()
    table_shape = b"K\x80K\x08\x86"  # (128, 8)
    assert content.count(table_shape) == 1
    with pytest.raises(Error, match="a tensor reaches beyond its data"):
        encode(with_weights(tmp_path, content.replace(table_shape, b"K\x81K\x08\x86")))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("layout", [ZIP, LEGACY])
def test_any_changed_byte_gives_weights_or_a_message(tmp_path, layout):
    """A change within a number cannot be noticed. No other exception is accepted."""
    content, random = (
        (LAYOUTS / layout / "pytorch_model.bin").read_bytes(),
        np.random.default_rng(0),
    )
    pretrained = locate(with_weights(tmp_path, content, layout))
    for _ in range(150):
        changed = bytearray(content)
        changed[random.integers(-4000, 4000)] = random.integers(256)
        (tmp_path / "pytorch_model.bin").write_bytes(changed)
        with suppress(Error):
            assert len(Transformer(pretrained).layers) == 2

import gzip
import lzma
import os
from pathlib import Path

import numpy as np
import pytest

from deepexhaustive.documents import from_tokens
from deepexhaustive.errors import Error
from deepexhaustive.formats import write
from deepexhaustive.recipes import ASSETS
from deepexhaustive.runs.headers import MODEL_NAME
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.vectors import loading
from deepexhaustive.vectors.loading import BUNDLED, open_vectors
from tests import toy

WORDS, VALUES = ["cell", "κB", "7"], np.array([[1, -2.5], [0.25, 3], [4, 5]], np.float32)
ROWS = "".join(f"{w} {a} {b}\n" for w, (a, b) in zip(WORDS, VALUES, strict=True)).encode()
BINARY = [w.encode() + b" " + v.tobytes() for w, v in zip(WORDS, VALUES, strict=True)]
FILES = {
    "text.txt": b"3 2\n" + ROWS,
    "crlf.txt": (b"3 2\n" + ROWS).replace(b"\n", b"\r\n"),
    "cr.txt": ROWS.replace(b"\n", b"\r"),
    "repeats.txt": b"4 2\n" + ROWS + b"cell 9 9\n",
    "headerless.txt": ROWS,
    "marked.txt": b"\xef\xbb\xbf" + ROWS,
    "spaced.txt": b"\xef\xbb\xbf3 2\n\n" + ROWS.replace(b" ", b"\t ") + b" \n\n",
    "headerless.txt.gz": gzip.compress(ROWS),
    "binary.vec": b"3 2\n" + b"\n".join(BINARY),
    "binary.bin.xz": lzma.compress(b"3 2\n" + b"".join(BINARY)),
}
DAMAGED = {
    "empty.txt": b"",
    "prose.txt": b"Not vectors at all.\n",
    "short.bin": b"3 2\n" + b"".join(BINARY)[:-3],
    "short.txt.gz": gzip.compress(ROWS)[:-12],
    "huge.bin": b"99999999999 200\nword " + bytes(800),
    "cut-in-a-row.txt": ROWS + b"last 1",
    "cut-after-a-row.txt": b"4 2\n" + ROWS,
    "nan.txt": b"a 1 nan\n",
    "foreign.safetensors": b"\0" * 40,
}


@pytest.mark.parametrize("name", FILES)
def test_every_layout_reads_alike(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    vectors = open_vectors(tmp_path / name)
    assert vectors.words == WORDS
    np.testing.assert_array_equal(vectors.look_up(WORDS), VALUES)


@pytest.mark.parametrize("name", DAMAGED)
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(DAMAGED[name])
    with pytest.raises(Error, match=name):
        open_vectors(tmp_path / name)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (ROWS + b"\nlast 1\n", "v.txt, line 5: expected a word and 2 numbers"),
        (b"3 1\n" + ROWS, "v.txt, line 2: expected a word and 1 numbers"),
        (b"<html>\n", "v.txt, line 1: expected a word and its vector's numbers"),
        (ROWS + b"big 1 1e99\n", "v.txt: the vector of 'big' is not finite"),
        (ROWS.decode().encode("utf-16"), "v.txt: is UTF-16 text"),
    ],
)
def test_a_fault_in_a_text_file_is_located(tmp_path, content, message):
    (tmp_path / "v.txt").write_bytes(content)
    with pytest.raises(Error, match=message):
        open_vectors(tmp_path / "v.txt")


def test_a_tilde_means_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "v.txt").write_bytes(ROWS)
    assert open_vectors("~/v.txt").source == str(tmp_path / "v.txt")
    with pytest.raises(Error, match="no such file"):
        open_vectors("~no-such-user/v.txt")


@pytest.fixture
def large(tmp_path, monkeypatch):
    """A file that counts as large."""
    monkeypatch.setattr(loading, "CACHED_FROM_BYTES", 0)
    monkeypatch.setattr(loading, "cache_folder", lambda: tmp_path / "cache")
    (tmp_path / "v.txt").write_bytes(ROWS)
    return tmp_path / "v.txt"


@pytest.mark.parametrize("suffix", ["json", "npy"])
@pytest.mark.parametrize("length", [0, 9, 30, -1])
def test_a_truncated_copy_is_made_again(large, suffix, length):
    open_vectors(large)
    (copy,) = large.parent.glob(f"cache/vectors/*.{suffix}")
    whole = copy.read_bytes()
    copy.write_bytes(whole[:length])
    np.testing.assert_array_equal(open_vectors(large).look_up(WORDS), VALUES)
    assert copy.read_bytes() == whole


def test_vectors_open_when_no_copy_can_be_kept(large, caplog):
    large.with_name("cache").write_text("a file where the folder should be")
    np.testing.assert_array_equal(open_vectors(large).values, VALUES)
    assert "no copy was kept" in caplog.text


def test_a_large_file_is_parsed_once_until_it_changes(large, monkeypatch):
    first = open_vectors(large)
    with monkeypatch.context() as patch:
        patch.delattr(loading, "_parse")
        assert open_vectors(large).signature == first.signature
        np.testing.assert_array_equal(open_vectors(large).values, VALUES)
    large.write_bytes(ROWS + b"new 1 1\n")
    assert open_vectors(large).words[-1] == "new"


@pytest.mark.parametrize("embed", [False, True])
def test_no_vectors_survive_a_model_file(tmp_path, embed):
    toy.train(toy.job(epochs=1, table=open_vectors("none")), tmp_path, embed_vectors=embed)
    vectors = SavedModel.load(tmp_path / MODEL_NAME).encoder.vectors
    assert (vectors.signature, vectors.words, vectors.covers("cell")) == ("none", [], False)
    np.testing.assert_array_equal(vectors.look_up(["cell", "IL-2"]), np.zeros((2, 200)))


def test_an_unknown_compound_is_the_mean_of_its_parts():
    vectors = toy.vectors()
    compound, myc, gene = vectors.look_up(["Myc-gene/zzz", "myc", "gene"])
    np.testing.assert_allclose(compound, (myc + gene) / 2)


def test_the_command_trains_both_readings_of_a_hyphen(cli, tmp_path):
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"the IL-2 gene\n" * 9 + b"rare\n"))
    (tmp_path / "keep.txt").write_text("kept\n")
    for name in ("v.safetensors", "v.bin", "v.txt"):
        cli(
            "vectors",
            tmp_path / "a.txt.gz",
            "--keep",
            tmp_path / "keep.txt",
            "--out",
            tmp_path / name,
        )
        assert set(open_vectors(tmp_path / name).words) == {
            "the",
            "IL-2",
            "IL",
            "-",
            "2",
            "gene",
            "kept",
        }
    rounded, exact = (
        open_vectors(tmp_path / n).look_up(["IL"]) for n in ("v.safetensors", "v.bin")
    )
    np.testing.assert_allclose(rounded, exact, atol=np.abs(exact).max() / 100)


@pytest.mark.parametrize("format", ["jsonl", "brat", "columns"])
def test_the_command_learns_only_the_text_of_a_corpus(cli, tmp_path, format):
    document = from_tokens("d", [(["CD4", "cells", "grow"], [(0, 1, "protein")])] * 3)
    write([document], tmp_path / "corpus", format)
    cli("vectors", tmp_path / "corpus", "--min-count", 1, "--out", tmp_path / "v.bin")
    assert sorted(open_vectors(tmp_path / "v.bin").words) == ["CD4", "cells", "grow"]


@pytest.mark.parametrize("name", BUNDLED)
def test_bundled_vectors_are_small_and_know_their_field(name):
    assert (ASSETS / f"{name}.safetensors").stat().st_size <= 12_000_000
    rows = open_vectors(name).look_up(["IL-2", "IL-4", "surgery"])
    two, four, surgery = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    assert two @ four > two @ surgery + 0.2


@pytest.mark.skipif("DEEPEXHAUSTIVE_DATA" not in os.environ, reason="needs the real samples")
@pytest.mark.parametrize(
    ("name", "shape", "first"),
    [
        ("word2vec_text/toy-model.vec", (22, 5), 0.068811),
        ("word2vec_text/high_precision.kv.txt", (2, 2), -0.000736924),
        ("word2vec_binary/high_precision.kv.bin", (2, 2), -0.000736713),
        ("word2vec_binary/embeddings.w2v", (7, 10), 0.457496),
        ("glove/test_glove.txt", (76, 50), 0.418),
    ],
)
def test_real_files(name, shape, first):
    path = Path(os.environ["DEEPEXHAUSTIVE_DATA"]).parent / "formats" / name
    if not path.exists():
        pytest.skip("no samples beside the corpora")
    values = open_vectors(path).values
    assert (values.shape, values[0, 0]) == (shape, pytest.approx(first, rel=1e-5))

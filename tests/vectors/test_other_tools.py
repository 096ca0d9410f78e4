"""Files of vectors as gensim, fastText and the archivers write them."""

import bz2
import gzip
import lzma
import pickle
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from gensim.models import FastText
from gensim.models.fasttext import load_facebook_vectors, save_facebook_model
from gensim.test.utils import datapath

from deepexhaustive.errors import Error
from deepexhaustive.vectors.loading import open_vectors


@pytest.fixture(scope="module")
def model():
    sentences = [["the", "κB", "cell", "binds", "the", "cell"]] * 3
    return FastText(sentences, vector_size=4, min_count=1, bucket=20, workers=1)


@pytest.fixture
def binary(model, tmp_path):
    save_facebook_model(model, str(tmp_path / "v.bin"))
    return (tmp_path / "v.bin").read_bytes()


@pytest.mark.parametrize(
    ("name", "pack"),
    [("v.bin", bytes), ("v.gz", gzip.compress), ("v.XZ", lzma.compress), ("v.bz2", bz2.compress)],
)
def test_fasttext_gives_the_vector_of_each_word(model, binary, tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(binary))
    vectors = open_vectors(tmp_path / name)
    assert sorted(vectors.words) == ["binds", "cell", "the", "κB"]
    np.testing.assert_allclose(vectors.values, model.wv[vectors.words], atol=1e-7)


def test_a_model_by_fasttext_itself_agrees_with_its_text_file():
    binary, text = (open_vectors(datapath(f"toy-model.{suffix}")) for suffix in ("bin", "vec"))
    assert sorted(binary.words) == sorted(text.words)
    np.testing.assert_allclose(binary.look_up(text.words), text.values, atol=1e-4)


def test_fasttext_from_before_its_magic_number_is_read():
    path = datapath("lee_fasttext.bin")
    np.testing.assert_array_equal(open_vectors(path).values, load_facebook_vectors(path).vectors)


def test_fasttext_cut_before_the_end_of_its_vectors_is_refused(binary, tmp_path):
    unread = 17 + 4 * 4 * 4  # the output matrix and its header
    for length in range(4, len(binary) - unread, 5):
        (tmp_path / "cut.bin").write_bytes(binary[:length])
        with pytest.raises(Error, match=r"cut\.bin: .*cut short"):
            open_vectors(tmp_path / "cut.bin")


def test_a_fasttext_classifier_is_named(binary, tmp_path):
    (tmp_path / "v.bin").write_bytes(binary[:72] + struct.pack("<i", 2) + binary[76:])  # labels
    with pytest.raises(Error, match="is a fastText classifier"):
        open_vectors(tmp_path / "v.bin")


@pytest.mark.parametrize("name", ["v.kv", "v.model", "v.model.gz", "v.bin"])
def test_gensims_own_files_are_named_as_pickles(model, tmp_path, name):
    (model.wv if name == "v.kv" else model).save(str(tmp_path / name))
    with pytest.raises(Error, match=r"is a pickle.*save_word2vec_format"):
        open_vectors(tmp_path / name)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_nothing_is_unpickled(tmp_path, protocol):
    class Touching:
        def __reduce__(self):
            return Path.touch, (tmp_path / "unpickled",)

    (tmp_path / "v.kv").write_bytes(pickle.dumps(Touching(), protocol))
    with pytest.raises(Error):
        open_vectors(tmp_path / "v.kv")
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        ("zip", "v.zip", "is a zip archive; unpack it"),
        ("tar", "v.tar", "is a tar archive; unpack it"),
        ("gztar", "bio_nlp_vec.tar.gz", "is a tar archive; unpack it"),
        ("xztar", "v.tar.xz", "is a tar archive; unpack it"),
        ("gztar", "v.tgz", "is a compressed file or archive; unpack it"),
    ],
)
def test_an_archive_is_named(model, tmp_path, kind, name, message):
    (tmp_path / "inside").mkdir()
    model.wv.save_word2vec_format(tmp_path / "inside" / "v.bin", binary=True)
    archive = shutil.make_archive(tmp_path / "archive", kind, tmp_path, "inside")
    with pytest.raises(Error, match=message):
        open_vectors(Path(archive).rename(tmp_path / name))


def test_a_matrix_without_words_is_named(model, tmp_path):
    np.save(tmp_path / "v.kv.vectors.npy", model.wv.vectors)
    with pytest.raises(Error, match="NumPy matrix"):
        open_vectors(tmp_path / "v.kv.vectors.npy")


def test_a_word2vec_file_is_read_whatever_its_suffix(model, tmp_path):
    model.wv.save_word2vec_format(tmp_path / "v.model", binary=True)
    np.testing.assert_array_equal(open_vectors(tmp_path / "v.model").values, model.wv.vectors)

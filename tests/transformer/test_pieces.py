"""From words to pieces: odd words, windows, and the older files of a tokenizer."""

import json

import numpy as np
import pytest

from deepexhaustive.errors import Error
from deepexhaustive.transformer.hub import locate
from deepexhaustive.transformer.pieces import CONTEXT, Splitter
from tests.transformer.tiny import FAMILIES, write_transformer

each_family = pytest.mark.parametrize("family", FAMILIES)
TEXT = ["the", "Paris", "cat's", "IL-2", "Århus", "αβ", "猫猫", "[SEP]", "</s>"]


def spelled(splitter, *words):
    return list(map(splitter.tokenizer.id_to_token, splitter.split([words]).ids.tolist()))


@pytest.mark.parametrize(
    ("family", "expected"),
    [
        ("bert", "[CLS] the cat ##s [SEP] [CLS] Paris [SEP]"),
        ("roberta", "<s> Ġthe Ġcat s </s> <s> ĠParis </s>"),
        ("xlm-roberta", "<s> ▁the ▁cat s </s> <s> ▁Paris </s>"),
    ],
)
def test_sentences_lie_end_to_end(tmp_path, family, expected):
    splitter = Splitter(locate(write_transformer(tmp_path, family)))
    pieces = splitter.split([["the", "cats"], [], ["Paris"]])
    assert list(map(splitter.tokenizer.id_to_token, pieces.ids.tolist())) == expected.split()
    assert pieces.offsets.tolist() == [0, 5, 8]
    assert pieces.positions.tolist() == [0, 1, 2, 3, 4, 0, 1, 2]
    assert pieces.words.tolist() == [CONTEXT, 0, 1, 1, CONTEXT, CONTEXT, 2, CONTEXT]
    assert splitter.count(["the", "cats"]) == 5


@each_family
def test_every_word_has_some_pieces_but_not_too_many(tmp_path, family):
    splitter = Splitter(locate(write_transformer(tmp_path, family)))
    odd = ["\u200b", "\0", "", " ", "\ud800", "a\udfffb", "\u0301", "שלום", "👩‍🔬", "a-" * 10**6]
    words = splitter.split([odd]).words
    counts = np.bincount(words[words != CONTEXT])
    assert len(counts) == len(odd)
    assert (counts.min(), counts.max()) == (1, 126 // 8)


@each_family
def test_text_that_spells_a_special_token_stays_text(tmp_path, family):
    splitter = Splitter(locate(write_transformer(tmp_path, family)))
    for word in ("[SEP]", "[CLS]", "[PAD]", "<s>", "</s>", "x<pad>y", "<s><s>"):
        inner = spelled(splitter, word)[1:-1]
        assert [letter for piece in inner if (letter := piece.lstrip("#Ġ▁"))] == list(word)


@pytest.mark.parametrize("seed", range(30))
def test_each_word_is_taken_from_one_window_with_context(tmp_path, seed):
    random = np.random.default_rng(seed)
    positions = int(random.integers(10, 100))
    splitter = Splitter(
        locate(write_transformer(tmp_path, FAMILIES[seed % 3], positions=positions))
    )
    longest = random.integers(2, 15)
    sentence = ["".join(random.choice(list("abc"), n)) for n in random.integers(1, longest, 150)]
    alone = [splitter.split([[word]]).ids[1:-1] for word in sentence]
    pieces = splitter.split([sentence])
    taken, whole = pieces.words != CONTEXT, np.concatenate(alone)
    assert pieces.ids[taken].tolist() == whole.tolist()
    assert pieces.words[taken].tolist() == [k for k, ids in enumerate(alone) for _ in ids]
    assert len(pieces.ids) < 4 * len(whole)

    done, margin = 0, (positions - 2) // 8
    for start, end in zip(pieces.offsets, pieces.offsets[1:], strict=False):
        assert end - start <= positions
        inner, own = pieces.ids[start + 1 : end - 1], np.flatnonzero(taken[start + 1 : end - 1])
        assert inner.tolist() == whole[done - own[0] :][: len(inner)].tolist()
        assert own[0] > 0 or done == 0 or margin == 1
        done += len(own)
        assert len(inner) - own[-1] > margin or done == len(whole)


def test_a_sentence_that_just_fits_is_one_window(tmp_path):
    splitter = Splitter(locate(write_transformer(tmp_path, "roberta", positions=20)))
    assert splitter.split([["cat"] * 18]).offsets.tolist() == [0, 20]
    assert splitter.split([["cat"] * 19]).offsets.tolist() == [0, 20, 40]


def test_a_tokenizers_own_padding_and_truncation_are_off(tmp_path):
    path = write_transformer(tmp_path) / "tokenizer.json"
    expected = spelled(Splitter(locate(tmp_path)), *TEXT)
    padding = {"strategy": {"Fixed": 9}, "direction": "Right", "pad_to_multiple_of": None}
    padding |= {"pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"}
    truncation = {"max_length": 3, "strategy": "LongestFirst", "stride": 0}
    changes = {"padding": padding, "truncation": truncation}
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
    assert spelled(Splitter(locate(tmp_path)), *TEXT) == expected


def to_older_files(folder, **options):
    model = json.loads((folder / "tokenizer.json").read_text())["model"]
    (folder / "tokenizer.json").unlink()
    if "merges" in model:
        (folder / "vocab.json").write_text(json.dumps(model["vocab"]), **options)
        name, lines = "merges.txt", ["#version: 0.2", *model["merges"]]
    else:
        name, lines = "vocab.txt", model["vocab"]
    (folder / name).write_text("".join(f"{line}\n" for line in lines), **options)


@pytest.mark.parametrize("family", ["bert", "roberta"])
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_the_older_files_give_the_same_pieces(tmp_path, family, encoding, newline):
    expected = Splitter(locate(write_transformer(tmp_path, family))).split([TEXT]).ids
    to_older_files(tmp_path, encoding=encoding, newline=newline)
    assert Splitter(locate(tmp_path)).split([TEXT]).ids.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("words", "options", "expected"),
    [
        (["Gene", "gene"], {"do_lower_case": True}, ["gene"]),
        (["gene"], {"do_lower_case": False}, ["G", "##e", "##n", "##e"]),
        (["Gene", "gene"], {}, ["Gene"]),
        (["gene"], {}, ["gene"]),
    ],
)
def test_case_follows_the_options_or_else_the_vocabulary(tmp_path, words, options, expected):
    to_older_files(write_transformer(tmp_path, words=words), encoding="utf-8")
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(options))
    assert spelled(Splitter(locate(tmp_path)), "Gene")[1:-1] == expected


@each_family
@pytest.mark.parametrize("lowers", [False, True])
def test_a_cased_vocabulary_keeps_case_whatever_its_tokenizer_does(tmp_path, family, lowers):
    path = write_transformer(tmp_path, family) / "tokenizer.json"
    cased = spelled(Splitter(locate(tmp_path)), "Paris", "Århus")
    lower = spelled(Splitter(locate(tmp_path)), "paris", "århus")
    if lowers:
        description = json.loads(path.read_text())
        steps = filter(None, [description["normalizer"], {"type": "Lowercase"}])
        normalizer = {"type": "Sequence", "normalizers": list(steps)}
        path.write_text(json.dumps(description | {"normalizer": normalizer}))
    pretrained = locate(tmp_path)
    assert Splitter(pretrained).suitable_case() == ("keep" if lowers else "auto")
    for case, expected in (("keep", cased), ("lower", lower), ("auto", lower if lowers else cased)):
        assert spelled(Splitter(pretrained, case), "Paris", "Århus") == expected


@pytest.mark.parametrize(("lowers", "suitable"), [(True, "auto"), (False, "lower")])
def test_an_uncased_vocabulary_reads_lower_case(tmp_path, lowers, suitable):
    (write_transformer(tmp_path) / "tokenizer.json").unlink()
    (tmp_path / "vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]\nген\n##ы\n", "utf-8")
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": lowers}))
    assert Splitter(locate(tmp_path)).suitable_case() == suitable
    assert spelled(Splitter(locate(tmp_path), suitable), "Гены")[1:-1] == ["ген", "##ы"]


def test_a_vocabulary_of_another_kind_is_refused(tmp_path):
    (write_transformer(tmp_path) / "tokenizer.json").unlink()
    (tmp_path / "vocab.txt").write_text("the 1000\ncat 20\n")
    with pytest.raises(Error, match=r"vocab.txt: is damaged \(it lacks '\[CLS\]'\)"):
        Splitter(locate(tmp_path))

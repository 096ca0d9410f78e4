"""The network against BERT's equations, its gradients, and its stored weights."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.errors import Error
from deepexhaustive.framework import F, chainer
from deepexhaustive.model.weights import seeded_chainer
from deepexhaustive.transformer.bert import Transformer
from deepexhaustive.transformer.hub import locate
from deepexhaustive.transformer.operations import operations_of
from deepexhaustive.transformer.pieces import Splitter
from tests.transformer.tiny import FAMILIES, write_transformer

SENTENCES = [["the", "cat", "sat"], ["Paris"], ["IL-2", "gene", "\u200b", "in", "αβ-cells"] * 4]
each_engine = pytest.mark.parametrize("engine", ["stock", "fused"])


def load(folder):
    pretrained = locate(folder)
    return Transformer(pretrained), Splitter(pretrained)


def encode(folder, sentences=SENTENCES, engine="fused", layers=2):
    model, splitter = load(folder)
    with chainer.using_config("train", False), chainer.no_backprop_mode():
        return model(splitter.split(sentences), operations_of(choose_engine(engine)), layers).array


def by_the_equations(folder, ids):
    """Each layer's states for one window, in float64 and straight from the files."""
    config = json.loads((folder / "config.json").read_text())
    stored = load_file(folder / "model.safetensors")
    w = {name.split(".", 1)[1]: array.astype(float) for name, array in stored.items()}

    def linear(name, x):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(name, x):
        deviation = np.sqrt(x.var(1, keepdims=True) + config["layer_norm_eps"])
        x = (x - x.mean(1, keepdims=True)) / deviation
        return x * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    positions = np.arange(len(ids)) + (0 if config["model_type"] == "bert" else 2)
    rows = {"word": ids, "position": positions, "token_type": 0}
    h = norm("embeddings", sum(w[f"embeddings.{k}_embeddings.weight"][v] for k, v in rows.items()))
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        by_head = [
            np.hsplit(linear(f"{layer}.attention.self.{part}", h), config["num_attention_heads"])
            for part in ("query", "key", "value")
        ]
        x = [softmax(q @ k.T / q.shape[1] ** 0.5, 1) @ v for q, k, v in zip(*by_head, strict=True)]
        x = linear(f"{layer}.attention.output.dense", np.hstack(x))
        h = norm(f"{layer}.attention.output", h + x)
        x = linear(f"{layer}.intermediate.dense", h)
        x = linear(f"{layer}.output.dense", x * (1 + erf(x / 2**0.5)) / 2)
        h = norm(f"{layer}.output", h + x)
        yield h


@each_engine
@pytest.mark.parametrize("family", FAMILIES)
def test_a_word_is_the_mean_of_its_pieces_in_the_last_layers(tmp_path, family, engine):
    folder = write_transformer(tmp_path, family, layers=3)
    expected = []
    for sentence in SENTENCES:
        pieces = Splitter(locate(folder)).split([sentence])
        h = np.mean(list(by_the_equations(folder, pieces.ids))[-2:], axis=0)
        expected += [h[pieces.words == k].mean(axis=0) for k in range(len(sentence))]
    np.testing.assert_allclose(encode(folder, engine=engine), expected, atol=1e-5)


@pytest.mark.parametrize(("asked", "run"), [(1, 1), (2, 2), (0, 3), (9, 3)])
def test_only_the_lowest_layers_are_run(tmp_path, asked, run):
    pretrained = locate(write_transformer(tmp_path, layers=3))
    pieces = Splitter(pretrained).split([["the", "cat"]])
    with chainer.using_config("train", False):
        found = Transformer(pretrained, asked)(pieces, operations_of(choose_engine("fused")), 1)
    expected = list(by_the_equations(tmp_path, pieces.ids))[run - 1][1:-1]
    np.testing.assert_allclose(found.array, expected, atol=1e-5)


@each_engine
def test_a_word_of_a_long_sentence_is_read_in_its_own_window(tmp_path, engine):
    folder, sentence = write_transformer(tmp_path, positions=18), list("abcdefghijklmnopqrstuvwxyz")
    first, last = np.split(encode(folder, [sentence[:16], sentence[10:]], engine), 2)
    expected = np.vstack([first[:14], last[4:]])
    np.testing.assert_allclose(encode(folder, [sentence], engine), expected, atol=1e-5)


def loss_and_gradients(model, pieces, engine, seed=0):
    model.cleargrads()
    with seeded_chainer(seed):
        y = model(pieces, operations_of(choose_engine(engine)), 2)
    loss = F.sum(y * np.random.default_rng(0).standard_normal(y.shape, np.float32))
    loss.backward()
    return loss.item(), {name: parameter.grad for name, parameter in model.namedparams()}


def test_gradients_under_dropout_match_finite_differences(tmp_path):
    model, splitter = load(write_transformer(tmp_path, layers=2, width=8))
    pieces = splitter.split(SENTENCES)
    gradients = loss_and_gradients(model, pieces, "fused")[1]
    for name, parameter in model.namedparams():
        norm, before = np.linalg.norm(gradients[name]), parameter.array
        losses = []
        for step in (0.01, -0.01):
            parameter.array = before + step * gradients[name] / norm
            losses.append(loss_and_gradients(model, pieces, "fused")[0])
        parameter.array = before
        assert (losses[0] - losses[1]) / 0.02 == pytest.approx(norm, rel=0.01), name


def test_the_engines_agree_under_dropout_which_the_seed_fixes(tmp_path):
    model, splitter = load(write_transformer(tmp_path))
    pieces = splitter.split(SENTENCES)
    loss, gradients = loss_and_gradients(model, pieces, "stock")
    fused_loss, fused_gradients = loss_and_gradients(model, pieces, "fused")
    assert fused_loss == pytest.approx(loss, rel=1e-4)
    for name, g in gradients.items():
        np.testing.assert_allclose(fused_gradients[name], g, atol=1e-4 * abs(g).max(), err_msg=name)
    assert loss_and_gradients(model, pieces, "fused")[0] == fused_loss
    assert loss_and_gradients(model, pieces, "fused", seed=1)[0] != pytest.approx(loss, rel=1e-3)


def test_the_table_of_pieces_is_no_parameter(tmp_path):
    small = load(write_transformer(tmp_path / "small"))[0]
    large = load(write_transformer(tmp_path / "large", words=[f"w{k}" for k in range(500)]))[0]
    assert small.count_params() == large.count_params()


def rewrite(folder, change):
    save_file(change(load_file(folder / "model.safetensors")), folder / "model.safetensors")


def test_old_names_no_prefix_and_shards_give_the_same_states(tmp_path):
    expected = encode(write_transformer(tmp_path))
    weights = {
        name[5:].replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): array
        for name, array in load_file(tmp_path / "model.safetensors").items()
    }
    weights["embeddings.position_ids"] = np.arange(128)
    (tmp_path / "model.safetensors").unlink()
    places = {name: f"model-0000{k % 2 + 1}-of-00002.safetensors" for k, name in enumerate(weights)}
    for shard in set(places.values()):
        save_file({n: a for n, a in weights.items() if places[n] == shard}, tmp_path / shard)
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    np.testing.assert_array_equal(encode(tmp_path), expected)


def test_half_precision_is_read_exactly(tmp_path):
    def eighths(weights):  # which all three types can represent
        return {name: np.round(8 * array) / 8 for name, array in weights.items()}

    rewrite(write_transformer(tmp_path), eighths)
    expected, path = encode(tmp_path), tmp_path / "model.safetensors"
    weights = load_file(path)
    save_file({name: array.astype(np.float16) for name, array in weights.items()}, path)
    np.testing.assert_array_equal(encode(tmp_path), expected)

    save_file({n: (a.view(np.uint32) >> 16).astype(np.uint16) for n, a in weights.items()}, path)
    content = path.read_bytes()
    end = 8 + int.from_bytes(content[:8], "little")
    header = content[8:end].replace(b'"U16"', b'"BF16"')
    path.write_bytes(len(header).to_bytes(8, "little") + header + content[end:])
    np.testing.assert_array_equal(encode(tmp_path), expected)


BIAS, TABLE = "bert.encoder.layer.1.output.dense.bias", "bert.embeddings.word_embeddings.weight"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda w: {n: a for n, a in w.items() if n != BIAS}, "1.output.dense.bias is missing"),
        (lambda w: w | {BIAS: w[BIAS][:5]}, r"has shape \(5,\), unlike in config.json"),
        (lambda w: w | {BIAS: w[BIAS].astype(np.int8)}, "is quantised to I8"),
        (lambda w: w | {TABLE: w[TABLE][:50]}, "tokenizer has more pieces than its weights"),
    ],
)
def test_weights_that_do_not_fit_are_refused(tmp_path, change, message):
    rewrite(write_transformer(tmp_path), change)
    with pytest.raises(Error, match=message):
        encode(tmp_path)


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json", "config.json"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_file_that_was_cut_short_is_named(tmp_path, file, kept):
    content = (write_transformer(tmp_path) / file).read_bytes()
    (tmp_path / file).write_bytes(content[: int(kept * len(content))])
    with pytest.raises(Error, match=rf"{file}: is damaged \(.*\); download or copy it again"):
        encode(tmp_path)


@pytest.mark.parametrize("layers", [0, 3])
def test_layers_that_the_model_lacks_are_refused(tmp_path, layers):
    with pytest.raises(Error, match=f"has 2 layers, not {layers}"):
        encode(write_transformer(tmp_path), layers=layers)


def test_a_sentence_has_the_same_bits_in_any_batch(tmp_path):
    folder = write_transformer(tmp_path)
    alone = np.vstack([encode(folder, [sentence]) for sentence in SENTENCES])
    np.testing.assert_array_equal(encode(folder), alone)

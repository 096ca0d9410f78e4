"""Tiny random transformers, saved as the `transformers` library saves real ones."""

import json
import string

import numpy as np
from safetensors.numpy import save_file

FAMILIES = ("bert", "roberta", "xlm-roberta")
WORDS = ("the", "cat", "sat", "on", "mat", "in", "Paris", "gene", "cells")
LETTERS = string.ascii_letters + string.digits + string.punctuation + "æøåαβ猫"
ROBERTA_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]


def write_transformer(
    folder, family="bert", *, words=WORDS, width=24, layers=2, heads=2, positions=128, seed=0
):
    """Make a model's folder, and return it. Each of `words` is one piece; others are spelled."""
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = {"bert": _wordpiece, "roberta": _byte_pairs, "xlm-roberta": _unigram}[family]
    description = tokenizer(list(dict.fromkeys(words)))
    config = {
        "model_type": family,
        "vocab_size": len(description["model"]["vocab"]),
        "hidden_size": width,
        "num_hidden_layers": layers,
        "num_attention_heads": heads,
        "intermediate_size": 2 * width,
        "max_position_embeddings": positions + 2 * (family != "bert"),
        "type_vocab_size": 2 if family == "bert" else 1,
        "pad_token_id": int(family != "bert"),
        "layer_norm_eps": 1e-12 if family == "bert" else 1e-5,
        "hidden_act": "gelu",
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "tokenizer.json").write_text(json.dumps(description))
    prefix = "bert." if family == "bert" else "roberta."
    weights = {prefix + name: array for name, array in _weights(config, seed)}
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    return folder


def _weights(config, seed):
    random = np.random.default_rng(seed)
    width, inner = config["hidden_size"], config["intermediate_size"]

    def draw(*shape):
        return random.standard_normal(shape, np.float32)

    def linear(name, outputs, inputs):
        yield f"{name}.weight", draw(outputs, inputs) / inputs**0.5
        yield f"{name}.bias", draw(outputs) / 10

    def norm(name):
        yield f"{name}.LayerNorm.weight", 1 + draw(width) / 10
        yield f"{name}.LayerNorm.bias", draw(width) / 10

    yield "embeddings.word_embeddings.weight", draw(config["vocab_size"], width)
    yield (
        "embeddings.position_embeddings.weight",
        draw(config["max_position_embeddings"], width) / 4,
    )
    yield "embeddings.token_type_embeddings.weight", draw(config["type_vocab_size"], width) / 4
    yield from norm("embeddings")
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            yield from linear(f"{layer}.attention.{part}", width, width)
        yield from norm(f"{layer}.attention.output")
        yield from linear(f"{layer}.intermediate.dense", inner, width)
        yield from linear(f"{layer}.output.dense", width, inner)
        yield from norm(f"{layer}.output")


def _wordpiece(words):
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    model = {
        "type": "WordPiece",
        "vocab": _numbered([*specials, *LETTERS, *(f"##{c}" for c in LETTERS), *words]),
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
    }
    normalizer = {
        "type": "BertNormalizer",
        "clean_text": True,
        "handle_chinese_chars": True,
        "strip_accents": None,
        "lowercase": False,
    }
    return _tokenizer(model, specials, (2, 3), normalizer, {"type": "BertPreTokenizer"})


def _byte_pairs(words):
    # GPT-2's alphabet: a byte that does not print stands as a letter from U+0100 on.
    printed = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printed]
    letter = {b: chr(b) for b in printed} | {b: chr(256 + k) for k, b in enumerate(others)}
    spelled = ["".join(letter[byte] for byte in f" {word}".encode()) for word in words]
    merges = dict.fromkeys((word[:k], word[k]) for word in spelled for k in range(1, len(word)))
    model = {
        "type": "BPE",
        "vocab": _numbered([*ROBERTA_SPECIALS, *letter.values(), *map("".join, merges)]),
        "merges": list(map(" ".join, merges)),
    }
    cut = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    return _tokenizer(model, ROBERTA_SPECIALS, (0, 2), None, cut)


def _unigram(words):
    pieces = [[piece, -5.0] for piece in ["▁", *LETTERS, *(f"▁{word}" for word in words)]]
    vocabulary = [[special, 0.0] for special in ROBERTA_SPECIALS] + pieces
    model = {"type": "Unigram", "unk_id": 3, "vocab": vocabulary}
    cut = {"type": "Metaspace", "replacement": "▁", "add_prefix_space": True}
    return _tokenizer(model, ROBERTA_SPECIALS, (0, 2), {"type": "NFKC"}, cut)


def _numbered(pieces):
    return {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}


def _tokenizer(model, specials, ends, normalizer, pre_tokenizer):
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    first, last = ([specials[number], number] for number in ends)
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": number, "content": content, "special": True, **flags}
            for number, content in enumerate(specials)
        ],
        "normalizer": normalizer,
        "pre_tokenizer": pre_tokenizer,
        "post_processor": {"type": "BertProcessing", "cls": first, "sep": last},
        "decoder": None,
        "model": model,
    }

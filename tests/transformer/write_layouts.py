"""Write `layouts/`: tiny random models, in the file layouts of the models that they are named for.

PyTorch and `transformers` write the files, and compute the pieces and states in `expected.json`.
To write them again, install requirements/comparison.txt and run

    python -m tests.transformer.write_layouts
"""

import json
import shutil
import string
from pathlib import Path

LAYOUTS = Path(__file__).with_name("layouts")
SENTENCE = ["The", "gene", "IL-2", "is", "in", "Paris", "cells", "."]
WORDS = ["The", "the", "gene", "is", "in", "Paris", "cells"]
SIZES = {"num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 66}


def reference(folder, sentence=SENTENCE, **options):
    """A sentence's pieces, and their states in each layer, according to `transformers`."""
    import torch
    import transformers

    is_named = "model_type" in json.loads((folder / "config.json").read_text())
    model = (transformers.AutoModel if is_named else transformers.BertModel).from_pretrained(folder)
    kind = transformers.AutoTokenizer if is_named else transformers.BertTokenizer
    tokenizer = kind.from_pretrained(folder, add_prefix_space=True, **options)
    ids = tokenizer(sentence, is_split_into_words=True)["input_ids"]
    with torch.no_grad():
        layers = model.eval()(torch.tensor([ids]), output_hidden_states=True).hidden_states[1:]
    return ids, [layer[0].numpy() for layer in layers]


def _wordpiece(cased):
    letters = [*string.ascii_lowercase, *"-.2", *(string.ascii_uppercase if cased else "")]
    words = [word for word in WORDS if cased or word.islower()]
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    return [*specials, *letters, *(f"##{letter}" for letter in letters), *words]


def _write_vocabulary(folder, cased):
    (folder / "vocab.txt").write_text("".join(f"{piece}\n" for piece in _wordpiece(cased)))


def _write_bert_tokenizer(folder, cased, **options):
    from transformers import BertTokenizer

    vocabulary = {piece: number for number, piece in enumerate(_wordpiece(cased))}
    BertTokenizer(vocab=vocabulary, **options).save_pretrained(folder)


def _write_byte_pairs(folder):
    spelled = [f"Ġ{word}" for word in WORDS]
    merges = dict.fromkeys((word[:k], word[k]) for word in spelled for k in range(1, len(word)))
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *"Ġ-.2", *string.ascii_letters]
    pieces += [*map("".join, merges), "<mask>"]
    (folder / "vocab.json").write_text(json.dumps({piece: k for k, piece in enumerate(pieces)}))
    lines = ["#version: 0.2", *map(" ".join, merges)]
    (folder / "merges.txt").write_text("".join(f"{line}\n" for line in lines), "utf-8")


def _write_camembert_tokenizer(folder):
    from transformers import CamembertTokenizer

    specials = ["<s>NOTUSED", "<pad>", "</s>NOTUSED", "<unk>", "<unk>NOTUSED", "<s>", "</s>"]
    pieces = [*"▁-.2", *string.ascii_letters, *(f"▁{word}" for word in WORDS)]
    vocabulary = [(s, 0.0) for s in specials] + [(p, -5.0) for p in pieces] + [("<mask>", 0.0)]
    CamembertTokenizer(vocab=vocabulary).save_pretrained(folder)


def _write_model(name, kind, weights, *, named=True, from_tensorflow=False, **sizes):
    """`weights` is "safetensors", "zip" or "legacy". Returns the folder."""
    import torch
    import transformers

    kind, folder = getattr(transformers, kind), LAYOUTS / name
    if "DistilBert" in kind.__name__:
        sizes |= {"dim": 8, "hidden_dim": 12}
    else:
        sizes |= {"hidden_size": 8, "intermediate_size": 12}
    torch.manual_seed(0)
    model = kind(kind.config_class(vocab_size=128, **SIZES, **sizes))
    with torch.no_grad():  # its own first weights are tiny, and its biases zero
        for parameter in model.parameters():
            parameter += 0.3 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    if weights != "safetensors":
        (folder / "model.safetensors").unlink()
        state = model.state_dict()
        if from_tensorflow:  # such a conversion has transposed views, and other names
            for key in list(state):
                tensor = state.pop(key)
                if key.endswith("weight") and ".layer." in key and tensor.ndim == 2:
                    tensor = tensor.T.contiguous().T
                key = key.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
                state[key] = tensor
        else:
            ids = torch.arange(SIZES["max_position_embeddings"]).expand((1, -1))
            state[
                next(k for k in state if "word_emb" in k).replace(
                    "word_embeddings.weight", "position_ids"
                )
            ] = ids
        is_zip = weights == "zip"
        torch.save(state, folder / "pytorch_model.bin", _use_new_zipfile_serialization=is_zip)
    if not named:
        config = json.loads((folder / "config.json").read_text())
        for key in ("model_type", "architectures", "pad_token_id", "layer_norm_eps"):
            del config[key]
        (folder / "config.json").write_text(json.dumps(config, indent=2))
    return folder


def _write_other_pickles(folder):
    """Weights in PyTorch's rarer forms, and files that contain more than weights."""
    import argparse

    import torch

    state = torch.load(LAYOUTS / "biolinkbert" / "pytorch_model.bin")
    state = {key: tensor for key, tensor in state.items() if tensor.is_floating_point()}
    folder.mkdir()
    flat = torch.cat([tensor.ravel() for tensor in state.values()])
    parts = flat.split([tensor.numel() for tensor in state.values()])
    views = {key: part.view(state[key].shape) for key, part in zip(state, parts, strict=True)}
    torch.save(views, folder / "one-storage.bin", pickle_protocol=4)
    torch.save({key: tensor.bfloat16() for key, tensor in state.items()}, folder / "bfloat16.bin")
    more = {"weight": torch.ones(2), "arguments": argparse.Namespace(rate=0.1)}
    torch.save(more, folder / "object-zip.bin")
    torch.save(more, folder / "object-legacy.bin", _use_new_zipfile_serialization=False)


def main():
    shutil.rmtree(LAYOUTS, ignore_errors=True)
    old = {"from_tensorflow": True}
    _write_vocabulary(_write_model("biobert-v1.1", "BertModel", "legacy", named=False, **old), True)
    _write_vocabulary(_write_model("biobert-v1.2", "BertForMaskedLM", "zip"), True)
    _write_vocabulary(_write_model("scibert-uncased", "BertForPreTraining", "legacy", **old), False)
    _write_vocabulary(folder := _write_model("biomedbert", "BertForMaskedLM", "zip"), False)
    (folder / "tokenizer_config.json").write_text('{"do_lower_case": true}\n')
    _write_bert_tokenizer(_write_model("biolinkbert", "BertModel", "zip"), False)
    roberta = {"type_vocab_size": 1, "layer_norm_eps": 1e-5}
    _write_byte_pairs(_write_model("biomed-roberta", "RobertaForMaskedLM", "legacy", **roberta))
    _write_vocabulary(_write_model("gbert", "BertForMaskedLM", "safetensors", named=False), True)
    folder = _write_model("camembert", "CamembertForMaskedLM", "safetensors", **roberta)
    _write_camembert_tokenizer(folder)
    for name, size in (("electra-base", 8), ("electra-small", 6)):
        folder = _write_model(name, "ElectraForPreTraining", "legacy", embedding_size=size)
        _write_bert_tokenizer(folder, False)
    _write_bert_tokenizer(_write_model("distilbert", "DistilBertForMaskedLM", "safetensors"), False)
    # Here `transformers` takes the cased vocabulary for an uncased one.
    _write_bert_tokenizer(_write_model("biobert-saved-again", "BertModel", "safetensors"), True)

    expected = {}
    for folder in sorted(LAYOUTS.iterdir()):
        is_cased = folder.name.startswith(("biobert", "gbert"))
        ids, layers = reference(folder, **({"do_lower_case": False} if is_cased else {}))
        expected[folder.name] = {"ids": ids, "states": layers[-1].astype(float).round(6).tolist()}
    lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in expected.items())
    (LAYOUTS / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
    _write_other_pickles(LAYOUTS / "pickles")


if __name__ == "__main__":
    main()

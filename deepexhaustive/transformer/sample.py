"""A tiny BERT with random weights, so that the probe and a GPU's self-test need no download."""

import json
import string
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from deepexhaustive.transformer.files import CONFIG, SAFETENSORS, WORDPIECE_VOCABULARY

WIDTH, INNER_WIDTH, HEADS, LAYERS, POSITIONS = 18, 35, 2, 2, 64
PIECES = ("[UNK]", "[CLS]", "[SEP]", *(p + c for p in ("", "##") for c in string.ascii_lowercase))


def write_sample(folder: Path) -> None:
    """Save it as the `transformers` library would. Its pieces are single letters."""
    config = {
        "model_type": "bert",
        "hidden_size": WIDTH,
        "intermediate_size": INNER_WIDTH,
        "num_attention_heads": HEADS,
        "num_hidden_layers": LAYERS,
        "max_position_embeddings": POSITIONS,
    }
    tables = {"word": len(PIECES), "position": POSITIONS, "token_type": 1}
    links: dict[str, tuple[int, ...]] = {"embeddings.LayerNorm": (WIDTH,)}
    for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
        for part in ("self.query", "self.key", "self.value", "output.dense"):
            links[f"{layer}.attention.{part}"] = (WIDTH, WIDTH)
        links[f"{layer}.attention.output.LayerNorm"] = (WIDTH,)
        links[f"{layer}.intermediate.dense"] = (INNER_WIDTH, WIDTH)
        links[f"{layer}.output.dense"] = (WIDTH, INNER_WIDTH)
        links[f"{layer}.output.LayerNorm"] = (WIDTH,)

    random, weights = np.random.default_rng(0), {}
    for name, rows in tables.items():
        weights[f"embeddings.{name}_embeddings.weight"] = random.normal(0, 1, (rows, WIDTH))
    for name, shape in links.items():
        weights[f"{name}.weight"] = random.normal(name.endswith("LayerNorm"), 0.25, shape)
        weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0])
    save_file(
        {name: array.astype(np.float32) for name, array in weights.items()}, folder / SAFETENSORS
    )
    (folder / CONFIG).write_text(json.dumps(config), "ascii")
    (folder / WORDPIECE_VOCABULARY).write_text("\n".join(PIECES), "ascii")

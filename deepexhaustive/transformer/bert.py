"""BERT (Devlin et al. 2019). RoBERTa and XLM-RoBERTa differ from it only in their files.

Both engines run this code. `pieces` names the sizes.
"""

import numpy as np

from deepexhaustive.errors import Error
from deepexhaustive.framework import L, chainer
from deepexhaustive.model.engine import Engine, dropout
from deepexhaustive.transformer.config import Config
from deepexhaustive.transformer.hub import Pretrained
from deepexhaustive.transformer.pieces import Pieces
from deepexhaustive.transformer.pretrained_weights import WORD_TABLE, StoredWeights


class Transformer(chainer.Chain):
    """A pretrained encoder. Its table of pieces is never trained, and stays in its file."""

    def __init__(self, pretrained: Pretrained) -> None:
        super().__init__()
        self.pretrained, self.config = pretrained, pretrained.config
        stored, config = StoredWeights(pretrained), pretrained.config
        self.table = stored.find(WORD_TABLE, None, config.width)
        positions = stored.find(
            "embeddings.position_embeddings.weight", config.position_rows, config.width
        )
        segments = stored.find("embeddings.token_type_embeddings.weight", None, config.width)
        with self.init_scope():
            # All text is of the first segment, so that embedding is added here once and for all.
            self.positions = chainer.Parameter(
                positions.read()[-config.positions :] + segments.read()[0]
            )
            self.norm = _layer_norm(stored, config, "embeddings.LayerNorm")
            self.layers = chainer.ChainList(
                *(Layer(stored, config, f"encoder.layer.{k}") for k in range(config.layers))
            )

    def forward(self, pieces: Pieces, engine: Engine, layers: int) -> chainer.Variable:
        """(T, width): for each word, the mean of its pieces' states in the last `layers` layers."""
        if not 1 <= layers <= len(self.layers):
            raise Error(f"{self.pretrained.name}: has {len(self.layers)} layers, not {layers}")
        h, total = self.embed(pieces, engine), None
        for number, layer in enumerate(self.layers):
            h = layer(h, pieces.offsets, engine)
            if number >= len(self.layers) - layers:
                total = h if total is None else total + h
        return engine.average_rows(total, pieces.words) / layers

    def embed(self, pieces: Pieces, engine: Engine) -> chainer.Variable:
        """The (P, width) input of the first layer."""
        if pieces.ids.max() >= self.table.shape[0]:
            raise Error(
                f"{self.pretrained.name}: its tokenizer has more pieces than its weights; "
                "use the model's original files"
            )
        x = self.device.send(self.table.read(pieces.ids))
        h = engine.add_and_norm(self.norm, engine.look_up(self.positions, pieces.positions), x)
        return dropout(h, self.config.dropout)


class Layer(chainer.Chain):
    """Self-attention within each window, then a feed-forward network on each piece."""

    def __init__(self, stored: StoredWeights, config: Config, name: str) -> None:
        super().__init__()
        self.config = config
        width, inner = config.width, config.inner_width
        projections = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        with self.init_scope():
            self.query_key_value = _linear(stored, width, width, *projections)
            self.attention_output = _linear(stored, width, width, f"{name}.attention.output.dense")
            self.attention_norm = _layer_norm(stored, config, f"{name}.attention.output.LayerNorm")
            self.intermediate = _linear(stored, width, inner, f"{name}.intermediate.dense")
            self.output = _linear(stored, inner, width, f"{name}.output.dense")
            self.output_norm = _layer_norm(stored, config, f"{name}.output.LayerNorm")

    def forward(self, h: chainer.Variable, offsets: np.ndarray, engine: Engine) -> chainer.Variable:
        """From (P, width) to (P, width)."""
        config = self.config
        x = engine.linear(self.query_key_value, h)
        x = engine.attend(x, offsets, config.heads, config.attention_dropout)
        x = engine.linear(self.attention_output, x)
        h = engine.add_and_norm(self.attention_norm, dropout(x, config.dropout), h)

        x = engine.gelu(engine.linear(self.intermediate, h))
        x = engine.linear(self.output, x)
        return engine.add_and_norm(self.output_norm, dropout(x, config.dropout), h)


def _linear(stored: StoredWeights, inputs: int, outputs: int, *names: str) -> chainer.Link:
    """One link that computes the named layers side by side."""
    link = L.Linear(None, outputs * len(names))  # without an input size, it draws no weights
    link.W.array = np.vstack([stored.find(f"{n}.weight", outputs, inputs).read() for n in names])
    link.b.array = np.hstack([stored.find(f"{n}.bias", outputs).read() for n in names])
    return link


def _layer_norm(stored: StoredWeights, config: Config, name: str) -> chainer.Link:
    link = L.LayerNormalization(eps=config.epsilon)
    link.gamma.array = stored.find(f"{name}.weight", config.width).read()
    link.beta.array = stored.find(f"{name}.bias", config.width).read()
    return link

"""BERT (Devlin et al. 2019). The other families differ from it only in their files and embeddings.

Both engines run this code. `pieces` names the sizes.
"""

from functools import partial

import numpy as np

from deepexhaustive.errors import Error
from deepexhaustive.framework import L, chainer
from deepexhaustive.transformer.files import Config
from deepexhaustive.transformer.hub import Pretrained
from deepexhaustive.transformer.operations import Operations, dropout
from deepexhaustive.transformer.pieces import Pieces
from deepexhaustive.transformer.weights import WORD_TABLE, StoredWeights


class Transformer(chainer.Chain):
    """A pretrained encoder. Its table of pieces is never trained, and stays in its file."""

    def __init__(self, pretrained: Pretrained, layers: int = 0) -> None:
        """Only the lowest `layers` are read. 0 means all, as does a number above the model's."""
        super().__init__()
        self.pretrained, self.config = pretrained, pretrained.config
        stored, config = StoredWeights(pretrained), pretrained.config
        width, depth = config.embedding_width, min(layers or config.layers, config.layers)
        self.table = stored.find(WORD_TABLE, None, width)
        positions = stored.find(
            "embeddings.position_embeddings.weight", config.position_rows, width
        )
        added = positions.read()[-config.positions :]
        if config.family != "distilbert":  # which has no segments; all our text is in the first
            added += stored.find("embeddings.token_type_embeddings.weight", None, width).read()[0]
        with self.init_scope():
            self.positions = chainer.Parameter(added)
            self.norm = _layer_norm(stored, config.epsilon, width, "embeddings.LayerNorm")
            if width != config.width:
                self.widening = _linear(stored, width, config.width, "embeddings_project")
            self.layers = chainer.ChainList(
                *(Layer(stored, config, f"encoder.layer.{k}") for k in range(depth))
            )

    def forward(self, pieces: Pieces, operations: Operations, layers: int) -> chainer.Variable:
        """(T, width): for each word, the mean of its pieces' states in the last `layers` layers."""
        if not 1 <= layers <= len(self.layers):
            raise Error(f"{self.pretrained.name}: has {len(self.layers)} layers, not {layers}")
        h, total = self.embed(pieces, operations), None
        for number, layer in enumerate(self.layers):
            h = layer(h, pieces.offsets, operations)
            if number >= len(self.layers) - layers:
                total = h if total is None else total + h
        return operations.average_rows(total, pieces.words) / layers

    def embed(self, pieces: Pieces, operations: Operations) -> chainer.Variable:
        """The (P, width) input of the first layer."""
        if pieces.ids.max() >= self.table.shape[0]:
            raise Error(
                f"{self.pretrained.name}: its tokenizer has more pieces than its weights; "
                "use the model's original files"
            )
        x = self.device.send(self.table.read(pieces.ids))
        h = operations.add_and_norm(
            self.norm, operations.look_up(self.positions, pieces.positions), x
        )
        h = dropout(h, self.config.dropout)
        return h if h.shape[1] == self.config.width else operations.linear(self.widening, h)


class Layer(chainer.Chain):
    """Self-attention within each window, then a feed-forward network on each piece."""

    def __init__(self, stored: StoredWeights, config: Config, name: str) -> None:
        super().__init__()
        self.config = config
        width, inner = config.width, config.inner_width
        norm = partial(_layer_norm, stored, config.epsilon, width)
        projections = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        with self.init_scope():
            self.query_key_value = _linear(stored, width, width, *projections)
            self.attention_output = _linear(stored, width, width, f"{name}.attention.output.dense")
            self.attention_norm = norm(f"{name}.attention.output.LayerNorm")
            self.intermediate = _linear(stored, width, inner, f"{name}.intermediate.dense")
            self.output = _linear(stored, inner, width, f"{name}.output.dense")
            self.output_norm = norm(f"{name}.output.LayerNorm")

    def forward(
        self, h: chainer.Variable, offsets: np.ndarray, operations: Operations
    ) -> chainer.Variable:
        """From (P, width) to (P, width)."""
        config = self.config
        x = operations.linear(self.query_key_value, h)
        x = operations.attend(x, offsets, config.heads, config.attention_dropout)
        x = operations.linear(self.attention_output, x)
        h = operations.add_and_norm(self.attention_norm, dropout(x, config.dropout), h)

        x = operations.gelu(operations.linear(self.intermediate, h))
        x = operations.linear(self.output, x)
        return operations.add_and_norm(self.output_norm, dropout(x, config.dropout), h)


def _linear(stored: StoredWeights, inputs: int, outputs: int, *names: str) -> chainer.Link:
    """One link that computes the named layers side by side."""
    link = L.Linear(None, outputs * len(names))  # without an input size, it makes no random weights
    link.W.array = np.vstack([stored.find(f"{n}.weight", outputs, inputs).read() for n in names])
    link.b.array = np.hstack([stored.find(f"{n}.bias", outputs).read() for n in names])
    return link


def _layer_norm(stored: StoredWeights, epsilon: float, width: int, name: str) -> chainer.Link:
    link = L.LayerNormalization(eps=epsilon)
    link.gamma.array = stored.find(f"{name}.weight", width).read()
    link.beta.array = stored.find(f"{name}.bias", width).read()
    return link

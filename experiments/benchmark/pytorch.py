"""The paper's model and a transformer in well-vectorised PyTorch, for comparison only.

The first shares the fused engine's savings where PyTorch can express them: a word's characters are
read once a batch, boundary terms are scored once a token, and the inside term is a running sum.
"""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from deepexhaustive.fit import Trainer
from deepexhaustive.framework import chainer
from deepexhaustive.kernels.engine import FUSED
from deepexhaustive.model.batches import Sequences
from deepexhaustive.transformer.bert import Transformer
from deepexhaustive.transformer.operations import operations_of
from deepexhaustive.transformer.pieces import Pieces


class TorchModel(nn.Module):
    def __init__(self, trainer: Trainer) -> None:
        super().__init__()
        s, ours = trainer.settings, trainer.network
        self.max_region = s.max_region
        self.words = nn.Embedding(*ours.words.W.shape)
        self.characters = nn.Embedding(*ours.characters.W.shape)
        self.character_lstm = nn.LSTM(s.character_size, s.character_units, bidirectional=True)
        inputs = ours.words.W.shape[1] + 2 * s.character_units
        self.lstm = nn.LSTM(inputs, s.lstm_units, bidirectional=True)
        self.output = nn.Linear(*ours.head.output.W.shape[::-1])
        with torch.no_grad():
            for mine, theirs in ((self.words, ours.words), (self.characters, ours.characters)):
                mine.weight.copy_(torch.from_numpy(theirs.W.array))
            self.output.weight.copy_(torch.from_numpy(ours.head.output.W.array))
            self.output.bias.copy_(torch.from_numpy(ours.head.output.b.array))
            _copy_lstm(self.character_lstm, ours.character_lstm)
            _copy_lstm(self.lstm, ours.lstm)

    def forward(self, batch: Any) -> Tensor:
        """The (R, C) scores."""
        letters, _ = _pack(self.characters.weight, batch.spellings)
        _, (last, _) = self.character_lstm(letters)
        x = torch.cat([self.words(torch.from_numpy(batch.word_rows)), last[0], last[1]], dim=1)
        tokens, places = _pack(x, batch.sentences)
        h = self.lstm(tokens)[0].data.index_select(0, places.argsort())

        w_start, w_inside, w_end = self.output.weight.chunk(3, dim=1)
        padded = nn.functional.pad(h, (0, 0, 0, self.max_region))
        starts, ends = h.relu() @ w_start.T + self.output.bias, padded.relu() @ w_end.T
        total, by_width = torch.zeros_like(h), []
        for extra in range(self.max_region):
            total = total + padded[extra : extra + len(h)]
            inside = total.relu() @ w_inside.T / (extra + 1)
            by_width.append(starts + inside + ends[extra : extra + len(h)])
        widest = torch.from_numpy(np.diff(batch.region_offsets))
        return torch.stack(by_width, dim=1)[torch.arange(self.max_region) < widest[:, None]]


class TorchTrainer:
    """Starts from a trainer's weights, and takes its batches."""

    def __init__(self, trainer: Trainer) -> None:
        torch.set_num_threads(1)
        self.trainer, self.model = trainer, TorchModel(trainer)
        self.optimiser = torch.optim.Adam(self.model.parameters(), fused=True)
        batch = trainer.classifier.encoder.batch([e.words for e in trainer.train[:20]])
        ours = trainer.network(batch, trainer.engine).array
        np.testing.assert_allclose(self.model(batch).detach().numpy(), ours, atol=1e-3)

    def train(self, batches: int) -> int:
        """Train on an epoch's first batches, and return their tokens."""
        trainer, tokens = self.trainer, 0
        torch.set_flush_denormal(True)
        for batch, targets in islice(trainer.batches(1), batches):
            labels = torch.from_numpy(targets.probabilities.argmax(axis=1))
            loss = nn.functional.cross_entropy(self.model(batch), labels, reduction="sum")
            self.optimiser.zero_grad()
            (loss / (len(batch.sentences.offsets) - 1)).backward()
            nn.utils.clip_grad_norm_(self.model.parameters(), trainer.settings.gradient_clip)
            self.optimiser.step()
            tokens += len(batch.sentences.items)
        torch.set_flush_denormal(False)
        return tokens


class TorchTransformer:
    """A copy of a transformer, which runs padded batches as the `transformers` library does."""

    def __init__(self, ours: Transformer, sample: Pieces, rate: float, clip: float) -> None:
        self.config, self.table, self.clip = ours.config, torch.from_numpy(ours.table.read()), clip
        self.weights = {n: torch.tensor(p.array, requires_grad=True) for n, p in ours.namedparams()}
        self.optimiser = torch.optim.Adam(self.weights.values(), rate, fused=True)
        with chainer.using_config("train", False), chainer.no_backprop_mode(), torch.no_grad():
            expected = ours(sample, operations_of(FUSED), 1).array
            np.testing.assert_allclose(self._words(sample, False).numpy(), expected, atol=1e-3)

    def encode(self, batches: Sequence[Pieces], threads: int) -> None:
        torch.set_num_threads(threads)
        with torch.inference_mode():
            for pieces in batches:
                self._words(pieces, False)

    def fine_tune(self, batches: Sequence[Pieces]) -> None:
        torch.set_num_threads(1)
        for pieces in batches:
            self.optimiser.zero_grad()
            self._words(pieces, True).square().mean().backward()
            nn.utils.clip_grad_norm_(self.weights.values(), self.clip)
            self.optimiser.step()

    def _words(self, pieces: Pieces, training: bool) -> Tensor:
        """The (T, width) mean of each word's pieces in the last layer."""
        config, w, f = self.config, self.weights, nn.functional

        def linear(name: str, x: Tensor) -> Tensor:
            return f.linear(x, w[f"{name}/W"], w[f"{name}/b"])

        def norm(name: str, x: Tensor) -> Tensor:
            return f.layer_norm(
                x, x.shape[-1:], w[f"{name}/gamma"], w[f"{name}/beta"], config.epsilon
            )

        def drop(x: Tensor) -> Tensor:
            return f.dropout(x, config.dropout, training)

        lengths = torch.from_numpy(np.diff(pieces.offsets))
        real = torch.arange(int(lengths.max())) < lengths[:, None]
        ids = torch.zeros(real.shape, dtype=torch.int32)
        ids[real] = torch.from_numpy(pieces.ids)
        mask, rate = (
            None if real.all() else real[:, None, None],
            training * config.attention_dropout,
        )
        h = drop(norm("/norm", f.embedding(ids, self.table) + w["/positions"][: ids.shape[1]]))
        for layer in (f"/layers/{number}" for number in range(config.layers)):
            x = linear(f"{layer}/query_key_value", h).view(*ids.shape, 3, config.heads, -1)
            x = f.scaled_dot_product_attention(*x.permute(2, 0, 3, 1, 4), mask, rate)
            x = linear(f"{layer}/attention_output", x.transpose(1, 2).flatten(2))
            h = norm(f"{layer}/attention_norm", h + drop(x))
            x = linear(f"{layer}/output", f.gelu(linear(f"{layer}/intermediate", h)))
            h = norm(f"{layer}/output_norm", h + drop(x))
        words = torch.from_numpy(pieces.words + 1)
        sizes = words.bincount()[:, None]
        return (h.new_zeros(len(sizes), config.width).index_add(0, words, h[real]) / sizes)[1:]


def _pack(table: Tensor, sequences: Sequences) -> tuple[PackedSequence, Tensor]:
    """The sequences' rows of the table, and the place in `sequences.items` of each packed row."""
    lengths = torch.from_numpy(np.diff(sequences.offsets))
    places = torch.from_numpy(sequences.offsets[:-1]) + torch.arange(int(lengths.max()))[:, None]
    packed = nn.utils.rnn.pack_padded_sequence(places, lengths, enforce_sorted=False)
    rows = table.index_select(0, torch.from_numpy(sequences.items)[packed.data])
    return PackedSequence(rows, *packed[1:]), packed.data


def _copy_lstm(lstm: nn.LSTM, link: Any) -> None:
    for suffix, ws, bs in zip(("l0", "l0_reverse"), link.ws, link.bs, strict=True):
        for side, gates in (("ih", slice(0, 4)), ("hh", slice(4, 8))):
            for kind, parts in (("weight", ws[gates]), ("bias", bs[gates])):
                stacked = np.concatenate([part.array for part in parts])
                getattr(lstm, f"{kind}_{side}_{suffix}").copy_(torch.from_numpy(stacked))

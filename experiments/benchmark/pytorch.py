"""The paper's model in well-vectorised PyTorch, for comparison only.

It shares the fused engine's savings where PyTorch can express them: a word's characters are read
once a batch, boundary terms are scored once a token, and the inside term is a running sum.
"""

from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from deepexhaustive.model.batches import Sequences
from deepexhaustive.training.trainer import Trainer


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
        batch = trainer.classifier.encoder.batch([e.words for e in trainer.job.data.train[:20]])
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

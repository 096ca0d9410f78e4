"""Beyond the paper: a pretrained transformer's states are concatenated to the BiLSTM's input.

The transformer is frozen, unless `transformer_rate` is above 0.
"""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from deepexhaustive.errors import Error
from deepexhaustive.framework import F, chainer
from deepexhaustive.model.batches import DropoutMask, Sequences, sample_dropout
from deepexhaustive.model.encoder import Encoder, Sentences
from deepexhaustive.model.engine import Engine
from deepexhaustive.model.network import ExhaustiveModel, make_bilstm
from deepexhaustive.model.vocabulary import WordBatch
from deepexhaustive.model.weights import to_host
from deepexhaustive.progress import Progress
from deepexhaustive.transformer.bert import Transformer
from deepexhaustive.transformer.hub import HubUnreachable, Pretrained, locate
from deepexhaustive.transformer.operations import operations_of
from deepexhaustive.transformer.pieces import BATCH_PIECES, Pieces, Splitter
from deepexhaustive.transformer.state_cache import StateCache

log = logging.getLogger(__name__)

WARM_UP_STEPS = 100
COPY_NAME = "transformer"  # a folder of this name beside a model's file is used before the hub

_splitter = lru_cache(maxsize=2)(Splitter)  # a tokenizer takes a second to load


@dataclass(frozen=True)
class TransformerBatch(WordBatch):
    """A batch with either cached (T, width) `states`, or the `pieces` to compute them from."""

    states: np.ndarray | None = None
    pieces: tuple[Pieces, ...] = ()
    state_mask: DropoutMask | None = None


class TransformerModel(ExhaustiveModel):
    def __init__(self, encoder: "TransformerEncoder", labels: int) -> None:
        super().__init__(encoder.settings, encoder.vocabulary, encoder.vectors.size, labels)
        transformer = Transformer(encoder.pretrained, self.settings.transformer_layers)
        inputs = self.word_width + encoder.width
        del self.lstm
        with self.init_scope():
            self.lstm = make_bilstm(inputs, self.settings.lstm_units)
            if self.settings.transformer_rate:
                self.transformer = transformer
        # Outside the scope, a link is neither trained nor saved.
        self.frozen = None if self.settings.transformer_rate else transformer
        self.is_changing = False  # whether the transformer's weights are being trained

    def encode_sentences(self, x: chainer.Variable, batch: Any, engine: Engine) -> chainer.Variable:
        states = (
            self.states(batch.pieces, engine) if batch.pieces else self.device.send(batch.states)
        )
        if self.settings.transformer_scale != 1:
            states = states * self.settings.transformer_scale
        if batch.state_mask:
            states = states * batch.state_mask.on(self.device)
        words, offsets = batch.sentences
        tokens = Sequences(np.arange(len(words), dtype=np.int32), offsets)
        x = F.concat([engine.look_up(x, words), states])
        return super().encode_sentences(x, replace(batch, sentences=tokens), engine)

    def states(self, pieces: tuple[Pieces, ...], engine: Engine) -> chainer.Variable:
        """(T, width): each token's mean over its pieces, and over the upper half of the layers."""
        self.is_changing |= self.frozen is None and chainer.config.enable_backprop
        # Weights are converted to integers once, so only those that no longer change can be.
        operations = operations_of(engine, self.settings.transformer_int16 and not self.is_changing)

        def through(transformer: Transformer) -> chainer.Variable:
            layers = (len(transformer.layers) + 1) // 2
            return F.concat([transformer(part, operations, layers) for part in pieces], axis=0)

        if self.frozen is None:
            return through(self.transformer)
        with chainer.no_backprop_mode(), chainer.using_config("train", False):
            return through(self.frozen)

    def device_resident_accept(self, visitor: Any) -> None:
        """Chainer's hook for moving to a device."""
        super().device_resident_accept(visitor)
        if self.frozen is not None:
            self.frozen.device_resident_accept(visitor)


class _TransformerHeader(msgspec.Struct):
    transformer: str
    transformer_revision: str
    transformer_digest: str
    transformer_files: tuple[str, ...] = ()  # format 2 does not list them


@dataclass(frozen=True, eq=False)
class TransformerEncoder(Encoder):
    pretrained: Pretrained = field(kw_only=True)
    cache: StateCache | None = field(default=None, kw_only=True)

    batch_tokens = 1500  # a second or two of work, so that a progress bar keeps moving
    stock_engine_tokens, cpu_tokens = 300, 2000

    @classmethod
    def over(cls, words: Encoder, pretrained: Pretrained) -> Self:
        return cls(words.settings, words.vectors, words.vocabulary, pretrained=pretrained)

    @property
    def width(self) -> int:
        return self.pretrained.config.width

    @property
    def resources(self) -> dict[str, str]:
        signature = f"{self.pretrained.name}#{self.pretrained.digest[:12]}"
        return {"transformer": signature, **super().resources}

    def network(self, labels: int) -> TransformerModel:
        return TransformerModel(self, labels)

    def batch(self, sentences: Sentences) -> TransformerBatch:
        return self._with_transformer(super().batch(sentences), sentences)

    def training_batches(
        self, sentences: Sentences, network: ExhaustiveModel
    ) -> Callable[[np.ndarray, np.random.Generator], TransformerBatch]:
        select_words = super().training_batches(sentences, network)

        def select(numbers: np.ndarray, random: np.random.Generator) -> TransformerBatch:
            words = select_words(numbers, random)
            batch = self._with_transformer(words, [sentences[k] for k in numbers])
            tokens, rate = len(batch.sentences.items), self.settings.input_dropout
            return replace(
                batch,
                state_mask=DropoutMask.packed(*sample_dropout(tokens, self.width, rate, random)),
            )

        return select

    def precomputed(
        self,
        sentences: Sentences,
        network: chainer.Chain,
        engine: Engine,
        folder: Path,
        progress: Progress,
    ) -> Self:
        """A frozen transformer encodes each sentence once."""
        if self.settings.transformer_rate:
            return self

        def encode(some: Sentences) -> np.ndarray:
            return to_host(network.states(tuple(self._pieces(some)), engine).array)

        cache = StateCache(folder, sentences, self.width)
        cache.fill(encode, self.pretrained.digest, progress)
        return replace(self, cache=cache)

    def check_folder(self, folder: Path) -> None:
        """Raise `Error` if a model in `folder` would lie beside another transformer."""
        self.pretrained.check_copy(folder / COPY_NAME)

    def copy_files(self, folder: Path) -> None:
        """If the initial model had its transformer beside it, so does the new model in `folder`."""
        source = self.pretrained.folder
        if source.name == COPY_NAME and str(source) != self.pretrained.name:
            self.pretrained.copy_to(folder / COPY_NAME)

    def set_rates(self, network: chainer.Chain, step: int, decay: float) -> None:
        if rate := self.settings.transformer_rate:
            for parameter in network.transformer.params():
                own = parameter.update_rule.hyperparam
                name = "alpha" if hasattr(own, "alpha") else "lr"
                setattr(own, name, rate * decay * min(1, (step + 1) / WARM_UP_STEPS))

    def header(self) -> dict[str, Any]:
        """What a model's file says about its transformer."""
        found, signature = self.pretrained, self.resources["transformer"]
        own = _TransformerHeader(signature, found.revision, found.digest, found.files)
        return msgspec.to_builtins(own)

    @classmethod
    def stored_over(cls, words: Encoder, header: dict[str, Any], folder: Path) -> Self:
        """The encoder of a stored model, whose file lies in `folder`."""
        own, copy = msgspec.convert(header, _TransformerHeader), folder / COPY_NAME
        name = own.transformer.rpartition("#")[0]
        advice = (
            "on a machine that can open the model, run `deepexhaustive pack MODEL --out FOLDER`, "
            "and use that folder here"
        )
        if Path(name).is_absolute() and not (Path(name).is_dir() or copy.is_dir()):
            raise Error(f"its transformer, {name}, is not there; put it back or, {advice}")
        try:
            found = locate(
                copy if copy.is_dir() else name,
                revision=own.transformer_revision,
                digest=own.transformer_digest,
                files=own.transformer_files,
                before_download=lambda _, size: log.warning(
                    "downloading the model's transformer, %s (%.0f MB)", name, size / 1e6
                ),
            )
        except HubUnreachable as error:
            raise HubUnreachable(f"its transformer {error.cause}", advice) from error
        return cls.over(words, replace(found, name=name, revision=own.transformer_revision))

    def _with_transformer(self, words: WordBatch, sentences: Sentences) -> TransformerBatch:
        states = self.cache.read(sentences) if self.cache else None
        pieces = tuple(self._pieces(sentences)) if states is None else ()
        return TransformerBatch(**vars(words), states=states, pieces=pieces)

    def _pieces(self, sentences: Sentences) -> Iterator[Pieces]:
        """The sentences' subword pieces in chunks, which bounds the transformer's memory."""
        splitter, first, pieces = _splitter(self.pretrained, self.settings.transformer_case), 0, 0
        for last, sentence in enumerate(sentences, 1):
            pieces += splitter.count(sentence)
            if pieces >= BATCH_PIECES or last == len(sentences):
                yield splitter.split(sentences[first:last])
                first, pieces = last, 0


def with_transformer(words: Encoder, initial: Encoder | None) -> TransformerEncoder:
    """Add the transformer that the settings name. `initial` is the initial model's encoder."""
    settings = words.settings
    if initial and initial.settings.transformer_rate and not settings.transformer_rate:
        raise Error("the model's transformer was fine-tuned, so transformer_rate cannot be 0")
    if isinstance(initial, TransformerEncoder) and (
        initial.settings.transformer == settings.transformer
    ):
        return TransformerEncoder.over(words, initial.pretrained)
    found = locate(settings.transformer, before_download=_announce_download)
    if not found.revision:  # a folder is stored by its absolute path
        settings = replace(settings, transformer=found.name)
    if settings.transformer_case == "auto" and not isinstance(initial, TransformerEncoder):
        settings = replace(settings, transformer_case=_chosen_case(found))
    return TransformerEncoder.over(replace(words, settings=settings), found)


def _chosen_case(pretrained: Pretrained) -> Any:
    case = _splitter(pretrained, "auto").suitable_case()
    if case == "keep":
        log.warning(
            "%s has a cased vocabulary, so case is kept, although its tokenizer would turn text to "
            "lower case; --set transformer_case=lower overrules this",
            pretrained.name,
        )
    elif case == "lower":
        log.warning(
            "%s has an uncased vocabulary, so it reads text in lower case, although its tokenizer "
            "would keep capitals; --set transformer_case=keep overrules this",
            pretrained.name,
        )
    return case


def _announce_download(name: str, size: int) -> None:
    log.warning(
        "downloading the transformer %s (%.0f MB) from the Hugging Face hub; no text is sent. "
        "A model over it is more accurate but tags much more slowly; to do without, give "
        "--recipe tuned",
        *(name, size / 1e6),
    )

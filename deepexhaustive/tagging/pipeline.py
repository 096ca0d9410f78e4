"""Run a saved model over a stream of documents."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from deepexhaustive.devices import choose_device
from deepexhaustive.devices.backend import choose_engine, use_device
from deepexhaustive.documents import Document, Mention, Offsets, Sentence
from deepexhaustive.errors import Error
from deepexhaustive.predict import DECIMALS, Classifier, decode
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.settings import Overlaps
from deepexhaustive.text.tokens import RECUT, recut, tokenise, words_of
from deepexhaustive.type_selection import TypeSelection

if TYPE_CHECKING:
    from deepexhaustive.tagging.dictionary import Dictionary, Terms

log = logging.getLogger(__name__)

_choosing = threading.Lock()  # not an attribute, so that a pipeline can be sent to another process


class _Words(NamedTuple):
    """A sentence's words for the model, each with the offsets that a mention may start or end at.

    Mentions consist of whole tokens of the document, so an offset inside such a token is None.
    """

    words: list[str]
    offsets: "list[tuple[int | None, int | None]] | tuple[Offsets, ...]"


class _Waiting(NamedTuple):
    """A document that waits for its batch, with its sentences as offsets and as words."""

    document: Document
    split: tuple[Sentence, ...]
    sentences: list[_Words]


class Pipeline:
    """Text to sentences, to batches, to regions, to mentions.

    The fused engine and a GPU start slowly. So unless they are asked for by name, they are used
    only once enough tokens have been seen.
    """

    def __init__(
        self,
        path: Path,
        device: str,
        engine: str | None,
        threads: int | None,
        language: str | None = None,
        terms: "Terms | None" = None,
    ) -> None:
        self.saved = SavedModel.load(path)
        self.language = language or self.saved.language
        self.engine = engine and choose_engine(engine).name
        self.threads = threads
        self._may_move_to_gpu = device == "auto"
        self._tokens_seen = 0
        self._move_to("cpu" if device == "auto" else self._choose(device))
        self._checked: set[TypeSelection] = set()
        self.dictionary: Dictionary | None = None
        if terms is not None:
            from deepexhaustive.tagging import dictionary

            self.dictionary = dictionary.Dictionary.of(terms, self.saved.labels.types)

    def __getstate__(self) -> dict[str, Any]:
        """The network is made anew, since CuPy would put its arrays on the current card."""
        return vars(self) | {"network": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._move_to(self.device)

    @property
    def types(self) -> tuple[str, ...]:
        """The model's types, and then those that only the dictionary has."""
        listed = self.dictionary.types if self.dictionary else ()
        return tuple(dict.fromkeys((*self.saved.labels.types, *listed)))

    def check_selection(self, selection: TypeSelection | None) -> None:
        """Refuse a selection that keeps none of `types`, and name absent ones once."""
        if selection and selection not in self._checked:
            selection.check(
                self.types, "the model" + " with its dictionary" * bool(self.dictionary)
            )
            listed = self.dictionary.types if self.dictionary else ()
            if dropped := [type_ for type_ in listed if type_ not in selection.names]:
                log.warning("--types leaves out the dictionary's terms of %s", ", ".join(dropped))
            self._checked.add(selection)

    def prepare_for_large_job(self) -> None:
        """Use the engine and the device of a large job from the first token on."""
        self._tokens_seen += self.saved.encoder.cpu_tokens + 1

    def tokenise(self, document: Document) -> Document:
        """The document with the sentences and tokens that it lacks."""
        return tokenise(document, self.saved.tokeniser, language=self.language)

    def overlaps(self, flat: bool) -> Overlaps:
        return "none" if flat else self.saved.settings.tagging_overlaps

    def stream(
        self,
        documents: Iterable[Document],
        threshold: float | None,
        flat: bool,
        selection: TypeSelection | None = None,
        would_wait: Callable[[], bool] = lambda: False,
    ) -> Iterator[Document]:
        """Tag in full batches, except when reading the next document `would_wait`.

        The selection follows decoding, so it changes no mention of the types that it keeps. But a
        type that it leaves out never takes a span from one that it keeps.
        """
        if threshold is not None and not (isinstance(threshold, Real) and 0 < threshold <= 1):
            raise Error(f"the threshold must be above 0 and at most 1, not {threshold!r}")
        threshold = threshold or self.saved.settings.threshold
        tagged = (
            document
            for batch in self._batches(documents, would_wait)
            for document in self._tag_together(batch, threshold, flat, selection)
        )
        return map(selection.apply, tagged) if selection else tagged

    def _batches(
        self, documents: Iterable[Document], would_wait: Callable[[], bool]
    ) -> Iterator[list[_Waiting]]:
        enough = self.saved.encoder.batch_tokens * 7 // 8  # so that the last document still fits
        waiting, tokens = [], 0
        for document in documents:
            waiting.append(self._prepared(document))
            tokens += sum(len(sentence.words) for sentence in waiting[-1].sentences) or 1
            if tokens >= enough or would_wait():
                yield waiting
                waiting, tokens = [], 0
        if waiting:
            yield waiting

    def _prepared(self, document: Document) -> _Waiting:
        text, tokeniser = document.text, self.saved.tokeniser
        split = self.tokenise(document).sentences
        if tokeniser.endswith(RECUT) and any(sentence.tokens for sentence in document.sentences):
            sentences = [_recut(text, sentence, tokeniser) for sentence in split]
        else:
            sentences = [_Words(words_of(text, s.tokens, tokeniser), s.tokens) for s in split]
        return _Waiting(document, split, sentences)

    def _choose(self, request: str) -> str:
        return choose_device(request, transformer=self.saved.settings.has_transformer)

    def _move_to(self, device: str) -> None:
        """A new network is made, since other threads may still be using the one on the CPU."""
        network = self.saved.network()
        network.to_device(use_device(device))
        self.network, self.device = network, device

    def _classifier_for(self, tokens: int) -> Classifier:
        """The classifier for `tokens` more tokens. Its engine and device depend on the total."""
        encoder = self.saved.encoder
        with _choosing:
            self._tokens_seen += tokens
            if self._may_move_to_gpu and self._tokens_seen > encoder.cpu_tokens:
                self._may_move_to_gpu = False
                if (device := self._choose("auto")) != "cpu":
                    self._move_to(device)
            small = self.device == "cpu" and self._tokens_seen <= encoder.stock_engine_tokens
            engine = choose_engine(self.engine or ("stock" if small else None))
            return Classifier(self.network, encoder, self.saved.labels, engine)

    def _tag_together(
        self,
        documents: list[_Waiting],
        threshold: float | None,
        flat: bool,
        selection: TypeSelection | None,
    ) -> Iterator[Document]:
        owners = [k for k, each in enumerate(documents) for _ in each.sentences]
        sentences = [sentence for each in documents for sentence in each.sentences]
        words = [sentence.words for sentence in sentences]
        classifier = self._classifier_for(sum(map(len, words)))
        with classifier.encoder.threads(classifier.engine, self.threads):
            # Without a threshold a type must beat "no entity", which then has less than a half.
            regions, probabilities = classifier.candidates(words, owners, 0.99 * (threshold or 0.5))

        def offsets(unit: int, start: int, end: int) -> tuple[int | None, int | None]:
            return sentences[unit].offsets[start][0], sentences[unit].offsets[end - 1][1]

        whole = np.array([None not in offsets(*region) for region in regions.tolist()], bool)
        spans = decode(
            regions[whole], probabilities[whole], self.saved.labels, threshold, self.overlaps(flat)
        )
        wanted = selection.names if selection else None
        mentions: list[dict[object, Mention]] = [{} for _ in documents]
        for span, score in spans.items():
            if wanted is not None and span.type not in wanted:
                continue
            k, (start, end) = owners[span.unit], offsets(*span[:3])
            assert start is not None and end is not None
            text = documents[k].document.text[start:end]
            mention = Mention(start, end, span.type, text, round(score, DECIMALS))
            mentions[k].setdefault(span[:3] if flat else span, mention)  # flat allows one type
        for (document, split, _), found in zip(documents, mentions, strict=True):
            kept = tuple(found.values())
            if self.dictionary:
                kept = self.dictionary.mark(document, kept, split, flat, wanted)
            yield replace(document, mentions=kept)


def _recut(text: str, sentence: Sentence, tokeniser: str) -> _Words:
    tokens: list[Offsets] = []
    offsets: list[tuple[int | None, int | None]] = []
    for start, end in sentence.tokens:
        parts = recut(text, (start, end), tokeniser)
        within = [None] * (len(parts) - 1)
        tokens += parts
        offsets += zip([start, *within], [*within, end], strict=True)
    return _Words(words_of(text, tokens, tokeniser), offsets)

"""Run a saved model over a stream of documents."""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from numbers import Real
from pathlib import Path

from deepexhaustive.documents import Document, Mention
from deepexhaustive.errors import Error
from deepexhaustive.inference.classifier import BATCH_TOKENS, Classifier
from deepexhaustive.inference.decoding import Overlaps, decode
from deepexhaustive.inference.predictions import DECIMALS
from deepexhaustive.model.devices import choose_device
from deepexhaustive.model.engines import chainer_device, choose_engine
from deepexhaustive.model.file import load_for_tagging
from deepexhaustive.model.network import ExhaustiveModel
from deepexhaustive.model.weights import set_weights
from deepexhaustive.text.tokens import tokenise

# The stock engine is done with this many tokens before the fused one's kernels have even loaded.
STOCK_ENGINE_TOKENS = 1500
# A CPU is done with about this many before CUDA has started.
CPU_ONLY_TOKENS = 50_000
# Documents are gathered up to this many tokens, so that with the last they still fit one batch.
GATHERED_TOKENS = BATCH_TOKENS - 1000

_choosing = threading.Lock()  # not an attribute, so that a pipeline can be sent to another process


class Pipeline:
    """Text to sentences, to batches, to regions, to mentions.

    What starts slowly waits until the job has proved large: the fused engine, unless an engine is
    named, and a GPU, if the device is "auto".
    """

    def __init__(
        self,
        path: Path,
        device: str,
        engine: str | None,
        threads: int | None,
        language: str | None = None,
    ) -> None:
        self.saved = load_for_tagging(path)
        self.language = language or self.saved.language
        self.device = "cpu" if device == "auto" else choose_device(device)
        self.engine = engine and choose_engine(engine).name
        self.threads = threads
        self._may_move_to_gpu = device == "auto"
        self._tokens_seen = 0
        try:
            self.model = self._model_on(self.device)
        except (LookupError, ValueError, TypeError) as error:
            raise Error(f"{path}: its weights do not fit its settings ({error})") from error

    def prepare_for_large_job(self) -> None:
        """Use the engine and the device of a large job from the first token on."""
        self._tokens_seen += CPU_ONLY_TOKENS + 1

    def tokenise(self, document: Document) -> Document:
        """The document with the sentences and tokens that the model reads."""
        return tokenise(document, self.saved.tokeniser, language=self.language)

    def stream(
        self,
        documents: Iterable[Document],
        threshold: float | None,
        overlaps: Overlaps,
        would_wait: Callable[[], bool] = lambda: False,
    ) -> Iterator[Document]:
        """Tag in full batches, except when reading the next document `would_wait`."""
        if threshold is not None and not (isinstance(threshold, Real) and 0 < threshold <= 1):
            raise Error(f"the threshold must be above 0 and at most 1, not {threshold!r}")
        threshold = threshold or self.saved.settings.threshold
        waiting, tokens = [], 0
        for document in documents:
            split = self.tokenise(document)
            waiting.append((document, split))
            tokens += sum(len(sentence.tokens) for sentence in split.sentences) or 1
            if tokens >= GATHERED_TOKENS or would_wait():
                yield from self._tag_together(waiting, threshold, overlaps)
                waiting, tokens = [], 0
        yield from self._tag_together(waiting, threshold, overlaps)

    def _model_on(self, device: str) -> ExhaustiveModel:
        saved = self.saved
        model = ExhaustiveModel(saved.settings, saved.vocabulary, saved.vectors.size)
        set_weights(model, saved.weights)
        model.to_device(chainer_device(device))
        return model

    def _classifier_for(self, tokens: int) -> Classifier:
        """What to tag `tokens` more tokens with, given how large the job has proved."""
        with _choosing:
            self._tokens_seen += tokens
            if self._may_move_to_gpu and self._tokens_seen > CPU_ONLY_TOKENS:
                self._may_move_to_gpu = False
                if (device := choose_device("auto")) != "cpu":
                    # A new model, since other threads may still be using the one on the CPU.
                    self.model, self.device = self._model_on(device), device
            small = self.device == "cpu" and self._tokens_seen <= STOCK_ENGINE_TOKENS
            engine = choose_engine(self.engine or ("stock" if small else None))
            return Classifier(self.model, engine, self.saved.vocabulary, self.saved.vectors)

    def _tag_together(
        self,
        documents: list[tuple[Document, Document]],
        threshold: float | None,
        overlaps: Overlaps,
    ) -> Iterator[Document]:
        """`documents` pairs each document as it was given with its tokenised form."""
        places = [(k, sentence) for k, (_, d) in enumerate(documents) for sentence in d.sentences]
        sentences = [documents[k][1].words(sentence) for k, sentence in places]
        classifier = self._classifier_for(sum(map(len, sentences)))
        with classifier.engine.threads(self.threads):
            # Without a threshold a type must beat "no entity", which then has less than a half.
            candidates = classifier.candidates(sentences, 0.99 * (threshold or 0.5))

        mentions: list[list[Mention]] = [[] for _ in documents]
        types = self.saved.vocabulary.types
        for span, score in decode(*candidates, types, threshold, overlaps).items():
            k, sentence = places[span.unit]
            start, end = sentence.tokens[span.start][0], sentence.tokens[span.end - 1][1]
            text = documents[k][0].text[start:end]
            mentions[k].append(Mention(start, end, span.type, text, round(score, DECIMALS)))
        for (document, _), found in zip(documents, mentions, strict=True):
            yield replace(document, mentions=tuple(found))

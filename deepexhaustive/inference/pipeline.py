"""Run a saved model over a stream of documents."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from deepexhaustive.documents import Document, Mention
from deepexhaustive.errors import Error
from deepexhaustive.inference.classifier import BATCH_TOKENS, Classifier
from deepexhaustive.inference.decoding import Overlaps, decode
from deepexhaustive.inference.predictions import DECIMALS
from deepexhaustive.model.engines import chainer_device, choose_engine
from deepexhaustive.model.file import SavedModel
from deepexhaustive.model.network import ExhaustiveModel
from deepexhaustive.model.weights import set_weights
from deepexhaustive.runtime.devices import choose_device
from deepexhaustive.text.tokens import tokenise

# The stock engine is done with this many tokens before the fused one's kernels have even loaded.
SMALL_JOB = 1500
# Documents are gathered up to this many tokens, so that with the last they still fit one batch.
GATHERED = BATCH_TOKENS - 1000


class Pipeline:
    """Text to sentences, to batches, to regions, to mentions."""

    def __init__(self, path: Path, device: str, engine: str | None, threads: int | None) -> None:
        self.saved = saved = SavedModel.load(path)
        self.device, self.threads = choose_device(device), threads
        self.engine = engine and choose_engine(engine, self.device).name
        self.tokens_seen = 0
        try:
            self.model = ExhaustiveModel(saved.settings, saved.vocabulary, saved.vectors.size)
            set_weights(self.model, saved.weights)
        except (LookupError, ValueError, TypeError) as error:
            raise Error(f"{path}: its weights do not fit its settings ({error})") from error
        self.model.to_device(chainer_device(self.device))

    def expect_much(self) -> None:
        """Use the engine for large jobs from the first token on."""
        self.engine = choose_engine(self.engine, self.device).name

    def stream(
        self,
        documents: Iterable[Document],
        threshold: float | None,
        overlaps: Overlaps,
        would_wait: Callable[[], bool] = lambda: False,
    ) -> Iterator[Document]:
        """Tag in full batches, except when reading the next document `would_wait`."""
        if threshold is not None and not 0 < threshold <= 1:
            raise Error(f"the threshold must be above 0 and at most 1, not {threshold}")
        threshold = threshold or self.saved.settings.threshold
        waiting, tokens = [], 0
        for document in documents:
            split = tokenise(document, self.saved.tokeniser)
            waiting.append((document, split))
            tokens += sum(len(sentence.tokens) for sentence in split.sentences) or 1
            if tokens >= GATHERED or would_wait():
                yield from self._tag_together(waiting, threshold, overlaps)
                waiting, tokens = [], 0
        yield from self._tag_together(waiting, threshold, overlaps)

    def _tag_together(
        self,
        documents: list[tuple[Document, Document]],
        threshold: float | None,
        overlaps: Overlaps,
    ) -> Iterator[Document]:
        places = [(k, sentence) for k, (_, d) in enumerate(documents) for sentence in d.sentences]
        sentences = [documents[k][1].words(sentence) for k, sentence in places]
        self.tokens_seen += sum(map(len, sentences))
        name = self.engine or ("stock" if self.tokens_seen <= SMALL_JOB else None)
        engine, saved = choose_engine(name, self.device), self.saved
        classifier = Classifier(self.model, engine, saved.vocabulary, saved.vectors)
        with engine.threads(self.threads):
            # A type that beats "no entity" leaves it less than a half.
            candidates = classifier.candidates(sentences, 0.99 * (threshold or 0.5))

        mentions: list[list[Mention]] = [[] for _ in documents]
        for span, score in decode(*candidates, saved.vocabulary.types, threshold, overlaps).items():
            k, sentence = places[span.unit]
            start, end = sentence.tokens[span.start][0], sentence.tokens[span.end - 1][1]
            text = documents[k][0].text[start:end]
            mentions[k].append(Mention(start, end, span.type, text, round(score, DECIMALS)))
        for (document, _), found in zip(documents, mentions, strict=True):
            yield replace(document, mentions=tuple(found))

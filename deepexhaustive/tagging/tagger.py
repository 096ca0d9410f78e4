"""Load a model and tag text with it.

Every way to tag ends in `Tagger.stream_at_thresholds`. It gathers documents into batches
(`_batches`), runs the network on each (`_candidates`), and decodes its output (`_mentions`).
"""

import logging
import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import tee
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from deepexhaustive.agreement import classifier_class
from deepexhaustive.decoding import DECIMALS, decode
from deepexhaustive.devices import choose_device
from deepexhaustive.devices.backend import choose_engine, use_device
from deepexhaustive.documents import Document, Mention, Offsets, Sentence, from_tokens
from deepexhaustive.errors import Error
from deepexhaustive.predict import Classifier
from deepexhaustive.progress import Progress
from deepexhaustive.runs.headers import locate_model
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.settings import Overlaps
from deepexhaustive.text.languages import checked_language
from deepexhaustive.text.tokens import RETOKENISE, retokenise, tokenise, words_of
from deepexhaustive.type_selection import Types, TypeSelection, parse_types

if TYPE_CHECKING:
    from deepexhaustive.tagging.dictionary import Dictionary, Terms

log = logging.getLogger(__name__)


_choosing = threading.Lock()  # not an attribute, so that a tagger can be sent to another process


class _Words(NamedTuple):
    """A sentence's words for the model, each with the offsets that a mention may start or end at.

    Mentions consist of whole tokens of the document, so an offset inside such a token is None.
    """

    words: list[str]
    offsets: "list[tuple[int | None, int | None]] | tuple[Offsets, ...]"

    def span(self, start: int, end: int) -> tuple[int | None, int | None]:
        """The offsets of the words from `start` up to `end`."""
        return self.offsets[start][0], self.offsets[end - 1][1]


class _Tokenised(NamedTuple):
    """A document with its sentences, both as offsets and as words for the model."""

    document: Document
    sentences: tuple[Sentence, ...]
    words: list[_Words]


class _Candidates(NamedTuple):
    """The regions of a batch that may be mentions.

    Attributes:
        owners: The number of each sentence's document within the batch.
        regions: (R, 3) integers: sentence, start and end.
        probabilities: (R, C) floats.
    """

    sentences: list[_Words]
    owners: list[int]
    regions: np.ndarray
    probabilities: np.ndarray


class Tagger:
    """A trained model, made by `Tagger.load` or `train`. Threads may share one.

    Mentions are sorted by their start, with the outermost first. They may nest but never cross;
    with `flat` they do not overlap at all. A mention's score is the chance that it is right, and
    `threshold` is the score that it needs, by default the model's own. `types`, such as
    "Gene,FamilyName=Gene", keeps some types and renames those with =.
    """

    def __init__(
        self,
        path: Path,
        device: str,
        engine: str | None,
        threads: int | None,
        language: str | None = None,
        terms: "Terms | None" = None,
        dictionary_only: bool = False,
    ) -> None:
        self.saved = SavedModel.load(path)
        self.language = language or self.saved.language
        self.engine_name = engine and choose_engine(engine).name
        self.threads = threads
        self.progress = Progress(shown=True)
        self._may_move_to_gpu = device == "auto"
        self._tokens_seen = 0
        self._move_to("cpu" if device == "auto" else self._choose(device))
        self._checked: set[TypeSelection] = set()
        self.dictionary: Dictionary | None = None
        self.dictionary_only = dictionary_only
        if terms is not None:
            from deepexhaustive.tagging import dictionary

            self.dictionary = dictionary.Dictionary.of(terms, self.saved.labels.types)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str] | None = None,
        *,
        device: str = "auto",
        engine: str | None = None,
        threads: int | None = None,
        language: str | None = None,
        dictionary: "Terms | None" = None,
        dictionary_only: bool = False,
    ) -> Self:
        """Open a model file, a training folder, or the bundled "genia" (the default) or "biored".

        `language`, a code such as "de", replaces the model's own for splitting sentences.

        `dictionary` is a CSV, TSV or plain list of terms, a list of such files, or a mapping such
        as {"BRCA1": "Gene"}. Each whole-word occurrence of a term is a mention with the score 1.
        With `dictionary_only` there are no other mentions, and the model does not run.
        """
        if not isinstance(path, str | os.PathLike | None):
            raise Error(f"a model is named by its path, not by {_kind(path)}")
        if dictionary_only and dictionary is None:
            raise Error("dictionary_only needs a dictionary")
        check_threads(threads)
        language = None if language is None else checked_language(language)
        model = locate_model(path)
        return cls(model, str(device), engine, threads, language, dictionary, dictionary_only)

    @property
    def types(self) -> tuple[str, ...]:
        """The types of mention that this model knows, and those of its dictionary."""
        listed = self.dictionary.types if self.dictionary else ()
        learned = () if self.dictionary_only else self.saved.labels.types
        return tuple(dict.fromkeys((*learned, *listed)))

    @property
    def threshold(self) -> float | None:
        """The score that a mention needs by default. With None, it must beat "no entity"."""
        return self.saved.calibration.threshold(self.saved.settings)

    @property
    def curves(self) -> list[dict[str, float]]:
        """Each epoch of training: "epoch", "loss", and dev "p", "r" and "f", if they were kept."""
        return [dict(epoch) for epoch in self.saved.about.curves]

    def tag(
        self,
        text: str | Sequence[str],
        *,
        threshold: float | None = None,
        flat: bool = False,
        types: Types | None = None,
    ) -> list[Mention]:
        """The mentions in a string, or in one sentence's list of tokens.

        `text[mention.start:mention.end]` is the mention, so a list's offsets count tokens.
        """
        (mentions,) = self.tag_many([text], threshold=threshold, flat=flat, types=types)
        return mentions

    def tag_many(
        self,
        texts: Iterable[str | Sequence[str]],
        *,
        threshold: float | None = None,
        flat: bool = False,
        types: Types | None = None,
    ) -> Iterable[list[Mention]]:
        """`tag` for each text, and much faster than one at a time.

        A list or a table's column gives a list. An iterator gives an iterator, and is read lazily.
        """
        if isinstance(texts, str):
            raise Error("tag_many takes a list of texts; for one text, call tag")
        if not _is_list_like(texts):
            raise Error(f"tag_many takes a list of texts or a table's column, not {_kind(texts)}")
        checked, again = tee(_checked_texts(texts))
        documents = map(_as_document, checked)
        tagged = self.tag_documents(documents, threshold=threshold, flat=flat, types=types)
        found = map(_in_own_offsets, again, tagged)
        if not isinstance(texts, Collection):
            return found
        return list(self.progress.tracking(found, "tagging", len(texts), "texts"))

    def tag_documents(
        self,
        documents: Iterable[Document],
        *,
        threshold: float | None = None,
        flat: bool = False,
        types: Types | None = None,
    ) -> Iterator[Document]:
        """Each document with the model's mentions in place of its own, lazily.

        A document's own sentences and tokens are used if it has them.
        """
        if not _is_list_like(documents):
            raise Error(f"tag_documents takes a list of Documents, not {_kind(documents)}")
        self.check_selection(selection := parse_types(types))
        return self.stream(map(_checked_document, documents), threshold, flat, selection)

    def check_selection(self, selection: TypeSelection | None) -> None:
        """Refuse a selection that keeps none of `types`, and name absent ones once."""
        if selection and selection not in self._checked:
            source = "the model with its dictionary" if self.dictionary else "the model"
            selection.check(self.types, "the dictionary" if self.dictionary_only else source)
            listed = self.dictionary.types if self.dictionary else ()
            if dropped := [type_ for type_ in listed if type_ not in selection.names]:
                log.warning("--types leaves out the dictionary's terms of %s", ", ".join(dropped))
            self._checked.add(selection)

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
        """Tag in full batches, except when reading the next document `would_wait`."""
        tagged = self.stream_at_thresholds(documents, [threshold], flat, selection, would_wait)
        return (document for (document,) in tagged)

    def stream_at_thresholds(
        self,
        documents: Iterable[Document],
        thresholds: Sequence[float | None],
        flat: bool,
        selection: TypeSelection | None = None,
        would_wait: Callable[[], bool] = lambda: False,
    ) -> Iterator[tuple[Document, ...]]:
        """Each document as it is tagged at each threshold, from one pass of the network."""
        needed = list(map(self._needed_probability, thresholds))
        return (
            versions
            for batch in self._batches(documents, would_wait)
            for versions in self._tag_batch(batch, needed, flat, selection)
        )

    def _needed_probability(self, threshold: float | None) -> float | None:
        """Translate a threshold on scores into one on the network's probabilities."""
        if threshold is None:
            return self.saved.settings.threshold
        if not (isinstance(threshold, Real) and 0 < threshold <= 1):
            raise Error(f"the threshold must be above 0 and at most 1, not {threshold!r}")
        return self.saved.calibration.probability(threshold)

    def _batches(
        self, documents: Iterable[Document], would_wait: Callable[[], bool]
    ) -> Iterator[list[_Tokenised]]:
        enough = self.saved.encoder.batch_tokens * 7 // 8  # so that the last document still fits
        batch, tokens = [], 0
        for document in documents:
            batch.append(self._tokenised(document))
            tokens += sum(len(sentence.words) for sentence in batch[-1].words) or 1
            if tokens >= enough or would_wait():
                yield batch
                batch, tokens = [], 0
        if batch:
            yield batch

    def _tokenised(self, document: Document) -> _Tokenised:
        text, tokeniser = document.text, self.saved.tokeniser
        sentences = self.tokenise(document).sentences
        if tokeniser.endswith(RETOKENISE) and any(
            sentence.tokens for sentence in document.sentences
        ):
            words = [_retokenised(text, sentence, tokeniser) for sentence in sentences]
        else:
            words = [_Words(words_of(text, s.tokens, tokeniser), s.tokens) for s in sentences]
        return _Tokenised(document, sentences, words)

    def _tag_batch(
        self,
        batch: list[_Tokenised],
        needed: Sequence[float | None],
        flat: bool,
        selection: TypeSelection | None,
    ) -> Iterator[tuple[Document, ...]]:
        """Run the network once, and decode its output at each `needed` probability.

        Types are selected after decoding, so a mention of a dropped type can still exclude one
        that overlaps it. With `flat`, a span that has several types gets the first that is kept.
        """
        wanted = selection.names if selection else None
        # Without a threshold a type must beat "no entity", which then has less than a half.
        lowest = min(probability or 0.5 for probability in needed)
        found = self._candidates([] if self.dictionary_only else batch, 0.99 * lowest)
        decoded = [self._mentions(batch, found, each, flat, wanted) for each in needed]

        def tagged(each: _Tokenised, mentions: tuple[Mention, ...]) -> Document:
            if self.dictionary:
                annotate = self.dictionary.annotate
                mentions = annotate(each.document, mentions, each.sentences, flat, wanted)
            document = replace(each.document, mentions=mentions)
            return selection.apply(document) if selection else document

        for k, each in enumerate(batch):
            yield tuple(tagged(each, mentions[k]) for mentions in decoded)

    def _candidates(self, batch: list[_Tokenised], above: float) -> _Candidates:
        """Run the network, and keep the regions that are an entity with a probability over `above`.

        A region must also start and end on the document's own tokens.
        """
        owners = [k for k, each in enumerate(batch) for _ in each.words]
        sentences = [sentence for each in batch for sentence in each.words]
        words = [sentence.words for sentence in sentences]
        tokens = sum(map(len, words))
        classifier = self._classifier_for(tokens)
        is_long = tokens > 2 * classifier.encoder.batch_tokens
        progress = self.progress if is_long else Progress()
        with (
            classifier.engine.threads(self.threads),
            progress.counting("tagging", len(words), "sentences") as advance,
        ):
            regions, probabilities = classifier.candidates(words, owners, above, advance=advance)
        whole = np.array(
            [None not in sentences[k].span(start, end) for k, start, end in regions.tolist()], bool
        )
        return _Candidates(sentences, owners, regions[whole], probabilities[whole])

    def _mentions(
        self,
        batch: list[_Tokenised],
        found: _Candidates,
        needed: float | None,
        flat: bool,
        wanted: Mapping[str, str] | None,
    ) -> list[tuple[Mention, ...]]:
        """Each document's mentions of the `wanted` types, with their calibrated scores."""
        saved = self.saved
        spans = decode(
            found.regions, found.probabilities, saved.labels, needed, self.overlaps(flat)
        )
        scores = saved.calibration.score(list(spans.values())).tolist()
        mentions: list[dict[object, Mention]] = [{} for _ in batch]
        for span, score in zip(spans, scores, strict=True):
            if wanted is not None and span.type not in wanted:
                continue
            k = found.owners[span.unit]
            start, end = found.sentences[span.unit].span(span.start, span.end)
            assert start is not None and end is not None
            text = batch[k].document.text[start:end]
            mention = Mention(start, end, span.type, text, round(score, DECIMALS))
            mentions[k].setdefault(span[:3] if flat else span, mention)  # flat allows one type
        return [tuple(each.values()) for each in mentions]

    # The fused engine and a GPU are slow to start, so by default only a long input uses them.

    def prepare_for_large_job(self) -> None:
        """For a worker: show no progress, and use the fused engine and any GPU from the start."""
        self.progress = Progress()  # the bars of several workers would mix
        self._tokens_seen += self.saved.encoder.cpu_tokens + 1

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
            engine = choose_engine(self.engine_name or ("stock" if small else None))
            return classifier_class(encoder.settings)(
                self.network, encoder, self.saved.labels, engine
            )

    def _choose(self, request: str) -> str:
        return choose_device(request, transformer=self.saved.settings.has_transformer)

    def _move_to(self, device: str) -> None:
        """A new network is made, since other threads may still be using the one on the CPU."""
        network = self.saved.network()
        network.to_device(use_device(device))
        self.network, self.device = network, device

    def __getstate__(self) -> dict[str, Any]:
        """The network is made anew, since CuPy would put its arrays on the current card."""
        return vars(self) | {"network": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._move_to(self.device)


def _retokenised(text: str, sentence: Sentence, tokeniser: str) -> _Words:
    """Split a sentence's own tokens further, as the model's tokeniser would split raw text."""
    tokens: list[Offsets] = []
    offsets: list[tuple[int | None, int | None]] = []
    for start, end in sentence.tokens:
        parts = retokenise(text, (start, end), tokeniser)
        within = [None] * (len(parts) - 1)
        tokens += parts
        offsets += zip([start, *within], [*within, end], strict=True)
    return _Words(words_of(text, tokens, tokeniser), offsets)


def check_threads(threads: object) -> None:
    if threads is not None and not (isinstance(threads, Integral) and int(threads) >= 1):
        raise Error(f"threads must be a positive whole number, not {threads!r}")


def _kind(value: object) -> str:
    """What a message calls a value of the wrong type. A table has NaN for a missing text."""
    if value is None or isinstance(value, int | float):
        return str(value)
    return f"a value of type {type(value).__name__}"


def _is_list_like(value: object) -> bool:
    """A dictionary or a data frame is not, since looping over one gives its keys."""
    if isinstance(value, str | bytes | Mapping) or hasattr(value, "columns"):
        return False
    return isinstance(value, Iterable) or hasattr(value, "__getitem__")


def _checked_texts(texts: Iterable[Any]) -> Iterator[str | list[str]]:
    warned = False
    for index, text in enumerate(texts):
        if isinstance(text, str):
            yield text
            continue
        place = f" (at index {index})" if index else ""
        if not _is_list_like(text) or isinstance(text, Set):
            raise Error(f"a text is a string or a list of tokens, not {_kind(text)}{place}")
        tokens = list(text)
        if not all(isinstance(token, str) and token for token in tokens):
            raise Error(f"each token must be a string, and not an empty one{place}")
        if not warned and sum(len(token.split()) > 1 for token in tokens) > len(tokens) / 2:
            warned = True
            log.warning(
                "a list is read as the tokens of one sentence, but most of these contain spaces; "
                "to tag several texts, give their list to tag_many"
            )
        yield tokens


def _checked_document(document: object) -> Document:
    if not isinstance(document, Document):
        raise Error(f"tag_documents takes Documents, not {_kind(document)}; tag_many takes texts")
    if not isinstance(document.text, str):
        raise Error(f"document {document.id!r}: its text is {_kind(document.text)}, not a string")
    if not document.sentences:
        return document
    from deepexhaustive.document_checks import (
        checked_documents,  # raw text does not pay for this import
    )

    (checked,) = checked_documents(
        [Document(str(document.id), document.text, (), document.sentences)]
    )
    return replace(document, sentences=checked.sentences)


def _as_document(text: str | Sequence[str]) -> Document:
    return Document("", text) if isinstance(text, str) else from_tokens("", [(text, ())])


def _in_own_offsets(text: str | Sequence[str], tagged: Document) -> list[Mention]:
    """The mentions, with offsets that count tokens if the text was a list of them."""
    if isinstance(text, str) or not tagged.mentions:
        return list(tagged.mentions)
    tokens = tagged.sentences[0].tokens
    starts = {start: k for k, (start, _) in enumerate(tokens)}
    ends = {end: k + 1 for k, (_, end) in enumerate(tokens)}
    return [replace(m, start=starts[m.start], end=ends[m.end]) for m in tagged.mentions]

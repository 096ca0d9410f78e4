"""The spaCy component that `nlp.add_pipe("deepexhaustive")` makes.

spaCy imports this module whenever it makes any pipeline, so the model's code is imported late.
"""

import io
import logging
import os
import shutil
import tempfile
import weakref
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans

from deepexhaustive.documents import Mention
from deepexhaustive.errors import Error
from deepexhaustive.type_selection import parse_types

if TYPE_CHECKING:
    from deepexhaustive.tagging.tagger import Tagger

log = logging.getLogger(__name__)

_MODEL_FILE, _DICTIONARY_FILE = "model.safetensors", "dictionary.json"


@dataclass(eq=False)
class Component:
    """Adds the mentions to `doc.spans[spans_key]`, and with `set_ents` the outermost to `doc.ents`.

    The group's `attrs` contain each span's "scores", and the "offsets" of its mention in the text.
    Spans that were in the group already come first, and NaN is the score of one that had none.
    """

    model: str | Path | None
    spans_key: str
    set_ents: bool
    threshold: float | None
    flat: bool
    language: str | None
    device: str
    dictionary: Any = None
    types: Any = None
    _warned_of_widening: bool = False

    @cached_property
    def _tagger(self) -> "Tagger":
        """Loaded on first use: `spacy.load` brings its own copies, and the files may be gone."""
        return self._load(self.model, self.dictionary)

    @property
    def labels(self) -> tuple[str, ...]:
        """`spacy.load` asks for these before it has called `from_disk`."""
        try:
            types = self._tagger.types
        except (Error, OSError):  # which the first text raises again, unless `from_disk` comes
            return ()
        names = selection.names if (selection := parse_types(self.types)) else None
        return tuple(dict.fromkeys(names[t] for t in types if t in names)) if names else types

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int | None = None) -> Iterator[Doc]:
        """Batches are filled by their number of tokens, so `batch_size` has no effect."""
        docs, again = tee(docs)
        texts = (doc.text for doc in again)
        found = self._tagger.tag_many(
            texts, threshold=self.threshold, flat=self.flat, types=self.types
        )
        return map(self._annotate, docs, found)

    def to_disk(self, path: str | Path, *, exclude: Sequence[str] = ()) -> None:
        """The folder needs no other file: it has the vectors and any transformer."""
        from deepexhaustive.runs.packing import write_packed

        write_packed(self._tagger.saved, Path(path))
        if dictionary := self._tagger.dictionary:
            dictionary.save(Path(path, _DICTIONARY_FILE))

    def from_disk(self, path: str | Path, *, exclude: Sequence[str] = ()) -> Self:
        """As with the model, the saved copy of a dictionary comes before the one that is named."""
        from deepexhaustive.tagging.dictionary import Dictionary

        has_copy = self.dictionary is not None and Path(path, _DICTIONARY_FILE).exists()
        self._tagger = self._load(Path(path, _MODEL_FILE), None if has_copy else self.dictionary)
        if has_copy:
            self._tagger.dictionary = Dictionary.load(Path(path, _DICTIONARY_FILE))
        return self

    def to_bytes(self, *, exclude: Sequence[str] = ()) -> bytes:
        """The model's file or, with a dictionary or a transformer, a ZIP archive of all files."""
        with tempfile.TemporaryDirectory() as folder:
            self.to_disk(folder)
            paths = sorted(filter(Path.is_file, Path(folder).rglob("*")))
            if len(paths) == 1:
                return paths[0].read_bytes()
            with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
                for path in paths:
                    member = zipfile.ZipInfo(path.relative_to(folder).as_posix())  # without a date
                    archive.writestr(member, path.read_bytes())
            return data.getvalue()

    def from_bytes(self, data: bytes, *, exclude: Sequence[str] = ()) -> Self:
        """The files are kept while the component lives, since a transformer stays in its file."""
        folder = tempfile.mkdtemp(prefix="deepexhaustive-")
        weakref.finalize(self, _remove, folder, os.getpid())
        if data.startswith(b"PK\3\4"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            if sum(member.file_size for member in archive.infolist()) > len(data):
                raise Error("these bytes are compressed, so `to_bytes` did not write them")
            archive.extractall(folder)
        else:
            Path(folder, _MODEL_FILE).write_bytes(data)
        return self.from_disk(folder)

    def _load(self, path: str | Path | None, dictionary: Any) -> "Tagger":
        from deepexhaustive.tagging.tagger import Tagger

        return Tagger.load(path, device=self.device, language=self.language, dictionary=dictionary)

    def _annotate(self, doc: Doc, mentions: list[Mention]) -> Doc:
        spans = [self._span(doc, mention) for mention in mentions]
        doc.spans[self.spans_key] = self._extended_group(doc, spans, mentions)
        if self.set_ents:
            outermost = filter_spans(spans)
            taken = {token.i for span in outermost for token in span}
            earlier = [ent for ent in doc.ents if taken.isdisjoint(range(ent.start, ent.end))]
            doc.set_ents([*outermost, *earlier])
        return doc

    def _extended_group(self, doc: Doc, spans: list[Span], mentions: list[Mention]) -> SpanGroup:
        """The group's earlier spans, and then those of ours that it lacks."""
        group = doc.spans.get(self.spans_key, SpanGroup(doc))
        earlier = list(group)
        known = {(span.start, span.end, span.label) for span in earlier}
        added = [
            k for k, span in enumerate(spans) if (span.start, span.end, span.label) not in known
        ]
        # Another component may have added spans without these attributes.
        scores = list(group.attrs.get("scores", []))[: len(earlier)]
        scores += [np.nan] * (len(earlier) - len(scores)) + [mentions[k].score for k in added]
        offsets = list(group.attrs.get("offsets", []))[: len(earlier)]
        offsets += [[span.start_char, span.end_char] for span in earlier[len(offsets) :]]
        offsets += [[mentions[k].start, mentions[k].end] for k in added]
        attrs = {**group.attrs, "scores": np.array(scores), "offsets": offsets}
        kept = earlier + [spans[k] for k in added]
        return SpanGroup(doc, name=self.spans_key, spans=kept, attrs=attrs)

    def _span(self, doc: Doc, mention: Mention) -> Span:
        span = doc.char_span(mention.start, mention.end, mention.type, alignment_mode="expand")
        assert span is not None  # "expand" fails only for white space, which starts no mention
        if span.text != mention.text and not self._warned_of_widening:
            self._warned_of_widening = True
            log.warning(
                "%r begins or ends inside a spaCy token, so its span is %r. Later such mentions "
                'are widened too; doc.spans["%s"].attrs["offsets"] has the exact offsets',
                mention.text,
                span.text,
                self.spans_key,
            )
        return span


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # and not a worker that was forked from it
        shutil.rmtree(folder, ignore_errors=True)


@Language.factory(
    "deepexhaustive",
    assigns=["doc.spans"],
    default_config={
        "model": None,
        "spans_key": "sc",
        "set_ents": False,
        "threshold": None,
        "flat": False,
        "language": None,
        "device": "auto",
        "dictionary": None,
        "types": None,
    },
)
def make_component(
    nlp: Language,
    name: str,
    model: str | None,
    spans_key: str,
    set_ents: bool,
    threshold: float | None,
    flat: bool,
    language: str | None,
    device: str,
    dictionary: str | list[str] | dict[str, Any] | None,
    types: str | list[str] | dict[str, str] | None,
) -> Component:
    """The factory that the package's entry point names."""
    return Component(
        model, spans_key, set_ents, threshold, flat, language, device, dictionary, types
    )

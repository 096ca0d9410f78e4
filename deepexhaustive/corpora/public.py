"""A published corpus: its files, how they become splits, and a cache of the result."""

import gzip
import hashlib
import inspect
import json
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.download import Archive, download_folder, fetch
from deepexhaustive.runtime.files import file_digest, replacing
from deepexhaustive.text.examples import Example

_PACKAGE = Path(__file__).parents[1]
# The code that lies between a corpus's files and its sentences.
_READING_CODE = (
    "corpora/*.py",
    "formats/**/*.py",
    "text/*.py",
    "documents.py",
    "type_selection.py",
)


@dataclass(frozen=True)
class PublicCorpus:
    """`split` takes the unpacked file of each of `archives`, in their order.

    In a `flat` corpus no mention lies inside another.
    """

    archives: Mapping[str, Archive]
    split: Callable[..., Corpus]
    flat: bool

    def load(self) -> Corpus:
        """The splits. They are parsed once for each state of the files and of the code."""
        files = [fetch(archive) for archive in self.archives.values()]
        if not files:  # `split` finds its own data, so nothing would tell when that changes
            return self.split()
        name = f"{self.split.__module__}.{self.split.__name__}.json.gz"
        path, key = download_folder() / name, self._cache_key()
        with suppress(OSError, EOFError, zlib.error, ValueError, LookupError, TypeError):
            saved = json.loads(gzip.decompress(path.read_bytes()))
            if saved["key"] == key:
                train, dev, test = map(_examples, saved["splits"])
                return Corpus(saved["name"], saved["tokeniser"], train, dev, test)
        corpus = self.split(*files)
        with suppress(OSError):  # a cache that cannot be written only costs time
            _save(corpus, key, path)
        return corpus

    def _cache_key(self) -> str:
        code = sorted(path for pattern in _READING_CODE for path in _PACKAGE.glob(pattern))
        digests = [archive.member_sha256 for archive in self.archives.values()]  # `fetch` checked
        digests += map(file_digest, [*code, Path(inspect.getfile(self.split))])
        return hashlib.sha256(" ".join([self.split.__qualname__, *digests]).encode()).hexdigest()


def _save(corpus: Corpus, key: str, path: Path) -> None:
    splits = [
        [(e.words, e.spans, e.document, *sorted(e.unannotated)) for e in split]
        for split in (corpus.train, corpus.dev, corpus.test)
    ]
    saved = {"key": key, "name": corpus.name, "tokeniser": corpus.tokeniser, "splits": splits}
    with replacing(path) as draft:
        # gzip's checksum shows when the file has been damaged.
        draft.write_bytes(gzip.compress(json.dumps(saved, separators=(",", ":")).encode(), 1))


def _examples(rows: list[list[Any]]) -> list[Example]:
    return [
        Example(
            tuple(words),
            tuple([(start, end, type_) for start, end, type_ in spans]),
            document,
            frozenset(unannotated),
        )
        for words, spans, document, *unannotated in rows
    ]

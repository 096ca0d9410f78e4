"""Train skip-gram vectors on the text of any corpus with gensim, and save them."""

import io
import logging
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from gensim.models import FastText, KeyedVectors, Word2Vec

from deepexhaustive.errors import Error
from deepexhaustive.formats import stream
from deepexhaustive.model.vectors import DIMENSIONS
from deepexhaustive.runtime.files import replacing
from deepexhaustive.runtime.tensors import pack_words, quantise, save_tensors
from deepexhaustive.text.tokens import TOKENISERS

log = logging.getLogger(__name__)


def read_lines(paths: Iterable[Path], format: str | None = None) -> Iterator[str]:
    """The lines of the documents' text, in files or folders of any format that we read."""
    for path in paths:
        for document in stream(path, format):
            yield from io.StringIO(document.text, newline=None)


def train_vectors(
    lines: Iterable[str],
    kept_lines: Iterable[str] = (),
    *,
    max_words: int,
    min_count: int,
    passes: int,
    window: int,
    subwords: bool,
    seed: int = 1,
) -> KeyedVectors:
    """Vectors for every word of `kept_lines`, then for the most frequent words of all lines.

    One thread trains, so that the same text gives the same vectors.
    """
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "tokens.txt")
        counts: Counter[str] = Counter()
        with corpus.open("w", encoding="utf-8") as file:
            for words in _tokenisations(lines):
                counts.update(words)
                print(*words, file=file)
            kept: Counter[str] = Counter()
            for words in _tokenisations(kept_lines):
                kept.update(words)
                print(*words, file=file)
        counts += kept
        frequent = [word for word, n in counts.most_common() if n >= min_count]
        chosen = list(dict.fromkeys([*(word for word, _ in kept.most_common()), *frequent]))
        if not chosen:
            raise Error(f"no word occurs {min_count} times: give more text or a lower --min-count")
        model = (FastText if subwords else Word2Vec)(
            vector_size=DIMENSIONS,
            sg=1,
            window=window,
            negative=5,
            sample=1e-4,
            min_count=1,
            seed=seed,
            workers=1,
            **({"bucket": 500_000, "min_n": 3, "max_n": 5} if subwords else {}),
        )
        model.build_vocab_from_freq({word: counts[word] for word in chosen[:max_words]})
        log.info("training %d words on %d tokens", len(model.wv), counts.total())
        model.train(corpus_file=str(corpus), total_words=counts.total(), epochs=passes)
    return model.wv


def _tokenisations(lines: Iterable[str]) -> Iterator[list[str]]:
    """Each line's words with `IL-2` as three tokens, as in GENIA, and as one, as in JNLPBA."""
    for line in lines:
        split, whole = (TOKENISERS[name].findall(line) for name in ("alphanumeric", "hyphenated"))
        yield split
        if whole != split:
            yield whole


def write_vectors(vectors: KeyedVectors, path: Path) -> None:
    """`.safetensors` stores 8 bits per value, `.bin` is binary word2vec, and any other is text."""
    suffix = path.suffix.lower()
    if suffix == ".safetensors":
        values, scales = quantise(vectors.vectors)
        words = pack_words(vectors.index_to_key)
        save_tensors(path, "vectors", {}, {"words": words, "values": values, "scales": scales})
    else:
        with replacing(path) as draft:
            vectors.save_word2vec_format(str(draft), binary=suffix == ".bin")

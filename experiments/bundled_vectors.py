"""How the bundled vectors were made: `python -m experiments.bundled_vectors NAME OUT TEXT…`."""

import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from deepexhaustive import corpora
from deepexhaustive.corpora.download import fetch
from deepexhaustive.corpora.genia import ARCHIVE, GENIA_TRAIN_SENTENCES
from deepexhaustive.formats import read
from deepexhaustive.text.examples import Example
from deepexhaustive.text.tokens import TOKENISERS
from deepexhaustive.vectors.training import read_lines, train_vectors, write_vectors

OPTIONS = {
    "medline": {"passes": 5, "window": 5},
    "medline-subwords": {"passes": 12, "window": 3},
}
SHORTEST = 4  # words; a shorter sentence, such as "1.", could come from anywhere


def without_held_out_text(lines: Iterable[str], held_out: Iterable[Example]) -> Iterator[str]:
    """Drop each line that contains one of those sentences."""

    def plain(text: str) -> list[str]:
        return re.findall("[a-z0-9]+", text.lower())

    by_opening: dict[tuple[str, ...], list[list[str]]] = {}
    for example in held_out:
        words = plain(" ".join(example.words))
        if len(words) >= SHORTEST:
            by_opening.setdefault(tuple(words[:SHORTEST]), []).append(words)
    for line in lines:
        words = plain(line)
        if not any(
            words[k : k + len(sentence)] == sentence
            for k in range(len(words))
            for sentence in by_opening.get(tuple(words[k : k + SHORTEST]), ())
        ):
            yield line


def main(name: str, out: str, *texts: str) -> None:
    articles = read(fetch(ARCHIVE), "genia")
    sentences = [d.text[s.start : s.end] for d in articles for s in d.sentences]
    lines, subwords = read_lines(map(Path, texts)), name == "medline-subwords"
    if subwords:  # text that is already split at hyphens is not tokenised twice
        cut = TOKENISERS["alphanumeric"].findall
        genia = corpora.load("genia")
        held_out = genia.dev + genia.test + corpora.load("jnlpba").test
        lines = (" ".join(cut(line)) for line in without_held_out_text(lines, held_out))
    kept = sentences[:GENIA_TRAIN_SENTENCES]
    options = OPTIONS[name]
    vectors = train_vectors(
        lines, kept, max_words=56_000, min_count=5, subwords=subwords, **options
    )
    write_vectors(vectors, Path(out))


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The text for our encoders: `python -m experiments.pretraining_text OUT BIORED TEXT…`.

It consists of TEXT and GENIA's training set, with one paragraph or sentence on each line. No line
contains a dev or test sentence of a built-in corpus, or a sentence of the file BIORED, on which the
model card measures the tagger.
"""

import sys
from itertools import chain
from pathlib import Path

from deepexhaustive import corpora
from deepexhaustive.formats import stream
from deepexhaustive.model.vocabulary import in_ascii
from deepexhaustive.text.examples import to_examples
from deepexhaustive.vectors.training import read_lines
from experiments.bundled_vectors import without_held_out_text


def main(out: str, biored: str, *texts: str) -> None:
    names = ("genia", "jnlpba", "genia-lu-roth", "genia-shen", "biored")
    loaded = {name: corpora.load(name) for name in names}
    held_out = [example for each in loaded.values() for example in each.dev + each.test]
    held_out += to_examples(stream(biored))
    genia = (" ".join(example.words) for example in loaded["genia"].train)
    # GENIA spells out Greek letters, and a tagger does so only for characters that it never saw.
    lines = (
        line if line.isascii() else "".join(map(in_ascii, line))
        for line in read_lines(map(Path, texts))
    )
    with Path(out).open("w", encoding="utf-8") as file:
        for line in without_held_out_text(chain(lines, genia), held_out):
            print(line.strip(), file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])

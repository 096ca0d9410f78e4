"""BioRED (Luo et al. 2022), with the files and type names of AIONER (Luo et al. 2023)."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from deepexhaustive import formats
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.download import Archive
from deepexhaustive.corpora.public import PublicCorpus
from deepexhaustive.documents import Document
from deepexhaustive.text.examples import Example, split_between_mentions, to_examples
from deepexhaustive.text.tokens import DEFAULT_TOKENISER, RECUT

TOKENISER = DEFAULT_TOKENISER + RECUT
TRAINING_ABSTRACTS = 400  # the other 100 of their file are BioRED's dev set
_AIONER = "https://raw.githubusercontent.com/ncbi/AIONER/b8fa941dc8f49e1c99756832da0c61e9c58dcef8"


def aioner_file(stem: str, sha256: str) -> Archive:
    name = f"{stem}.PubTator"
    return Archive(name, sha256, f"pubtator/{name}", sha256, (f"{_AIONER}/data/pubtator/{name}",))


FILES = {
    "biored-train": aioner_file(
        "BioRED_TrainDev", "c509b83786ff7a82119d3bce6e28b7508b76decb99c6cad45d6d3dde656138b0"
    ),
    "biored-test": aioner_file(
        "BioRED_Test", "a32f5a56ab7fdf66a435da69660440251ca2dacc288276abcc3d25f9f1c10ea0"
    ),
}


def examples_of(abstracts: Iterable[Document], first: int) -> list[Example]:
    """The abstracts' sentences, never split inside a mention. Documents count from `first`."""
    cut = (split_between_mentions(abstract, TOKENISER, "en") for abstract in abstracts)
    return [replace(e, document=e.document + first) for e in to_examples(cut, TOKENISER)]


def split(train_file: Path, test_file: Path) -> Corpus:
    given, test = (formats.read(file, "pubtator") for file in (train_file, test_file))
    return Corpus(
        "BioRED",
        TOKENISER,
        train=examples_of(given[:TRAINING_ABSTRACTS], 0),
        dev=examples_of(given[TRAINING_ABSTRACTS:], TRAINING_ABSTRACTS),
        test=examples_of(test, len(given)),
    )


CORPUS = PublicCorpus(FILES, split, flat=True)

"""BioRED (Luo et al. 2022) and related corpora, in the files of AIONER (Luo et al. 2023)."""

import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from deepexhaustive import formats
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.download import Archive
from deepexhaustive.corpora.public import PublicCorpus
from deepexhaustive.documents import Document
from deepexhaustive.text.examples import Example, split_between_mentions, to_examples
from deepexhaustive.text.tokens import DEFAULT_TOKENISER, RETOKENISE
from deepexhaustive.type_selection import TypeSelection

TOKENISER = DEFAULT_TOKENISER + RETOKENISE
TYPES = frozenset({"CellLine", "Chemical", "Disease", "Gene", "Species", "Variant"})
TRAINING_ABSTRACTS = 400  # the other 100 of their file are BioRED's dev set
_AIONER = "https://raw.githubusercontent.com/ncbi/AIONER/b8fa941dc8f49e1c99756832da0c61e9c58dcef8"
_SHA256 = {
    "BioRED_TrainDev": "c509b83786ff7a82119d3bce6e28b7508b76decb99c6cad45d6d3dde656138b0",
    "BioRED_Test": "a32f5a56ab7fdf66a435da69660440251ca2dacc288276abcc3d25f9f1c10ea0",
    "BC5CDR_TrainDev": "6e548098709c1e42a98645e20b42c00771772151791a3a3098e8255d0db0beaa",
    "NCBIdisease_TrainDev": "849ddde0b6198c44f202b00250a5fc305dc11c3fa9fe1271db5684227ed5cca5",
    "NLMgene_Train": "ae941181723d011dd35c085c9c0539b571b5f7b183f0c88edfec9af66862de81",
    "GNormPlus_Train": "06cf0e2176249b4c17cfda57178c549bb7e16254c4ebf055bfbf6fbb2a7bbb7f",
    "tmVar3_Train": "1a5877747fea7025370cbd28dc236ad333abb948b2323abeea5eaf6d5507fc33",
    "BioID_Train_revision": "61da131cf0a09c548189c778cccbd799b524857531f3c651031b54cc5356ef69",
    "SPECIES_Train": "133d4781632bba5f144688dfa6e1468830bc03d8ab4341673b4d14d64d80df6f",
    "Linnaeus_Train": "d9f72c6ef6b94e852d0d20d09e85b9c1597581306dc87d1cab3478e0e0e5b0f7",
}
_DISEASES = "SpecificDisease=Disease,DiseaseClass=Disease,Modifier=Disease,CompositeMention=Disease"
# The types that each related corpus annotates, under BioRED's names.
RELATIVES = {
    "BC5CDR_TrainDev": "Chemical,Disease",
    "NCBIdisease_TrainDev": _DISEASES,
    "NLMgene_Train": "Gene,FamilyName=Gene",
    "GNormPlus_Train": "Gene,FamilyName=Gene",
}


def aioner_file(stem: str) -> Archive:
    name, sha256 = f"{stem}.PubTator", _SHA256[stem]
    return Archive(name, sha256, f"pubtator/{name}", sha256, (f"{_AIONER}/data/pubtator/{name}",))


def _read(file: Path, format_: str) -> list[Document]:
    """Read quietly, since a user cannot mend a published file. One record of tmVar3 is broken."""
    logger = logging.getLogger(formats.__name__)
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        return formats.read(file, format_, skip_bad=True)
    finally:
        logger.setLevel(level)


class Reader:
    """Reads BioRED's splits, and then more training data. It numbers all their documents in turn.

    Attributes:
        excluded: The PMIDs that further data must not contain. BioRED took abstracts from related
            corpora, so these include all of its own.
    """

    def __init__(self, train_file: Path, test_file: Path, tokeniser: str = TOKENISER) -> None:
        given, test = (_read(file, "pubtator") for file in (train_file, test_file))
        self.excluded = {abstract.id for abstract in (*given, *test)}
        self._tokeniser, self._documents = tokeniser, 0
        self.train = self._sentences(given[:TRAINING_ABSTRACTS])
        self.dev = self._sentences(given[TRAINING_ABSTRACTS:])
        self.test = self._sentences(test)

    def more(self, files: Iterable[Path], types: str, format_: str = "pubtator") -> list[Example]:
        """The sentences of another corpus. It annotates `types`, which are written as `--types`."""
        selection = TypeSelection.parse(types)
        abstracts = [
            selection.apply(abstract)
            for file in files
            for abstract in _read(file, format_)
            if abstract.id not in self.excluded
        ]
        unannotated = TYPES.difference(selection.names.values())
        return [replace(example, unannotated=unannotated) for example in self._sentences(abstracts)]

    def _sentences(self, abstracts: list[Document]) -> list[Example]:
        """No sentence ends inside a mention."""
        first, tokeniser = self._documents, self._tokeniser
        self._documents += len(abstracts)
        split = (split_between_mentions(abstract, tokeniser, "en") for abstract in abstracts)
        return [replace(e, document=e.document + first) for e in to_examples(split, tokeniser)]


def split(train_file: Path, test_file: Path) -> Corpus:
    biored = Reader(train_file, test_file)
    return Corpus("BioRED", TOKENISER, biored.train, biored.dev, biored.test)


def with_relatives(train_file: Path, test_file: Path, *relatives: Path) -> Corpus:
    """BioRED's training set with four related corpora. Each teaches only its own types."""
    biored = Reader(train_file, test_file)
    train = list(biored.train)
    for file, types in zip(relatives, RELATIVES.values(), strict=True):
        train += biored.more([file], types)
    return Corpus("BioRED-relatives", TOKENISER, train, biored.dev, [])


FILES = {"biored-train": aioner_file("BioRED_TrainDev"), "biored-test": aioner_file("BioRED_Test")}
CORPUS = PublicCorpus(FILES, split, flat=True)
WITH_RELATIVES = PublicCorpus(
    FILES | {stem: aioner_file(stem) for stem in RELATIVES}, with_relatives, flat=True
)

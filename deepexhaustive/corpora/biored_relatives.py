"""BioRED with four related corpora added to its training set, each marking some of its types."""

from dataclasses import replace
from pathlib import Path

from deepexhaustive import formats
from deepexhaustive.corpora import biored
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.public import PublicCorpus
from deepexhaustive.type_selection import TypeSelection

_GENES = "Gene,FamilyName=Gene"
_DISEASES = "SpecificDisease=Disease,DiseaseClass=Disease,Modifier=Disease,CompositeMention=Disease"
# Each file's SHA-256, and its types under BioRED's names.
RELATIVES = {
    "BC5CDR_TrainDev": (
        "6e548098709c1e42a98645e20b42c00771772151791a3a3098e8255d0db0beaa",
        "Chemical,Disease",
    ),
    "NCBIdisease_TrainDev": (
        "849ddde0b6198c44f202b00250a5fc305dc11c3fa9fe1271db5684227ed5cca5",
        _DISEASES,
    ),
    "NLMgene_Train": ("ae941181723d011dd35c085c9c0539b571b5f7b183f0c88edfec9af66862de81", _GENES),
    "GNormPlus_Train": ("06cf0e2176249b4c17cfda57178c549bb7e16254c4ebf055bfbf6fbb2a7bbb7f", _GENES),
}


def split(train_file: Path, test_file: Path, *relatives: Path) -> Corpus:
    """BioRED took abstracts from its relatives, so every one of its PMIDs is left out of them."""
    own = biored.split(train_file, test_file)
    taken = {d.id for file in (train_file, test_file) for d in formats.read(file, "pubtator")}
    types = {span[2] for example in own.train for span in example.spans}
    train, first = list(own.train), len(taken)
    for file, (_, names) in zip(relatives, RELATIVES.values(), strict=True):
        selection = TypeSelection.parse(names)
        abstracts = [
            selection.apply(d) for d in formats.read(file, "pubtator") if d.id not in taken
        ]
        unannotated = frozenset(types.difference(selection.names.values()))
        train += [replace(e, unannotated=unannotated) for e in biored.examples_of(abstracts, first)]
        first += len(abstracts)
    return Corpus("BioRED-relatives", biored.TOKENISER, train, own.dev, [])


FILES = {stem: biored.aioner_file(stem, sha256) for stem, (sha256, _) in RELATIVES.items()}
CORPUS = PublicCorpus(biored.FILES | FILES, split, flat=True)

"""The training data of the bundled model biored, whose two stages are two corpora.

`biored-pubtator` is BioRED with eight related corpora and machine-labelled abstracts.
`biored-augmented` is BioRED alone. Both add augmented copies of some training sentences.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from random import Random

from deepexhaustive.corpora import augmentation, biored
from deepexhaustive.corpora.augmentation import Words
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.corpora.download import Archive
from deepexhaustive.corpora.public import PublicCorpus
from deepexhaustive.text.examples import Example
from deepexhaustive.text.tokens import BIOMEDICAL, RETOKENISE

log = logging.getLogger(__name__)

TOKENISER = BIOMEDICAL + RETOKENISE
MAX_TOKENS = 120  # a longer "sentence" is mostly a table or a list of references

_VARIANTS = "DNAMutation=Variant,ProteinMutation=Variant,SNP=Variant"
_ALLELES = "AcidChange=Variant,DNAAllele=Variant,ProteinAllele=Variant,OtherMutation=Variant"
# The corpora that are used whole, and those of which only sentences with rare names are used.
WHOLE = biored.RELATIVES | {"tmVar3_Train": f"{_VARIANTS},{_ALLELES}"}
SAMPLED = {
    "BioID_Train_revision": "CellLine",
    "SPECIES_Train": "Species",
    "Linnaeus_Train": "Species",
}
# How many occurrences of one name are enough. PubTator3's abstracts are mostly about diseases.
ENOUGH = {"CellLine": 6, "Chemical": 3, "Disease": 1, "Gene": 8, "Species": 2, "Variant": 3}

# 25,000 PubMed records, labelled by NCBI's PubTator3 (Wei et al. 2024).
_PUBTATOR3 = (
    "https://raw.githubusercontent.com/sparktree/CANON/0ebf383b2073d3b43633ae45fa37c551aa75c8e2"
    "/outputs/phase2/silver/raw/biocxml"
)
_PUBTATOR3_SHA256 = Path(__file__).parents[1] / "assets" / "pubtator3.sha256"
_PUBTATOR3_TYPES = f"CellLine,Chemical,Disease,Gene,Species,{_VARIANTS}"
_IN_BIOCREATIVE_VIII = {"33384558", "35071113"}  # the model is evaluated on that test set


def first_stage(train_file: Path, test_file: Path, *others: Path) -> Corpus:
    log.info("reading 25,000 machine-labelled abstracts, which takes a minute or two")
    reader, files, random = biored.Reader(train_file, test_file, TOKENISER), iter(others), Random(0)
    reader.excluded |= _IN_BIOCREATIVE_VIII

    def read(corpora: Mapping[str, str]) -> list[Example]:
        return _short(e for types in corpora.values() for e in reader.more([next(files)], types))

    own, whole = reader.train, read(WHOLE)
    sampled = list(augmentation.with_rare_names(read(SAMPLED), ENOUGH))
    labelled = _short(reader.more(files, _PUBTATOR3_TYPES, "bioc"))
    machine = list(augmentation.informative(labelled, ENOUGH, 0.04, random))

    scarce = [e for e in machine if any(span[2] in ("CellLine", "Variant") for span in e.spans)]
    names = augmentation.names_by_type([*own, *whole, *sampled, *scarce])
    copies = [augmentation.in_capitals(e) for e in machine if random.random() < 0.02]
    copies += _augmented([*own, *scarce], names, random)
    train = [*own, *own, *whole, *sampled, *machine, *copies]
    return Corpus("BioRED-PubTator", TOKENISER, train, reader.dev, [])


def second_stage(train_file: Path, test_file: Path) -> Corpus:
    reader = biored.Reader(train_file, test_file, TOKENISER)
    own = reader.train
    copies = _augmented(own, augmentation.names_by_type(own), Random(1))
    return Corpus("BioRED-augmented", TOKENISER, [*own, *copies], reader.dev, [])


def _short(examples: Iterable[Example]) -> list[Example]:
    return [example for example in examples if len(example.words) <= MAX_TOKENS]


def _augmented(
    examples: Iterable[Example], names: Mapping[str, Sequence[Words]], random: Random
) -> Iterator[Example]:
    for example in examples:
        types = {span[2] for span in example.spans}
        if random.random() < 0.15:
            yield augmentation.in_capitals(example)
        if "Variant" in types:
            yield augmentation.with_other_variants(example, 0.7, random)
        if "Gene" in types and random.random() < 0.1:
            yield augmentation.with_mutated_genes(example, 0.5, random)
        if types:
            yield augmentation.with_other_names(example, names, 0.5, random)


def _pubtator3_files() -> Iterator[Archive]:
    for sha256, name in map(str.split, _PUBTATOR3_SHA256.read_text("ascii").splitlines()):
        yield Archive(name, sha256, f"pubtator3/{name}", sha256, (f"{_PUBTATOR3}/{name}",))


FILES = (
    biored.FILES
    | {stem: biored.aioner_file(stem) for stem in WHOLE | SAMPLED}
    | {file.member: file for file in _pubtator3_files()}
)
CORPUS = PublicCorpus(FILES, first_stage, flat=True)
SECOND_STAGE = PublicCorpus(biored.FILES, second_stage, flat=True)

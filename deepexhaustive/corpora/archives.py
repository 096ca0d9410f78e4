"""Where each corpus file is published, and what its bytes must be."""

from dataclasses import dataclass
from pathlib import PurePosixPath


@dataclass(frozen=True)
class Archive:
    """A gzipped tar file, its addresses in the order to try them, and the member that we read."""

    name: str
    sha256: str
    member: str
    member_sha256: str
    addresses: tuple[str, ...]

    @property
    def member_name(self) -> str:
        """The member's name without its folder."""
        return PurePosixPath(self.member).name


_OFFICIAL = "http://www.nactem.ac.uk/GENIA/current"
_GENIA_MIRROR = (
    "https://raw.githubusercontent.com/amichay-doitch/crfpp"
    "/432d69b873e5e10acdb81ecb5d78259e267628d4/data"
)
_JNLPBA_MIRROR = (
    "https://raw.githubusercontent.com/wolfe-pack/wolfe"
    "/84fa659cb49374c99b8a7488af8adb17d5edd856"
    "/wolfe-examples/src/main/resources/ml/wolfe/datasets/genia"
)

ARCHIVES = {
    "genia": Archive(
        name="GENIAcorpus3.02.tgz",
        sha256="85b2aede313308c33783ba508d054d0af0ff9c7e48490f0db5168a9f88d74d1c",
        member="GENIA_term_3.02/GENIAcorpus3.02.xml",
        member_sha256="c6d6966ea48522e48aa4b268323934897d9336fab3942fb48134ac174d989c5e",
        addresses=(
            f"{_OFFICIAL}/GENIA-corpus/Term/GENIAcorpus3.02.tgz",
            f"{_GENIA_MIRROR}/GENIAcorpus3.02.tgz",
        ),
    ),
    "jnlpba-train": Archive(
        name="Genia4ERtraining.tar.gz",
        sha256="425689a68128b4ebc4f6a968eb0d3123f54481945de14ff139265beee65119e9",
        member="Genia4ERtask2.iob2",
        member_sha256="ba0d64663077e5d15313e7a653744ed9bda8d0b1437da47e2908e85c0980e0c9",
        addresses=(
            f"{_OFFICIAL}/Shared-tasks/JNLPBA/Train/Genia4ERtraining.tar.gz",
            f"{_JNLPBA_MIRROR}/Genia4ERtraining.tar.gz",
        ),
    ),
    "jnlpba-test": Archive(
        name="Genia4ERtest.tar.gz",
        sha256="f85c3dad6890300ff312fab5e66253767cb2040bd780959b3bb830f03a4b6a12",
        member="Genia4EReval2.iob2",
        member_sha256="4334602737eef0aa3a91c8d5b5122f23447baa85c276c27385f921cb228a1e7c",
        addresses=(
            f"{_OFFICIAL}/Shared-tasks/JNLPBA/Evaluation/Genia4ERtest.tar.gz",
            f"{_JNLPBA_MIRROR}/Genia4ERtest.tar.gz",
        ),
    ),
}

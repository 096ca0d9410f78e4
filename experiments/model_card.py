"""The scores in `docs/tagging.md`: `python -m experiments.model_card [BIORED_DEV_XML]`."""

import sys
from collections.abc import Iterable
from dataclasses import replace

from deepexhaustive import Document, Tagger, read, score
from deepexhaustive.cli.command import plain_messages
from deepexhaustive.corpora.biored import FILES as BIORED_FILES
from deepexhaustive.corpora.download import fetch
from deepexhaustive.corpora.genia import ARCHIVE, GENIA_DEV_SENTENCES, GENIA_TRAIN_SENTENCES
from deepexhaustive.metrics import Counts
from deepexhaustive.recipes import BUNDLED_MODELS


def raw_test_sentences() -> list[Document]:
    """Each of GENIA's test sentences as a document of plain text, with its gold mentions."""
    sentences = [(d, s) for d in read(fetch(ARCHIVE), "genia") for s in d.sentences]
    return [
        Document(
            f"{article.id}:{s.start}",
            article.text[s.start : s.end],
            tuple(
                replace(m, start=m.start - s.start, end=m.end - s.start)
                for m in article.mentions
                if s.start <= m.start < s.end
            ),
        )
        for article, s in sentences[GENIA_TRAIN_SENTENCES + GENIA_DEV_SENTENCES :]
    ]


def rows() -> dict[str, Counts]:
    gold = raw_test_sentences()
    report = score(gold, Tagger.load(device="cpu").tag_documents(gold))
    return {"all": report.overall, **report.by_type, **report.by_level}


def biored_rows() -> dict[str, Counts]:
    """The model biored on the raw text of BioRED's test abstracts."""
    gold = read(fetch(BIORED_FILES["biored-test"]), "pubtator")
    report = score(gold, Tagger.load(BUNDLED_MODELS["biored"], device="cpu").tag_documents(gold))
    return {"all": report.overall, **report.by_type}


def recent_genes(biored: str) -> Counts:
    """BioRED's genes and gene products, against our proteins, DNA and RNA, by span alone."""

    def spans(documents: Iterable[Document], types: set[str]) -> set[tuple[str, int, int]]:
        return {(d.id, m.start, m.end) for d in documents for m in d.mentions if m.type in types}

    abstracts = read(biored, "bioc")
    gold = spans(abstracts, {"GeneOrGeneProduct"})
    found = spans(Tagger.load(device="cpu").tag_documents(abstracts), {"protein", "DNA", "RNA"})
    return Counts(len(gold), len(found), len(gold & found))


def main(biored: str | None = None) -> None:
    with plain_messages():
        for table in (rows(), biored_rows()):
            print("\n| Mentions | Gold | P | R | F |\n|---|--:|--:|--:|--:|")
            for name, c in table.items():
                print(f"| {name} | {c.gold:,} | {c.p:.1f} | {c.r:.1f} | {c.f:.1f} |")
        if biored:
            c = recent_genes(biored)
            print(f"\nBioRED: {c.correct:,} of {c.gold:,} genes, among {c.predicted:,} predictions")


if __name__ == "__main__":
    main(*sys.argv[1:])

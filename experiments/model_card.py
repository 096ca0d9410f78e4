"""The scores in docs/models.md: `python -m experiments.model_card [BIORED_DEV_XML [BC8_DEV]]`."""

import sys
from collections.abc import Iterable
from dataclasses import replace

from deepexhaustive import Document, Tagger, evaluate, read
from deepexhaustive.cli.command import plain_messages
from deepexhaustive.corpora import biored
from deepexhaustive.corpora.download import fetch
from deepexhaustive.corpora.genia import ARCHIVE, GENIA_DEV_SENTENCES, GENIA_TRAIN_SENTENCES
from deepexhaustive.metrics import Counts
from deepexhaustive.recipes import BUNDLED_MODELS
from deepexhaustive.reports.scorer import Report


def genia_test_sentences() -> list[Document]:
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


def biored_test_abstracts() -> list[Document]:
    return read(fetch(biored.FILES["biored-test"]), "pubtator")


def biored_dev_abstracts() -> list[Document]:
    return read(fetch(biored.FILES["biored-train"]), "pubtator")[biored.TRAINING_ABSTRACTS :]


def report_of(model: str, gold: list[Document]) -> Report:
    return evaluate(gold, Tagger.load(BUNDLED_MODELS[model], device="cpu"))


def rows(report: Report) -> dict[str, Counts]:
    levels = report.by_level if report.by_level["nested"].gold > 100 else {}  # BioRED is flat
    return {"all": report.overall, **report.by_type, **levels}


def recent_genes(biored_dev: str) -> Counts:
    """BioRED's genes and gene products, against our proteins, DNA and RNA, by span alone."""

    def spans(documents: Iterable[Document], types: set[str]) -> set[tuple[str, int, int]]:
        return {(d.id, m.start, m.end) for d in documents for m in d.mentions if m.type in types}

    abstracts = read(biored_dev, "bioc")
    gold = spans(abstracts, {"GeneOrGeneProduct"})
    found = spans(Tagger.load(device="cpu").tag_documents(abstracts), {"protein", "DNA", "RNA"})
    return Counts(len(gold), len(found), len(gold & found))


def print_scores(title: str, model: str, gold: list[Document]) -> None:
    report = report_of(model, gold)
    print(f"\n{model} on {title}: calibration error {report.as_dict()['calibration_error']:.3f}")
    print("\n| Mentions | Gold | P | R | F |\n|---|--:|--:|--:|--:|")
    for name, c in rows(report).items():
        print(f"| {name} | {c.gold:,} | {c.p:.1f} | {c.r:.1f} | {c.f:.1f} |")


def main(biored_dev: str | None = None, bc8_dev: str | None = None) -> None:
    with plain_messages():
        print_scores("GENIA's test set", "genia", genia_test_sentences())
        if biored_dev:
            c = recent_genes(biored_dev)
            print(f"\nBioRED: {c.correct:,} of {c.gold:,} genes, among {c.predicted:,} predictions")
        print_scores("BioRED's test set", "biored", biored_test_abstracts())
        print_scores("BioRED's dev set", "biored", dev := biored_dev_abstracts())
        if bc8_dev:
            print_scores("bc8-dev", "biored", recent := read(bc8_dev, "pubtator"))
            print_scores("both dev sets", "biored", dev + recent)


if __name__ == "__main__":
    main(*sys.argv[1:])

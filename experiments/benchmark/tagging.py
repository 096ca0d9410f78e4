"""Tagging: the paper's model and the bundled one against their floors, and whole commands."""

import gzip
import shutil
from collections.abc import Iterator, Sequence
from functools import partial
from html import escape
from pathlib import Path

from deepexhaustive import Document, Tagger, write
from deepexhaustive.documents import from_tokens
from deepexhaustive.model.vectors import DIMENSIONS
from deepexhaustive.recipes import BUNDLED_MODELS
from deepexhaustive.runs.headers import locate_model
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.text.tokens import tokenise
from experiments.benchmark.measuring import (
    Figure,
    command,
    in_floors,
    peak_megabytes,
    run_quietly,
    seconds,
    tagging_flop,
)

PUBMED_FILES = 8


def _flop(model: Path, documents: Sequence[Document]) -> int:
    saved = SavedModel.load(model)
    tokens = sum(len(s.tokens) for d in documents for s in tokenise(d, saved.tokeniser).sentences)
    return tokens * tagging_flop(saved.settings, DIMENSIONS)


def paper_model(model: Path, articles: Sequence[Document]) -> Iterator[Figure]:
    tagger = Tagger.load(model, device="cpu", threads=1)

    def tag(documents: Sequence[Document]) -> None:
        for _ in tagger.tag_documents(documents):
            pass

    tag(articles[:100])
    taken, floors = in_floors(partial(tag, articles), _flop(model, articles), repeats=2)
    yield Figure("Tagging GENIA's sentences, the paper's model", taken, "s")
    yield Figure("  against its floor", floors, "×", at_most=1.25)
    words = [word for d in articles[:500] for s in d.sentences for word in d.words(s)]
    long, short = (
        seconds(partial(tag, [from_tokens("", [(words[:count], ())])]), repeats=3)
        for count in (50_000, 5000)
    )
    yield Figure("Tagging a sentence ten times as long", long / short, "× the time", at_most=11)


def bundled_model(articles: Sequence[Document], folder: Path) -> Iterator[Figure]:
    tagger = Tagger.load(device="cpu", threads=1)
    raw = [Document(d.id, d.text.replace("\n", " ")) for d in articles]

    def tag(documents: Sequence[Document]) -> None:
        write(tagger.tag_documents(documents), folder / "tagged.jsonl")

    tag(raw[:100])
    taken, floors = in_floors(partial(tag, raw), _flop(locate_model(None), raw), repeats=2)
    yield Figure("Raw text to JSON lines, the bundled model", len(raw) / taken, "abstracts/s")
    yield Figure("  against its floor", floors, "×", at_most=1.6)
    tagger = Tagger.load(BUNDLED_MODELS["biored"], device="cpu", threads=1)
    tag(raw[:100])
    other = seconds(partial(tag, raw), repeats=2)
    yield Figure("  the model biored against it", taken / other, "× as fast", at_least=0.8)


def commands(articles: Sequence[Document], folder: Path) -> Iterator[Figure]:
    yield Figure(
        "deepexhaustive --help", seconds(partial(run_quietly, command("--help")), 5), "s", 0.3
    )
    one_sentence = partial(run_quietly, command("tag"), "IL-2 gene expression in human T cells")
    yield Figure("deepexhaustive tag, one sentence", seconds(one_sentence, 3), "s", at_most=2)

    def tag(inputs: Sequence[Path], jobs: int) -> list[str]:
        shutil.rmtree(folder / "out", ignore_errors=True)
        return command("tag", *inputs, "--out", folder / "out", "--jobs", jobs, "--device", "cpu")

    files = [_pubmed(articles[:1000], folder / f"{k}.xml.gz") for k in range(PUBMED_FILES)]
    one, two = (seconds(partial(run_quietly, tag(files, jobs))) for jobs in (1, 2))
    yield Figure("PubMed XML to a folder, one worker", PUBMED_FILES * 1000 / one, "abstracts/s")
    yield Figure("  two workers against one", one / two, "× faster", at_least=1.7)
    small = peak_megabytes(tag([_pubmed(articles[:400], folder / "small.xml.gz")], 1))
    large = peak_megabytes(tag([_pubmed(list(articles[:400]) * 10, folder / "large.xml.gz")], 1))
    yield Figure("  a worker's peak memory", small, "MB")
    yield Figure("  on a file ten times as large", large / small, "× as much", at_most=1.1)


def _pubmed(articles: Sequence[Document], path: Path) -> Path:
    with gzip.open(path, "wt", encoding="utf-8") as file:
        file.write("<PubmedArticleSet>")
        for number, article in enumerate(articles):
            title, _, abstract = escape(article.text).partition("\n")
            file.write(
                f"<PubmedArticle><MedlineCitation><PMID>{number}</PMID><Article>"
                f"<ArticleTitle>{title}</ArticleTitle><Abstract><AbstractText>"
                f"{' '.join(abstract.splitlines())}</AbstractText></Abstract>"
                "</Article></MedlineCitation></PubmedArticle>\n"
            )
        file.write("</PubmedArticleSet>")
    return path

"""Table 1: the statistics of GENIA. It needs the corpus, but no training."""

from typing import Any

from deepexhaustive import corpora
from deepexhaustive.errors import Error
from deepexhaustive.reports.corpus_statistics import describe_splits
from deepexhaustive.reports.provenance import Signature
from reproduce.command import table_command
from reproduce.experiment import Experiment
from reproduce.paper_table import FilledRow, FilledTable, PaperTable
from reproduce.published import TABLE1, TABLE4
from reproduce.results import Recorded, Results

DECIMALS = {"entity avg. length": 2}


def _column(split: dict[str, Any], all_sentences: int) -> dict[str, float]:
    tokens = sum(size * mentions for size, mentions in enumerate(split["lengths"], start=1))
    return {
        "Documents": split["documents"],
        "Sentences": split["sentences"],
        "Split(%)": round(100 * split["sentences"] / all_sentences),
        **{name: split["types"].get(name.replace(" ", "_"), 0) for name in TABLE4},
        "outermost entity": split["levels"]["top-level"],
        "nested level": split["depth"],
        "entity avg. length": round(tokens / split["mentions"], 2),
        "multi-token entity": split["levels"]["multi-token"],
        "overall nested entity": split["levels"]["nested"],
        "overall entity": split["mentions"],
    }


def _genia(results: Results) -> tuple[dict[str, dict[str, Any]], str]:
    """The statistics of each split, and their signature. Any run's record has them."""
    if runs := results.runs(Experiment("genia", corpus="genia")):
        return runs[0].statistics, str(Signature(data=runs[0].data, tokens=runs[0].tokeniser))
    if isinstance(results, Recorded):
        raise Error(f"Table 1 has no recorded run of the {results.recipe} recipe")
    corpus = corpora.load("genia")
    signature = Signature(data=f"{corpus.name}#{corpus.digest}", tokens=corpus.tokeniser)
    return describe_splits(corpus.splits), str(signature)


class CorpusStatistics(PaperTable):
    def fill(self, results: Results, recorded: Results | None = None) -> FilledTable:
        statistics, signature = _genia(results)
        sentences = sum(split["sentences"] for split in statistics.values())
        columns = {name: _column(split, sentences) for name, split in statistics.items()}
        rows = [
            FilledRow(
                name,
                row,
                {k: columns[k][name] for k in row},
                signature,
                decimals=DECIMALS.get(name, 0),
            )
            for name, row in TABLE1.items()
        ]
        return FilledTable(self.number, self.title, self.subject, rows, [*self.notes], signature)


TABLE = CorpusStatistics(
    1,
    "Statistics of GENIA",
    "Item",
    notes=[
        "The paper does not say how it read the corpus; our rules were inferred from these counts.",
        "A document counts in the split where it starts. A nested entity contains another or is "
        "contained in one.",
    ],
)
main = table_command(TABLE)

if __name__ == "__main__":
    main()

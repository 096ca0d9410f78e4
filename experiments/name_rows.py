"""How well `--to counts` groups spellings: `python -m experiments.name_rows`.

The gold mentions of each corpus make one sheet. A mention is "mixed" if its concept id is not the
most frequent one in its row. The baseline has a row for each distinct text and type. The rules were
chosen on the other corpora, and not on BioRED's test set.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator

from deepexhaustive.corpora import biored
from deepexhaustive.corpora.download import Archive, fetch
from deepexhaustive.documents import Document, Mention
from deepexhaustive.names import Spelling, names_of, spellings_in

OTHERS = ("tmVar3_Train", "BioID_Train_revision", "Linnaeus_Train", "SPECIES_Train")
FILES = [*map(biored.aioner_file, (*biored.RELATIVES, *OTHERS)), *biored.FILES.values()]
NO_CONCEPT = ("", "-", "-1")


def linked(file: Archive) -> Iterator[list[tuple[Spelling, str]]]:
    """Each document's spellings with their concept ids, which our PubTator reader leaves out."""
    for record in fetch(file).read_text(encoding="utf-8").strip().split("\n\n"):
        title, abstract, *lines = record.strip().split("\n")
        text = " ".join(line.split("|", 2)[2] for line in (title, abstract))
        rows = [[*line.split("\t"), ""] for line in lines if line.count("\t") >= 4]
        mentions = tuple(Mention(int(row[1]), int(row[2]), row[4]) for row in rows)
        spellings = spellings_in(Document("", text, mentions))
        yield [(s, row[5].strip()) for s, row in zip(spellings, rows, strict=True)]


def rows_and_mixed(mentions: Iterable[tuple[Hashable, str]]) -> tuple[int, int]:
    """The numbers of rows and of mixed mentions."""
    rows: defaultdict[Hashable, Counter[str]] = defaultdict(Counter)
    for row, concept in mentions:
        rows[row][concept] += concept not in NO_CONCEPT
    return len(rows), sum(concepts.total() - max(concepts.values()) for concepts in rows.values())


def measure(file: Archive) -> tuple[int, ...]:
    """The number of mentions with an id, and then `rows_and_mixed` by text and by name."""
    documents = list(linked(file))
    names = names_of(Counter(s for document in documents for s in {s for s, _ in document}))
    mentions = [mention for document in documents for mention in document]
    return (
        sum(concept not in NO_CONCEPT for _, concept in mentions),
        *rows_and_mixed(((s.text, s.type), concept) for s, concept in mentions),
        *rows_and_mixed((names[s], concept) for s, concept in mentions),
    )


def main(files: Iterable[Archive]) -> None:
    results = {file.name.removesuffix(".PubTator"): measure(file) for file in files}
    results["All"] = tuple(map(sum, zip(*results.values(), strict=True)))
    print("| Corpus | Rows by text | Rows by name | Saved | Mixed by text | Mixed by name |")
    print("|---|--:|--:|--:|--:|--:|")
    for corpus, (total, texts, before, rows, after) in results.items():
        sizes = f"{texts:,} | {rows:,} | {1 - rows / texts:.0%}"
        print(f"| {corpus} | {sizes} | {before / total:.1%} | {after / total:.1%} |")


if __name__ == "__main__":
    main(FILES)

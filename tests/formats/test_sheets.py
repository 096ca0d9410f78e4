import csv
import io
import tracemalloc
from pathlib import Path

import pandas
import pytest

from deepexhaustive import Document, Error, Mention, read, write
from deepexhaustive.runtime.display import from_text_cell


@pytest.fixture(autouse=True)
def users_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def document(id, text, *annotated, **fields):
    mentions = [Mention(text.index(x), text.index(x) + len(x), type_) for x, type_ in annotated]
    return Document(id, text, tuple(mentions), fields=fields)


def rows(documents, format):
    write(documents, "a.csv", format)
    content = Path("a.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_a_row_has_a_mention_with_its_sentences_and_the_fields():
    text = 'It is known. NF-κB binds "A, b";\nthen not. Last one.'
    annotated = ("NF-κB", "Gene"), ("not. Last", "X")
    write([document("123", text, *annotated, year="1999", sentence="own")], "a.csv")
    first, second = pandas.read_csv("a.csv").to_dict("records")
    assert (first["document"], first["text"], first["start"]) == (123, "NF-κB", 13)
    assert (first["year"], first["input_sentence"]) == (1999, "own")
    assert first["sentence"] == 'NF-κB binds "A, b"; then not.'
    assert second["sentence"] == f"{first['sentence']} Last one."
    with pytest.raises(Error, match="lists mentions without their documents"):
        read("a.csv")


@pytest.mark.parametrize("format", ["csv", "counts"])
def test_an_apostrophe_protects_only_what_a_spreadsheet_would_change(format):
    changed = "=1+1|+x|-x|@x|SEPT9|MARCH1|Oct-4|MARC1|OKT3|1-2|2310009E13|007|3/4|5%|(5)|1:2|5 pm"
    changed = [*changed.split("|"), "TRUE", "#N/A", "NA", "'x", "123456789012", "0.50"]
    safe = ["IL-2", "p53", "17p", "E2", "T4", "May", "TNF-α", "5' UTR", "3T3 cells", "a; -1"]
    for text in changed + safe:
        (row,) = rows([document(text, text, (text, text), note=text)], format)
        cells = {row[name] for name in row if name in ("document", "text", "type", "note")}
        assert cells | {row.get("sentence", row["text"])} == {"'" * (text in changed) + text}


@pytest.mark.parametrize("format", ["csv", "counts"])
@pytest.mark.parametrize("text", ["x;=1+1;y", 'x;"=1+1";y', "x; =1", "x;@a", "x;'=1"])
def test_no_formula_starts_after_a_semicolon(format, text):
    (row,) = rows([document(text, text, (text, "X"), note=text)], format)
    assert row["text"] == text.replace(";", ";'", 1)
    assert from_text_cell(row["text"]) == text
    with Path("a.csv").open(newline="") as file:
        cells = [cell for cells in csv.reader(file, delimiter=";") for cell in cells]
    assert not any(cell.strip().startswith(("=", "@")) for cell in cells)


def test_the_rows_of_one_document_are_not_all_in_memory():
    text = "Ras and " * 3000
    mentions = tuple(Mention(k, k + 3, "Gene") for k in range(0, len(text), 8))
    rows([document("d", "Ras", ("Ras", "Gene"))], "csv")  # imports do not count
    tracemalloc.start()
    write([Document("d", text, mentions)], "a.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < Path("a.csv").stat().st_size / 2


def test_no_cell_is_too_long_for_a_spreadsheet(caplog):
    text = f"{'a' * 5000} Ras {'b' * 5000}"
    (row,) = rows([document("d", text, ("Ras", "Gene"), note="c" * 40_000)], "csv")
    assert row["sentence"] == f"…{'a' * 999} Ras {'b' * 999}…"
    assert len(row["note"]) == 32_767
    assert "the ends of cells" in caplog.text


def test_counts_are_of_mentions_and_of_documents_most_frequent_first():
    documents = [
        document("1", "Myc T\ncell", ("Myc", "Gene"), ("Myc", "RNA"), ("T\ncell", "Cell")),
        document("1", "T cell", ("T cell", "Cell")),
        document("2", "T  cell Myc", ("T  cell", "Cell"), ("Myc", "Gene")),
    ]
    found = [" ".join(row.values()) for row in rows(documents, "counts")]
    assert found == ["T cell Cell 3 2 T cell 1 | 2", "Myc Gene 2 2 Myc 1 | 2", "Myc RNA 1 1 Myc 1"]
    assert rows([], "counts") == rows([], "csv") == []


def test_a_pubmed_search_becomes_a_sheet(cli, toy_model):
    Path("search.txt").write_text(
        "PMID- 11\nTI  - the Myc gene\nAB  - a Ras binds the\n      Myc\n\nPMID- 12\nTI  - a Myc\n"
    )
    tag = ("tag", "search.txt", "--model", toy_model, "--types", "protein=Gene")
    cli(*tag, "--to", "counts", "--out", "out")
    counts = pandas.read_csv("out/search.txt.counts.csv")
    assert counts.to_numpy().tolist() == [
        ["Myc", "Gene", 3, 2, "Myc", "11 | 12"],
        ["Ras", "Gene", 1, 1, "Ras", "11"],
    ]
    cli(*tag, "--into", "mentions.csv")
    assert list(pandas.read_csv("mentions.csv").document) == [11, 11, 11, 12]


def test_searches_of_two_databases_share_one_sheet(cli, toy_model):
    title = "What the Myc gene does in the livers of marmots"
    Path("a.txt").write_text(f"PMID- 11\nDP  - 1999 Jan\nTI  - {title}\nJT  - Marmot news\n")
    Path("b.csv").write_text(
        "Authors,Title,Year,Source title,DOI,Abstract,EID\n"
        f"Doe,{title},1999,Marmot news,10.1/a,,2-s2.0-1\n"
        "Roe,Myc again,2001,Cells,10.1/b,,2-s2.0-2\n"
    )
    Path("X.txt").write_text("Myc\n")
    tag = ("tag", "a.txt", "b.csv", "--model", toy_model, "--dictionary", "X.txt")
    result = cli(*tag, "--dictionary-only", "--into", "mentions.csv")
    assert pandas.read_csv("mentions.csv")[["title", "year", "journal"]].to_numpy().tolist() == [
        *[[title, 1999, "Marmot news"]] * 2,
        ["Myc again", 2001, "Cells"],
    ]
    assert "fields that the first document lacks, such as 'Authors'" in result.stderr
    cli(*tag, "--dictionary-only", "--to", "counts", "--into", "top.csv")
    assert list(pandas.read_csv("top.csv").iloc[0])[:4] == ["Myc", "X", 2, 2]

from pathlib import Path
from xml.etree import ElementTree

import pytest

from deepexhaustive import Document, Mention
from deepexhaustive.boxes import MAX_SHOWN_IN_A_NOTEBOOK as MAX_SHOWN

NOTEBOOK = Path(__file__).parents[2] / "docs" / "tagging.ipynb"


def test_mentions_are_nested_boxes_and_text_stays_text():
    odd = '<img a="">&'
    document = Document(odd, f"{odd} gene", (Mention(0, 16, odd), Mention(0, 11, "protein")))
    page = ElementTree.fromstring(document._repr_html_())
    assert {element.tag for element in page.iter()} == {"div", "b", "p", "mark", "span"}
    assert "".join(page.find("div/p/mark/mark").itertext()) == f"{odd}protein"
    assert page.find("b").text == page.find("div/p/mark/span").text == odd


def test_a_long_document_is_cut_and_says_so():
    document = Document("d", "a" * (MAX_SHOWN + 5), (Mention(MAX_SHOWN, MAX_SHOWN + 5, "x"),))
    assert "5 more characters" in document._repr_html_()


def test_the_example_runs(tmp_path, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("PYTHONPATH", str(NOTEBOOK.parents[1]))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbclient.execute(nbformat.read(NOTEBOOK, as_version=4), cwd=str(tmp_path))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    boxes, frame, report = (output.data["text/html"] for output in outputs if "data" in output)
    assert "</mark>" in boxes
    assert "<td>cell_type</td>" in frame
    assert "<th>Correct</th>" in report

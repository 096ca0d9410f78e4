"""What Label Studio, doccano and brat are given, and what comes back from them."""

import json

import pytest

from deepexhaustive import Document, Mention, read, write

MENTIONS = (Mention(2, 11, "DNA", "Tbx5 gene", 0.5), Mention(2, 6, "protein", "Tbx5", 1.0))
DOCUMENT = Document("d7", "😀 Tbx5 gene", MENTIONS, fields={"year": 1999})


def test_label_studio_gets_predictions_in_code_points(tmp_path):
    write([DOCUMENT], path := tmp_path / "a.json", "label-studio")
    (task,) = json.loads(path.read_bytes())
    assert task["data"] == {"text": DOCUMENT.text, "doc_id": "d7", "year": 1999}
    assert task["predictions"][0]["result"][0] == {
        "id": "m1",
        "from_name": "label",
        "to_name": "text",
        "type": "labels",
        "value": {"start": 2, "end": 11, "text": "Tbx5 gene", "labels": ["DNA"]},
        "score": 0.5,
    }
    assert read(path) == [Document("d7", DOCUMENT.text, MENTIONS)]

    corrected = task | {"id": 1, "annotations": [{"result": task["predictions"][0]["result"][1:]}]}
    path.write_text(json.dumps([corrected, task | {"id": 2, "annotations": []}]))
    assert read(path) == [Document("d7", DOCUMENT.text, (Mention(2, 6, "protein", "Tbx5"),))]


def test_doccano_gets_utf16_units(tmp_path):
    write([DOCUMENT, Document("empty", "")], path := tmp_path / "a.jsonl", "doccano")
    record = json.loads(path.read_bytes())
    assert record["label"] == [[3, 12, "DNA"], [3, 7, "protein"]]
    assert record["meta"] == {"year": 1999}
    assert [m.text for m in read(path)[0].mentions] == ["Tbx5 gene", "Tbx5"]


@pytest.mark.parametrize("format", ["label-studio", "doccano"])
def test_discontinuous_mentions_are_counted(tmp_path, caplog, format):
    mention = Mention(0, 5, "x", fragments=((0, 1), (4, 5)))
    write([Document("d", "a b c", (mention,))], tmp_path / "a", format)
    assert "discontinuous mentions (1)" in caplog.text
    assert not read(tmp_path / "a")[0].mentions


def test_brat_gets_a_configuration_and_keeps_an_earlier_one(tmp_path, caplog):
    write([DOCUMENT], tmp_path, "brat")
    written = (tmp_path / "annotation.conf").read_text()
    assert written.startswith("[entities]\nDNA\nprotein\n\n[relations]\n<OVERLAP>")
    assert "annotation.conf" not in caplog.text
    write([Document("new", "a", (Mention(0, 1, "RNA"),))], tmp_path, "brat")
    assert (tmp_path / "annotation.conf").read_text() == written
    assert "types from annotation.conf (1)" in caplog.text

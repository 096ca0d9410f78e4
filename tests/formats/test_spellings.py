"""Tags, offsets and fields as other tools spell them."""

import json

import pytest

from deepexhaustive import Error
from deepexhaustive.formats import read, stream

TEXT = "Norland Bank left Eastport"
WORDS = TEXT.split()
SPANS = [(0, 12, "ORG"), (18, 26, "LOC")]
TAGS = ["B-ORG", "I-ORG", "O", "B-LOC"]
BOTH = [("Eastport", "LOC"), ("Norland Bank", "ORG")]
NESTED = [BOTH[0], ("Norland", "LOC"), BOTH[1]]


def columns(tags):
    rows = zip([*WORDS, "in", "May", "."], [*tags, *"OOO"], strict=True)
    return "".join(f"{word}\t{tag}\n" for word, tag in rows)


def entities(*keys):
    return [dict(zip(keys, span, strict=True)) for span in SPANS]


@pytest.mark.parametrize(
    ("tags", "right"),
    [
        ("B:ORG I:ORG O B:LOC", BOTH),
        ("B.ORG I.ORG O B.LOC", BOTH),
        ("B\u2013ORG I\u2013ORG O B\u2013LOC", BOTH),
        ("ORG-B ORG-M ORG-E LOC-S", [BOTH[0], ("Norland Bank left", "ORG")]),
        ("B-ORG:B-LOC I-ORG O B-LOC", NESTED),
        ("ORG|LOC ORG O LOC", NESTED),
        ("ORG-B|LOC-B ORG-I O LOC-B", NESTED),
    ],
)
def test_tags(found, caplog, tags, right):
    assert found(columns(tags.split())) == right
    assert found(json.dumps({"tokens": WORDS, "ner_tags": tags.split()})) == right
    assert not caplog.messages


def test_a_type_that_holds_a_tag_is_named(found, caplog):
    found(columns(["B-B-cell", "I-B-cell", "O", "B-I-kappaB"]))
    assert not caplog.messages
    found(columns(["B-ORG_B-LOC", *TAGS[1:]]))
    assert "the type 'ORG_B-LOC' seems to contain a tag" in caplog.text
    found(json.dumps({"text": TEXT, "label": [[0, 7, "B-ORG"], [8, 12, "I-ORG"]]}))
    assert "the type 'B-ORG' seems to contain a tag" in caplog.text


def test_words_and_tags_divided_by_a_control_character(found):
    assert found("text_a\tlabel\n" + "\x02".join(WORDS) + "\t" + "\x02".join(TAGS)) == BOTH


@pytest.mark.parametrize("first", ["Gloss=x|B-ORG", "Gloss=x B-ORG"])
def test_a_tag_without_a_key_in_misc(found, first):
    rows = enumerate(zip(WORDS, [first, *TAGS[1:]], strict=True), 1)
    assert found("".join(f"{k}\t{w}\t_\t_\t_\t_\t0\t_\t_\t{t}\n" for k, (w, t) in rows)) == BOTH


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "entities": entities("startIndex", "endIndex", "label")},
        {"text": TEXT, "entities": entities("start_position", "end_position", "entityType")},
        {"Text": TEXT, "Entities": entities("BeginOffset", "EndOffset", "Type")},
        {"full_text": TEXT, "entities": SPANS},
        {"text": TEXT, "entities": [[a, b, TEXT[a:b], type_] for a, b, type_ in SPANS]},
        {"text": TEXT, "entities": [[a, b, type_, "Q1"] for a, b, type_ in SPANS]},
        {
            "text": TEXT,
            "denotations": [{"span": {"begin": a, "end": b}, "obj": t} for a, b, t in SPANS],
        },
        {"annotations": [None, [TEXT, {"entities": SPANS}]]},
        {"tokens": WORDS, "tags": ["NNP", "NNP", "VBD", "NNP"], "ner": TAGS},
        {
            "text": TEXT,
            "tokens": WORDS,
            "entities": [
                {"start_index": 0, "end_index": 2, "type": "ORG"},
                {"start_index": 3, "end_index": 4, "type": "LOC"},
            ],
        },
        {
            "tokens": WORDS,
            "entities": [
                {"start": 0, "end": 1, "type": "ORG", "text": "Norland Bank"},
                {"start": 3, "end": 3, "type": "LOC", "text": "Eastport"},
            ],
        },
    ],
)
def test_records(found, record):
    assert found(json.dumps(record)) == BOTH


def test_parts_of_speech_are_no_mentions_where_there_are_none(found):
    assert not found(json.dumps({"tokens": ["It", "is"], "tags": ["PRP", "VBZ"], "entities": []}))


def test_lists_of_starts_and_ends_are_fragments(found):
    mention = {"start": [0, 18], "end": [7, 26], "type": "LOC"}
    assert found(json.dumps({"text": TEXT, "entities": [mention]})) == [("Norland Eastport", "LOC")]


@pytest.mark.parametrize(
    ("record", "problem"),
    [
        ({"tokens": WORDS, "ner_tags": [*TAGS[:2], "Other", "B-LOC"]}, "not 'Other'"),
        ({"text": TEXT, "labels": " ".join(TAGS)}, "the key 'labels' contains annotation"),
        ({"text": None, "entities": SPANS}, "do not lie within 0 characters"),
        ({"tokens": WORDS, "spans": [{"start": 3, "end": 3, "label": "LOC"}]}, "inclusive"),
    ],
)
def test_records_that_would_be_misread_are_refused(found, record, problem):
    with pytest.raises(Error, match=problem):
        found(f"{json.dumps(record)}\n" * 3)


def test_cells_as_numpy_prints_them(found):
    row = "\"['Norland' 'Bank' \"\"isn't\"\"\n 'Eastport']\",['B-ORG' 'I-ORG' 'O' 'B-LOC']"
    assert found(f"Tokens,NER tags\n{row}\n", "a.csv") == BOTH


@pytest.mark.parametrize(
    "content",
    [
        "Document Title,Abstract\nOne,It is so\n",
        "Provider: A press\nContent: text/plain\n\nTY  - JOUR\nT1  - One\nAB  - It is so\nER  - \n",
        "1.\nTY  - JOUR\nT1  - One\nAB  - It is so\nER  - \n\n2.\n",
    ],
)
def test_titles_and_abstracts(save, content):
    assert [document.text for document in stream(save(content))] == ["One\n\nIt is so"]


def test_prose_is_not_read_as_citations(save):
    with pytest.raises(Error, match="expected a line such as PMID"):
        read(save("It is so.\n" * 20), "pubmed")

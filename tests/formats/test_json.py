import json

import pytest

from deepexhaustive.errors import Error
from deepexhaustive.formats import read, read_annotated

WORDS = ["the", "Tbx5", "gene"]
TEXT = "the Tbx5 gene"
SPAN = {"start": 4, "end": 13}
RESULT = {"result": [{"value": {"start": 3, "end": 13, "labels": ["DNA"]}}, {"type": "relation"}]}
RECORDS = [
    {"id": "x", "text": TEXT, "mentions": [{**SPAN, "type": "DNA"}]},
    {"tokens": WORDS, "entities": [{"start": 1, "end": 3, "type": "DNA"}]},
    {"tokens": WORDS, "entities": [{"span": [1, 3], "entity_type": "DNA"}]},
    {"tokens": WORDS, "entity_mentions": [{"start": 1, "end": 3, "entity_type": "DNA"}]},
    {"sentence": WORDS, "ner": [{"index": [1, 2], "type": "DNA"}]},
    {"sentences": [["See"], WORDS], "ners": [[], [[1, 2, "DNA"]]]},
    {"sentences": [["See"], WORDS], "ner": [[], [[2, 3, "DNA"]]]},
    {"text": TEXT, "tokens": [{"id": 0}], "spans": [{**SPAN, "type": "span", "label": "DNA"}]},
    {"text": TEXT, "label": [[4, 13, "DNA"]]},
    {"Text": TEXT, "Labels": [["4", 13.0, "DNA"]]},
    {"text": TEXT, "entities": [{"start_offset": 4, "end_offset": 13, "label": "DNA"}]},
    {"text": TEXT, "entities": [{"span": [4, 13], "type": "DNA"}]},
    {"text": TEXT, "entities": [{"offsets": [[4, 13]], "type": "DNA", "text": ["Tbx5 gene"]}]},
    {"text": TEXT, "label": {"DNA": {"Tbx5 gene": [[4, 12]]}}},
    {"text": TEXT, "label": {"DNA": {"Tbx5 gene": [[4, 13]]}, "RNA": {}}},
    {"text": TEXT, "entities": {"DNA": [["4", 13.0]]}},
    {"tokens": WORDS, "entities": [{"word_start_index": 1, "word_end_index": 3, "label": "DNA"}]},
    {"tokens": WORDS, "tags": ["I-O", "DNA-B", "DNA-I"]},
    {"tokens": [*TEXT], "tags": [*"OOOO", *["DNA"] * 9]},
    {"text": "a\r\nb\r\n😀 Tbx5 gene", "label": [[7, 16, "DNA"]]},
    {"text": "a\nTbx5 gene", "ents": [{"start": 3, "end": 12, "label": "DNA", "text": TEXT[4:]}]},
    {"data": {"body": TEXT}, "annotations": [{"was_cancelled": True, "result": []}, RESULT]},
]


@pytest.mark.parametrize("record", RECORDS)
def test_each_dialect_in_each_layout(found, record):
    lines = f"\ufeff{json.dumps(record)}\r\n\r\n{json.dumps(record)}"
    for content in (lines, json.dumps([record] * 2), json.dumps([record] * 2, indent=2)):
        assert found(content) == [("Tbx5 gene", "DNA")] * 2


def test_a_gap_in_an_index_makes_fragments(save):
    record = {"sentence": ["B", "and", "T", "cells"], "ner": [{"index": [0, 3], "type": "cell"}]}
    [mention] = read(save(json.dumps(record)))[0].mentions
    assert (mention.fragments, mention.text) == (((0, 1), (8, 13)), "B cells")


def test_sentences_join_by_document(save):
    records = [{**RECORDS[3], "doc_id": id_} for id_ in "aab"]
    a, b = read(save(json.dumps(records)))
    assert (a.id, len(a.sentences), b.id) == ("a", 2, "b")
    assert [a.text[m.start : m.end] for m in a.mentions] == ["Tbx5 gene"] * 2


def test_what_is_left_out_is_named_once(found, caplog):
    records = [{**RECORDS[7], "relations": [1]}, {**RECORDS[7], "answer": "reject"}]
    assert len(found(json.dumps(records))) == 1
    [warning] = caplog.messages
    assert "'relations' (1)" in warning
    assert "not accepted (1)" in warning


def test_records_may_straddle_blocks(save):
    records = [{"text": "é" * 9_001 * n} for n in range(12)]
    documents = read(save(json.dumps(records, ensure_ascii=False, indent=1)))
    assert [{"text": d.text} for d in documents] == records


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "ab", "label": [[0, 3, "x"]]}', "0 to 3 do not lie within 2 characters"),
        ('{"tokens": ["a"], "entities": [{"span": [-1, 1], "entity_type": "x"}]}', "1 tokens"),
        ('{"text": "ab", "label": [[0, 1, "x"], 5]}', "record 2: a value has the wrong shape"),
        ('{"text": "ab", "spans": [{"from": 0}]}', "no known JSON dialect"),
        ('{"name": "ab"}', "no known JSON dialect"),
        ('{"text": "ab', "cut short"),
        ('[{"text": "ab"}', "never closed"),
        ('{"text": ' + "[" * 100_000, "nested too deeply"),
        ('{"text": "a", "mentions": [], "sentences": [{"start": 0, "end": 2}]}', "0 to 2"),
    ],
    ids=range(9),
)
def test_a_bad_record_is_named(found, line, cause):
    with pytest.raises(Error, match=f"input, line 2: .*{cause}"):
        found('{"text": "fine"}\n' + line)


SPAN = {"start": 0, "end": 4, "text": "Tbx5", "labels": ["P"]}
RESULT = {"result": [{"value": SPAN}]}


@pytest.mark.parametrize(
    "record",
    [
        {"data": {"line": "Tbx5 binds", "source": "a longer field"}, "annotations": [RESULT]},
        {"text": "Tbx5 binds", "ner": [SPAN]},
        {"text": "Tbx5 binds", "label": [SPAN, SPAN | {"labels": ["Q"], "answer": "reject"}]},
    ],
)
def test_fields_that_users_name_and_spans_that_they_reject(found, record):
    assert found(json.dumps(record)) == [("Tbx5", "P")]


@pytest.mark.parametrize(
    "record",
    [
        {"text": "a Tbx5", "genes": [{"start": 2, "end": 6, "label": "x"}]},
        {"text": "a Tbx5", "entities": ["Tbx5"]},
        {"text": "a Tbx5", "label": {"gene": {"Tbx5": [{"from": 2}]}}},
        {"tokens": ["a", "Tbx5"], "slots": ["O", "B-x"]},
        {"tokens": ["a", "Tbx5"], "gene_tags": [0, 1]},
    ],
)
def test_annotation_that_is_not_understood_is_an_error(found, record):
    with pytest.raises(Error, match=f"the key '{list(record)[1]}' contains annotation"):
        found(json.dumps(record))


def test_other_keys_are_an_error_only_where_mentions_are_needed(save):
    path = save(json.dumps({"text": "a Tbx5", "genes": ["Tbx5"]}))
    assert len(read(path)) == 1
    with pytest.raises(Error, match="their keys are 'genes'"):
        read_annotated(path)


@pytest.mark.parametrize(
    "record",
    [
        {
            "text": "的肺部好",
            "entities": [{"start_idx": 1, "end_idx": 3, "type": "x", "entity": "肺部"}],
        },
        {"text": "的肺部好", "entities": [{"start": 1, "end": 2, "type": "x", "text": "肺部"}]},
        {"text": "的肺部好", "spans": [{"start": 3, "end": 9, "label": "x", "text": "肺部"}]},
    ],
)
def test_quotes_show_how_offsets_count(found, record, caplog):
    assert found(json.dumps(record)) == [("肺部", "x")]
    assert not caplog.messages


def test_an_unclear_unit_is_named_unless_an_earlier_record_showed_it(found, caplog):
    unclear = json.dumps({"text": "🧪肺部好", "label": [[2, 4, "x"]]})
    clear = json.dumps({"text": "🧪 Tbx5 acts", "label": [[3, 7, "x"]]})
    assert found(clear + unclear) == [("Tbx5", "x"), ("肺部", "x")]
    assert not caplog.messages
    found(unclear)
    assert "unclear whether offsets count characters or UTF-16 units" in caplog.text


def test_label_studios_spans_in_two_texts_are_not_laid_on_one(save):
    value = {"start": 0, "end": 3, "labels": ["DNA"]}
    result = [{"to_name": name, "value": value} for name in ("title", "body")]
    task = {"data": {"title": "Myc", "body": TEXT}, "annotations": [{"result": result}]}
    with pytest.raises(Error, match="spans in several texts, 'body, title'"):
        read(save(json.dumps([task])))


@pytest.mark.parametrize("order", [1, -1])
def test_some_quotes_show_how_all_the_spans_count(found, order):
    spans = [
        {"start": 4, "end": 7, "label": "x", "text": "Tbx5"},
        {"start": 9, "end": 12, "label": "x"},
    ]
    record = {"text": TEXT, "spans": spans[::order]}
    assert found(json.dumps(record)) == [("Tbx5", "x"), ("gene", "x")]


def test_numbered_labels_of_spans_take_the_names_given(save):
    path = save('{"text": "a", "entities": [{"start": 0, "end": 1, "label": 1}]}')
    assert read(path, tag_names=["x", "y"])[0].mentions[0].type == "y"


def test_offsets_that_mostly_miss_are_reported(found, caplog):
    span = {"start": 2, "end": 6, "label": "x"}
    found(json.dumps([{"text": TEXT, "spans": [span]}] * 3))
    assert "most mentions start or end inside a word (3)" in caplog.text
    with pytest.raises(Error, match=r"most mentions \(3\) quote words that are not at their off"):
        found(json.dumps([{"text": TEXT, "spans": [span | {"text": "Tbx5"}]}] * 3))

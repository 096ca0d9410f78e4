"""Tables of texts, as CSV, TSV and JSON, and what becomes of their other fields."""

import json
from datetime import date

import pytest

from deepexhaustive import Document, Error, Mention, read, write
from deepexhaustive.formats import read_annotated, stream

TEXTS = ['The "Tbx5" gene, in mice; it acts.\r\nYes.', "A second text here"]
CLEAN = 'PMID,Abstract,year\n7,"The ""Tbx5"" gene, in mice; it acts.\r\nYes.",1999\n8,{},2001\n'
CLEAN = CLEAN.format(TEXTS[1])
EXPECTED = [
    Document("7", TEXTS[0], fields={"year": "1999"}),
    Document("8", TEXTS[1], fields={"year": "2001"}),
]


def with_separator(separator):
    return CLEAN.replace(",", separator).replace(f"gene{separator}", "gene,")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("no-suffix", CLEAN),
        ("a.CSV", with_separator(";")),
        ("a.tsv", with_separator("\t")),
        ("a.csv", "\ufeff" + CLEAN.replace("1\n", "1\r\n").replace("year\n", "year\r\n")),
        ("a.csv", "Abstract,,\n\nsep=,\n" + CLEAN + ",,\n\n"),
        ("a.csv", CLEAN.replace("\n8", "\nPMID,Abstract,year\n8")),
    ],
    ids=range(7),
)
def test_a_table_as_people_save_it(save, name, content):
    assert read(save(content, name)) == EXPECTED


def test_spaces_after_separators_belong_to_no_cell(save):
    documents = read(save('id, text, year\n1, "a, b", 1999\n', "a.csv"))
    assert documents == [Document("1", "a, b", fields={"year": "1999"})]


def test_fields_are_named_or_else_listed(save):
    path = save("key,summary,kind\nk1,Some words here,abstract\nk2,,text\n", "a.csv")
    with pytest.raises(Error, match=r"a.csv, line 1: .*--text-field.*'key', 'summary', 'kind'"):
        read(path)
    with pytest.raises(Error, match="no field is called 'name'"):
        read(path, text_field="summary", id_field="name")
    first, second = read(path, text_field="Summary", id_field="key")
    assert first == Document("k1", "Some words here", fields={"kind": "abstract"})
    assert second.text == ""
    with pytest.raises(Error, match="table of texts, which has no mentions"):
        read_annotated(path)


def test_one_column_needs_no_quotes_and_a_text_may_be_long(save):
    texts = ["a, b; c", "word " * 40_000]
    assert [d.text for d in read(save("\n".join(["text", *texts]), "a.csv"))] == texts


@pytest.mark.parametrize(
    "content",
    [
        "text,label\nTbx5,B-x\nacts,O\n",
        "sentence\tword\ttag\nTbx5 acts\tTbx5\tB-x\nTbx5 acts\tacts\tO\n",
    ],
    ids=range(2),
)
def test_token_columns_stay_token_columns(found, content):
    assert found(content, "a.csv") == [("Tbx5", "x")]


def test_a_column_that_looks_like_tags_does_not_hide_the_texts(save):
    documents = read(save("text\tgroup\nHe is well\tO\nShe is ill\tO\n", "a.tsv"))
    assert [d.text for d in documents] == ["He is well", "She is ill"]


@pytest.mark.parametrize(
    ("row", "cause"), [("2,a,b", "this row 3"), ("2", "this row 1"), ('2,"a" b', "a quote")]
)
def test_a_bad_row_is_named_or_skipped(save, caplog, row, cause):
    path = save(f'id,text\n1,"a\nb"\n{row}\n3,c\n', "a.csv")
    with pytest.raises(Error, match=f"a.csv, line 4: .*{cause}"):
        read(path)
    assert [d.id for d in read(path, skip_bad=True)] == ["1", "3"]
    assert "skipped 1 bad record" in caplog.text


def test_a_row_over_the_limit_is_refused(save, monkeypatch):
    monkeypatch.setattr("deepexhaustive.formats.tables.MAX_RECORD", 50)
    with pytest.raises(Error, match="line 2: a row is longer than the limit"):
        read(save('id,text\n1,"' + "a b\n" * 20, "a.csv"), skip_bad=True)


def test_json_rows(save):
    rows = [{"pmid": 7, "abstract": "a b", "Year": 0}, {"pmid": 8.0, "abstract": None, "x": [1]}]
    path = save("\n".join(map(json.dumps, rows)))
    expected = [Document("7", "a b", fields={"Year": 0}), Document("8", "", fields={"x": [1]})]
    assert read(path) == list(stream(path)) == expected
    with pytest.raises(Error, match=r"line 1: .*'pmid' is '7', which is not text"):
        read(path, text_field="pmid")
    with pytest.raises(Error, match="no field is called 'misspelt'"):
        list(stream(path, text_field="misspelt", skip_bad=True))


def test_tagging_carries_the_other_keys_of_a_corpus(save):
    path = save('{"text": "a b", "label": [[0, 1, "x"]], "relations": [1], "Year": 1999}')
    assert [d.fields for d in stream(path)] == [{"Year": 1999}]


def test_json_lines_hold_fields_of_any_name_and_type(tmp_path):
    odd = {"doc_id": 3, "answer": "reject", "data": {}, "label": [[0, 1, "y"]]}
    fields = odd | {"mentions": 5, "day": date(2020, 1, 2), "gap": float("nan")}
    write([Document("d", "a b", (Mention(2, 3, "x"),), fields=fields)], tmp_path / "a.jsonl")
    fields = odd | {"input_mentions": 5, "day": "2020-01-02", "gap": None}
    assert read(tmp_path / "a.jsonl") == [
        Document("d", "a b", (Mention(2, 3, "x", "b"),), fields=fields)
    ]


def test_tsv_holds_fields_as_text_and_others_name_them(tmp_path, caplog):
    fields = {"type": "=1+1", "change": -1.5, "terms": ["é"]}
    documents = [Document("d", "a b", (Mention(2, 3, "x"),), fields=fields)]
    write(documents, tmp_path / "a.tsv")
    header, row = (line.split("\t")[7:] for line in (tmp_path / "a.tsv").read_text().splitlines())
    assert (header, row) == (["input_type", "change", "terms"], ["'=1+1", "-1.5", '"[""é""]"'])
    with pytest.raises(Error, match="lists mentions without their documents"):
        read(tmp_path / "a.tsv")
    write(documents, tmp_path / "a.conll")
    assert "the field 'change' (1)" in caplog.text


def test_lines_that_look_like_paragraphs_are_reported_once(save, caplog):
    read(save("It acts in E. coli cells.\nSo it does. Yes.\n" + "It acts.\n" * 9), "lines")
    assert not caplog.messages
    path = save("It acts. It binds. It ends.\n\n" * 3)
    assert len(read(path, "lines")[0].sentences) == 1
    assert len(caplog.messages) == 1
    assert "--from paragraphs" in caplog.text
    assert read(path, "paragraphs")[2] == Document("3", "It acts. It binds. It ends.")


@pytest.mark.parametrize("names", [{}, {"text_field": "abstract", "id_field": "pmid"}])
def test_a_json_row_may_leave_out_its_text(save, caplog, names):
    path = save('{"pmid": 7, "abstract": "One"}\n{"pmid": 8, "year": 1999}\n')
    for documents in (read(path, **names), stream(path, **names)):
        assert [(one.id, one.text) for one in documents] == [("7", "One"), ("8", "")]
    assert "rows without a text (1)" in caplog.text


def test_a_field_called_data_does_not_replace_the_text(save):
    (document,) = stream(save('{"abstract": "One", "data": {"source": "PubMed"}}'))
    assert (document.text, document.fields) == ("One", {"data": {"source": "PubMed"}})


def test_a_list_of_texts_is_not_taken_for_a_text_and_its_spans(save):
    with pytest.raises(Error, match="not a list of strings"):
        list(stream(save('["One", "Two"]', "a.json")))


def test_naming_the_fields_of_a_corpus_does_not_lose_its_mentions(save):
    path = save('{"summary": "Tbx5 acts", "entities": [[0, 4, "protein"]]}')
    with pytest.raises(Error, match="line 1: the mentions under 'entities' are not read"):
        read(path, text_field="summary")
    assert [document.text for document in stream(path, text_field="summary")] == ["Tbx5 acts"]


@pytest.mark.parametrize(
    "content",
    [
        "pmid,abstract,entities\n1,It is,\n2,a Tbx5,\"[(2, 6, 'x')]\"\n3,So it is,[]\n",
        "tokens\tner_tags\n" + "['a']\t['O']\n" * 2 + "['a', 'Tbx5']\t['O', 'B-x']\n",
        "annotation_id\tner\tsummary\n1\t\tIt is\n\t\tNot seen\n2\t\tSo it is\n"
        '3\t[{"start": 2, "end": 6, "labels": ["x"]}]\ta Tbx5\n',
    ],
    ids=["pandas", "tokens", "Label Studio"],
)
@pytest.mark.parametrize("format", [None, "label-studio"])
def test_a_column_of_mentions(save, content, format):
    documents = read_annotated(save(content, "a.csv"), format)
    assert len(documents) == 3
    assert [(m.text, m.type) for d in documents for m in d.mentions] == [("Tbx5", "x")]


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ('text,genes\na Tbx5,"[{""from"": 2}]"\n', "genes"),
        ("text,start,end,label\na Tbx5,2,6,x\n", "start"),
    ],
)
def test_a_column_of_mentions_that_is_not_understood_is_named(save, caplog, content, column):
    read(path := save(content, "a.csv"))
    assert f"the column '{column}'" in caplog.text
    with pytest.raises(Error, match=f"has no mentions.*the column '{column}'"):
        read_annotated(path)


def test_several_fields_make_one_text(save, cli):
    path = save('{"Title": "One", "abstract": "Two", "note": "Three"}\n{"Title": "Four"}')
    assert [d.text for d in stream(path)] == ["One\n\nTwo", "Four"]
    assert [d.text for d in read(path, text_field="abstract")] == ["Two", ""]
    result = cli("convert", path, "-", "--text-field", "note", "--text-field", "title")
    assert [json.loads(x)["text"] for x in result.stdout.splitlines()] == ["Three\n\nOne", "Four"]


def test_a_list_of_mentions_that_was_cut_short_is_a_bad_record(save):
    path = save('text,label\na,"[[0, 1, ""x""]]"\nb,"[[0, 1, ""x"\n', "a.csv")
    with pytest.raises(Error, match="line 3: the list in the column 'label' is cut short"):
        read(path)

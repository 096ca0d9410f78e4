from datetime import date

import pytest

from deepexhaustive import Document, Error, Mention, read, write

pa = pytest.importorskip("pyarrow")
parquet = pytest.importorskip("pyarrow.parquet")


def test_a_table_of_texts_becomes_a_table_of_mentions(tmp_path):
    fields = {"day": date(2020, 1, 2), "terms": ["a", "b"], "about": {"n": 1}}
    parquet.write_table(pa.Table.from_pylist([{"k": 7, "t": "a b"} | fields]), tmp_path / "in")
    with pytest.raises(Error, match="no field is called 'x'; the fields are 'k', 't'"):
        read(tmp_path / "in", text_field="x")
    assert read(tmp_path / "in", text_field="t", id_field="k") == [
        Document("7", "a b", fields=fields)
    ]
    mentions = (Mention(0, 3, "x", score=0.5), Mention(2, 3, "y"))
    write([Document("7", "a b", mentions, fields=fields)], tmp_path / "out.parquet")
    rest = {"document": "7", "end": 3, "fragments": []} | fields
    assert parquet.read_table(tmp_path / "out.parquet").to_pylist() == [
        {"start": 0, "type": "x", "text": "a b", "score": 0.5} | rest,
        {"start": 2, "type": "y", "text": "b", "score": None} | rest,
    ]
    with pytest.raises(Error, match="lists mentions without their documents"):
        read(tmp_path / "out.parquet")


def test_fields_that_come_late_or_change_their_type_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("deepexhaustive.formats.parquet._ROWS_PER_GROUP", 1)
    first = {"a": 1, "b": 1, "c": 2**60, "empty": {}}
    second = {"a": 1.5, "b": "x", "c": 0.5, "late": True}
    documents = [Document("d", "a", (Mention(0, 1, "x"),), fields=f) for f in (first, second)]
    write(documents, tmp_path / "a.parquet")
    assert parquet.read_table(tmp_path / "a.parquet", columns=[*first, "late"]).to_pydict() == {
        "a": [1.0, 1.5],
        "b": ["1", "x"],
        "c": [str(2**60), "0.5"],
        "empty": ["{}", None],
        "late": [None, True],
    }


def test_no_mentions_still_give_the_columns(tmp_path):
    write([], tmp_path / "a.parquet")
    assert parquet.read_table(tmp_path / "a.parquet").column_names[:2] == ["document", "start"]


@pytest.mark.parametrize(
    ("column", "options"),
    [
        (["a" * 2_000_000], {}),
        (["a" * 10_000] * 200, {}),
        ([[{"word": "a" * 10_000}] * 200], {}),
        ([[0] * 200_000], {}),
        (["a" * 10_000] * 200, {"use_dictionary": False, "column_encoding": "DELTA_BYTE_ARRAY"}),
    ],
    ids=["one value", "repeated", "repeated within a row", "a long list", "shared prefixes"],
)
def test_a_file_that_inflates_is_refused(tmp_path, monkeypatch, column, options):
    table = pa.table({"text": ["a b"] * len(column), "other": column})
    parquet.write_table(table, tmp_path / "a", compression="zstd", **options)
    assert len(read(tmp_path / "a")) == len(column)
    monkeypatch.setattr("deepexhaustive.formats.parquet.ALWAYS_ALLOWED_BYTES", 1_000_000)
    with pytest.raises(Error, match="unpacks to more than the limit of 1,000,000 bytes"):
        read(tmp_path / "a", skip_bad=True)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_the_footer_s_word_is_not_taken_for_the_size(tmp_path, monkeypatch, version):
    table, path = pa.table({"text": ["a" * 2_000_000]}), tmp_path / "a"
    options = {"use_dictionary": False, "data_page_version": version, "write_page_checksum": True}
    parquet.write_table(table, path, compression="zstd", **options)
    size = 2 * parquet.read_metadata(path).row_group(0).column(0).total_uncompressed_size
    stated = bytes(size >> shift & 127 | 128 * (shift < 21) for shift in (0, 7, 14, 21))
    path.write_bytes(path.read_bytes().replace(stated, b"\x82\x80\x80\x00"))
    assert parquet.read_metadata(path).row_group(0).column(0).total_uncompressed_size == 1
    assert len(read(path)) == 1
    monkeypatch.setattr("deepexhaustive.formats.parquet.ALWAYS_ALLOWED_BYTES", 1_000_000)
    with pytest.raises(Error, match="unpacks to more than the limit"):
        read(path)


def test_damage_gives_rows_or_one_line(save, tmp_path):
    table = pa.table({"text": ["a b", None], "terms": [["a"], []], "nothing": [None, None]})
    parquet.write_table(table, tmp_path / "a", store_schema=False)
    content, refused = (tmp_path / "a").read_bytes(), 0
    for at in range(5, len(content)):
        try:
            read(save(content[:at] + bytes([content[at] ^ 2]) + content[at + 1 :]))
        except Error:
            refused += 1
    assert 0 < refused < len(content) - 5

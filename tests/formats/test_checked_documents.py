"""The documents that a program gives us are checked, and made plain."""

import json

import numpy as np
import pandas as pd
import pytest

from deepexhaustive import Document, Error, Mention, Sentence, write
from deepexhaustive.document_checks import checked_documents

NAN = float("nan")


@pytest.mark.parametrize(
    ("documents", "cause"),
    [
        (Document("d", "ab"), "a list of documents"),
        (pd.DataFrame({"text": ["ab"]}), "a list of documents, not DataFrame"),
        ([("ab", [(0, 1, "x")])], "expected a Document, not tuple"),
        ([Document(NAN, "ab")], "id is missing"),
        ([Document("d", NAN)], "must be a string"),
        ([Document("d", "ab", (Mention(0, 1, 7),))], "needs a type that is a name, not int '7'"),
        ([Document("d", "ab", (Mention(0, 1, NAN),))], "needs a type"),
        ([Document("d", "ab", (Mention(0, NAN, "x"),))], "whole numbers"),
        ([Document("d", "ab", (Mention(0, 1, "x", fragments=(0, 1)),))], "pairs of offsets"),
        ([Document("d", "ab", (), (Sentence(1, 2), Sentence(0, 1)))], "in order within"),
        (["ab"], "expected a Document"),
        ([Document("d", None)], "must be a string"),
        ([Document("d", "ab", ((0, 1, "x"),))], "Mention objects"),
        ([Document("d", "ab", (Mention(0, 1, "x", score=float("nan")),))], "finite"),
        ([Document("d", "ab", (Mention(0, 1, " "),))], "needs a type"),
        ([Document("d", "ab", (Mention(0, 3, "x"),))], "not within its text"),
        ([Document("d", "ab", (Mention(0, 1.5, "x"),))], "whole numbers"),
        ([Document("d", "ab", (Mention(0, 2, "x", fragments=((0, 1), (1, 5))),))], "not within"),
        ([Document("d", "ab", (), (Sentence(0, 2, ((0, 3),)),))], "not within"),
    ],
)
def test_what_could_not_be_read_back_is_refused(tmp_path, documents, cause):
    with pytest.raises(Error, match=cause):
        list(checked_documents(documents))
    with pytest.raises(Error, match=cause):
        write(documents, tmp_path / "a.jsonl")
    assert not list(tmp_path.iterdir())


def test_numpy_s_values_become_plain():
    a, b = np.array([0, 2])
    mention = Mention(a, b, np.str_("x "), score=np.float32(0.5), fragments=np.array([[a, b]] * 2))
    given = Document(b, "ab", [mention], [Sentence(a, b, np.array([[a, b]]))])
    mentions = (Mention(0, 2, "x", "", 0.5, ((0, 2), (0, 2))),)
    expected = Document("2", "ab", mentions, (Sentence(0, 2, ((0, 2),)),))
    assert repr(list(checked_documents([given]))) == repr([expected])


def test_pandas_gaps_are_written_as_gaps(tmp_path):
    fields = {"a": pd.NA, "b": pd.NaT, "c": NAN, "d": [pd.NA, pd.NaT]}
    for name in ("a.jsonl", "a.tsv", "a.parquet"):
        write([Document("d", "a", (Mention(0, 1, "x"),), fields=fields)], tmp_path / name)
    record = json.loads((tmp_path / "a.jsonl").read_text())
    assert [record[name] for name in "abcd"] == [None, None, None, [None, None]]
    assert (tmp_path / "a.tsv").read_text().endswith("\t\t\t\t[null, null]\n")
    assert pd.read_parquet(tmp_path / "a.parquet")[list("abc")].isna().all(axis=None)

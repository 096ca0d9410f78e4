import os
import random
from pathlib import Path

import pytest

from deepexhaustive.documents import Document, Mention, from_tokens
from deepexhaustive.errors import Error
from deepexhaustive.formats import read
from deepexhaustive.metrics import Counts
from deepexhaustive.reports.scorer import score

WORDS = ["a", "bb", "c", "dd", "e", "f"]
DATA = Path(os.environ.get("DEEPEXHAUSTIVE_DATA", "/absent"))


def sentence(*spans):
    return [from_tokens("d", [(WORDS, spans)])]


def test_each_kind_of_error():
    gold = sentence((0, 1, "x"), (1, 2, "x"), (2, 4, "x"), (4, 5, "x"))
    report = score(gold, sentence((0, 1, "x"), (1, 2, "y"), (3, 4, "x"), (5, 6, "x")))
    assert report.overall == Counts(4, 4, 1)
    assert report.by_type == {"x": Counts(4, 3, 1), "y": Counts(0, 1, 0)}
    assert report.by_length == {1: Counts(3, 4, 1), 2: Counts(1, 0, 0)}
    assert report.by_boundary == {"left": Counts(4, 4, 1), "right": Counts(4, 4, 2)}
    assert [(e.kind, *(m and m.text for m in (e.gold, e.predicted))) for e in report.errors] == [
        ("wrong type", "bb", "bb"),
        ("wrong boundary", "c dd", "dd"),
        ("missed", "e", None),
        ("spurious", None, "f"),
    ]


def test_order_repeats_and_document_breaks_change_nothing():
    rng = random.Random(0)

    def spans():
        return [(*sorted(rng.sample(range(7), 2)), rng.choice("xy")) for _ in range(5)]

    for _ in range(100):
        gold, predicted = [spans(), spans()], [spans(), spans()]
        whole = [from_tokens("d", [(WORDS, found) for found in gold])]
        report = score(whole, [from_tokens("d", [(WORDS, found) for found in predicted])])
        apart = [sentence(*rng.sample(found * 2, 10))[0] for found in predicted]
        assert score(whole, apart).as_dict() == report.as_dict()
        counts = report.overall
        assert counts.correct == sum(len({*a} & {*b}) for a, b in zip(gold, predicted, strict=True))
        assert sum(bool(e.gold) for e in report.errors) == counts.gold - counts.correct
        assert sum(bool(e.predicted) for e in report.errors) == counts.predicted - counts.correct


def test_tokens_are_scored_against_raw_text():
    gold = [from_tokens("1", [(["(", "IL", "-", "2", ")"], [(1, 4, "x")])])]
    report = score(gold, [Document("raw", "\n( IL-2)", (Mention(2, 7, "x"),))])
    assert report.by_length == {3: Counts(1, 1, 1)}


def test_a_discontinuous_mention_counts_and_matches_only_itself():
    gold = [Document("", "B and T cells", (Mention(0, 13, "x", fragments=((0, 1), (8, 13))),))]
    assert score(gold, gold).by_length == {2: Counts(1, 1, 1)}
    report = score(gold, [Document("", "B and T cells", (Mention(0, 13, "x"),))])
    assert (report.overall, report.errors[0].kind) == (Counts(1, 1, 0), "wrong boundary")


def test_documents_in_another_order_are_matched_by_id():
    documents = [Document(word, word, (Mention(0, 1, "x"),)) for word in WORDS]
    assert score(documents, reversed(documents)).overall.f == 100


def test_the_first_difference_is_named():
    gold = [from_tokens("d", [(["a"], []), (["the", "gene"], [])])]
    with pytest.raises(Error, match=r"gold has 'gene' \(sentence 2, document 'd'.* has 'genus'"):
        score(gold, [Document("", "a the genus")])
    with pytest.raises(Error, match="the prediction has ended"):
        score(gold, [Document("", "a")])


@pytest.mark.skipif(not (DATA / "scorer-check").exists(), reason="needs DEEPEXHAUSTIVE_DATA")
def test_the_official_scorer_s_figures():
    gold, predicted = DATA / "Genia4EReval2.iob2", DATA / "scorer-check" / "longest-match.iob2"
    report = score(read(gold), read(predicted))
    rows = {**report.by_type, "all": report.overall, **report.by_boundary}
    assert {name: (c.gold, c.correct, round(c.f, 2)) for name, c in rows.items()} == {
        "protein": (5067, 2968, 52.25),
        "DNA": (1056, 354, 27.30),
        "RNA": (118, 37, 21.70),
        "cell_type": (1921, 1105, 48.72),
        "cell_line": (500, 161, 33.09),
        "all": (8662, 4625, 46.71),
        "left": (8662, 5272, 53.24),
        "right": (8662, 6364, 64.27),
    }


def test_documents_with_other_ids_are_matched_by_their_text():
    gold = [Document("a", "Myc", (Mention(0, 3, "x"),)), Document("b", "Ras gene")]
    predicted = [Document("1", "Ras gene"), Document("2", "Myc", gold[0].mentions)]
    assert score(gold, predicted).overall.f == 100


def test_a_mention_outside_its_text_is_refused():
    with pytest.raises(Error, match="0 to 9 is not within"):
        score([Document("a", "Myc")], [Document("a", "Myc", (Mention(0, 9, "x"),))])

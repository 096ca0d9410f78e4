"""What a report shows: scores, errors in context, and their patterns."""

import random

from deepexhaustive import Document, Mention, score
from deepexhaustive.documents import from_tokens
from deepexhaustive.reports.error_analysis import confusion_table

WORDS = ["a", "bb", "c", "dd", "e", "f"]


def sentences(*spans):
    return [from_tokens("d", [(WORDS, found) for found in spans])]


def test_printing_shows_p_r_and_f_and_a_notebook_gets_tables():
    report = score(sentences([(0, 1, "<i>"), (1, 2, "[b]x")]), sentences([(0, 1, "<i>")]))
    assert str(report).endswith("\nP 100.00, R 50.00, F 66.67")
    assert "[b]x" in str(report)
    assert "&lt;i&gt;</td><td>1</td><td>1</td><td>1</td><td>100.00</td>" in report._repr_html_()


def test_the_context_is_the_gold_sentence_and_marks_both_mentions():
    report = score(sentences([], [(1, 3, "x")], []), sentences([], [(2, 4, "x")], []))
    assert str(report.errors[0].context) == "a «bb c dd» e f"


def test_a_long_context_is_cut_between_words():
    text = "longer " * 30 + "Myc" + " longer" * 30
    (error,) = score([Document("", text, (Mention(210, 213, "x"),))], [Document("", text)]).errors
    assert str(error.context) == "… " + "longer " * 8 + "«Myc»" + " longer" * 8 + " …"


def test_confusions_and_the_most_frequent_errors():
    gold = sentences([(0, 1, "x"), (1, 2, "x"), (2, 4, "y")], [(1, 2, "x")])
    predicted = sentences([(0, 1, "x"), (1, 2, "y"), (3, 4, "y")], [(5, 6, "x")])
    report = score(gold, predicted)
    matrix = confusion_table(report.by_type, report.errors)
    assert [column.label for column in matrix.columns[1:]] == ["x", "y", "(none)"]
    assert [*matrix.rows, *matrix.totals] == [("x", 1, 1, 1), ("y", 0, 0, 1), ("(none)", 1, 1, "")]
    listed = report.as_dict(errors=True)
    assert listed["frequent_misses"][0] == {"text": "bb", "type": "x", "count": 2}
    assert [row["text"] for row in listed["frequent_false_alarms"]] == ["bb", "dd", "f"]


def test_many_types_get_a_list_of_confusions_in_place_of_the_matrix():
    gold = sentences(*([(0, 1, f"t{k}")] for k in [*range(12), 5]))
    report = score(gold, sentences(*[[(0, 1, "t0")]] * 13))
    rows = confusion_table(report.by_type, report.errors).rows
    assert (rows[0], len(rows)) == (("t5", "t0", 2), 11)


def test_any_mentions_add_up_in_the_matrix_and_are_each_on_the_page():
    """Also those that are empty, discontinuous, on white space or across sentences."""
    draw = random.Random(0)

    def annotated(texts):
        def mention(text):
            a, b, c, d = sorted(draw.choices(range(len(text) + 1), k=4))
            fragments = ((a, b), (c, d)) if draw.random() < 0.2 else ()
            return Mention(a, d if fragments else b, draw.choice("xyz"), fragments=fragments)

        return [Document("d", text, tuple(mention(text) for _ in range(3))) for text in texts]

    for _ in range(200):
        texts = draw.choices(["", " ", "Ab. Cd e.\n\nF g ", " x"], k=3)
        report = score(annotated(texts), annotated(texts))
        cells = report.as_dict(errors=True)["confusion"]
        for type_, counts in report.by_type.items():
            for side in ("gold", "predicted"):
                assert sum(c["count"] for c in cells if c[side] == type_) == getattr(counts, side)
        page = report.as_html()
        assert page.count("<li ") == len(report.errors)
        assert page.count("<mark ") == page.count("</mark>")

import pytest

from deepexhaustive import Document, Error, Mention, compare, evaluate, score


def typed(*types):
    mentions = (Mention(k, k + 1, type_) for k, type_ in enumerate(types))
    return [Document("d", "abc", tuple(mentions))]


@pytest.mark.parametrize(
    ("gold", "predicted", "types"),
    [
        (["G#DNA", "G#RNA"], ["DNA"], ["DNA", "RNA"]),
        (["DNA", "RNA"], ["G#DNA"], ["DNA", "RNA"]),
        (["G#DNA", "G#RNA"], ["G#DNA"], ["G#DNA", "G#RNA"]),
    ],
)
def test_genias_prefix_goes_if_only_one_side_has_it(gold, predicted, types, caplog):
    report = score(typed(*gold), typed(*predicted))
    assert (list(report.by_type), report.overall.correct) == (types, 1)
    result = compare(typed(*gold), typed(*predicted), typed(*gold))
    assert (list(result.by_type), result.a.correct, result.b.correct) == (types, 1, 2)
    assert not caplog.messages


def test_sides_that_share_no_type_get_a_warning(caplog):
    score(typed("PER", "LOC"), typed("person"))
    compare(typed("PER"), typed("PER"), typed("per"))
    score(typed("PER"), typed())
    assert caplog.messages == [
        "the gold data and the prediction share no type, so F is 0: "
        "the gold has 'LOC', 'PER', and the prediction has 'person'",
        "the gold data and system B share no type, so F is 0: "
        "the gold has 'PER', and system B has 'per'",
    ]


@pytest.mark.parametrize(
    "wrong",
    [
        None,
        3,
        b"gold.conll",
        "no such file",
        typed("x")[0],
        ["abc"],
        {"text": "abc"},
        [[Mention(0, 1, "x")]],
        [Document("d", None)],
        [Document("d", "abc", None)],
        [Document("d", "abc", ((0, 1, "x"),))],
        [Document("d", "abc", (Mention("0", "1", "x"),))],
        [Document("d", "abc", (Mention(0, 1, None),))],
        [Document("d", "abc", (Mention(0, 3, "x", fragments=((0, 1), (2, 9))),))],
        [Document("d", "abc", (), ((0, 3),))],
    ],
)
def test_a_wrong_kind_of_value_raises_error(wrong):
    right = typed("x")
    for function, *arguments in [
        (score, wrong, right),
        (score, right, wrong),
        (compare, right, right, wrong),
        (evaluate, wrong),
    ]:
        with pytest.raises(Error):
            function(*arguments)


@pytest.mark.parametrize(
    ("wrong", "right", "types", "advice"),
    [
        (5, 20, None, "--types 'cell line'"),
        (5, 20, "cell line=Cell,Gene", "--types 'Cell,cell line=Cell'"),
        (5, 20, "cell line", None),
        (4, 20, None, None),
        (5, 100, None, None),
    ],
)
def test_a_type_often_predicted_and_never_gold_is_named(wrong, right, types, advice, caplog):
    gold = typed("cell line") * right
    score(gold, typed("cell line", "Gene") * wrong + gold[wrong:], types=types)
    line = (
        "the gold data has no mention of 'Gene', so 20% of the predictions count as errors; "
        f"if it does not annotate that, score with {advice}"
    )
    assert caplog.messages == ([line] if advice else [])


def test_a_type_that_may_only_have_another_name_gets_advice_to_rename(caplog):
    score(typed("cell", "protein") * 5, typed("cell", "Gene") * 5)
    assert caplog.messages[0].endswith("if it calls that 'protein', rename with --types OLD=NEW")

import json
from dataclasses import replace
from statistics import mean

import pytest

from deepexhaustive import Document, Error, Mention, Tagger, evaluate, score, write
from deepexhaustive.documents import from_tokens
from tests import toy

GOLD = toy.documents(12, 3)


@pytest.fixture(scope="module")
def tagger(toy_model):
    return Tagger.load(toy_model)


def retyped(name):
    return [
        replace(d, mentions=tuple(replace(m, type=name(m.type)) for m in d.mentions)) for d in GOLD
    ]


def test_the_function_and_the_command_score_what_the_tagger_finds(cli, toy_model, tagger, tmp_path):
    write(GOLD, path := tmp_path / "gold.conll")
    report = evaluate(GOLD, tagger, threshold=0.6, flat=True)
    assert report.errors == score(GOLD, tagger.tag_documents(GOLD, threshold=0.6, flat=True)).errors
    assert report.overall.p == 100 > report.overall.r
    assert "|threshold:0.6|overlaps:none|" in report.signature
    assert evaluate(path, toy_model, threshold=0.6, flat=True).as_dict() == report.as_dict()
    printed = cli("evaluate", path, "--model", toy_model, "--threshold", 0.6, "--flat", "--json")
    assert json.loads(printed.stdout) == report.as_dict()


def test_errors_is_a_flag_wherever_it_stands(cli, toy_model, tmp_path):
    write(GOLD, path := tmp_path / "gold.conll")
    page = tmp_path / "errors.html"
    result = cli("evaluate", "--errors", path, "--model", toy_model, "--flat", "--html", page)
    assert result.stdout.count("«") == page.read_text("utf-8").count("<li ") > 0
    assert f"<h1>Errors of {toy_model.name} on gold.conll</h1>" in page.read_text("utf-8")


@pytest.mark.parametrize(
    "options", [{}, {"flat": True, "threshold": 0.33}, {"types": "protein=Gene"}]
)
def test_each_threshold_has_the_counts_that_evaluating_at_it_gives(options):
    text = "IL-2 gene expression and NF-kappa B activation through CD28 in human T cell lines"
    gold = [Document("d", text, (Mention(0, 9, "G#DNA"), Mention(25, 35, "G#protein")))]
    genia = Tagger.load()
    report = evaluate(gold, genia, **options)
    counts = report.thresholds.counts
    assert counts[0.05].predicted > counts[0.95].predicted
    assert counts[0.05].correct > 0
    assert report.thresholds.in_use == options.get("threshold", genia.threshold)
    for threshold in (0.05, 0.5, 0.75, 0.95, report.thresholds.in_use):
        expected = evaluate(gold, genia, **options | {"threshold": threshold}).overall
        assert counts[threshold] == expected


def test_the_command_shows_the_thresholds_and_the_calibration(cli, toy_model, tagger, tmp_path):
    write(GOLD, path := tmp_path / "gold.jsonl")
    command = "evaluate", path, "--model", toy_model, "--threshold", 0.62
    assert "\n0.62 (in use) " in cli(*command).stdout
    printed = json.loads(cli(*command, "--json").stdout)
    assert (printed["threshold"], printed["by_threshold"]["0.62"]) == (0.62, printed["overall"])
    scores = [m.score for d in tagger.tag_documents(GOLD, threshold=0.62) for m in d.mentions]
    assert printed["overall"]["p"] == 100
    assert printed["calibration_error"] == pytest.approx(1 - mean(scores))


def test_a_type_that_the_gold_lacks_is_named_with_advice_that_works(tagger, caplog):
    gold = [replace(d, mentions=tuple(m for m in d.mentions if m.type != "DNA")) for d in GOLD]
    assert evaluate(gold, tagger).overall.p < 100
    (line,) = (message for message in caplog.messages if "no mention of 'DNA'" in message)
    assert line.endswith(" --types protein")
    caplog.clear()
    assert evaluate(gold, tagger, types="protein").overall.p == 100
    assert "--types" not in caplog.text


def test_the_score_of_a_dictionary_alone_says_nothing_of_the_model(cli, toy_model, tmp_path):
    only = Tagger.load(toy_model, dictionary={"Jun": "protein"}, dictionary_only=True)
    report = evaluate(GOLD, only)
    assert report.overall.p == 100 > report.overall.r
    assert ["|dictionary:" in report.signature, "|model:" in report.signature] == [True, False]
    assert (report.thresholds, report.warning) == (None, None)
    write(GOLD, path := tmp_path / "gold.jsonl")
    (terms := tmp_path / "protein.txt").write_text("Jun\n")
    flags = "--model", toy_model, "--dictionary", terms, "--dictionary-only", "--json"
    assert json.loads(cli("evaluate", path, *flags).stdout) == report.as_dict()


def test_the_bundled_model_is_the_default():
    gold = [from_tokens("d", [(["in", "human", "T", "cells"], [(1, 4, "cell_type")])])]
    assert evaluate(gold).overall.r == 100


def test_genias_prefix_is_ignored(tagger):
    assert evaluate(retyped("G#{}".format), tagger) == evaluate(GOLD, tagger)


def test_a_model_that_shares_no_type_gets_a_warning(tagger, caplog):
    assert evaluate(retyped("other {}".format), tagger).overall.f == 0
    assert "the gold data and the model share no type" in caplog.text


@pytest.mark.parametrize("wrong", [{"model": 3}, {"model": GOLD}, {"threshold": "high"}])
def test_a_wrong_kind_of_value_raises_error(tagger, wrong):
    with pytest.raises(Error):
        evaluate(GOLD, **{"model": tagger} | wrong)


@pytest.mark.parametrize("seen", [False, True])
def test_scores_on_training_data_say_so_in_every_form(cli, toy_model, tmp_path, seen):
    new = from_tokens("new", [(["the", "unseen", "Myc"], [(2, 3, "protein")])])
    write(toy.documents(44) if seen else [new], path := tmp_path / "gold.jsonl")
    command, page = ("evaluate", path, "--model", toy_model), tmp_path / "errors.html"
    text, as_json = cli(*command, "--html", page), cli(*command, "--json").stdout
    report = evaluate(path, toy_model)
    forms = [text.stdout, text.stderr, as_json, page.read_text("utf-8")]
    forms += [str(report), report._repr_html_(), report.as_html(), report.warning or ""]
    assert ["100% of the gold text was in the" in form for form in forms] == [seen] * 8
    assert json.loads(as_json)["train_overlap"] == report.train_overlap.percent == 100 * seen

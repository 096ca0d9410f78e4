"""A user's corpus is learned whole, and the model reads raw text as it read the corpus."""

import json
import logging
from dataclasses import replace

import numpy as np
import pytest

from deepexhaustive import Document, Error, Mention, train, write
from deepexhaustive.documents import from_tokens
from deepexhaustive.own_data import jobs
from deepexhaustive.own_data.annotated_types import StatedTypes
from deepexhaustive.own_data.user_corpus import UserCorpus
from deepexhaustive.recipes import Recipe, load_recipe
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.runtime.locks import sole_writer
from deepexhaustive.type_selection import TypeSelection
from experiments import demo
from tests import toy

SMALL = {"lstm_units": 16, "character_units": 8, "hidden_units": 16, "min_epoch_steps": 40}
SMALL |= {"learning_rate": 0.02, "input_dropout": 0, "min_word_count": 1, "batch_size": 8}
QUICK = {"settings": SMALL, "vectors": "none", "epochs": 2, "device": "cpu"}
GENES, DISEASES = toy.NAMES[:4], ["gout", "flu", "mumps", "rabies"]


def cases(count, annotated, first=0):
    """Each names a gene and a disease, of which only some types are annotated."""
    spans = [span for span in ((1, 2, "Gene"), (3, 4, "Disease")) if span[2] in annotated]
    return [
        from_tokens(f"d{k}", [([f"n{k}", GENES[k % 4], "in", DISEASES[k // 4 % 4], "."], spans)])
        for k in range(first, first + count)
    ]


def job_for(data, recipe="tuned", changes=None, **options):
    chosen = replace(load_recipe(recipe, **changes or {}), vectors="none")
    return jobs.job_for(UserCorpus(data, **options), chosen)


def unannotated(job):
    return {(tuple(sorted({s[2] for s in e.spans})), *e.unannotated) for e in job.data.train}


def found(tagger, text):
    return {(m.text, m.type) for m in tagger.tag(text)}


@pytest.fixture
def two_files(tmp_path):
    write(cases(40, ["Gene"]), tmp_path / "genes.jsonl")
    write(cases(40, ["Disease"], 40), tmp_path / "diseases.jsonl")
    return [tmp_path / "genes.jsonl", tmp_path / "diseases.jsonl"]


def test_a_corpus_own_tokens_are_tokenised_as_raw_text_is(tmp_path):
    names = ["Darcy", "Bennet", "Collins", "Hurst"]
    sentences = [
        ([f"n{k}", "Mr.", names[k % 4], "left", "London", "--", "and"], [(1, 3, "P"), (4, 5, "L")])
        for k in range(20)
    ]
    tagger = train([from_tokens(str(k), [s]) for k, s in enumerate(sentences)], tmp_path, **QUICK)
    expected = {("Mr. Darcy", "P"), ("London", "L")}
    assert found(tagger, "n1 Mr. Darcy left London--and") == expected
    assert {(m.start, m.end) for m in tagger.tag(sentences[0][0])} == {(1, 3), (4, 5)}


def test_each_file_teaches_only_the_types_that_it_annotates(two_files, tmp_path, caplog):
    caplog.set_level(logging.INFO)
    tagger = train(two_files, tmp_path / "m", **QUICK)
    assert "genes.jsonl: Disease; their absence" in caplog.text
    for document in cases(4, []) + cases(4, [], 40):
        _, gene, _, disease, _ = document.text.split()
        assert found(tagger, document.text) == {(gene, "Gene"), (disease, "Disease")}
    assert tagger.curves[-1]["f"] == 100


@pytest.mark.parametrize("suffix", ["jsonl", "ann"])
def test_folders_of_one_small_file_per_document(tmp_path, suffix):
    for first, type_ in ((0, "Gene"), (30, "Disease")):
        if suffix == "ann":
            write(cases(30, [type_], first), tmp_path / type_, "brat")
            continue
        for document in cases(30, [type_], first):
            write([document], tmp_path / type_ / f"{document.id}.jsonl")
    folders, files = (
        [tmp_path / "Gene", tmp_path / "Disease"],
        sorted(tmp_path.glob(f"*/*.{suffix}")),
    )
    for data in (tmp_path, folders, files):
        assert unannotated(job_for(data)) == {(("Gene",), "Disease"), (("Disease",), "Gene")}
    marks = StatedTypes.parse({tmp_path / "Gene": "all"})
    assert unannotated(job_for(tmp_path, marks=marks)) == {(("Gene",),), (("Disease",), "Gene")}


@pytest.mark.parametrize("layout", ["files", "brat", "one file"])
def test_two_corpora_of_small_documents_are_told_apart(tmp_path, layout):
    def document(k, type_):
        return from_tokens(f"d{k}", [([f"n{k}", "x", f"s{n}"], [(1, 2, type_)]) for n in range(3)])

    mixed = [document(k, ("Gene", "Disease")[k % 2]) for k in range(24)]
    if layout == "files":
        for each in mixed:
            write([each], tmp_path / f"{each.id}.jsonl")
    else:
        write(mixed, *((tmp_path, "brat") if layout == "brat" else [tmp_path / "all.jsonl"]))
    assert unannotated(job_for(tmp_path)) == {(("Gene",), "Disease"), (("Disease",), "Gene")}


def test_too_few_files_to_tell_apart_bring_a_request_for_marks(tmp_path, caplog):
    for k, type_ in enumerate(["Gene", "Gene", "Disease"]):
        write(cases(2, [type_], 2 * k), tmp_path / f"{k}.jsonl")
    assert unannotated(job_for(tmp_path)) == {(("Gene",),), (("Disease",),)}
    assert f"--marks {tmp_path / '2.jsonl'}=Disease" in caplog.text


def test_small_files_that_lack_a_type_by_chance_still_annotate_it(tmp_path, caplog):
    for k in range(40):
        types = [["Gene"], ["Disease"], ["Gene", "Disease"]][min(k % 8 // 3, 2)]
        write(cases(1, types, k), tmp_path / f"{k}.jsonl")
    assert not any(example.unannotated for example in job_for(tmp_path).data.train)
    assert "--marks" not in caplog.text


def test_one_sentence_records_of_different_types_are_one_corpus():
    queries = cases(30, ["Gene"]) + cases(30, ["Disease"], 30)
    assert unannotated(job_for(queries)) == {(("Gene",),), (("Disease",),)}


def test_a_stray_mention_of_an_unannotated_type_is_learned(two_files, tmp_path):
    stray = from_tokens(
        "x", [(["n", "Zap", "in", "gout", "."], [(1, 2, "Gene"), (3, 4, "Disease")])]
    )
    write([stray, *cases(8, ["Disease"], 40)], two_files[1])
    marks = {two_files[0]: "Gene", two_files[1]: "Disease"}
    tagger = train(two_files, tmp_path / "m", dev=[stray], marks=marks, **QUICK)
    assert tagger.curves[-1]["f"] == 100
    assert tagger.curves[-1]["loss"] < 5


def test_the_user_can_say_what_a_file_annotates(two_files):
    def with_marks(marks):
        return unannotated(job_for(two_files, marks=StatedTypes.parse(marks)))

    assert with_marks("all") == {(("Gene",),), (("Disease",),)}
    assert with_marks({two_files[0]: "Gene, Disease"}) == {(("Gene",),), (("Disease",), "Gene")}


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        (["genes.jsonl"], "reads FILE=TYPES"),
        (["other.jsonl=Gene"], "none of the files"),
        (["genes.jsonl=Gen"], "'Gen', which the training data lacks"),
    ],
)
def test_wrong_marks_get_one_line(cli, two_files, tmp_path, monkeypatch, marks, cause):
    monkeypatch.chdir(tmp_path)
    result = cli("train", *two_files, "--out", "m", "--vectors", "none", "--marks", *marks)
    (line,) = (line for line in result.stderr.splitlines() if not line.startswith("read "))
    assert (result.exit_code, cause in line) == (1, True)


def test_two_types_on_a_span_are_both_found_and_a_flat_corpus_stays_flat(tmp_path):
    both = [
        replace(d, mentions=(*d.mentions, replace(d.mentions[0], type="Drug")))
        if "Myc" in d.text
        else d
        for d in cases(32, ["Gene"])
    ]
    tagger = train(both, tmp_path, **QUICK)
    assert found(tagger, "n1 Myc in gout .") == {("Myc", "Gene"), ("Myc", "Drug")}
    assert found(tagger, "n1 Abl in gout .") == {("Abl", "Gene")}
    for type_ in ("Gene", "Drug"):
        assert [m.type for m in tagger.tag("n1 Myc in gout .", flat=True, types=type_)] == [type_]
    spans = sorted({(m.start, m.end) for m in tagger.tag("n1 Myc in gout .", threshold=1e-4)})
    assert len(spans) > 1
    assert (np.diff(np.ravel(spans)) >= 0).all()


def test_a_nested_corpus_stays_nested():
    assert job_for(toy.documents(20)).settings.overlaps == "nested"


@pytest.mark.parametrize(
    ("long", "recipe", "changes", "size"),
    [
        (1, "tuned", {}, 10),
        (3, "tuned", {}, 14),
        (3, "paper", {}, 10),
        (3, "tuned", {"max_region": 10}, 10),
    ],
)
def test_the_region_size_covers_nearly_all_mentions(long, recipe, changes, size):
    documents = cases(300, ["Gene"]) + [from_tokens("", [(["a"] * 14, [(0, 14, "Gene")])])] * long
    job = job_for(documents, recipe, changes, dev=cases(1, ["Gene"]))
    assert job.settings.max_region == size


def test_we_make_no_break_inside_a_mention(caplog):
    text = "We saw Who Knows? The Musical there. It was long."
    documents = [Document("a", text, (Mention(7, 29, "show"),))]
    first, second = job_for(documents, dev=documents).data.train
    assert (first.spans, second.words[0]) == (((2, 7, "show"),), "It")
    assert not caplog.messages


def test_types_are_kept_and_merged():
    data = cases(20, ["Gene", "Disease"])
    for types, left in (("Gene", 1), ("Gene=X,Disease=X", 2)):
        spans = job_for(data, types=TypeSelection.parse(types)).data.train[0].spans
        assert (len(spans), len({span[2] for span in spans})) == (left, 1)


def test_fine_tuning_on_a_new_type_keeps_the_old_ones_unless_told_otherwise(toy_model, tmp_path):
    new = [
        from_tokens(str(k), [((*e.words, "in", "HeLa"), [(n + 1, n + 2, "cell")])])
        for k, e in enumerate(toy.examples(40))
        for n in [len(e.words)]
    ]
    options, text = {"init": toy_model, "epochs": 6, "device": "cpu"}, "the Myc gene in HeLa"
    expected = {("Myc", "protein"), ("Myc gene", "DNA"), ("HeLa", "cell")}
    assert found(train(new, tmp_path / "all", **options), text) == expected
    tagger = train(new, tmp_path / "some", types="cell,protein=Gene", **options)
    assert tagger.types == ("Gene", "cell")
    assert found(tagger, text) == {("Myc", "Gene"), ("HeLa", "cell")}


@pytest.mark.parametrize(
    ("mention", "cause"),
    [(Mention(0, 3, 7), "type"), (Mention(0, 99, "a"), "99"), (Mention(float("nan"), 3, "a"), "")],
)
def test_a_programs_documents_are_checked_before_training(tmp_path, mention, cause):
    with pytest.raises(Error, match=f"bad.*{cause}"):
        train([*toy.documents(9), Document("bad", "Myc", (mention,))], tmp_path / "m", **QUICK)
    assert not (tmp_path / "m").exists()


@pytest.mark.parametrize(
    ("options", "line"),
    [
        ([], "pretrained (vectors medline-subwords), because the text is biomedical English"),
        (["--set", "lstm_units=8"], "tuned (vectors medline-subwords, lstm_units=8), because the"),
        (["--vectors", "none"], "tuned, because vectors are given"),
        (["--recipe", "paper"], "paper (vectors medline)\n"),
    ],
)
def test_one_line_says_which_recipe_and_why(cli, tmp_path, options, line):
    write(demo.read_sample(), tmp_path / "a.jsonl")
    with sole_writer(tmp_path / "m", "training"):  # so the command stops before it trains
        result = cli("train", tmp_path / "a.jsonl", "--out", tmp_path / "m", *options)
    assert f"recipe: {line}" in result.stderr


def test_a_dev_set_inside_the_training_data_is_noted_in_the_model(cli, tmp_path, caplog):
    train(cases(20, ["Gene"]), tmp_path, dev=cases(5, ["Gene"]), **QUICK | {"epochs": 1})
    assert "100% of the dev text was in the model's training data" in caplog.text
    assert json.loads(cli("info", tmp_path, "--json").stdout)["dev"]["train_overlap"] == 100


def test_a_tiny_corpus_leaves_no_rare_word_in_the_model(tmp_path):
    private = [from_tokens(str(k), [(["Zzyzx", f"w{k}"], [(0, 1, "name")])]) for k in range(3)]
    train(private, tmp_path, **QUICK | {"settings": SMALL | {"min_word_count": 10}, "epochs": 1})
    assert b"Zzyzx" not in (tmp_path / "model.safetensors").read_bytes()


def test_a_nested_model_stays_nested_on_a_flat_corpus_of_a_new_type(toy_model):
    flat = [from_tokens(str(k), [(["in", f"w{k}"], [(1, 2, "cell")])]) for k in range(9)]
    own = UserCorpus(flat, types=TypeSelection.parse("protein=Gene,DNA=Gene,cell"))
    start = SavedModel.load(toy_model / "model.safetensors")
    job = jobs.job_for(own, Recipe(start.settings, ""), initial=start)
    assert job.settings.tagging_overlaps == "nested"


def test_a_selection_that_empties_the_dev_data_is_refused(tmp_path):
    dev = [from_tokens("x", [(["HeLa"], [(0, 1, "cell")])])]
    with pytest.raises(Error, match="no mention left to score"):
        train(toy.documents(9), tmp_path, dev=dev, types="protein", **QUICK)


def test_a_run_inside_its_corpus_folder_goes_on(tmp_path):
    write(toy.documents(20), tmp_path / "corpus.jsonl")
    for epochs in (1, 2):
        assert len(train(tmp_path, tmp_path / "m", **QUICK | {"epochs": epochs}).curves) == epochs


def test_a_type_that_is_left_out_does_not_choose_the_tokens(cli, tmp_path):
    mentions = (Mention(0, 3, "Gene"), Mention(4, 6, "Prefix"))
    write([Document(str(k), f"Myc unbinds {k}", mentions) for k in range(4)], tmp_path / "a.jsonl")
    assert job_for(tmp_path).data.tokeniser == "characters+recut"
    selected = job_for(tmp_path, types=TypeSelection.parse("Gene"))
    assert selected.data.tokeniser == "alphanumeric+recut"
    assert json.loads(cli("stats", tmp_path, "--types", "Gene", "--json").stdout)["lengths"] == [4]

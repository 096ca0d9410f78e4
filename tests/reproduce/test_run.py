"""`python -m reproduce run`, `literature` and `export`."""

import csv
import io
import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import pytest

from deepexhaustive import read, score, train, write
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.documents import from_tokens
from deepexhaustive.runs.record import Record
from deepexhaustive.text.examples import Example, to_examples
from tests import manual, toy
from tests.reproduce.conftest import GOLD, GUESSES, register_corpus

GUIDE = manual.section("evaluating.md", "Experiments")
OWN = 'corpus = { train = "train.conll", dev = "dev.conll", test = "test.conll" }\n'
HERE = ("--device", "cpu", "--jobs", 1)
# With these settings, a recipe learns something from the toy language in a moment.
SMALL = "character_units=4 hidden_units=0 epochs=1 min_epoch_steps=30 batch_size=4 averaged_steps=0"
SIZES = (*(f"--set={setting}" for setting in SMALL.split()), *HERE)
QUICK = (*SIZES, "--set=learning_rate=0.01")


@pytest.fixture
def own_files(reproduce):
    """A user's three files."""
    for seed, name in enumerate(("train", "dev", "test")):
        write(toy.documents(20, seed), f"{name}.conll")


def rows(result):
    return json.loads(result.stdout)["rows"]


def test_the_guide_leads_from_a_file_to_latex_and_a_test(reproduce, own_files, cli):
    Path("sizes.toml").write_text(manual.examples(GUIDE, "toml"))
    commands = manual.examples(GUIDE, "sh").splitlines()
    first, second, third = (shlex.split(line.partition(" > ")[0]) for line in commands)

    dev = reproduce(*first[3:], *QUICK)
    assert dev.stderr.startswith("this needs 6 runs (2 rows × 3 seeds)\n")
    assert "±" in dev.stdout
    assert "test" not in dev.stdout.lower()
    assert "sizes: lstm_units=200" in Path("curves.svg").read_text()

    test = reproduce(*second[3:], *QUICK)
    assert "to train" not in test.stderr
    assert re.findall(r"\\label\{(.*)\}", test.stdout) == ["tab:sizes-dev", "tab:sizes-test"]

    compared = json.loads(cli(*third[1:], "--json").stdout)
    small, large = rows(reproduce(*first[3:], *QUICK, "--test", "--json"))
    paired = large["details"]["test"]["paired"]
    assert min(small["test"]["f"], large["test"]["f"]) > 0
    assert paired["difference"] == pytest.approx(large["test"]["f"] - small["test"]["f"], abs=0.001)
    assert compared["difference"] == pytest.approx(paired["difference"], abs=0.001)
    assert compared["interval"] == pytest.approx(paired["interval"], abs=0.001)


def test_rows_that_train_alike_share_a_run_under_any_name(reproduce, own_files):
    Path("a.toml").write_text(OWN + "lstm_units = 8\ndecoding.threshold = [0.05, 1]")
    loose, strict = rows(reproduce("run", "a.toml", *QUICK, "--json", "--export", "out"))
    assert loose["dev"]["r"] > strict["dev"]["r"] == 0
    assert (loose["seeds"], loose["settings"]["lstm_units"], "test" in loose) == (1, 8, False)
    assert not list(Path("out").glob("test*"))
    Path("b.toml").write_text(OWN + "lstm_units = 8")
    assert "to train" not in reproduce("run", "b.toml", *QUICK).stderr
    assert len(list(Path("runs").iterdir())) == 1


@pytest.mark.parametrize("leak", [None, "dev", "test"])
def test_scores_on_training_data_say_so_in_every_format(reproduce, own_files, leak):
    for split in {"dev", "test"} - {leak}:  # the toy language repeats its short sentences
        sentences = [((*e.words, split), e.spans) for e in toy.examples(12, 1)]
        write([from_tokens(split, sentences)], f"{split}.conll")
    if leak:
        write(toy.documents(20, 0)[:10], f"{leak}.conll")
    Path("a.toml").write_text(OWN + "lstm_units = 8\nepochs = 1\nlearning_rate = 2.5e-5")
    command = ("run", "a.toml", *HERE, "--test")
    reproduce(*command, "--plot", "curves.svg")
    assert ("on training data" in Path("curves.svg").read_text()) == (leak == "dev")
    for format_ in ("text", "markdown", "latex", "csv", "json"):
        text = " ".join(reproduce(*command, "--format", format_).stdout.split())
        said = re.findall(r"100\\?% of the (\w+) text was in the model's training data", text)
        assert (said, "training data" in text) == ([leak] * bool(leak), bool(leak))
    (row,) = json.loads(text)["rows"]
    assert row["details"]["test"]["train_overlap"] == 100 * (leak == "test")
    assert row["settings"]["learning_rate"] == 2.5e-5


def test_a_start_that_was_trained_on_the_scored_text_marks_a_table(reproduce, monkeypatch):
    other = [Example((*e.words, "other"), e.spans, e.document) for e in toy.examples(8)]
    corpus = Corpus("GENIA", "alphanumeric", other[:4], other[4:], toy.examples(8))
    register_corpus(monkeypatch, "genia", corpus)
    small = {"lstm_units": 4, "epochs": 1}
    options = {"recipe": "paper", "settings": small, "vectors": "none", "engine": "stock"}
    train(toy.documents(8), "start", dev=toy.documents(4, 1), **options)
    Path("mine.toml").write_text('init = "start"\nvectors = "none"\nlstm_units = 4\nepochs = 1')
    found = json.loads(reproduce("table2", "--recipe", "mine.toml", *HERE, "--json").stdout)
    assert "test_in_training_data = 100%" in found["title"]
    assert "|test_in_training_data:100%|" in found["rows"][0]["signature"]
    assert "dev_in" not in found["title"]


def test_a_trial_can_leave_out_the_test_set(reproduce, own_files):
    Path("a.toml").write_text(OWN + "lstm_units = 8\ndev_only = true")
    assert "dev_only" in reproduce("run", "a.toml", "--test", status=1).stderr
    assert not Path("runs").exists()
    reproduce("run", "a.toml", *QUICK)
    (path,) = Path("runs").glob("*/record.json.xz")
    assert list(Record.load(path).predictions) == ["dev"]


def test_an_export_does_not_overwrite_the_users_data(reproduce, own_files):
    write(toy.documents(20, 1), "dev.jsonl")
    before = Path("dev.jsonl").read_bytes()
    Path("a.toml").write_text(OWN.replace("dev.conll", "dev.jsonl") + "lstm_units = 8")
    assert "overwrite" in reproduce("run", "a.toml", *QUICK, "--export", ".", status=1).stderr
    assert Path("dev.jsonl").read_bytes() == before


def test_one_long_document_still_gets_an_interval(reproduce, own_files):
    sentences = [(example.words, example.spans) for example in toy.examples(30, 1)]
    write([from_tokens("only", sentences)], "dev.conll")
    Path("a.toml").write_text(OWN + "lstm_units = 8\ndecoding.threshold = 0.1")
    assert "over sentences" in " ".join(reproduce("run", "a.toml", *QUICK).stdout.split())
    low, high = rows(reproduce("run", "a.toml", *QUICK, "--json"))[0]["details"]["dev"]["interval"]
    assert low < high


@pytest.fixture
def three_files(reproduce, commit):
    """Recorded rows: 2 of 5 guesses right, 2 of 2 right, and the first again on flat data."""
    inside = '"genia"\nrepresentation = "inside"'
    for name, corpus in {"genia": '"genia"', "inside": inside, "jnlpba": '"jnlpba"'}.items():
        Path(f"{name}.toml").write_text(f"corpus = {corpus}")
        for seed in (1, 2):
            commit(name, seed, guesses=GUESSES[:2] if name == "inside" else GUESSES)
    return "run", "genia.toml", "inside.toml", "jnlpba.toml", "--recorded"


def test_scores_and_differences_by_hand(reproduce, three_files):
    first, second, flat = rows(reproduce(*three_files, "--json"))
    assert first["dev"] == {"p": 40, "r": 40, "f": 40}
    assert second["dev"] == {"p": 100, "r": 40, "f": pytest.approx(400 / 7, abs=1e-3)}
    assert flat["dev"]["f"] == 25  # without overlaps, 1 of 3 guesses is right
    assert first["details"]["dev"]["paired"] is None
    assert flat["details"]["dev"]["paired"]["difference"] == -15
    stepwise = rows(reproduce(*three_files, "--json", "--stepwise"))[2]["details"]["dev"]["paired"]
    assert stepwise["difference"] == pytest.approx(25 - 400 / 7, abs=1e-3)
    assert stepwise["p"] < 0.002


def test_names_stay_text_in_every_format(reproduce, three_files):
    name = "=$a_b$ | [red] <i> 5%"
    Path("genia.toml").write_text(f'corpus = "genia"\nname = "{name}"')
    text = reproduce(*three_files, "--plot", "curves.svg").stdout
    assert "[red]" in text
    assert max(map(len, text.splitlines()[:-1])) <= 80
    assert "=$a_b$ | [red] &lt;i&gt; 5%" in Path("curves.svg").read_text()
    assert r"=\$a\_b\$" in reproduce(*three_files, "--format", "latex").stdout
    assert r"\|" in reproduce(*three_files, "--format", "markdown").stdout
    lines = list(csv.DictReader(io.StringIO(reproduce(*three_files, "--format", "csv").stdout)))
    assert (lines[0]["name"], lines[2]["difference"]) == (f"'{name}", "-15.0")


@pytest.mark.parametrize("format_", ["text", "markdown", "latex", "csv", "json"])
def test_control_characters_in_a_name_reach_no_output(reproduce, three_files, commit, format_):
    controls = "\x1b\x07\x08\r\x7f\x9b\u202e\ufffe"
    commit(seed=1, vectors=f"medline#{controls}")
    file = Path(f"a{controls}\nb.toml")
    file.write_text('corpus = "genia"\nrecords = "paper/genia"')
    Path("genia.toml").write_text(f'corpus = "genia"\nname = {json.dumps(controls)}')
    plot = ["--plot", "curves.svg"] * (format_ == "text")
    result = reproduce("run", file, "genia.toml", "--recorded", "--format", format_, *plot)
    drawn = "".join(ElementTree.parse("curves.svg").getroot().itertext()) if plot else ""
    assert not set(result.output_bytes.decode() + drawn) & set(controls)
    assert "\nb" not in result.stdout


def test_records_of_other_settings_are_refused(reproduce, three_files):
    Path("genia.toml").write_text('corpus = "genia"\nlstm_units = 8')
    assert "other settings" in reproduce(*three_files, status=1).stderr


def test_literature_keeps_each_result_with_its_version(reproduce, commit):
    commit("genia-shen", data="GENIA-Shen#1")
    found = {
        (r["corpus"], r["name"]): r for r in rows(reproduce("literature", "--recorded", "--json"))
    }
    ours, absent = found["genia-shen", "paper"], found["genia-lu-roth", "paper"]
    assert (ours["reproduced"]["f"], ours["seeds"], ours["published"]) == (40, 1, None)
    assert (absent["reproduced"], absent["seeds"]) == (None, 0)
    pyramid = found["genia-lu-roth", "Pyramid (Wang et al., 2020)"]
    assert (pyramid["published"], pyramid["reproduced"]) == ({"f": 77.78}, None)
    for format_ in ("text", "markdown", "latex", "csv"):
        shown = reproduce("literature", "--recorded", "--format", format_).stdout
        assert shown.index("77.78") < shown.index("40.0") < shown.index("81.39")


@pytest.mark.parametrize("recipe", ["paper", "pretrained"])
def test_literature_trains_three_seeds_of_a_recipe(reproduce, monkeypatch, recipe):
    data = Corpus("toy", "alphanumeric", *(toy.examples(4, seed) for seed in range(3)))
    register_corpus(monkeypatch, "genia-shen", data)
    options = ("--corpus", "genia-shen", "--recipe", recipe, "--epochs", 1, *HERE)
    found = rows(reproduce("literature", *options, "--set", "min_epoch_steps=1", "--json"))
    (ours,) = [row for row in found if row["reproduced"]]
    assert (ours["name"], ours["seeds"]) == (recipe, 3)
    assert "|epochs:1|" in ours["signature"]
    assert ("encoder" in ours["extra_text"]) == (recipe == "pretrained")


@pytest.fixture
def exportable(commit, monkeypatch):
    """A corpus with the sentences of the made-up records."""
    examples = [Example(("word",) * 25, GOLD, number) for number in range(20)]
    corpus = Corpus("GENIA", "alphanumeric", toy.examples(6), examples, examples)
    register_corpus(monkeypatch, "genia", corpus)
    commit(data=f"GENIA#{corpus.digest}")
    return corpus


@pytest.mark.parametrize("format_", ["jsonl", "spert", "w2ner", "lu-roth", "columns"])
def test_an_export_reads_back_as_the_corpus_and_scores_as_the_table(reproduce, exportable, format_):
    written = reproduce("export", "genia", "data", "--to", format_, "--predictions", "paper")
    files = {Path(line).stem: read(line) for line in written.stdout.splitlines()}
    assert list(files) == ["train", "dev", "test", "dev-paper-seed1", "test-paper-seed1"]
    for split in ("train", "dev", "test"):
        found, wanted = to_examples(files[split]), getattr(exportable, split)
        assert [(e.words, e.spans) for e in found] == [(e.words, e.spans) for e in wanted]
    assert score(files["test"], files["test-paper-seed1"]).overall.f == 40


def test_predictions_must_be_recorded_and_of_this_data(reproduce, exportable, commit):
    options = ("export", "genia", "data", "--predictions")
    assert "no run of the tuned recipe" in reproduce(*options, "tuned", status=1).stderr
    assert not Path("data").exists()
    commit(data="GENIA#other")
    assert "does not fit" in reproduce(*options, "paper", status=1).stderr


def test_an_experiment_can_start_from_an_encoder(reproduce, own_files, cli):
    Path("a.toml").write_text(OWN + 'lstm_units = 8\ninit = ["none", "encoder"]')
    assert "encoder does not exist" in reproduce("run", "a.toml", *QUICK, status=1).stderr
    sizes = ("--recipe", "paper", "--set", "lstm_units=8", "--set", "character_units=4")
    cli("pretrain", "train.conll", "--out", "encoder", *sizes)
    table = reproduce("run", "a.toml", *QUICK)
    plain, started = sorted(map(Record.load, Path().rglob("record.json.xz")), key=lambda r: r.init)
    assert (plain.init, started.init[:5]) == ("", "text#")
    assert plain.history[0].loss != started.history[0].loss
    assert f"init:none,{started.init}" in "".join(table.stdout.split())
    refused = reproduce("run", "a.toml", *QUICK, "--vectors", "none", status=1)
    assert "was trained with the vectors medline#" in refused.stderr


def test_an_experiment_starts_from_another_that_is_trained_once(reproduce, own_files):
    Path("first.toml").write_text(OWN + "learning_rate = 0.01")
    Path("second.toml").write_text(f'{OWN}init = "first.toml"\nlearning_rate = [0.0, 0.001]\n')
    still, _ = rows(reproduce("run", "second.toml", "--json", *SIZES))
    (first,) = rows(reproduce("run", "first.toml", "--json", *SIZES))
    assert len(list(Path("runs").glob("first-seed*"))) == 1
    assert "init:train.conll#" in still["signature"]
    assert still["dev"] == first["dev"]

"""Reading the TOML files of experiments."""

from pathlib import Path

import pytest

from deepexhaustive.errors import Error
from reproduce.experiment import MAX_RUNS, Options
from reproduce.experiment_files import read_experiments
from reproduce.training import make_jobs

GENIA = 'corpus = "genia"\n'


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Read texts as the files a.toml, b.toml … of a folder that is not the current one."""
    monkeypatch.chdir(tmp_path)
    Path("study").mkdir()

    def read(*texts, **options):
        files = [Path("study", f"{name}.toml") for name in "abc"[: len(texts)]]
        for file, text in zip(files, texts, strict=True):
            file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_experiments(files, Options(**options))

    return read


def test_lists_make_a_grid_and_files_follow_each_other(read):
    rows = read(GENIA + "characters = [true, false]\nlstm_units = [8, 9]\nmax_region = 5", GENIA)
    assert [row.name for row in rows] == [
        "a: characters=true, lstm_units=8",
        "a: characters=true, lstm_units=9",
        "a: characters=false, lstm_units=8",
        "a: characters=false, lstm_units=9",
        "b",
    ]
    changes = {"characters": False, "lstm_units": 8, "max_region": 5}
    assert rows[2].recipe.settings.differences() == changes
    assert rows[4].recipe.settings.differences() == {}


def test_paths_start_from_the_files_folder(read):
    for name in ("t.conll", "words.txt"):
        Path("study", name).touch()
    Path("study/mine.toml").write_text('recipe = "tuned"\npatience = 9')
    (row,) = read('corpus.train = "t.conll"\nvectors = "words.txt"\nrecipe = "mine.toml"')
    assert row.corpus.train == (Path("study/t.conll"),)
    assert row.recipe.vectors == str(Path("study/words.txt").absolute())
    assert (row.recipe_name, row.recipe.settings.patience) == ("mine.toml", 9)


def test_reading_options_reach_the_reader(read):
    lines = [f'{{"tokens": ["p{k}", "binds"], "ner_tags": [1, 0]}}\n' for k in range(4)]
    Path("study/t.jsonl").write_text("".join(lines[:2]) + "{cut short\n" + "".join(lines[2:]))
    rows = read('[corpus]\ntrain = "t.jsonl"\nskip_bad = true\ntag_names = ["O", "B-gene"]')
    (job,) = make_jobs(rows, Options()).values()
    assert [e.spans for e in job.data.train + job.data.dev] == [((0, 1, "gene"),)] * 4
    with pytest.raises(Error, match="the corpus's key tag_names"):
        make_jobs(read('corpus.train = "t.jsonl"'), Options())


def test_a_file_from_windows_reads_the_same(read):
    (row,) = read(b'\xef\xbb\xbfcorpus = "GENIA"\r\n\r\nlstm_units = 8\r\n')
    assert (row.corpus, row.recipe.settings.lstm_units) == ("genia", 8)


def test_the_command_line_goes_before_a_file_unless_the_rows_differ(read):
    given = {"epochs": 1, "settings": {"patience": 2}, "vectors": "none"}
    rows = read(GENIA + "epochs = 8\npatience = 5", GENIA + "patience = 5", **given)
    assert {(r.recipe.settings.epochs, r.recipe.settings.patience) for r in rows} == {(1, 2)}
    assert rows[0].recipe.vectors == "none"
    for texts in ([GENIA + "epochs = [2, 4]"], [GENIA + "patience = 5", GENIA]):
        with pytest.raises(Error, match="the rows differ in"):
            read(*texts, **given)


def test_a_huge_grid_is_refused_before_it_is_made(read):
    many = str(list(range(1, 101)))
    keys = ("lstm_units", "batch_size", "patience", "epochs", "max_region")
    with pytest.raises(Error, match=f"10,000,000,000 runs, and the limit is {MAX_RUNS}"):
        read(GENIA + "".join(f"{key} = {many}\n" for key in keys))
    with pytest.raises(Error, match="600 runs"):
        read(f"{GENIA}patience = {many}", seeds=6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "names no corpus"),
        ("corpus = genia", "line 1"),
        ('corpus = "train.conll"', "give your own as corpus = {"),
        ('corpous = "genia"', "did you mean 'corpus'"),
        (GENIA + "lstm_unit = 5", "did you mean 'lstm_units'"),
        (GENIA + "seeds = 3", "give --seeds"),
        (GENIA + 'characters = "false"', "characters must be true or false"),
        (GENIA + "max_region = [5, 0]", "max_region must be"),
        (GENIA + "max_region = [[5]]", "max_region must be"),
        (GENIA + "max_region = []", "empty list"),
        (GENIA + "max_region = [5, 5]", "twice"),
        (GENIA + 'recipe = "best"', "no recipe is called 'best'"),
        (GENIA + 'recipe = "tuned"\nrepresentation = "inside"', "hidden"),
        (GENIA + "decoding.treshold = 0.5", "did you mean 'threshold'"),
        ('corpus = { dev = "a.toml" }', "no training data"),
        ('corpus = { train = "absent.conll" }', "absent.conll does not exist"),
        ('[corpus]\ntrain = "a.toml"\nmax_region = 5', "write it above the line [corpus]"),
        (GENIA.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_gets_one_line_with_the_file(read, text, message):
    with pytest.raises(Error) as raised:
        read(text)
    assert str(raised.value).startswith("study/a.toml: ")
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


def test_two_rows_cannot_share_a_name(read):
    with pytest.raises(Error, match="2 rows are called 'b'"):
        read(GENIA + 'name = "b"', GENIA)

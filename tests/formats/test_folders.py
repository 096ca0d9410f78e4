"""A corpus may be several files, a folder of any format, or a pattern."""

import json

import pytest

from deepexhaustive import Error, compare, read, score
from deepexhaustive.formats import corpus_files, files_of, read_gold_and_predicted, stream

A, B = "Tbx5\tB-x\nacts\tO\n\nYes\tO\n", "Nkx2\tB-x\nbinds\tO\n"


@pytest.fixture
def gold(save):
    save(A, "gold/2.conll")
    return save(B, "gold/10.conll").parent


def test_a_folder_a_list_and_a_pattern_give_the_same(gold):
    documents = read(gold)
    assert [(d.id, d.text) for d in documents] == [
        ("2.conll:1", "Tbx5 acts"),
        ("2.conll:2", "Yes"),
        ("10.conll:1", "Nkx2 binds"),
    ]
    assert read([gold / "2.conll", gold / "10.conll"]) == read(gold / "*.conll") == documents
    assert read(gold, "columns") == documents


def test_what_is_not_part_of_the_corpus_is_left_out(gold, save, caplog):
    other = save('{"text": "a", "label": [[0, 1, "x"]]}', "gold/more/c.jsonl")
    for name in ("README.md", "LICENSE", ".DS_Store", ".checkpoints/2.conll", "notes.txt"):
        save("Some words.", f"gold/{name}")
    save(b"\x89PNG\xff", "gold/plot.png")
    assert corpus_files(gold) == [gold / "2.conll", gold / "10.conll", other]
    assert caplog.messages == [f"{gold}: skipped 4 files: LICENSE, README.md, notes.txt, plot.png"]
    assert [d.id for d in stream(gold)][-2:] == ["more/c.jsonl:1", "notes"]
    assert other in files_of(gold)


def test_a_damaged_file_is_not_passed_over(gold, save):
    save("é\tO\n".encode("utf-16"), "gold/3.conll")
    with pytest.raises(Error, match=r"3\.conll, line 1: not UTF-8"):
        read(gold)


def test_a_brat_folder_is_one_corpus(save, caplog):
    for name in ("a.ann", "a.txt", "annotation.conf", "a.conll"):
        folder = save("", f"brat/{name}").parent
    assert corpus_files(folder) == [folder]
    assert caplog.messages[0].endswith("skipped 1 file: a.conll")


def test_ids_are_kept_unless_another_file_has_them(save, tmp_path):
    for name, ids in (("a", "77 77 88"), ("b", "88 88 99")):
        save("".join(f'{{"id": {n}, "text": "a"}}\n' for n in ids.split()), f"{name}.jsonl")
    for name in ("1.txt", "old/1.txt"):
        save("Some words.", name)
    ids = "1 77 77 88 b.jsonl:88 b.jsonl:88 99 old/1"
    assert [d.id for d in stream(tmp_path)] == ids.split()


def test_a_file_is_read_only_once(gold):
    with pytest.raises(Error, match=r"2\.conll: is given twice"):
        read([gold, gold / "2.conll"])
    with pytest.raises(Error, match="an empty list"):
        read([])


def test_the_commands_and_functions_take_them(cli, gold, save, toy_model):
    def printed(*arguments):
        return json.loads(cli(*arguments, "--json").stdout)

    files, joined = sorted(gold.iterdir()), save(f"{B}\n{A}", "all.conll")
    assert printed("stats", *files)["mentions"] == 2
    for arguments in ([*files, joined], [gold, joined], [joined, gold / "*.conll"]):
        assert printed("score", *arguments)["overall"]["correct"] == 2
    assert printed("compare", *files, joined, gold)["difference"] == 0
    assert printed("evaluate", *files, "--model", toy_model)["overall"]["gold"] == 2
    assert score(files, gold).overall.correct == compare(gold, files, joined).a.correct == 2


def test_conlleval_s_layout_in_several_files(save, tmp_path):
    save("a B-x B-x\nb O O\n", "1.txt")
    save("c B-x O\nd O O\n", "2.txt")
    assert score(*read_gold_and_predicted(tmp_path)).overall.r == 50


def test_convert_joins_files_but_does_not_take_one_of_them_for_its_output(cli, gold, save):
    files = sorted(gold.iterdir())
    for _ in range(2):
        assert cli("convert", *files, gold.parent / "all.jsonl").exit_code == 0
    assert len(read(gold.parent / "all.jsonl")) == 3
    for last in (save(A, "3.conll"), save(A, "gold/3.bio")):
        assert "looks like one more input" in cli("convert", *files, last).stderr
        assert last.read_text() == A

import gzip
import json
import os
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from deepexhaustive import devices, read
from deepexhaustive.runtime.files import draft_folder, file_digest
from deepexhaustive.runtime.locks import sole_writer
from deepexhaustive.tagging import output_folder
from tests import toy


@pytest.fixture
def inputs(tmp_path):
    paths = [tmp_path / f"{name}.txt.gz" for name in "abc"]
    for seed, path in enumerate(paths):
        text = "".join(" ".join(e.words) + "\n" for e in toy.examples(30, seed))
        path.write_bytes(gzip.compress(text.encode()))
    return paths


@pytest.fixture
def tag(cli, toy_model):
    return lambda *arguments: cli("tag", "--lines", "--model", toy_model, *arguments)


def outputs(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.jsonl")}


def test_outputs_are_the_same_for_any_number_of_workers(tag, inputs, tmp_path):
    for jobs in "12":
        assert tag(*inputs, "--out", tmp_path / jobs, "--jobs", jobs).exit_code == 0
    assert outputs(tmp_path / "1") == outputs(tmp_path / "2")
    assert sorted(outputs(tmp_path / "1")) == [f"{name}.txt.gz.jsonl" for name in "abc"]
    assert all(document.mentions for document in read(tmp_path / "1" / "a.txt.gz.jsonl"))


def test_a_second_run_skips_only_what_is_unchanged(tag, cli, inputs, tmp_path):
    arguments = (*inputs, "--out", tmp_path / "out", "--jobs", 1)
    assert tag(*arguments).stderr.count("wrote") == 3
    assert tag(*arguments).stderr.count("wrote") == 0
    inputs[0].write_bytes(gzip.compress(b"a Ras\n"))
    (tmp_path / "out" / "b.txt.gz.jsonl").unlink()
    assert tag(*arguments).stderr.count("wrote") == 2
    assert tag(*arguments, "--flat").stderr.count("wrote") == 3
    assert tag(*arguments, "--flat", "--language", "de").stderr.count("wrote") == 3
    toy.train(toy.job(epochs=1), tmp_path / "other")
    other = ("--lines", "--flat", "--language", "de", "--model", tmp_path / "other")
    assert cli("tag", *arguments, *other).stderr.count("wrote") == 3


def test_a_pattern_stands_for_its_files(tag, inputs, tmp_path):
    assert tag(tmp_path / "*.gz", "--out", tmp_path / "out", "--jobs", 1).exit_code == 0
    assert len(outputs(tmp_path / "out")) == 3
    assert tag(tmp_path / "*.gz").stdout == tag(*inputs).stdout != ""


def test_a_second_run_at_the_same_time_stops(tag, inputs, tmp_path):
    with sole_writer(tmp_path / "out", "tagging"):
        result = tag(*inputs, "--out", tmp_path / "out")
    assert result.exit_code == 1
    assert "another process is tagging here" in result.stderr
    assert not outputs(tmp_path / "out")


def test_only_large_inputs_look_for_a_gpu(tag, inputs, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(devices, "choose_device", lambda name, **_: asked.append(name) or "cpu")
    assert tag(inputs[0], "--out", tmp_path / "small").exit_code == 0
    monkeypatch.setattr(output_folder, "CPU_ONLY_BYTES", 10)
    tag(inputs[0], "--out", tmp_path / "large")
    assert asked == ["cpu", "auto"]


def test_a_corrupt_input_costs_no_other(tag, inputs, tmp_path):
    inputs[1].write_bytes(inputs[1].read_bytes()[:-20])
    result = tag(*inputs, tmp_path / "absent.txt", "--out", tmp_path / "out", "--jobs", 1)
    assert result.exit_code == 1
    assert "2 of 4 files could not be tagged" in result.stderr
    assert sorted(outputs(tmp_path / "out")) == ["a.txt.gz.jsonl", "c.txt.gz.jsonl"]
    assert not list((tmp_path / "out").glob("*b.txt*"))


def test_colliding_names_and_overwritten_inputs_are_refused(tag, inputs, tmp_path):
    collision = tag(inputs[0], tmp_path / "elsewhere" / inputs[0].name, "--out", tmp_path / "out")
    assert "would collide" in collision.stderr
    (victim := tmp_path / "a.txt.gz.jsonl").write_text("mine")
    assert "would overwrite the input" in tag(inputs[0], victim, "--out", tmp_path).stderr
    assert victim.read_text() == "mine"


def test_brat_gets_a_folder_for_each_input(tag, inputs, tmp_path):
    for options in ((), ("--flat",)):
        assert tag(inputs[0], "--out", tmp_path / "out", "--to", "brat", *options).exit_code == 0
        (tmp_path / "out" / "a.txt.gz.brat" / f"mine{len(options)}.conf").touch()
    folder = tmp_path / "out" / "a.txt.gz.brat"
    assert [document.id for document in read(folder)] == [str(k) for k in range(1, 31)]
    assert (folder / "mine0.conf").exists()
    inside = tag(inputs[0], folder / "1.txt", "--out", tmp_path / "out", "--to", "brat")
    assert "would overwrite the input" in inside.stderr


def test_the_output_of_another_input_is_not_replaced(tag, inputs, tmp_path):
    tag(inputs[0], "--out", tmp_path / "out")
    (tmp_path / "other").mkdir()
    namesake = inputs[1].rename(tmp_path / "other" / inputs[0].name)
    assert f"comes from {inputs[0]}" in tag(namesake, "--out", tmp_path / "out").stderr


def test_a_changed_text_in_a_brat_folder_is_tagged_again(cli, toy_model, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "a.ann").touch()
    for text in ("the Myc", "the Ras gene"):
        (folder / "a.txt").write_text(text)
        cli("tag", folder, "--model", toy_model, "--out", tmp_path / "out")
        assert read(tmp_path / "out" / "in.jsonl")[0].text == text


def test_a_worker_killed_while_tagging_loses_and_doubles_nothing(tag, inputs, tmp_path, cluster):
    distributed = pytest.importorskip("distributed")
    inputs[0].write_bytes(inputs[0].read_bytes() * 700)
    out = tmp_path / "cluster"
    with distributed.Client(cluster.scheduler_address) as client, ThreadPoolExecutor() as pool:
        workers = client.run(os.getpid).values()

        def kill_the_writer():
            import psutil  # Dask brings it

            for _ in range(6000):
                for pid in workers:
                    files = [file.path for file in psutil.Process(pid).open_files()]
                    if str(inputs[0]) in files and any(".unfinished" in f for f in files):
                        os.kill(pid, signal.SIGKILL)
                        return True
                time.sleep(0.01)
            return False

        killed = pool.submit(kill_the_writer)
        assert tag(*inputs, "--out", out, "--scheduler", cluster.scheduler_address).exit_code == 0
        assert killed.result()
    tag(*inputs, "--out", tmp_path / "local", "--jobs", 1)
    assert outputs(out) == outputs(tmp_path / "local")
    assert not list(out.glob(".*.unfinished"))


def test_receipts_follow_the_options_for_tables(cli, toy_model, tmp_path):
    (table := tmp_path / "a.csv").write_text("id,key,text,title\n1,k,a Ras,the Myc\n")
    arguments = ["tag", table, "--model", toy_model, "--out", tmp_path, "--to", "label-studio"]
    cli(*arguments)
    for option in (["--text-field", "title"], ["--id-field", "key"], ["--skip-bad"]):
        arguments += option
        assert [cli(*arguments).stderr.count("wrote") for _ in range(2)] == [1, 0]
    (document,) = read(tmp_path / "a.csv.label-studio.json")
    assert (document.id, document.text) == ("k", "the Myc")


def test_a_shorter_input_leaves_no_old_documents_in_brat(tag, tmp_path):
    arguments = (source := tmp_path / "a.txt", "--out", tmp_path / "out", "--to", "brat")
    folder = tmp_path / "out" / "a.txt.brat"
    for text in ("a Ras\nthe Myc\n", "the Myc gene\n"):
        source.write_text(text)
        assert [tag(*arguments).stderr.count("wrote") for _ in range(2)] == [1, 0]
        assert [document.text for document in read(folder)] == text.splitlines()
        with (folder / "annotation.conf").open("a") as configuration:
            configuration.write("# mine\n")
    assert (folder / "annotation.conf").read_text().count("# mine") == 2


COPIES = {
    "in place": lambda old, new: old.rename(new),
    "cp -r": lambda old, new: shutil.copytree(old, new, copy_function=shutil.copyfile),
    "cp -rp o/*": lambda old, new: shutil.copytree(old, new, ignore=shutil.ignore_patterns(".*")),
}


@pytest.mark.parametrize("copy", COPIES)
@pytest.mark.parametrize(
    ("format", "name", "edit"),
    [("brat", "a.txt.gz.brat/1.ann", ""), ("jsonl", "a.txt.gz.jsonl", "{}")],
)
def test_corrections_are_not_tagged_over(tag, inputs, tmp_path, copy, format, name, edit):
    tag(*inputs[:2], "--out", tmp_path / "first", "--to", format, "--jobs", 1)
    times = (tmp_path / "first" / name).stat()
    (tmp_path / "first" / name).write_text(edit)
    os.utime(tmp_path / "first" / name, ns=(times.st_atime_ns, times.st_mtime_ns))
    COPIES[copy](tmp_path / "first", out := tmp_path / "out")
    arguments = (*inputs[:2], "--out", out, "--to", format, "--jobs", 1)
    same = tag(*arguments)
    assert name in same.stderr
    assert same.exit_code == (copy == "cp -rp o/*")
    for _ in range(2):
        changed = tag(*arguments, "--flat")
        assert "was edited" in changed.stderr
        assert "1 of 2 files could not be tagged" in changed.stderr
    assert (out / name).read_text() == edit


def test_an_emptied_output_is_tagged_again(tag, inputs, tmp_path):
    tag(inputs[0], "--out", tmp_path)
    whole = outputs(tmp_path)
    (tmp_path / "a.txt.gz.jsonl").write_text("")
    assert tag(inputs[0], "--out", tmp_path).exit_code == 0
    assert outputs(tmp_path) == whole


def test_an_input_is_known_by_its_content_and_not_its_time(tag, tmp_path):
    (source := tmp_path / "a.txt").write_text("a Ras")
    for text, time_, written in (("a Ras", 1, 1), ("a Ras", 2, 0), ("a Myc", 2, 1)):
        source.write_text(text)
        os.utime(source, (time_, time_))
        assert tag(source, "--out", tmp_path / "out").stderr.count("wrote") == written


def test_receipts_without_digests_skip_what_is_done_and_lose_nothing(
    tag, toy_model, inputs, tmp_path
):
    arguments = (*inputs, "--out", out := tmp_path / "out", "--jobs", 1)
    tag(*arguments)
    whole, choices = outputs(out), [file_digest(toy_model / "model.safetensors"), "lines", None]
    for path in inputs:
        stamps = [[path.stat().st_size, path.stat().st_mtime_ns]]
        receipt = f"{path}\0{json.dumps([[*choices, 'nested'], stamps])}"
        (out / f".{path.name}.jsonl.done").write_text(receipt)
    assert "skipping 3 of 3" in tag(*arguments).stderr
    (out / "a.txt.gz.jsonl").write_text("{}")
    (out / "b.txt.gz.jsonl").write_text("")
    os.utime(inputs[2], (1, 1))
    assert tag(*arguments).stderr.count("wrote") == 2
    assert outputs(out) == whole | {"a.txt.gz.jsonl": b"{}"}
    assert "1 of 3 files could not" in tag(*arguments, "--flat").stderr
    assert (out / "a.txt.gz.jsonl").read_text() == "{}"


def test_the_folder_of_outputs_is_never_listed(tag, inputs, tmp_path, monkeypatch):
    listed = []
    for name in ("scandir", "listdir"):
        real = getattr(os, name)
        monkeypatch.setattr(os, name, lambda path=".", real=real: listed.append(path) or real(path))
    assert tag(*inputs, "--out", tmp_path / "out", "--jobs", 1).exit_code == 0
    folders = {Path(path) for path in listed if not isinstance(path, int)}
    assert any(folder.is_relative_to(tmp_path / "out") for folder in folders)
    assert tmp_path / "out" not in folders


def test_an_interrupted_run_removes_its_workers_drafts(tag, inputs, tmp_path, monkeypatch):
    def interrupted(*_):
        with draft_folder(tmp_path / "out" / ".b.txt.gz.jsonl.done") as draft:
            pass
        draft.mkdir(parents=True)
        raise KeyboardInterrupt

    monkeypatch.setattr(output_folder, "outcomes", interrupted)
    assert tag(*inputs, "--out", tmp_path / "out", "--jobs", 2).exit_code == 1
    assert not list((tmp_path / "out").glob("*.unfinished"))

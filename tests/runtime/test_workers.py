import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info

from deepexhaustive.errors import Error
from deepexhaustive.runtime import workers
from deepexhaustive.runtime.workers import attempt, available_cores, executor, outcomes


def behave(task):
    if task == "refuse":
        raise Error("refused")
    if task == "bug":
        raise KeyError("oops")
    if task == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    return task.upper()


def die_once(mark):
    if not mark.exists():
        mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return mark.name


def process_and_threads(_):
    import numpy  # noqa: F401

    return os.getpid(), {pool["num_threads"] for pool in threadpool_info()}


def linger(path):
    path.write_text(str(os.getpid()))
    time.sleep(120)


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


def test_failures_and_a_killed_process_cost_no_other_task():
    with executor(2) as pool:
        found = list(outcomes(pool, behave, ["a", "die", "refuse", "b", "bug", "c"]))
    results = dict(found)
    assert len(found) == len(results) == 6
    assert [results[task] for task in "abc"] == ["A", "B", "C"]
    assert all(isinstance(results[task], Error) for task in ("die", "refuse", "bug"))
    assert str(results["refuse"]) == "refused"
    assert str(results["bug"]) == "KeyError: 'oops'"
    assert "killed" in str(results["die"])


def test_a_task_whose_process_was_killed_is_tried_again(tmp_path):
    with executor(1) as pool:
        assert dict(outcomes(pool, die_once, [tmp_path / "a"])) == {tmp_path / "a": "a"}


def test_a_worker_serves_many_tasks_with_one_thread(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    with executor(1) as pool:
        first, second = (result for _, result in outcomes(pool, process_and_threads, [1, 2]))
    assert first == second
    assert first[0] != os.getpid()
    assert first[1] == {1}


def test_a_missing_file_is_named(tmp_path):
    assert str(attempt(Path.read_text, tmp_path / "x")).startswith(f"{tmp_path / 'x'}: No such")


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_workers_end_quietly_with_their_parent(tmp_path, ending):
    mark = tmp_path / "pid"
    script = (
        "import pathlib, signal, sys\n"
        "from deepexhaustive.runtime.workers import executor, outcomes\n"
        "from tests.runtime.test_workers import linger\n"
        "signal.signal(signal.SIGINT, lambda *_: sys.exit(1))\n"
        "with executor(1) as pool:\n"
        "    list(outcomes(pool, linger, [pathlib.Path(sys.argv[1])] * 2))\n"
    )
    parent = subprocess.Popen(
        [sys.executable, "-c", script, mark], cwd=Path(__file__).parents[2], stderr=subprocess.PIPE
    )
    try:
        assert eventually(mark.exists)
    finally:
        parent.send_signal(ending)
    # The worker shares standard error, which closes only when both have ended.
    assert parent.communicate(timeout=60)[1] == b""


def test_ctrl_c_while_a_worker_starts_does_not_reach_it(tmp_path):
    # A worker imports the main script before any of our code runs in it.
    (script := tmp_path / "script.py").write_text(
        "import os, signal\n"
        "from deepexhaustive.runtime.workers import executor, outcomes\n"
        "if __name__ != '__main__':\n"
        "    os.kill(os.getpid(), signal.SIGINT)\n"
        "else:\n"
        "    with executor(1) as pool:\n"
        "        print(*outcomes(pool, abs, [-1]))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("(-1, 1)\n", "")


def test_a_cluster_gives_the_same_outcomes_and_survives_a_killed_worker(cluster, tmp_path):
    with executor(None, cluster.scheduler_address) as pool:
        results = dict(outcomes(pool, behave, ["a", "refuse", "b"]))
        assert {task: str(result) for task, result in results.items()} == {
            "a": "A",
            "refuse": "refused",
            "b": "B",
        }
        assert list(outcomes(pool, die_once, [tmp_path / "a"])) == [(tmp_path / "a", "a")]


def test_a_scheduler_that_goes_away_ends_the_wait(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("deepexhaustive.runtime.workers.CONNECT_SECONDS", 2)
    empty = distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0")

    def close_when_tasks_wait():
        eventually(lambda: len(empty.scheduler.tasks) == 2)
        empty.close()

    with executor(None, empty.scheduler_address) as pool, ThreadPoolExecutor(1) as thread:
        thread.submit(close_when_tasks_wait)
        errors = [str(error) for _, error in outcomes(pool, behave, "ab")]
    assert errors == ["the connection to the Dask scheduler was lost"] * 2


def test_an_address_without_a_scheduler_is_one_clear_error(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("deepexhaustive.runtime.workers.CONNECT_SECONDS", 0.2)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(Error, match="no Dask scheduler answers"), executor(1, address):
            pass


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.1:99999", "ftp://127.0.0.1:1"])
def test_a_malformed_address_is_refused(address):
    pytest.importorskip("distributed")
    with pytest.raises(Error, match="tcp://HOST:PORT"), executor(1, address):
        pass


def test_without_dask_the_message_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(Error, match=r"dask\[distributed\]"), executor(1, "unused"):
        pass


@pytest.mark.parametrize(
    ("quota", "cores"), [(None, 4), ("max 100000", 4), ("150000 100000", 2), ("900000 100000", 4)]
)
def test_cores_respect_affinity_and_quota(tmp_path, monkeypatch, quota, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 2, 4, 6}, raising=False)
    monkeypatch.setattr(workers, "_CPU_QUOTA", tmp_path / "cpu.max")
    if quota:
        (tmp_path / "cpu.max").write_text(quota)
    assert available_cores() == cores

"""How many jobs a card gets, and which process opens it."""

import os

import pytest

from deepexhaustive import devices
from deepexhaustive.devices import share_device
from deepexhaustive.errors import Error


@pytest.fixture(autouse=True)
def eight_cores(monkeypatch):
    monkeypatch.setattr(devices, "available_cores", lambda: 8)


@pytest.mark.parametrize(("jobs", "expected"), [(None, 8), (3, 3), (20, 20)])
def test_the_cpu_takes_a_job_for_each_core_or_as_many_as_are_asked_for(jobs, expected):
    assert share_device("cpu", jobs, 4) == ("cpu", expected)


@pytest.mark.parametrize(
    ("free_gib", "jobs", "expected"), [(7.5, None, 4), (7.5, 8, 5), (3.2, None, 2), (0.5, 2, 1)]
)
def test_free_memory_bounds_the_jobs_and_the_card_is_left_to_them(
    cupy, caplog, free_gib, jobs, expected
):
    cupy.configure(free_gib)
    assert share_device("gpu:1", jobs, 4) == ("gpu:1", expected)
    processes, cards = map(set, zip(*cupy.opened(), strict=True))
    assert os.getpid() not in processes and cards == {1}
    warning = f"gpu:1 has {free_gib} GiB free, so jobs run {expected} at a time, not {jobs}"
    assert caplog.messages == ([warning] if jobs else [])


def test_larger_jobs_are_fewer(cupy):
    assert share_device("auto", None, 4, job_bytes=6 * 2**30) == ("gpu:0", 2)


@pytest.mark.parametrize("jobs", [None, 2])
def test_an_exclusive_card_gets_one_job_in_this_process(cupy, caplog, jobs):
    cupy.configure(exclusive=True)
    assert share_device("gpu", jobs, 4) == ("gpu:0", 1)
    assert cupy.opened() == [[os.getpid(), 0]]
    assert ("admits one process" in caplog.text) == bool(jobs)


def test_a_full_card_is_refused_or_left_for_all_cores(cupy, caplog):
    cupy.configure(full=[0])
    assert share_device("auto", None, 4) == ("cpu", 8)
    assert "using the CPU: CuPy cannot compute on GPU 0" in caplog.text
    with pytest.raises(Error, match=r"cannot use gpu: .* \(cudaErrorMemoryAllocation"):
        share_device("gpu", 2, 4)


def test_the_doctor_lists_the_cards_though_the_first_is_full(cupy, cli):
    cupy.configure(full=[0])
    report = cli("doctor").stdout
    assert "CuPy cannot compute on GPU 0" in report and "Card 1" in report

"""The self-test of a card. The "card" is the host, running the CUDA source of the kernels."""

import sys
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import pytest

from deepexhaustive import devices
from deepexhaustive.devices import cards, self_test
from deepexhaustive.doctor import gpu as gpu_report
from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.kernels import adam, kernels_for, nodes
from deepexhaustive.runs import job, run
from deepexhaustive.transformer.operations import FusedOperations

FACTS = {"card": "Card 0", "driver": "1", "CuPy": "14.2.0"}


@pytest.fixture
def card(on_host, monkeypatch, tmp_path):
    """Set `card.mistake = (old, new)` to change the CUDA source."""
    card = SimpleNamespace(mistake=("", ""), facts=dict(FACTS), selected=False, calls=0)
    compile_kernel, using_device = on_host.cupy.RawKernel, chainer.using_device
    host, pretended = chainer.backend.CpuDevice(), chainer.backend.CpuDevice()

    @contextmanager
    def select(device):
        before, card.selected = card.selected, card.selected or device is pretended
        try:
            with using_device(device):
                yield
        finally:
            card.selected = before

    def card_kernels(array):
        card.calls += card.selected
        return on_host if card.selected else kernels_for(array)

    def raw_kernel(code, name):
        return compile_kernel(code.replace(*card.mistake), name)

    for module in (adam, nodes):
        monkeypatch.setattr(module, "kernels_for", card_kernels)
    for module in (self_test, gpu_report, job, run):
        monkeypatch.setattr(module, "use_device", lambda d: host if d == "cpu" else pretended)
    monkeypatch.setattr(chainer, "using_device", select)
    monkeypatch.setattr(on_host.cupy, "RawKernel", raw_kernel)
    monkeypatch.setattr(cards, "gpu_problem", lambda number=0: None)
    monkeypatch.setattr(cards, "is_found", lambda number: True)
    monkeypatch.setattr(cards, "gpu_names", lambda: ["Card 0"])
    monkeypatch.setattr(cards, "describe_gpu", lambda _: card.facts)
    monkeypatch.setattr(devices, "cache_folder", lambda: tmp_path)
    cupy = SimpleNamespace(__spec__=ModuleSpec("cupy", None), __version__="14.2.0")
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    on_host.package._compiled.cache_clear()
    yield card
    on_host.package._compiled.cache_clear()


def test_a_pass_is_remembered_until_the_driver_changes(card):
    assert devices.choose_device("auto") == "gpu:0"
    once = card.calls
    assert devices.choose_device("gpu") == "gpu:0"
    assert card.calls == once > 0
    card.facts["driver"] = "2"
    assert devices.choose_device("gpu") == "gpu:0"
    assert card.calls == 2 * once


@pytest.mark.parametrize(
    ("mistake", "named"),
    [
        (("scale * (logf(total)", "1.01f * scale * (logf(total)"), "of the loss differs"),
        (("+ k, row(g, n, size)[k])", "+ k, 0.9f * row(g, n, size)[k])"), "the gradient of"),
        (("-= rate * mean", "-= 1.1f * rate * mean"), "the update of"),
        (("threshold / norm : 1.0f", "1.0f : 1.0f"), "differs from the CPU's"),
        (("KERNEL gather(", "KERNEL gather(int extra, "), "it raised"),
    ],
    ids=["loss", "gradient", "update", "clipping", "launch"],
)
def test_a_wrong_kernel_keeps_the_card_out_of_use(card, caplog, mistake, named):
    card.mistake = mistake
    assert devices.choose_device("auto") == "cpu"
    (line,) = caplog.messages
    assert line.startswith("using the CPU: GPU 0 failed its self-test")
    assert named in line
    with pytest.raises(Error, match="cannot use gpu: GPU 0 failed its self-test"):
        devices.choose_device("gpu")


@pytest.mark.parametrize("operation", ["gelu", "attend"])
def test_a_wrong_operation_keeps_only_a_transformer_off_the_card(card, monkeypatch, operation):
    right = getattr(FusedOperations, operation)
    monkeypatch.setattr(FusedOperations, operation, lambda *given: 1.05 * right(*given))
    assert devices.choose_device("gpu") == "gpu:0"
    with pytest.raises(Error, match="differs from the CPU's, with a transformer"):
        devices.choose_device("gpu", transformer=True)


def test_the_transformers_part_leaves_only_a_note_of_its_pass(card, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert devices.choose_device("gpu", transformer=True) == "gpu:0"
    assert [path.name for path in tmp_path.iterdir()] == ["gpu-passed"]
    once = card.calls
    assert devices.choose_device("gpu", transformer=True) == "gpu:0"
    assert card.calls == once


def test_the_doctor_tests_and_times_the_card(card, cli, monkeypatch):
    load_recipe, small = gpu_report.load_recipe, {"lstm_units": 4, "character_units": 2}
    monkeypatch.setattr(gpu_report, "SENTENCES", 2)
    monkeypatch.setattr(gpu_report, "load_recipe", lambda n, **c: load_recipe(n, **c, **small))
    report = cli("doctor", "--gpu")
    assert report.exit_code == 0
    for part in ("Card 0", "passed in", "training, paper", "training, tuned", "tokens/s"):
        assert part in report.stdout


def test_the_doctor_fails_with_a_wrong_kernel(card, cli):
    card.mistake = ("-= rate * mean", "-= 1.1f * rate * mean")
    report = cli("doctor", "--gpu")
    assert report.exit_code == 1
    assert "the update of" in report.stdout
    assert "tokens/s" not in report.stdout


def test_the_doctor_still_reports_if_the_timing_raises(card, cli, monkeypatch):
    monkeypatch.setattr(gpu_report, "_made_up_job", lambda recipe: None)
    report = cli("doctor", "--gpu")
    assert report.exit_code == 1
    assert "passed in" in report.stdout
    assert "AttributeError" in report.stdout

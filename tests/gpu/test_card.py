"""Both engines on a real GPU."""

import os
from dataclasses import replace

import pytest

import deepexhaustive
from deepexhaustive.corpora.genia import load_genia
from deepexhaustive.devices import self_test_problem
from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.fit import AVERAGE_EVERY
from deepexhaustive.model.weights import get_weights, to_host
from deepexhaustive.recipes import load_recipe
from deepexhaustive.runs import checkpoint
from deepexhaustive.runs.headers import Origin
from deepexhaustive.runs.job import make_job
from deepexhaustive.runs.run import RunOptions, run
from tests import toy
from tests.gpu.jobs import TUNED, assert_same, each_variant, first_step, start, tiny_job

pytestmark = pytest.mark.gpu
each_engine = pytest.mark.parametrize("engine", ["stock", "fused"])


@pytest.fixture(params=["to the CPU", "to the GPU"])
def devices(request, card):
    return (card, "cpu") if request.param == "to the CPU" else ("cpu", card)


def test_the_self_test_passes(card):
    assert self_test_problem(0, transformer=True, again=True) is None


@each_engine
@each_variant
def test_scores_and_gradients_equal_the_cpus(card, engine, changes):
    job = tiny_job(**changes)
    assert_same(first_step(job, engine, card), first_step(job, "stock", "cpu"))


@each_engine
def test_an_epoch_and_its_averaged_weights_equal_the_cpus(card, engine):
    job = tiny_job(**TUNED, min_epoch_steps=5 * AVERAGE_EVERY)
    found, expected = (start(job, *where)[0] for where in [(engine, card), ("fused", "cpu")])
    assert toy.train_epoch(found).loss == pytest.approx(toy.train_epoch(expected).loss, rel=1e-3)
    assert_same(found.best, expected.best, tolerance=1e-2)


@pytest.mark.filterwarnings("ignore:.*allow_synchronize")
@pytest.mark.parametrize("changes", [{}, TUNED], ids=["paper", "tuned"])
def test_a_fused_step_copies_nothing_to_the_host(card, changes):
    import cupyx

    trainer, batch, targets = start(tiny_job(**changes), "fused", card)
    trainer.step(batch, targets)  # the first step checks the kernels
    with cupyx.allow_synchronize(False):
        losses = [trainer.step(batch, targets) for _ in range(AVERAGE_EVERY)]
        with pytest.raises(cupyx.DeviceSynchronized):
            float(losses[0])
    assert float(losses[-1]) < float(losses[0])


@each_engine
def test_a_checkpoint_resumes_on_the_other_device(devices, engine, tmp_path):
    job = tiny_job(**TUNED, min_epoch_steps=AVERAGE_EVERY)
    first, second = (start(job, engine, device)[0] for device in devices)
    toy.train_epoch(first)
    with checkpoint.saving(first, tmp_path / "checkpoint", Origin(job.key)) as save:
        save()
    checkpoint.restore(second, tmp_path / "checkpoint")
    assert_same(get_weights(second.network), get_weights(first.network), tolerance=0)
    averages = ({name: to_host(a) for name, a in t.average.items()} for t in (first, second))
    assert_same(*averages, tolerance=0)
    assert toy.train_epoch(second).loss == pytest.approx(toy.train_epoch(first).loss, rel=1e-3)
    assert_same(get_weights(second.network), get_weights(first.network), tolerance=1e-2)


@each_engine
def test_a_model_tags_on_the_other_device(devices, engine, tmp_path):
    job = tiny_job(learning_rate=0.05, min_epoch_steps=80, epochs=1)
    run(job, tmp_path, RunOptions(devices[0], engine, show_progress=False))
    tagger = deepexhaustive.Tagger.load(tmp_path, device=devices[1][:3], engine=engine)
    mentions = tagger.tag("The IL2 gene is active in T cells")
    found = {(mention.start, mention.end, mention.type) for mention in mentions}
    assert found == {(4, 7, "protein"), (4, 12, "DNA"), (26, 33, "cell_type")}


@pytest.fixture(scope="module")
def genia(card):
    if "DEEPEXHAUSTIVE_DATA" not in os.environ:
        pytest.skip("needs GENIA")
    return make_job(load_genia(), load_recipe("paper"))


@each_engine
def test_a_batch_of_genia_at_the_papers_sizes(card, genia, engine):
    job = replace(genia, data=replace(genia.data, train=genia.data.train[:100]))
    assert_same(first_step(job, engine, card), first_step(job, "fused", "cpu"), tolerance=1e-3)


def test_genia_reaches_a_dev_f_of_74(card, genia):
    trainer = genia.trainer(choose_engine("fused"), card)
    assert any(toy.train_epoch(trainer).f >= 74 for _ in range(15)), trainer.history

"""A machine whose cards are shared with other jobs."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from deepexhaustive import Tagger
from deepexhaustive.devices.backend import use_device
from deepexhaustive.devices.cards import is_found
from deepexhaustive.runs.run import RunOptions, run
from tests.gpu.jobs import tiny_job

pytestmark = pytest.mark.gpu


def in_a_new_thread(work):
    """The result, and the card that is current afterwards. A thread begins with card 0."""
    import cupy

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(lambda: (work(), cupy.cuda.runtime.getDevice())).result()


def test_no_thread_goes_back_to_card_0_from_the_second_card(tmp_path):
    if not is_found(1):
        pytest.skip("needs two GPUs")
    job = tiny_job(learning_rate=0.05, min_epoch_steps=60, epochs=1)
    options = RunOptions("gpu:1", show_progress=False)
    _, after_training = in_a_new_thread(lambda: run(job, tmp_path, options))
    tagger, after_loading = in_a_new_thread(lambda: Tagger.load(tmp_path, device="gpu:1"))
    mentions, after_tagging = in_a_new_thread(lambda: tagger.tag("T cells make IL2"))
    assert [mention.text for mention in mentions] == ["T cells", "IL2"]
    copy, after_copying = in_a_new_thread(lambda: pickle.loads(pickle.dumps(tagger)))
    assert copy.tag("T cells make IL2") == mentions
    assert (after_training, after_loading, after_tagging, after_copying) == (1, 1, 1, 1)


def test_the_pool_stays_near_what_is_in_use(card):
    import cupy

    use_device(card)
    pool = cupy.get_default_memory_pool()
    pool.free_all_blocks()
    before = max(pool.total_bytes(), cupy.cuda.get_allocator().ceilings[0])
    for size in np.linspace(before / 2, before, 30).astype(int):
        cupy.empty(size, np.uint8)
    assert pool.total_bytes() < 3 * before  # left alone, it would keep all thirty

"""A run that format 2 began on a user's corpus resumes, though today's `train` chooses otherwise.

The corpus is German, its documents share a footer, and one stray mention covers a whole document.
So today it would get other sentences, another dev set, another region size and other settings.
"""

import shutil
from pathlib import Path

from deepexhaustive import train

HERE = Path(__file__).parent
TINY = {"lstm_units": 2, "hidden_units": 2, "characters": False, "min_epoch_steps": 0}


def go_on(folder, **options):
    vectors = HERE / "format-1" / "vectors.safetensors"
    corpus = HERE / "own-corpus" / "corpus.jsonl"
    return train(corpus, folder, settings=TINY, vectors=vectors, device="cpu", **options).saved


def test_it_resumes_and_is_reused_until_it_is_retrained(tmp_path, caplog):
    caplog.set_level("INFO")
    shutil.copy(HERE / "own-corpus" / "checkpoint.safetensors", tmp_path)
    model = go_on(tmp_path, epochs=2)
    assert "resuming after epoch 1" in caplog.messages
    assert (model.about.sentences, model.language) == ({"train": 153, "dev": 4}, "en")
    assert model.settings.max_region == 100

    go_on(tmp_path, epochs=2)
    assert "reusing the finished run" in caplog.text

    model = go_on(tmp_path, epochs=1, retrain=True)
    assert (model.about.sentences, model.language) == ({"train": 145}, "de")
    assert model.settings.max_region == 10

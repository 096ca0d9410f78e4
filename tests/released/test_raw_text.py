"""A run that the first release began on raw text resumes, though sentences now end elsewhere."""

import shutil
from pathlib import Path

import pytest

from deepexhaustive import Error, train

HERE = Path(__file__).parent


def go_on(folder, **options):
    return train(
        HERE / "raw-text" / "corpus.jsonl",
        folder,
        recipe="paper",
        settings={"lstm_units": 2, "characters": False},
        vectors=HERE / "format-1" / "vectors.safetensors",
        device="cpu",
        **options,
    )


def test_it_resumes_under_its_own_key_and_no_other(tmp_path, caplog):
    caplog.set_level("INFO")
    shutil.copy(HERE / "raw-text" / "checkpoint.safetensors", tmp_path)
    for epochs in (2, 3):
        assert len(go_on(tmp_path, epochs=epochs).curves) == epochs
        assert f"resuming after epoch {epochs - 1}" in caplog.messages
    with pytest.raises(Error, match="holds a run with other"):
        go_on(tmp_path, seed=2)

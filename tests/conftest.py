"""Fixtures that several packages' tests share."""

import logging
import os
from unittest import mock

import pytest
from click.testing import CliRunner
from huggingface_hub import constants

from deepexhaustive.cli.main import main
from tests import toy

USING_THE_HUB = {"test_real_model.py"}


@pytest.fixture(scope="module", autouse=True)
def no_hub(request, tmp_path_factory):
    """Neither the Hugging Face hub nor this user's cache of it is seen, here or in a subprocess."""
    cache = str(tmp_path_factory.getbasetemp() / "empty-hub-cache")
    with pytest.MonkeyPatch.context() as patch:
        if request.path.name not in USING_THE_HUB:
            for name, value in (("HF_HUB_OFFLINE", True), ("HF_HUB_CACHE", cache)):
                patch.setenv(name, str(value))
                patch.setattr(constants, name, value)  # the library has read its variables
        yield


@pytest.fixture(autouse=True)
def only_warnings_are_logged():
    """A command turns on the progress messages, which the next test should not inherit."""
    logging.getLogger("deepexhaustive").setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def toy_model(tmp_path_factory):
    """The folder of a model that has learned `toy`'s language."""
    folder = tmp_path_factory.mktemp("toy-model")
    toy.train(toy.job(epochs=12), folder)
    return folder


@pytest.fixture
def cli():
    """Run `deepexhaustive`. An exception that would be a traceback fails the test."""

    def invoke(*arguments, input=None):
        return CliRunner().invoke(main, list(map(str, arguments)), input, catch_exceptions=False)

    return invoke


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real Dask scheduler and two worker processes on loopback.

    Pass `cluster.scheduler_address` to `--scheduler`. A killed worker is replaced.
    """
    distributed = pytest.importorskip("distributed")
    with (
        mock.patch.dict(os.environ),  # Dask sets variables for its workers in this process
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            local_directory=str(tmp_path_factory.mktemp("dask")),
            silence_logs=logging.CRITICAL,
        ) as running,
    ):
        yield running

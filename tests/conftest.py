"""Fixtures that several packages' tests share."""

import logging
import os
from unittest import mock

import pytest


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

"""A real MontePython checkout, from MONTEPYTHON_DIR, in a process of its own."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import montepython_worker as worker
import pytest
from montepython_runs import Runs


@pytest.fixture(scope="module")
def checkout():
    folder = os.environ.get("MONTEPYTHON_DIR")
    if not folder:
        pytest.skip("needs a MontePython 3.6 checkout in MONTEPYTHON_DIR")
    return Path(folder).resolve()


@pytest.fixture(scope="module")
def pool(checkout):
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, worker.start, (checkout,)) as executor:
        yield executor


@pytest.fixture
def runs(pool, tmp_path):
    return Runs(pool, tmp_path)

"""The cache of compiled code is never stale, and never stops a run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gapk_theory.core import jit

KERNEL = """
from ..core.jit import kernel
from ..middle import (
    helper,
)

@kernel
def answer():
    return helper.FACTOR
"""
SCRIPT = """
from gapk_theory.top.use import answer
print(answer(), sum(answer.stats.cache_hits.values()))
"""


@pytest.fixture
def package(tmp_path):
    """A small package around the real jit.py, whose kernel reads a far-off constant."""
    root = tmp_path / "gapk_theory"
    for name, text in {
        "top/use.py": KERNEL,
        "middle/helper.py": "from gapk_theory.core.numbers import FACTOR\n",
        "core/numbers.py": "FACTOR = 1.0\n",
        "core/jit.py": Path(jit.__file__).read_text(),
        "core/linking.py": Path(jit.__file__).with_name("linking.py").read_text(),
    }.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        (root / name).with_name("__init__.py").touch()
    (root / "__init__.py").touch()
    return root


def answer(package, preamble="", **variables):
    """Return the kernel's value in a new process, and whether the cache gave it."""
    own = {name: v for name, v in os.environ.items() if not name.startswith("NUMBA_")}
    printed = subprocess.check_output(
        [sys.executable, "-B", "-c", preamble + SCRIPT],
        cwd=package.parent,
        env=own | variables,
    )
    value, hits = printed.split()
    return float(value), hits == b"1"


def test_a_change_in_another_folder_is_seen(package):
    assert answer(package) == (1.0, False)
    assert answer(package) == (1.0, True)
    assert answer(package, NUMBA_BOUNDSCHECK="1") == (1.0, False)
    (package / "core/numbers.py").write_text("FACTOR = 2.0\n")
    assert answer(package) == (2.0, False)


def test_an_inline_function_that_python_calls_is_kept_too(package):
    (package / "top/use.py").write_text(KERNEL.replace("kernel", "inline"))
    assert [answer(package), answer(package)] == [(1.0, False), (1.0, True)]


def test_the_user_is_told_of_a_compilation_and_only_of_that(package, capfd):
    answer(package)
    assert capfd.readouterr().err.count("Compiling") == 1
    answer(package)
    assert not capfd.readouterr().err


def test_damaged_files_are_replaced(package):
    answer(package)
    for ending, kept in [("nbi", 0.0), ("nbi", 0.5), ("nbc", 0.0), ("nbc", 0.5)]:
        (file,) = package.rglob(f"*.{ending}")
        os.truncate(file, int(kept * file.stat().st_size))
        assert answer(package) == (1.0, False)
    assert answer(package) == (1.0, True)


def test_a_full_disk_costs_only_time(package):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    assert answer(package, no_room) == (1.0, False)
    assert not list(package.rglob("*.nb[ic]"))


def test_nowhere_to_write_costs_only_time(package):
    # A file in a folder's place stops even the superuser.
    blocked = package / "top/__pycache__"
    shutil.rmtree(blocked, ignore_errors=True)
    blocked.touch()
    assert answer(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == (
        1.0,
        False,
    )

"""Time whole commands, from the start of Python, and describe the machine."""

import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from manual import duration, publish, table

SPECTRUM = "import gapk_theory as g; g.linear_power(g.Cosmology(m_nu=0.06), [0.1], 0.5)"
GAPK = "import sys; from gapk_theory.cli import main; sys.exit(main())"
COMMANDS = {
    "`import numba`, for comparison": ["import numba"],
    "`import gapk_theory` and a first spectrum": [SPECTRUM],
    **{
        f"`gapk {words}`": [GAPK, *words.split()]
        for words in (
            "--help",
            "spectrum",
            "spectrum --range 1e-4 10 100000",
            "spectrum nonlinear",
            "spectrum xi",
            "fr0 1e-5",
        )
    },
}


def machine():
    about = Path("/proc/cpuinfo")
    found = about.exists() and re.search(r"model name\s*: (.*)", about.read_text())
    names = ("numpy", "numba", "cobaya", "classy", "camb")
    publish(
        "machine",
        f"One core of an {found[1] if found else platform.machine()}; Python "
        f"{platform.python_version()}, {', '.join(f'{n} {version(n)}' for n in names)}.",
    )


def seconds(arguments, **variables):
    start, command = time.perf_counter(), [sys.executable, "-c", *arguments]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | variables)
    return time.perf_counter() - start


def main():
    rows = [
        [label, duration(min(seconds(arguments) for _ in range(4)))]
        for label, arguments in COMMANDS.items()
    ]
    with tempfile.TemporaryDirectory() as empty:
        cold = seconds([SPECTRUM], NUMBA_CACHE_DIR=empty)
    rows.append(["the first spectrum, with an empty cache", duration(cold)])
    publish("commands", table(["a new process", "time"], rows))

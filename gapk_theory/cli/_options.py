"""Options that several subcommands share."""

import argparse
import multiprocessing
import os
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path

from ..errors import InputError, check_choice

FIGURE_KINDS = (".png", ".pdf", ".svg", ".jpg")
MAX_JOBS = 1024


def add_force(parser: argparse.ArgumentParser) -> None:
    """Add ``--force``, for `claim`."""
    parser.add_argument("-f", "--force", action="store_true", help="overwrite files")


def claim(*paths: Path, force: bool) -> None:
    """Make the folders of output files, refusing to overwrite one unless forced."""
    for path in paths:
        if path.exists() and not force:
            raise InputError(f"{path} exists. Choose another name, or add --force.")
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)


def figure_path(path: Path) -> Path:
    """Return ``path``, if its ending is that of a picture."""
    check_choice("kind of figure", path.suffix.lower(), FIGURE_KINDS)
    return path


def process_pool(jobs: int) -> Executor:
    """Return fresh workers with one thread each, whose sums do not depend on ``jobs``."""
    if not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"--jobs must be 1 to {MAX_JOBS}, not {jobs}.")
    os.environ["OMP_NUM_THREADS"] = "1"
    return ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"))

"""Options that several subcommands share."""

import argparse
import multiprocessing
import os
import threading
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path

from ..core.errors import InputError, check_choice
from ..core.threads import usable_cores

FIGURE_KINDS = (".png", ".pdf", ".svg", ".jpg")
MAX_JOBS = 1024


def add_force(parser: argparse.ArgumentParser) -> None:
    """Add ``--force`` to ``parser``, for `claim`."""
    parser.add_argument("-f", "--force", action="store_true", help="overwrite files")


def claim(*paths: Path, force: bool) -> None:
    """Make the folders of the output files ``paths``; only ``force`` lets one exist."""
    for path in paths:
        if path.is_dir():
            raise InputError(f"{path} is a folder: name a file.")
        if path.exists() and not force:
            raise InputError(f"{path} exists. Choose another name, or add --force.")
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)


def figure_path(path: Path) -> Path:
    """Return ``path``, if its ending is that of a picture."""
    check_choice("kind of figure", path.suffix.lower(), FIGURE_KINDS)
    return path


def add_figure(parser: argparse.ArgumentParser) -> None:
    """Add ``--format``, the ending of a command's picture, to ``parser``."""
    kinds = [kind.lstrip(".") for kind in FIGURE_KINDS]
    parser.add_argument("--format", choices=kinds, default="png", help="the picture's")


def add_input(parser: argparse.ArgumentParser, ending: str) -> None:
    """Add a Cobaya input to ``parser``, and a prefix that by default has this ``ending``."""
    add = parser.add_argument
    add("input", type=Path, help="a Cobaya input")
    add("-p", "--packages-path", help="Cobaya's data folder")
    add(
        "-o",
        "--output",
        help=f"a prefix (default: the input's `output`, with {ending})",
    )


def add_jobs(parser: argparse._ActionsContainer) -> None:
    """Add ``--jobs`` to ``parser``, or to a group of its options, for `process_pool`."""
    parser.add_argument(
        "-j", "--jobs", type=int, default=usable_cores(), help="default: one a core"
    )


def add_burn_in(parser: argparse.ArgumentParser) -> None:
    """Add ``--burn-in``, the fraction of each chain to drop, to ``parser``."""
    parser.add_argument(
        "--burn-in", type=float, default=0.3, help="the fraction to drop (default 0.3)"
    )


def _end_with_parent() -> None:
    """End this worker when its parent ends, even by a signal that it could not catch."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def process_pool(jobs: int) -> Executor:
    """Return fresh workers with one thread each, whose sums do not depend on ``jobs``."""
    if not 1 <= jobs <= MAX_JOBS:
        raise InputError(f"--jobs must be 1 to {MAX_JOBS}, not {jobs}.")
    os.environ["OMP_NUM_THREADS"] = "1"
    return ProcessPoolExecutor(
        jobs, multiprocessing.get_context("spawn"), _end_with_parent
    )

"""Options that several subcommands share."""

import argparse
from pathlib import Path

from ..errors import InputError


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

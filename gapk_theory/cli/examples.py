"""List the example inputs, or copy some into a folder.

gapk examples
gapk examples quickstart
gapk examples planck montepython/stock_bao -o inputs
"""

import argparse
import itertools
import re
import shutil
from importlib.util import find_spec
from pathlib import Path

from ..core.errors import check_choice
from ._options import add_force, claim


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of ``gapk examples`` to ``parser``."""
    parser.add_argument("names", nargs="*", help="those to copy; with none, list them")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path(),
        help="the folder (default: this one)",
    )
    add_force(parser)


def _examples() -> dict[str, Path]:
    spec = find_spec("gapk_examples")
    assert spec and spec.submodule_search_locations
    folder = Path(next(iter(spec.submodule_search_locations)))
    paths = [*sorted(folder.glob("*.yaml")), *sorted(folder.glob("*/*.param"))]
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in paths}


def _first_sentence(path: Path) -> str:
    lines = path.read_text("utf-8").splitlines()
    comment = itertools.takewhile(lambda line: line.startswith("# "), lines)
    return re.split(r"(?<!et al)\. ", " ".join(line[2:] for line in comment))[0].rstrip(
        "."
    )


def run(args: argparse.Namespace) -> None:
    """List the examples, or copy those that ``args`` name."""
    examples = _examples()
    if not args.names:
        width = max(map(len, examples))
        for name, path in examples.items():
            print(f"{name:{width}}  {_first_sentence(path)}")
    copies = {}
    for given in args.names:
        name = given.removesuffix(".yaml").removesuffix(".param")
        check_choice("example", name, examples)
        copies[args.output / examples[name].name] = examples[name]
    claim(*copies, force=args.force)
    for copy, original in copies.items():
        shutil.copyfile(original, copy)
        print(f"Wrote {copy}")

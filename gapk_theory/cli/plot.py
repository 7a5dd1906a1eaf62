"""Draw and compare posteriors, and print their means and errors.

gapk plot chains/quickstart
gapk plot chains/class chains/gapk -p H0 Omega_m -l CLASS GAPk -o compare.pdf
"""

import argparse
from pathlib import Path

from ..errors import InputError, check_choice
from ._options import add_force, claim

_FORMATS = (".png", ".pdf", ".svg", ".jpg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("chains", nargs="+", help="the `output` prefix of each run")
    parser.add_argument(
        "-p", "--params", nargs="+", help="default: the sampled ones that all runs have"
    )
    parser.add_argument("-l", "--labels", nargs="+", help="one for each run")
    parser.add_argument(
        "-o", "--output", type=Path, help="default: the first prefix, with .png"
    )
    parser.add_argument(
        "--burn-in", type=float, default=0.3, help="the fraction to drop (default 0.3)"
    )
    parser.add_argument("--dpi", type=int, default=100, choices=(72, 100, 150, 300))
    add_force(parser)


def run(args: argparse.Namespace) -> None:
    import getdist.chains
    import matplotlib

    matplotlib.use("Agg")
    getdist.chains.print_load_details = False
    from .. import plotting

    roots = [plotting.chain_root(chain) for chain in args.chains]
    labels = args.labels or [root.name for root in roots]
    if not args.labels and len(set(labels)) < len(labels):
        labels = [str(root) for root in roots]
    if len(labels) != len(roots):
        raise InputError(f"There are {len(roots)} chains but {len(labels)} labels.")
    output = args.output or Path(f"{roots[0]}.png")
    check_choice("kind of figure", output.suffix.lower(), _FORMATS)
    chains = [plotting.load_chain(root, burn_in=args.burn_in) for root in roots]
    names = plotting.choose_parameters(chains, args.params)
    claim(output, force=args.force)
    print(plotting.summary(chains, labels, names))
    figure = plotting.triangle(chains, labels, names)
    figure.savefig(output, dpi=args.dpi, bbox_inches="tight")
    print(f"Wrote {output}")

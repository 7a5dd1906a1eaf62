"""Draw and compare posteriors, and print what they measure.

gapk plot chains/quickstart
gapk plot chains/class chains/gapk -p H0 Omega_m -l CLASS GAPk -o compare.pdf
gapk plot chains/quickstart --fit

Each parameter is printed as a mean and standard deviation; as a 95% limit, if its prior
ends the posterior on one side; or as "unconstrained". The exit status is 1 if a run was
stopped because a limit of the formulas cut its posterior.

The figure is sized for a journal, and -o with .pdf gives vector art. Dashed lines show --mark,
and the true values of the mock that comes with the package.

--fit draws the data, the best sample's model, the BAO feature alone and the residuals.
It loads the run's input as Cobaya would, so use it where the run was started.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.errors import InputError, check_choice
from ._cosmology import assignments
from ._options import add_burn_in, add_force, claim, figure_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of ``gapk plot`` to ``parser``."""
    parser.add_argument(
        "chains",
        nargs="+",
        help="each run: Cobaya's `output` prefix, or MontePython's folder",
    )
    parser.add_argument(
        "-p", "--params", nargs="+", help="default: the sampled ones that all runs have"
    )
    parser.add_argument("-l", "--labels", nargs="+", help="one for each run")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        help="default: the first prefix, with .png or _fit.png",
    )
    add_burn_in(parser)
    parser.add_argument("--fit", action="store_true", help="draw data and best fit")
    parser.add_argument("--dpi", type=int, default=300, choices=(72, 100, 150, 300))
    parser.add_argument("--width", type=float, help="in inches (default: 3.4 or 7)")
    parser.add_argument(
        "--mark", nargs="+", metavar="NAME=VALUE", help="draw these values"
    )
    add_force(parser)


def _best_fits(root: Path, chain: Any) -> dict[str, Any]:
    """Return the curves of a run's multipole likelihoods, at its best sample."""
    from cobaya.log import LoggedError

    from gapk_likelihoods.hosts.cobaya import curves_at

    if not Path(f"{root}.updated.yaml").is_file():
        raise InputError(f"--fit needs a Cobaya run, and {root} is MontePython's.")
    best = chain.samples[chain.loglikes.argmin()]
    point = dict(zip(chain.getParamNames().list(), best.tolist(), strict=True))
    try:
        fits = curves_at(Path(f"{root}.updated.yaml"), point)
    except LoggedError as error:
        raise InputError(f"Cannot load the input of {root}: {error}") from None
    if not fits:
        raise InputError(f"{root} has no likelihood of gapk_likelihoods to draw.")
    return fits


def _marks(
    roots: Sequence[Path], chains: Sequence[Any], words: Sequence[str]
) -> dict[str, float]:
    """Return the values that ``words`` give, and the truth if every run fits the same mock."""
    from getdist.yaml_tools import yaml_load_file

    from gapk_likelihoods import SURVEYS

    given, truths = assignments(words), []
    for name, value in given.items():
        check_choice(
            "parameter", name, [n for c in chains for n in c.getParamNames().list()]
        )
        if isinstance(value, str):
            raise InputError(f"--mark needs a number for {name}, not {value!r}.")
    for root in roots:
        path = Path(f"{root}.updated.yaml")
        used = yaml_load_file(str(path))["likelihood"] if path.is_file() else {}
        # Other data, or the user's own files, would pull away from the mock's truth.
        alone = len(used) == 1 and not any(
            options.get("data") or options.get("path") for options in used.values()
        )
        survey = SURVEYS.get(next(iter(used)).rpartition(".")[2]) if alone else None
        truths.append(survey.truth if survey else {})
    return (
        dict(truths[0]) if all(truth == truths[0] for truth in truths) else {}
    ) | given


def run(args: argparse.Namespace) -> int:
    """Print and draw the runs that ``args`` name, and return the exit status."""
    import getdist.chains

    getdist.chains.print_load_details = False
    from .chains import plotting, reading, summaries

    roots = [reading.chain_root(chain) for chain in args.chains]
    labels = args.labels or [root.name for root in roots]
    if not args.labels and len(set(labels)) < len(labels):
        labels = [str(root) for root in roots]
    if len(labels) != len(roots):
        raise InputError(f"There are {len(roots)} chains but {len(labels)} labels.")
    output = figure_path(
        args.output or Path(f"{roots[0]}{'_fit' if args.fit else ''}.png")
    )
    runs = [reading.read_run(root, burn_in=args.burn_in) for root in roots]
    chains = [run.samples for run in runs]
    names = summaries.choose_parameters(chains, args.params)
    marks = _marks(roots, chains, args.mark or ())
    if args.width is not None and not 2 <= args.width <= 30:
        raise InputError(f"--width must be from 2 to 30 inches, not {args.width:g}.")
    claim(output, force=args.force)
    print(summaries.summary(runs, labels, names))
    if args.fit:
        fits = [
            (curves, ", ".join(dict.fromkeys([label, name.rpartition(".")[2]])))
            for root, chain, label in zip(roots, chains, labels, strict=True)
            for name, curves in _best_fits(root, chain).items()
        ]
        figure = plotting.fit_figure(*zip(*fits, strict=True))
    else:
        figure = plotting.triangle(chains, labels, names, marks, args.width)
    if cut := [label for label, run in zip(labels, runs, strict=True) if run.verdict]:
        plotting.stamp(
            figure, f"Do not use: a limit of the formulas cuts {', '.join(cut)}"
        )
    plotting.save(figure, output, args.dpi)
    print(f"Wrote {output}")
    for verdict in filter(None, (run.verdict for run in runs)):
        print(verdict, file=sys.stderr)
    return 1 if cut else 0

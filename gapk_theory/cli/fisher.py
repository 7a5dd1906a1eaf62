"""Estimate the errors of any Cobaya input, from its posterior's curvature.

gapk fisher planck.yaml
gapk fisher forecast.yaml --at H0=67.4 omega_cdm=0.12

The Fisher matrix is taken as the second derivatives of -ln(likelihood x prior), at the best
fit. With --at, it is at the middle of each parameter's `ref`, or at the values given: for a
forecast, those that made its noise-free data. It writes the errors, their ellipses, and a
.covmat that Cobaya can start from. The exit status is 1 if the matrix is singular, or
unstable in the step. The input is loaded as Cobaya would, and so can run code.
"""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..core.errors import InputError, check_choice
from ._cosmology import assignments
from ._options import add_figure, add_force, add_input, claim, figure_path

if TYPE_CHECKING:
    from .posterior.gaussian import Gaussian

# A parameter is named as part of a free direction from this share of it on.
_PART = 0.3
_MOST_DRAWN = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of ``gapk fisher`` to ``parser``."""
    add_input(parser, "_fisher")
    add = parser.add_argument
    add("--at", nargs="*", metavar="NAME=VALUE", help="a point other than the best fit")
    add("--step", type=float, help="in sigma (default: 0.1, or 1.5 if that fails)")
    add("--params", nargs="+", help=f"those to draw (default: the first {_MOST_DRAWN})")
    add_figure(parser)
    add_force(parser)


def _doubts(found: "Gaussian", priors: Any) -> tuple[list[str], list[str]]:
    """Return why the errors cannot be trusted, and what else the reader should know."""
    from .posterior.gaussian import STABLE

    faults, notes, errors = [], [], found.sampled.errors
    names = found.names[: len(errors)]
    for direction in found.sampled.free:
        parts = [
            n
            for n, part in zip(names, direction, strict=True)
            if abs(part) > _PART * abs(direction).max()
        ]
        what = parts[0] if len(parts) == 1 else f"a combination of {', '.join(parts)}"
        faults.append(
            f"SINGULAR: the data do not curve the posterior in {what}. There the covariance "
            "is the prior's."
        )
    if unstable := [n for n, c in zip(names, found.change, strict=True) if c > STABLE]:
        faults.append(
            f"UNSTABLE: half of the step, {found.step:g} sigma, changes the errors of "
            f"{', '.join(unstable)} by up to {found.change.max():.0%}. Try a larger --step for a "
            "noisy theory, or a smaller one for a curved degeneracy."
        )
    for name, value, error, low, high in zip(
        names, found.point, errors, priors.low, priors.high, strict=False
    ):
        if min(value - low, high - value) < error:
            notes.append(
                f"{name} is within one sigma of its prior's end, which the Gaussian ignores."
            )
    if found.sampled.pull > 1:
        notes.append(f"The peak lies {found.sampled.pull:.1f} sigma from this point.")
    return faults, notes


def _table(found: "Gaussian") -> list[str]:
    width, count = max(map(len, [*found.names, "parameter"])), len(found.change)
    lines = [f"{'parameter':{width}}  {'value':>13}  {'error':>11}"]
    for i, name in enumerate(found.names):
        error, kind = found.covariance[i, i] ** 0.5, "  derived" * (i >= count)
        lines.append(f"{name:{width}}  {found.point[i]:13.7g}  {error:11.4g}{kind}")
    return lines


def run(args: argparse.Namespace) -> int:
    """Write the Fisher errors of the input that ``args`` name; return the exit status."""
    import numpy as np

    from .chains import plotting
    from .posterior import peak
    from .posterior.gaussian import STEPS, gaussian_of, priors_of

    if args.step is not None and not 1e-3 <= args.step <= 3:
        raise InputError(f"--step must be from 0.001 to 3, not {args.step:g}.")
    info, root = peak.read_input(args.input, args.packages_path)
    prefix = args.output or f"{root}_fisher"
    text, matrix = Path(f"{prefix}.txt"), Path(f"{prefix}.covmat")
    picture = figure_path(Path(f"{prefix}.{args.format}"))
    claim(text, matrix, picture, force=args.force)
    model = peak.model_of(info)
    start = peak.centre(model, assignments(args.at or ()))
    labels = model.parameterization.labels()
    for name in args.params or ():
        check_choice("parameter", name, labels)
    steps = STEPS if args.step is None else [args.step]
    found = gaussian_of(model, None if args.at is None else start, steps)
    faults, notes = _doubts(found, priors_of(model))
    report = "\n".join([*_table(found), *(f"# {line}" for line in faults + notes)])
    print(report)
    text.write_text(report + "\n", "utf-8")
    np.savetxt(
        matrix, found.sampled.covariance, header=" ".join(found.names[: len(start)])
    )
    drawn = [name for name in args.params or () if name in found.names]
    drawn = drawn or found.names[: min(len(start), _MOST_DRAWN)]
    places = [found.names.index(name) for name in drawn]
    figure = plotting.ellipses(
        {name: labels[name] for name in drawn},
        found.point[places],
        found.covariance[np.ix_(places, places)],
    )
    if faults:
        plotting.stamp(figure, "The Fisher matrix is singular or unstable")
    plotting.save(figure, picture)
    print(f"Wrote {text}, {matrix} and {picture}")
    return 1 if faults else 0

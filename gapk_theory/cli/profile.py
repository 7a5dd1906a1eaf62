"""Profile a Cobaya input in one parameter, and draw the result.

gapk profile planck_desi_mnu.yaml mnu --range 0 0.2

At each value, Cobaya's minimiser varies the other parameters. The profile is that of the
likelihood times the prior: a uniform prior only bounds it, and a Gaussian one counts as data.
Intervals are where chi2 is within 1 and 3.84 of its least, with no correction for a boundary.
The exit status is 1 if a minimisation fails. The input is loaded as Cobaya would, and so can
run code.
"""

import argparse
import math
from pathlib import Path

from ..core.errors import InputError, check_choice
from ._options import (
    add_figure,
    add_force,
    add_input,
    add_jobs,
    claim,
    figure_path,
    process_pool,
)

_LEVELS = {"68%": 1.0, "95%": 3.84}
_MAX_POINTS, _SIGMAS = 1000, 3.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of ``gapk profile`` to ``parser``."""
    add_input(parser, "_profile_PARAMETER")
    add = parser.add_argument
    add("parameter", help="a sampled one")
    add("--range", nargs=2, type=float, help="default: 3 sigma around the best fit")
    add("-n", "--points", type=int, default=11, help="default: 11")
    add_jobs(parser)
    add_figure(parser)
    add_force(parser)


def _words(name: str, low: float, high: float) -> str:
    if math.isnan(low) and math.isnan(high):
        return "no end is within the range"
    if math.isnan(low) or math.isnan(high):
        return f"{name} < {high:.5g}" if math.isnan(low) else f"{name} > {low:.5g}"
    return f"{low:.5g} < {name} < {high:.5g}"


def run(args: argparse.Namespace) -> int:
    """Write the profile that ``args`` ask for, and return the exit status."""
    import numpy as np

    from .chains import plotting
    from .posterior import peak, profiles
    from .posterior.gaussian import gaussian_of, posterior_of, priors_of

    if not 3 <= args.points <= _MAX_POINTS:
        raise InputError(
            f"--points must be from 3 to {_MAX_POINTS}, not {args.points}."
        )
    info, root = peak.read_input(args.input, args.packages_path)
    model, name = peak.model_of(info), args.parameter
    sampled = list(model.parameterization.sampled_params())
    if name in model.parameterization.derived_params():
        raise InputError(f"{name} is derived. To profile it, make the input sample it.")
    check_choice("sampled parameter", name, sampled)
    place, priors = sampled.index(name), priors_of(model)
    ends = priors.low[place], priors.high[place]
    if args.range and not ends[0] <= args.range[0] < args.range[1] <= ends[1]:
        raise InputError(
            f"--range must ascend, within the prior: {ends[0]:g} to {ends[1]:g}."
        )
    prefix = args.output or f"{root}_profile_{name}"
    text, picture = Path(f"{prefix}.txt"), figure_path(Path(f"{prefix}.{args.format}"))
    claim(text, picture, force=args.force)

    found = gaussian_of(model)
    best, error = found.point[place], found.sampled.errors[place]
    low, high = args.range or np.clip(
        [best - _SIGMAS * error, best + _SIGMAS * error], *ends
    )
    values, params = np.linspace(low, high, args.points), model.info()["params"]
    jobs = [profiles.slice_at(info, params, found, priors, name, v) for v in values]
    with process_pool(min(args.jobs, len(jobs))) as pool:
        results = list(pool.map(profiles.least_chi2, jobs))
    # A fixed parameter has lost its prior, which the best fit has.
    chi2 = np.array([r[0] for r in results]) - 2 * model.prior.pdf[place].logpdf(values)
    failures = [
        f"FAILED at {name} = {value:.6g}: {why or 'the posterior is zero'}"
        for value, each, (_, why) in zip(values, chi2, results, strict=True)
        if not np.isfinite(each)
    ]
    values, chi2 = values[np.isfinite(chi2)], chi2[np.isfinite(chi2)]
    if len(values) < 3:
        raise InputError(f"Too few of the minimisations worked. {failures[0]}")
    least = -2 * posterior_of(model)(found.point[: len(sampled)])[0]
    if chi2.min() < least:
        best, least = values[chi2.argmin()], chi2.min()
    intervals = {
        share: profiles.interval(values, chi2 - least, level)
        for share, level in _LEVELS.items()
    }
    lines = [
        f"Best fit: {name} = {best:.6g}",
        *(
            f"{share}: {_words(name, *interval)}"
            for share, interval in intervals.items()
        ),
        *failures,
    ]
    print("\n".join(lines))
    header = "\n".join([*lines, f"{name} delta_chi2"])
    np.savetxt(
        text, np.c_[values, chi2 - least], "%.8g", header=header, encoding="utf-8"
    )
    label = model.parameterization.labels()[name]
    plotting.save(
        plotting.profile_figure(name, label, values, chi2 - least, _LEVELS), picture
    )
    print(f"Wrote {text} and {picture}")
    return 1 if failures else 0

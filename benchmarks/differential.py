"""Set GAPk beside real camb and classy, on random inputs and random requests.

    python benchmarks/differential.py camb 0 500      the seeds from 0 to 499
    python benchmarks/differential.py classy 0 100

Each seed is one input, far from Planck's values, with several sets of one to three
likelihoods. Every result must match the real code's, or be refused with its cause.
"""

import logging
import sys
from collections import Counter
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from cobaya import get_model
from cobaya.likelihood import Likelihood
from cobaya.log import LoggedError
from differential_draws import COLD, MATTER, Draws, rounded
from scipy.interpolate import CubicSpline

from gapk_theory.cli.chains.boltzmann import read_class
from gapk_theory.core.errors import DomainError, UnphysicalError

GAPK = "gapk_theory.GAPk"
#: One run of the real code serves this many sets of requests.
SETS_FOR_EACH_INPUT = 5
#: The largest relative difference of each kind. These hold for the worst point of the
#: whole domain, and so are several times the percentiles in the manual.
TOLERANCES = {
    "background": 1e-4,  # CAMB interpolates the neutrinos' density
    "derived": 1e-3,
    "amplitude": 6e-3,
    "linear": 1e-2,
    "nonlinear": 3e-2,
}
#: H0 has several times the error of an acoustic angle that is given in its place.
FROM_AN_ANGLE = {"background": 5e-4, "derived": 3e-3}
#: The real code's k_max, in 1/Mpc. A faint spectrum turns nonlinear only at a high k.
NONLINEAR_REACH = {"camb": 105, "classy": 20}
#: What Cobaya's classy serves, beyond the few names that it lists.
CLASS_DERIVED = (
    "h age conformal_age m_ncdm_tot Neff Omega_m omega_m Omega_Lambda tau_reio z_reio "
    "z_rec tau_rec rs_rec ra_rec da_rec z_d rs_d theta_s_100 theta_star_100 YHe z_eq "
    "k_eq a_eq H_eq tau_eq conf_time_reio z_star rs_star"
).split()


class Asks(Likelihood):
    """A likelihood that only makes requests."""

    needs: dict

    @classmethod
    def get_class_options(cls, input_options=None):
        return {"needs": {}}

    def get_requirements(self):
        return self.needs

    def logp(self, **_):
        return 0.0


def model_for(theory, params, extra_args, needs):
    """Return a Cobaya model with a likelihood for each of ``needs``."""
    likelihoods = {
        f"asks{i}": {"external": Asks, "needs": n} for i, n in enumerate(needs)
    }
    options = {"extra_args": dict(extra_args), "stop_at_error": True}
    info = {"theory": {theory: options}, "likelihood": likelihoods, "params": params}
    return get_model(info, debug=logging.CRITICAL)


def pairs_of(options):
    pairs = options.get("vars_pairs", [MATTER])
    return [pairs] if isinstance(pairs[0], str) else pairs


def read_at(name, options):
    """Return the redshifts at which a request is read: its own, and some between them."""
    z = np.ravel(options["z"]).astype(float)
    return np.r_[z, 0.37 * z.max()] if name == "Pk_interpolator" else z


def for_real_code(needs, code):
    """Return the same requests in the plain form that a real code serves well."""
    plain = []
    for name, options in needs.items():
        if options is None or "z" not in options:
            plain.append({name: options})
            continue
        own = {
            key: options[key] for key in ("nonlinear", "vars_pairs") if key in options
        }
        own["z"] = rounded(read_at(name, options))
        if name == "sigma_R":
            own |= {"R": rounded(options["R"]), "k_max": 10}
        if name.startswith("Pk"):
            # The nonlinear models need the small scales, and classy a range of z.
            nonlinear = np.any(options.get("nonlinear", True))
            own |= {"k_max": NONLINEAR_REACH[code] if nonlinear else 5.5}
            name, own["z"] = "Pk_grid", np.union1d(own["z"], [0.0, 0.1])
        plain.append({name: own})
    return plain


def nearest(known, wanted):
    return np.abs(np.subtract.outer(wanted, known)).argmin(axis=-1)


def on_grid(grid, z, k):
    """Read a (k, z, P) grid, whose z need not be the wanted ones if they are dense."""
    known_k, known_z, power = grid
    order = np.argsort(known_z)
    known_z, power = np.asarray(known_z)[order], np.asarray(power)[order]
    logs = CubicSpline(np.log(known_k), np.log(np.abs(power)), axis=1)(np.log(k))
    rows = nearest(known_z, z)
    listed = np.abs(known_z[rows] - z).max() < 1e-5
    logs = logs[rows] if listed else CubicSpline(known_z, logs)(z)
    return np.sign(power[0, -1]) * np.exp(logs)


def compare(name, options, ours, theirs):
    """Yield each result's label and kind, both codes' values, and their z and k."""
    if options is None:
        kind = "amplitude" if name == "sigma8" else "derived"
        yield name, kind, ours.get_param(name), theirs.get_param(name)
    elif name.startswith("Pk"):
        z = read_at(name, options)
        for pair in pairs_of(options):
            for nonlinear in np.ravel(options.get("nonlinear", True)):
                grid = theirs.get_Pk_grid(pair, nonlinear)
                # The real code's grid is too coarse to interpolate far from Planck's
                # values. Below this range, a closed universe has no modes.
                k = grid[0][(grid[0] >= 1e-3) & (grid[0] <= options["k_max"])]
                found = getattr(ours, f"get_{name}")(pair, nonlinear)
                found = on_grid(found, z, k) if name == "Pk_grid" else found.P(z, k)
                kind = "nonlinear" if nonlinear else "linear"
                real = on_grid(grid, z, k)
                yield f"{name} of {' '.join(sorted(pair))}", kind, found, real, (z, k)
    elif name == "sigma_R":
        z, radii, found = ours.get_sigma_R(pairs_of(options)[0])
        assert (z.tolist(), radii.tolist()) == tuple(
            np.unique(options[key]).tolist() for key in "zR"
        )
        if isinstance(theirs, ClassProvider):
            real = theirs.sigma(pairs_of(options)[0], np.round(z, 5), radii)
        else:
            real_z, real_radii, real = theirs.get_sigma_R(pairs_of(options)[0])
            real = real[np.ix_(nearest(real_z, z), nearest(real_radii, radii))]
        yield name, "amplitude", found, real
    else:
        at = options.get("z_pairs") or options["z"]
        real_at = options.get("z_pairs") or np.round(at, 5)
        found, real = (
            getattr(p, f"get_{name}")(x) for p, x in [(ours, at), (theirs, real_at)]
        )
        # Rounding z moves a distance by under 0.1 Mpc.
        slack = 0.1 if "distance" in name else 0.0
        real = real + np.clip(found - real, -slack, slack)
        yield (
            name,
            "amplitude" if "sigma8" in name else "background",
            found,
            real,
            [np.ravel(at)],
        )


@cache
def derived_names(code):
    """Return the derived parameters of the real code that need no spectrum."""
    model = model_for(code, {"H0": 68}, {}, [{"Hubble": {"z": [0]}}])
    names = set(model.theory[code].get_can_provide_params())
    names |= set(CLASS_DERIVED if code == "classy" else ())
    ours = model_for(GAPK, {"H0": 68}, {}, [{"Hubble": {"z": [0]}}]).theory[GAPK]
    served = names.intersection(ours.get_can_provide_params())
    return sorted(name for name in served if "sigma8" not in name and "8" not in name)


@dataclass
class Outcome:
    """What became of some seeds: counts, the worst error of each kind, and the faults."""

    counts: Counter = field(default_factory=Counter)
    worst: dict = field(default_factory=dict)
    faults: list = field(default_factory=list)

    def note(self, where, allowed, label, kind, found, real, at=()):
        scale = np.maximum(np.abs(real), 1e-12)
        misses = np.abs(np.subtract(found, real)) / scale
        miss, index = misses.max(), np.unravel_index(misses.argmax(), misses.shape)
        self.counts["results"] += 1
        self.worst[kind] = max(self.worst.get(kind, 0.0), miss)
        if not (np.shape(found) == np.shape(real) and miss < allowed[kind]):
            place = " ".join(
                f"{axis[i]:.3g}" for axis, i in zip(at, index, strict=False)
            )
            self.faults.append(f"{where}: {kind} {label} is off by {miss:.2g} {place}")


class ClassProvider:
    """Cobaya's classy, read directly where its wrapper fails, as on most derived names."""

    def __init__(self, model):
        self.model, self._theory = model, model.theory["classy"]

    @staticmethod
    def request(need):
        ((name, options),) = need.items()
        if name == "sigma_R":
            return {
                "Pk_grid": {
                    "z": np.union1d(options["z"], [0, 0.1]),
                    "k_max": 10,
                    "nonlinear": False,
                }
            }
        served = name == "sigma8" or (options and name not in ("Omega_b", "Omega_cdm"))
        return need if served else {"Hubble": {"z": [0]}}

    def __getattr__(self, name):
        return getattr(self.model.provider, name)

    def get_param(self, name):
        return read_class(self._theory.classy, self._theory.translate_param(name))

    def get_Omega_b(self, z):
        return np.vectorize(self._theory.classy.Om_b)(np.ravel(z))

    def get_Omega_cdm(self, z):
        return np.vectorize(self._theory.classy.Om_cdm)(np.ravel(z))

    def sigma(self, pair, z, radii):
        code = self._theory.classy
        method = code.sigma_cb if pair == COLD and code.Omega_nu else code.sigma
        return np.array([[method(radius, each) for radius in radii] for each in z])


def reference(code, params, extra, sets):
    """Return the real code's provider, or its error."""
    needs = [
        plain for group in sets for need in group for plain in for_real_code(need, code)
    ]
    if code == "classy":
        needs = [ClassProvider.request(need) for need in needs]
    try:
        model = model_for(code, params, extra, needs)
        model.logposterior({})
    except Exception as error:  # Each code has several kinds.
        return error
    return ClassProvider(model) if code == "classy" else model.provider


def try_seed(code, seed, outcome):
    """Add one input, with its sets of requests, to ``outcome``."""
    draws = Draws(code, seed)
    params, extra = draws.inputs()
    derived = [name for name in derived_names(code) if name not in params | extra]
    if "YHe" in params:  # Then camb has no BBN table to take these from.
        derived = [name for name in derived if name not in ("Y_p", "YpBBN", "DH")]
    with_spectra = draws.often(0.85 if code == "camb" else 0.4)
    sets = [
        [draws.needs(derived, with_spectra) for _ in range(draws.one(1, 2, 3))]
        for _ in range(SETS_FOR_EACH_INPUT)
    ]
    served, unphysical = {}, {}
    for number, group in enumerate(sets):
        outcome.counts["sets"] += 1
        try:
            model = model_for(GAPK, params, extra, group)
            model.logposterior({})
            served[number] = model
        except (LoggedError, DomainError) as error:
            # Cobaya's error has ours as its context.
            cause = error.__context__ if isinstance(error, LoggedError) else error
            outcome.counts[f"refused: {getattr(cause, 'limit', str(error)[:60])}"] += 1
            if isinstance(cause, UnphysicalError):
                unphysical = {"group": group, "cause": cause}
    if unphysical and not isinstance(
        reference(code, params, extra, [unphysical["group"]]), Exception
    ):
        outcome.faults.append(f"{code} seed {seed}: accepts {unphysical['cause']}")
    theirs = served and reference(code, params, extra, [sets[n] for n in served])
    if isinstance(theirs, Exception):
        outcome.counts[f"{code} failed: {' '.join(str(theirs).split())[-90:]}"] += len(
            served
        )
        return
    allowed = TOLERANCES | (FROM_AN_ANGLE if "theta" in str(params) else {})
    for number, model in served.items():
        outcome.counts["compared"] += 1
        for like in model.likelihood.values():
            for name, options in like.needs.items():
                for result in compare(name, options, like.provider, theirs):
                    outcome.note(f"{code} seed {seed}, set {number}", allowed, *result)
    if theirs:
        theirs.model.close()


def run(code, seeds):
    """Return the `Outcome` of these ``seeds``, for "camb" or "classy"."""
    outcome = Outcome()
    for seed in seeds:
        try_seed(code, seed, outcome)
    return outcome


if __name__ == "__main__":
    result = run(sys.argv[1], range(int(sys.argv[2]), int(sys.argv[3])))
    print(*result.faults, sep="\n")
    print(*(f"{n:7} {what}" for what, n in result.counts.most_common()), sep="\n")
    print(
        *(f"{miss:7.2g} worst {kind}" for kind, miss in result.worst.items()), sep="\n"
    )
    sys.exit(bool(result.faults))

"""Measure derivatives against CAMB's, a forecast made with each, and their speed."""

from collections import defaultdict

import numpy as np
import peers
from manual import WORK, duration, publish, table, times
from nonlinear_references import kept_run
from timing import side_by_side

import gapk_theory as gapk
from gapk_theory.calibration.boxes import BOXES
from gapk_theory.calibration.codes import camb_parameters

K, Z, ELLS = (
    np.geomspace(0.005, 5, 150),
    np.array([0.3, 0.5, 0.7, 0.9, 1.3, 1.5, 2.0]),
    slice(30, 2501),
)
#: The half-widths of CAMB's differences, which must rise above its noise.
CAMB_STEPS = {
    **{"h": 0.006, "omega_b": 2e-4, "omega_cdm": 1.2e-3, "n_s": 0.01, "A_s": 2e-11},
    **{"m_nu": 0.02, "w0": 0.02, "wa": 0.05},
}
NAMES = list(CAMB_STEPS)
PLANCK = {
    **{
        "h": 0.6736,
        "omega_b": 0.02237,
        "omega_cdm": 0.12,
        "n_s": 0.9649,
        "A_s": 2.1e-9,
    },
    **{"m_nu": 0.06, "w0": -1.0, "wa": 0.0, "z_reio": 7.7},
}


def cmb(cosmo, name):
    return gapk.cmb_spectra(cosmo, 2500, dialect="camb")[name][..., ELLS]


OURS = {
    "linear P": lambda c: gapk.linear_power(c, K, Z, dialect="camb"),
    "HMcode 2020": lambda c: gapk.nonlinear_power(c, K, Z, dialect="camb"),
    "D_A": lambda c: gapk.angular_distance(c, Z),
    "H": lambda c: gapk.hubble(c, Z),
    "r_d": lambda c: gapk.drag_horizon(c, dialect="camb"),
    "sigma8": lambda c: gapk.sigma8(c, Z, dialect="camb"),
    "fsigma8": lambda c: gapk.fsigma8(c, Z, dialect="camb"),
    "TT": lambda c: cmb(c, "tt"),
    "EE": lambda c: cmb(c, "ee"),
    "lensing potential": lambda c: cmb(c, "pp"),
}


def run_camb(point):
    """Return CAMB's own results for `OURS`, at a raised precision."""
    import camb

    params = camb_parameters(gapk.Cosmology(**point))
    params.WantCls = params.Want_CMB = params.Want_CMB_lensing = params.DoLensing = True
    params.set_for_lmax(2700, lens_potential_accuracy=2)
    params.set_matter_power(Z[::-1], 20.0, k_per_logint=30, nonlinear=True, silent=True)
    params.NonLinear = camb.model.NonLinear_both
    params.Accuracy.AccuracyBoost = 1.5
    code, units = camb.get_results(params), {"hubble_units": False, "k_hunit": False}
    spectra = code.get_cmb_power_spectra(lmax=2500, raw_cl=True)
    powers = [
        code.get_matter_power_interpolator(each, **units).P(Z, K)
        for each in (False, True)
    ]
    results = (
        *powers,
        code.angular_diameter_distance(Z),
        code.h_of_z(Z),
        code.get_derived_params()["rdrag"],
        code.get_sigma8()[::-1],
        code.get_fsigma8()[::-1],
        *spectra["lensed_scalar"][ELLS, :2].T,
        spectra["lens_potential"][ELLS, 0],
    )
    return dict(zip(OURS, results, strict=True))


def camb_slopes(point):
    """Return d ln(result) / d(parameter) for each of `OURS`, with the parameter last."""
    slopes = defaultdict(list)
    for name, step in CAMB_STEPS.items():
        low, high = (
            kept_run(
                WORK / "derivatives", run_camb, point | {name: point[name] + s * step}
            )
            for s in (-1, 1)
        )
        for result in OURS:
            slopes[result].append(np.log(high[result] / low[result]) / (2 * step))
    return {result: np.stack(each, axis=-1) for result, each in slopes.items()}


def our_slopes(point, step=1e-4):
    cosmo = gapk.Cosmology(**point)
    return {
        result: gapk.jacobian(f, cosmo, wrt=NAMES, step=step)
        / np.asarray(f(cosmo))[..., None]
        for result, f in OURS.items()
    }


def misses(ours, theirs):
    """Return the largest error for each parameter, as a share of the largest derivative.

    A derivative that moves its result by under 0.1% in CAMB's step is taken to do that much.
    """
    floor = 1e-3 / np.array([*CAMB_STEPS.values()])
    largest = abs(theirs).reshape(-1, len(NAMES)).max(axis=0)
    return abs(ours - theirs).reshape(-1, len(NAMES)).max(axis=0) / np.maximum(
        largest, floor
    )


def forecast(slopes, point):
    """Return the errors from DESI-like BAO and linear galaxy spectra, with BBN and n_s priors."""
    cosmo, count = gapk.Cosmology(**point), len(NAMES)
    fisher = np.zeros((count + len(Z),) * 2)
    # Volumes in Mpc^3, and densities in 1/Mpc^3, near those of DESI's five years.
    volumes, densities = (
        3.2e9 * np.array([2, 4, 6.4, 8.6, 12, 13, 25]),
        3e-5 * np.array([10, 5, 5, 7, 3, 1, 0.3]),
    )
    k, mu = K[K < 0.13, None], np.linspace(0.025, 0.975, 20)
    power, rate = (
        OURS["linear P"](cosmo),
        OURS["fsigma8"](cosmo) / OURS["sigma8"](cosmo),
    )
    for i, z in enumerate(Z):
        kaiser = 1.4 + 0.4 * z + rate[i] * mu**2
        signal = densities[i] * kaiser**2 * power[i, : len(k), None]
        modes = volumes[i] * k**3 * np.log(K[1] / K[0]) / (4 * np.pi**2 * len(mu))
        rows = np.zeros((len(k), len(mu), len(fisher)))
        growth = np.outer(
            2 * rate[i] * mu**2 / kaiser, slopes["fsigma8"][i] - slopes["sigma8"][i]
        )
        rows[..., :count] = slopes["linear P"][i, : len(k), None] + growth
        rows[..., count + i] = 2 / kaiser
        fisher += np.einsum(
            "kma,kmb,km->ab", rows, rows, modes * (signal / (1 + signal)) ** 2
        )
        for row, error in (
            (slopes["D_A"][i] - slopes["r_d"], 0.008),
            (slopes["H"][i] + slopes["r_d"], 0.014),
        ):
            fisher[:count, :count] += np.outer(row, row) / error**2
    for name, error in {"omega_b": 0.00055, "n_s": 0.042}.items():
        fisher[NAMES.index(name), NAMES.index(name)] += error**-2
    scale = np.sqrt(np.diag(fisher))
    return (np.sqrt(np.diag(np.linalg.inv(fisher / np.outer(scale, scale)))) / scale)[
        :count
    ]


def points(count):
    """Return cosmologies of the survey box that have a CMB, and room for CAMB's steps in mass."""
    drawn = [
        point | {"m_nu": point["m_nu"] + 0.05, "A_s": 2.1e-9, "z_reio": 7.7}
        for point in BOXES["survey"].sample(5 * count, 1, "derivatives")
    ]
    return [
        p for p in drawn if gapk.in_domain(gapk.Cosmology(**p), "cmb", dialect="camb")
    ][:count]


def accuracy():
    steady, against, forecasts = defaultdict(list), defaultdict(list), []
    for n, point in enumerate([PLANCK, *points(12)]):
        ours, others = (
            our_slopes(point),
            [our_slopes(point, step) for step in (1e-5, 1e-3)],
        )
        for result in OURS:
            steady[result] += [misses(other[result], ours[result]) for other in others]
        # Each costs 16 runs of CAMB.
        if n < 4:
            theirs = camb_slopes(point)
            forecasts.append(forecast(ours, point) / forecast(theirs, point) - 1)
            for result in OURS:
                against[result].append(misses(ours[result], theirs[result]))

    def worst(errors):
        largest = np.max(np.abs(errors), axis=0)
        return f"{100 * largest.max():.2f}% (`{NAMES[largest.argmax()]}`)"

    rows = [
        [name, worst(steady[name]), worst(against[name][:1]), worst(against[name][1:])]
        for name in OURS
    ]
    rows.append(
        [
            "errors of a DESI-like forecast",
            "",
            worst(forecasts[:1]),
            worst(forecasts[1:]),
        ]
    )
    header = ["largest error in eight parameters", "steps of 1e-5 and 1e-3"]
    publish(
        "derivatives",
        table([*header, "against CAMB: Planck's values", "three others"], rows),
    )


def speed():
    import jax
    from cosmopower_jax.cosmopower_jax import CosmoPowerJAX

    import gapk_theory.jax as in_jax

    peers.use_one_core()
    k, names = (
        np.geomspace(1e-4, 9, 420),
        ["omega_b", "omega_cdm", "h", "n_s", "A_s", "m_nu"],
    )
    theirs = jax.jit(jax.jacfwd(CosmoPowerJAX(probe="mpk_lin").predict))
    traced = jax.jit(
        jax.jacfwd(
            lambda x: in_jax.linear_power(
                in_jax.Cosmology(**dict(zip(names, x, strict=True))), k
            )
        )
    )

    def h(n):
        return 0.68 + 1e-4 * (n % 64)

    spent = side_by_side(
        {
            "`jacobian`": lambda n: gapk.jacobian(
                gapk.linear_power, gapk.Cosmology(h=h(n), m_nu=0.06), k, wrt=names
            ),
            "`gapk_theory.jax`, `jacfwd`": lambda n: np.asarray(
                traced(np.array([0.0224, 0.12, h(n), 0.96, 2e-9, 0.06]))
            ),
            "CosmoPower-JAX, `jacfwd`": lambda n: np.asarray(
                theirs(np.array([0.0224, 0.12, h(n), 0.96, 3.0, 0.0]))
            ),
        },
        60,
        0.04,
    )
    rows = [
        [name, f"{duration(t)} ({times(t / spent['`jacobian`'])})"]
        for name, t in spent.items()
    ]
    publish("jacobian", table(["linear P on 420 k, by six parameters", "time"], rows))

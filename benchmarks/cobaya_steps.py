"""Time one ``logposterior`` with GAPk, classy, camb and a theory that costs nothing.

It needs Cobaya's BAO data, in the folder that COBAYA_PACKAGES_PATH names.
"""

import logging

import numpy as np
from cobaya import get_model
from cobaya.theory import Theory
from manual import duration, publish, table, times
from timing import side_by_side

CLASS_NEUTRINO = {"N_ncdm": 1, "m_ncdm": 0.06, "N_ur": 2.0308}
THETA = {"class": ("theta_s_100", 1.0419), "camb": ("thetastar", 0.010412)}


class Free(Theory):
    """Returns fixed numbers at once: what is left is Cobaya's own cost."""

    def get_allow_agnostic(self):
        return True

    def get_can_provide_params(self):
        return ["rdrag", "sigma8"]

    def calculate(self, state, want_derived=True, **params):
        state["derived"] = dict.fromkeys(("rdrag", "sigma8"), 147.0)

    def get_Hubble(self, z, units="km/s/Mpc"):
        return np.array([100.0])

    def get_angular_diameter_distance(self, z):
        return np.array([1500.0])

    def get_fsigma8(self, z):
        return np.array([0.45])


def step(
    theory,
    likelihood,
    *,
    derived=(),
    theta=False,
    fixed=None,
    options=None,
    dialect="class",
):
    """Return a call that evaluates the posterior at a new point."""
    dialect = "camb" if theory == "camb" else dialect
    name, centre = THETA[dialect] if theta else ("H0", 68.0)
    block = dict(options or {})
    if dialect == "class" and theory != "free":
        block["extra_args"] = CLASS_NEUTRINO | {"non_linear": "none"}
    if dialect == "camb":
        block["extra_args"] = {"mnu": 0.06}
    if theory == "free":
        block = {"external": Free}
    params = {
        name: {"prior": {"min": 0, "max": 100}, "ref": centre},
        "omegabh2": 0.0224,
        "omegach2": {"prior": {"min": 0, "max": 1}, "ref": 0.12},
        **dict.fromkeys(derived),
        **(fixed or {}),
    }
    info = {
        "theory": {theory: block},
        "likelihood": {likelihood: None}
        if isinstance(likelihood, str)
        else {"reader": likelihood},
        "params": params,
    }
    model = get_model(info | {"debug": logging.ERROR})

    def call(n):
        point = np.array([centre * (1 + 1e-7 * (n % 999)), 0.12 + 1e-9 * n])
        assert np.isfinite(model.logposterior(point).logpost)

    return call


CASES = {
    "`bao.desi_dr2`": ("bao.desi_dr2", {}),
    "with derived sigma8": ("bao.desi_dr2", {"derived": ["sigma8"]}),
    "sampling theta": ("bao.desi_dr2", {"theta": True}),
    "BAO + fsigma8, sigma8 as input": (
        "bao.sdss_dr16_baoplus_lrg",
        {"fixed": {"sigma8": 0.8}},
    ),
}


def steps():
    rows = []
    for label, (likelihood, options) in CASES.items():
        theories = ("gapk_theory.GAPk", "free", "classy", "camb")
        ours, floor, classy, camb = side_by_side(
            {theory: step(theory, likelihood, **options) for theory in theories}, 3
        ).values()
        slower = [f"{duration(t)} ({times(t / ours)})" for t in (classy, camb)]
        rows.append(
            [
                label,
                duration(ours),
                f"{duration(floor)} ({times(floor / ours)})",
                *slower,
            ]
        )
    publish(
        "cobaya", table(["Cobaya step", "GAPk", "free theory", "classy", "camb"], rows)
    )

    gravities = {
        "gr": {},
        "hu_sawicki": {"fR0": 1e-5},
        "deformation": {"gamma_MG": 0.1},
        "published_deformation": {"gamma_MG": -0.3},
    }
    calls = {
        name: step(
            "gapk_theory.GAPk",
            "bao.sdss_dr16_baoplus_lrg",
            fixed=fixed,
            options={"gravity": name},
        )
        for name, fixed in gravities.items()
    }
    gr, *others = side_by_side(calls).values()
    row = ["BAO + fsigma8 step", duration(gr), *(times(t / gr) for t in others)]
    header = ["gravity in the theory", *(f"`{name}`" for name in gravities)]
    publish("theory gravity", table(header, [row]))


def reader(request, options, read):
    """Return a likelihood that makes one request, and reads its result."""

    def logp(_self):
        read(_self.provider)
        return 0.0

    return {"external": logp, "requires": {request: options}}


def requests():
    """Time small and large requests, beside the same calls of camb."""
    cases = {}
    for z in (np.linspace(0.1, 2, n) for n in (13, 2000)):
        cases[f"{len(z):,} distances"] = (
            "angular_diameter_distance",
            {"z": z},
            lambda p, z=z: p.get_angular_diameter_distance(z),
        )
    for size, count, nonlinear in [
        (1, 100, 0),
        (1, 100_000, 0),
        (100, 100, 0),
        (100, 100, 1),
    ]:
        z, k = np.linspace(0.5, 3, size), np.geomspace(1e-3, 5, count)
        cases[f"{'non' * nonlinear}linear P, {size} z, {count:,} k"] = (
            "Pk_interpolator",
            {"z": np.r_[z, 0.0, 0.1, 0.2], "k_max": 5, "nonlinear": bool(nonlinear)},
            lambda p, z=z, k=k, n=nonlinear: p.get_Pk_interpolator(nonlinear=n).P(z, k),
        )
    z = np.linspace(0.1, 3, 100)
    cases["fsigma8, 100 z"] = ("fsigma8", {"z": z}, lambda p: p.get_fsigma8(z))
    rows = []
    for label, case in cases.items():
        calls = {
            theory: step(theory, reader(*case), dialect="camb")
            for theory in ("gapk_theory.GAPk", "camb")
        }
        ours, camb = side_by_side(calls, 2).values()
        rows.append([label, duration(ours), f"{duration(camb)} ({times(camb / ours)})"])
    publish("requests", table(["Cobaya step that reads", "GAPk", "camb"], rows))

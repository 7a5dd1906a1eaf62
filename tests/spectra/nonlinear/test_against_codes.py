"""The models against real CAMB and CLASS."""

from functools import cache

import camb
import classy
import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from gapk_theory import Class, Cosmology, linear_power, nonlinear_power
from gapk_theory.calibration.runs import class_arguments
from gapk_theory.engine.inputs import Inputs
from gapk_theory.engine.settings import Settings
from gapk_theory.formulas.grid import NODES, grid
from gapk_theory.spectra.fields import COLD_MATTER, TOTAL_MATTER
from gapk_theory.spectra.linear.power import fill_power
from gapk_theory.spectra.nonlinear import MODELS

Z = np.array([0, 0.15, 0.25, 0.4, 1, 2, 3, 5, 7, 9, 9.99, 10, 15, 30, 100, 1100.0])
RAW_UNITS = {"hubble_units": False, "k_hunit": False}
FIELDS = {"delta_tot": "total", "delta_nonu": "cold", "Weyl": "weyl"}
BASE = {"H0": 68, "ombh2": 0.0224, "omch2": 0.12, "As": 2.1e-9, "ns": 0.965}
BARYONS = {"HMCode_logT_AGN": 8.1, "HMCode_A_baryon": 2.4, "HMCode_eta_baryon": 0.74}
PPF = {"dark_energy_model": "ppf"}
CASES = {
    "usual": {},
    # sigma8 is 0.6, so that halofit has no nonlinear scale from z = 6.
    "faint": {"As": 1.15e-9},
    "curved": PPF | {"omk": 0.05, "w": -0.8, "wa": -0.9, "mnu": 0.12},
    "three heavy neutrinos": {"H0": 67, "mnu": 0.9, "num_massive_neutrinos": 3},
    "a neutrino that clusters": {"mnu": 1.0},
    "many baryons": {"H0": 55, "ombh2": 0.032, "omch2": 0.06},
    # Here the fit of HMcode 2020's Delta_v swings from 900 to 100 and back to 700.
    "loitering": PPF
    | {"H0": 90, "omch2": 0.115, "omk": -0.17, "w": -2.68, "wa": -1.87},
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=list(MODELS))


def camb_point(case):
    arguments = BASE | CASES[case] | BARYONS
    return Inputs(arguments, Settings(dialect="camb")).point({})


@cache
def camb_transfers(case):
    parameters = camb.set_params(**BASE | CASES[case] | BARYONS, WantCls=False)
    parameters.set_matter_power(Z[::-1], 105.0, nonlinear=True, silent=True)
    return camb.get_transfer_functions(parameters)


def camb_power(case, model, names=("delta_tot",) * 2):
    code = camb_transfers(case)
    code.Params.NonLinearModel.halofit_version = model.halofit_version[0]
    code.calc_power_spectra()
    k, _, power = code.get_nonlinear_matter_power_spectrum(*names, **RAW_UNITS)
    return k, power


class CambSpectrum:
    """A `LinearSpectrum` that is CAMB's own, so that only the nonlinear model is tested."""

    dialect, coefficients_format = "camb", 2

    def __init__(self, case):
        point, code = camb_point(case), camb_transfers(case)
        self.bgs, self.gravity = point.bgs, point.gravity
        self.parameters, self.h = point.parameters, code.Params.h
        self.splines = {}
        for name in ("delta_tot", "delta_nonu"):
            k, _, power = code.get_linear_matter_power_spectrum(name, name, **RAW_UNITS)
            self.splines[FIELDS[name]] = CubicSpline(np.log1p(Z), np.log(power))
        self.log_k, self.scale = np.log(k), point.scale

    def density_tables(self, z):
        return self.table(z, COLD_MATTER), self.table(z)

    def table(self, z, pair=TOTAL_MATTER):
        k, bare = grid().x / self.scale, np.empty((1, 1, NODES))
        fill_power(self.bgs, self.scale, np.zeros((1, 1, NODES)), k, False, bare)
        return 0.5 * np.log(self.power(k, z, pair) / bare)

    def power(self, k, z, pair=TOTAL_MATTER, *, in_h=False):
        spline = CubicSpline(self.log_k, self.splines[pair[0]](np.log1p(z)), axis=1)
        log_k = np.log(k * self.h if in_h else k)
        inside = np.clip(log_k, *self.log_k[[0, -1]])
        log_power = spline(inside) + spline(inside, 1) * (log_k - inside)
        return np.ascontiguousarray(np.exp(log_power)[None])


@each_model
@pytest.mark.parametrize("case", CASES)
def test_on_cambs_linear_spectrum_it_is_cambs_model(case, model):
    k, theirs = camb_power(case, model)
    error = abs(model.power(CambSpectrum(case), k, Z)[0] / theirs - 1)
    if model.parameters and model.parameters[0].key == "log10_T_agn":
        # At z = 100 the concentration is 1e-7, and CAMB's profile is rounding noise.
        error = error[Z != 100]
    assert np.percentile(error, 99) < 3e-3
    assert error.max() < 1e-2


@each_model
@pytest.mark.parametrize("case", ["usual", "faint", "curved", "three heavy neutrinos"])
def test_the_whole_spectrum_is_cambs(case, model):
    k, theirs = camb_power(case, model)
    wanted, late = (k > 0.005) & (k < 7), Z <= 10
    ours = model.power(camb_point(case), k[wanted], Z[late])[0]
    np.testing.assert_allclose(ours, theirs[late][:, wanted], rtol=4e-3)


@each_model
@pytest.mark.parametrize(
    "names", [("delta_nonu",) * 2, ("Weyl",) * 2, ("Weyl", "delta_tot")], ids=" ".join
)
def test_other_pairs_get_the_boost_of_all_matter_as_in_camb(model, names):
    k, theirs = camb_power("curved", model, names)
    wanted, pair = (k > 0.01) & (k < 7), tuple(FIELDS[name] for name in names)
    ours = model.power(camb_point("curved"), k[wanted], Z[:6], pair)[0]
    np.testing.assert_allclose(ours, theirs[:6, wanted], rtol=5e-3)


@pytest.mark.parametrize(("case", "first"), [("usual", 9), ("faint", 7)])
def test_halofit_turns_linear_where_cambs_does(case, first):
    point, (k, theirs) = camb_point(case), camb_power(case, MODELS["halofit"])
    _, _, linear = camb_transfers(case).get_linear_matter_power_spectrum(**RAW_UNITS)
    same = (MODELS["halofit"].power(point, k, Z) == point.power(k, Z))[0].all(axis=1)
    np.testing.assert_array_equal(same, np.isclose(theirs, linear, atol=0).all(axis=1))
    assert Z[same][0] == first


K = np.geomspace(0.005, 6.5, 90)
HMCODE_2016 = {"non_linear": "hmcode", "hmcode_version": "2016"}
FEEDBACK = {"non_linear": "hmcode", "hmcode_version": "2020_baryonic_feedback"}


def both_classes(arguments):
    # CLASS's spline in time is 0.5% off at its last redshift, so that is set beyond ours.
    for code in (Class(), classy.Class()):
        code.set({"output": "mPk", "P_k_max_1/Mpc": 8, "z_max_pk": 2} | arguments)
        code.compute()
        yield code


# Curvature, dark energy and neutrinos are where the two codes' recipes part.
@pytest.mark.parametrize(
    "version",
    [
        {"non_linear": "halofit"},
        HMCODE_2016 | {"c_min": 2.5, "z_infinity": 30},
        FEEDBACK | {"log10T_heat_hmcode": 8.0},
    ],
    ids=["halofit", "2016", "feedback"],
)
def test_it_matches_class_for_all_matter_and_cold_matter(version):
    cosmo = Cosmology(h=0.7, m_nu=0.3, nu_degeneracy=3, w0=-0.9, wa=-0.4, Omega_k=0.04)
    # With feedback, CLASS's spline in time is up to 0.5% off at its default steps.
    finer = {"perturbations_sampling_stepsize": 0.05}
    ours, theirs = both_classes(class_arguments(cosmo) | version | finer)
    z = np.array([0.0, 0.4, 1.0])
    for cold in (False, True):
        mine, real = (
            c.get_pk_all(K, z, nonlinear=True, cdmbar=cold) for c in (ours, theirs)
        )
        np.testing.assert_allclose(mine, real, rtol=3e-3)
    mine, real = (c.nonlinear_scales(z, 3) for c in (ours, theirs))
    np.testing.assert_allclose(mine, real, rtol=5e-3)


@pytest.mark.parametrize(
    "arguments",
    [
        HMCODE_2016 | {"feedback model": "owls_agn"},
        HMCODE_2016 | {"eta_0": 0.7},
        # With curvature, CLASS's concentrations depend on how w = -1 is spelt.
        {"non_linear": "hmcode", "Omega_k": -0.05},
        {"non_linear": "hmcode", "Omega_k": -0.05, "Omega_Lambda": 0, "w0_fld": -1},
    ],
    ids=["preset", "eta_0 alone", "curved", "curved fluid"],
)
def test_its_options_act_as_in_class(arguments):
    z = np.array([0.0, 1.0])
    mine, real = (c.get_pk_all(K, z, nonlinear=True) for c in both_classes(arguments))
    np.testing.assert_allclose(mine, real, rtol=3e-3)


@pytest.mark.parametrize(
    ("family", "method"), [("halofit", "halofit"), ("hmcode", "hmcode2020")]
)
def test_at_early_times_it_is_linear_as_class_is(family, method):
    z = np.array([12.0, 50.0])
    ours, theirs = both_classes({"non_linear": family, "z_max_pk": 50})
    for code in (ours, theirs):
        linear = code.get_pk_all(K, z, nonlinear=False)
        np.testing.assert_allclose(code.get_pk_all(K, z, nonlinear=True), linear, 1e-9)
    assert np.isinf(ours.nonlinear_scales(z, 2)).all()
    power = nonlinear_power(Cosmology(), K, z, method=method)
    np.testing.assert_array_equal(power, linear_power(Cosmology(), K, z))

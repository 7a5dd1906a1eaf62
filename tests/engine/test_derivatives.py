"""Derivatives are smooth, follow CAMB's, and turn aside at the domain's edges."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gapk_theory as gapk
from gapk_theory import Cosmology, DomainError, InputError, jacobian
from gapk_theory.calibration.codes import REDSHIFTS, run_camb

K, Z = np.geomspace(0.005, 5, 40), [0.0, 0.8]
POINT = {
    "h": 0.7,
    "omega_b": 0.023,
    "omega_cdm": 0.125,
    "m_nu": 0.1,
    "w0": -0.9,
    "wa": -0.3,
}
COSMO = Cosmology(**POINT, tau_reio=0.06, Omega_k=0.01)
NAMES = [*POINT, "n_s", "A_s", "Omega_k", "N_eff"]
RESULTS = {
    "linear": lambda c: gapk.linear_power(c, K, Z),
    "halofit": lambda c: gapk.nonlinear_power(c, K, Z, method="halofit"),
    "hmcode": lambda c: gapk.nonlinear_power(c, K, Z),
    "distance": lambda c: gapk.angular_distance(c, [0.5, 1100]),
    "r_d": gapk.drag_horizon,
    "sigma8": lambda c: gapk.sigma8(c, Z),
    "rate": lambda c: gapk.growth_rate(c, K, Z),
    "fsigma8": lambda c: gapk.fsigma8(c, Z, dialect="camb"),
    "tt": lambda c: gapk.cmb_spectra(c, 2000)["tt"][..., 2:],
    "pp": lambda c: gapk.lensing_potential(c, 1000)[..., 2:],
}


@pytest.mark.parametrize("result", RESULTS)
def test_they_do_not_depend_on_the_step(result):
    function = RESULTS[result]
    value = np.reshape(function(COSMO), (-1, 1))
    small, large = (
        jacobian(function, COSMO, wrt=NAMES, step=step).reshape(len(value), -1) / value
        for step in (1e-5, 1e-3)
    )
    # A derivative counts from where the whole parameter would move the result by 0.1%.
    sizes = np.maximum([abs(getattr(COSMO, name)) for name in NAMES], 1e-9)
    scale = np.maximum(abs(large).max(axis=0), 1e-3 / sizes)
    assert (abs(small - large) / scale).max() < 1e-3


def test_no_node_of_hmcode_passes_over_a_wavenumber_as_h_changes():
    k = np.geomspace(1, 4, 4000)
    small, large = (
        jacobian(gapk.nonlinear_power, COSMO, k, wrt="h", step=s) for s in (1e-5, 1e-3)
    )
    assert abs((small - large) / gapk.nonlinear_power(COSMO, k)).max() < 1e-3


@pytest.mark.parametrize("name", ["h", "omega_b", "omega_cdm", "m_nu", "w0"])
def test_those_of_the_spectrum_are_cambs(name):
    step = POINT[name] * (0.2 if name == "m_nu" else 0.01)
    ends = [Cosmology(**POINT | {name: POINT[name] + s * step}) for s in (-1, 1)]
    logs = []
    for end in ends:
        run = run_camb(end, 10.0, False, "ppf")
        # Only what we leave of CAMB's spectrum is smooth enough to interpolate.
        left = run["power"][0] / gapk.linear_power(
            end, run["k"], REDSHIFTS, dialect="camb"
        )
        logs.append(
            np.log(
                gapk.linear_power(end, K, dialect="camb")
                * np.interp(K, run["k"], left[0])
            )
        )
    theirs, cosmo = (logs[1] - logs[0]) / (2 * step), Cosmology(**POINT)
    ours = jacobian(gapk.linear_power, cosmo, K, wrt=name, dialect="camb")
    ours /= gapk.linear_power(cosmo, K, dialect="camb")
    assert abs(ours - theirs).max() < 0.01 * abs(theirs).max()


@settings(max_examples=20)
@given(n_s=st.floats(0.8, 1.2), log_amplitude=st.floats(-10, -8))
def test_the_primordial_ones_are_exact(n_s, log_amplitude):
    cosmo = Cosmology(n_s=n_s, A_s=10**log_amplitude)
    slopes = jacobian(gapk.linear_power, cosmo, K, wrt=["A_s", "n_s", "alpha_s"])
    u = np.log(K / 0.05)
    expected = np.transpose([u**0 / cosmo.A_s, u, u**2 / 2])
    np.testing.assert_allclose(
        slopes / gapk.linear_power(cosmo, K)[:, None], expected, rtol=1e-5, atol=1e-9
    )


@pytest.mark.parametrize(
    ("name", "edge", "inwards"), [("h", 1.0, -1), ("omega_cdm", 0.03, 1)]
)
def test_at_an_edge_they_are_one_sided(name, edge, inwards):
    at_edge, near = (
        jacobian(gapk.sigma8, Cosmology(**{name: edge * (1 + inwards * gap)}), wrt=name)
        for gap in (0, 2e-4)
    )
    assert at_edge == pytest.approx(near, rel=1e-3)


@pytest.mark.parametrize("dialect", ["class", "camb"])
def test_at_zero_mass_it_is_the_slope_over_the_first_hundredth_of_an_ev(dialect):
    none, light = gapk.sigma8(Cosmology(m_nu=[0, 0.01]), dialect="camb")
    slope = jacobian(gapk.sigma8, Cosmology(), wrt="m_nu", dialect=dialect)
    assert slope == pytest.approx((light - none) / 0.01, rel=0.1)


def test_options_batches_and_several_results_keep_their_axes():
    batch, strength = (
        Cosmology(h=[0.65, 0.7], tau_reio=0.05),
        np.array([[0.9], [1.0], [1.1]]),
    )
    slopes = jacobian(gapk.cmb_spectra, batch, 40, wrt=["A_L", "h"], A_L=strength)
    assert slopes["ell"].tolist() == list(range(41)) and slopes["tt"].shape == (
        3,
        2,
        41,
        2,
    )
    np.testing.assert_allclose(
        slopes["pp"][0, ..., 0], gapk.cmb_spectra(batch, 40)["pp"], rtol=1e-7
    )
    boost, rate = jacobian(
        gapk.hu_sawicki_boost, Cosmology(), K, 0.5, wrt="fR0", fR0=1e-5
    )
    assert boost.shape == rate.shape == K.shape and (boost > 0).all()


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"wrt": "omega_cmd"}, InputError, "omega_cdm"),
        ({"wrt": "tau_reio"}, InputError, "give it a value"),
        ({"wrt": ["h", "h"]}, InputError, "once"),
        ({"wrt": "model", "model": "bbks"}, InputError, "not a number"),
        ({"wrt": "z", "z": 1.0}, InputError, "no derivative by z"),
        ({"wrt": "h", "step": 0}, InputError, "step"),
        ({"wrt": "varying_alpha", "model": "closed_form"}, DomainError, "no room"),
    ],
)
def test_a_wrong_request_is_named(options, kind, message):
    with pytest.raises(kind, match=message):
        jacobian(gapk.sigma8, Cosmology(), **options)


def test_k_and_z_may_be_keywords():
    batch = Cosmology(h=[0.65, 0.7])
    by_name = jacobian(gapk.linear_power, batch, k=K, z=Z, wrt="h")
    np.testing.assert_array_equal(
        by_name, jacobian(gapk.linear_power, batch, K, Z, wrt="h"), strict=True
    )


def test_a_cosmology_outside_the_domain_has_none():
    with pytest.raises(DomainError, match=r"h = 1\.2 "):
        jacobian(gapk.sigma8, Cosmology(h=1.2), wrt="h")


@settings(max_examples=20)
@given(
    names=st.lists(st.sampled_from(NAMES), min_size=1, unique=True),
    mass=st.sampled_from([0, 0.3]),
)
def test_a_row_of_changed_cosmologies_is_the_constructors(names, mass):
    given = {"m_nu": mass, "mass_fractions": (0.3, 0.7)}
    cosmo = Cosmology(**given)
    values = np.outer([1.0, 1.1], [getattr(COSMO, name) for name in names])
    built = Cosmology(**given | dict(zip(names, values.T, strict=True)))
    np.testing.assert_allclose(
        cosmo.with_rows(names, values).rows, built.rows, rtol=1e-15
    )
    assert cosmo.with_rows(names, values)[1] == built[1]

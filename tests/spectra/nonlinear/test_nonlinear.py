"""What holds for every nonlinear model, whichever code it follows."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad

from gapk_theory import Cosmology, linear_power, nonlinear_power
from gapk_theory.core.errors import DomainError
from gapk_theory.engine.point import Point
from gapk_theory.engine.settings import Settings
from gapk_theory.spectra.linear.variance import top_hat_squared
from gapk_theory.spectra.nonlinear import MODELS, nfw

K, Z = np.geomspace(0.005, 6.5, 90), np.array([0.0, 0.4, 1.0, 2.0])
COSMO = Cosmology(m_nu=0.06)
each_method = pytest.mark.parametrize("method", MODELS)
each_dialect = pytest.mark.parametrize("dialect", ["class", "camb"])


@each_method
@each_dialect
@settings(max_examples=25)
@given(k=st.floats(-5, 3), z=st.floats(0, 10))
def test_a_value_does_not_depend_on_what_else_is_asked(method, dialect, k, z):
    options = {"method": method, "dialect": dialect}
    alone = nonlinear_power(COSMO, 10**k, z, **options)
    among = nonlinear_power(COSMO, [2e3, 10**k, 1e-6], [6, z, 0], **options)
    assert alone == pytest.approx(among[1, 1], rel=1e-9)


@each_method
@each_dialect
def test_a_batch_gives_each_cosmologys_own_result(method, dialect):
    # The last one nearly stops expanding.
    batch = Cosmology(
        h=[0.6, 0.75, 0.9],
        m_nu=[0.0, 0.3, 0.1],
        Omega_k=[0, 0, -0.17],
        w0=[-1, -0.8, -2.7],
    )
    values = {
        p.key: p.default * np.array([0.98, 1, 1.03]) for p in MODELS[method].parameters
    }
    k, z = np.geomspace(0.005, 100, 40), [*Z, 8]
    options = {"method": method, "dialect": dialect}
    for b, result in enumerate(nonlinear_power(batch, k, z, **options, **values)):
        own = {key: value[b] for key, value in values.items()}
        alone = nonlinear_power(batch[b], k, z, **options, **own)
        np.testing.assert_allclose(result, alone, rtol=1e-9)


@each_method
@each_dialect
@pytest.mark.parametrize(
    ("cosmo", "tolerance"),
    [(COSMO, 5e-5), (Cosmology(h=0.9, m_nu=0.1, Omega_k=-0.17, w0=-2.7), 5e-4)],
)
def test_a_thinned_grid_gives_nearly_the_same(method, dialect, cosmo, tolerance):
    point, z = (
        Point(cosmo.rows[None], Settings(dialect=dialect), {}),
        np.linspace(0, 4, 100),
    )
    thinned = MODELS[method].power(point, K, z, thin=True)
    direct = MODELS[method].power(point, K, z)
    assert abs(thinned / direct - 1).max() < tolerance
    assert cosmo is not COSMO or (thinned != direct).any()


@each_method
@each_dialect
@pytest.mark.parametrize("name", ["A_s", "h", "omega_cdm"])
def test_it_is_smooth_in_the_parameters(method, dialect, name):
    values = getattr(COSMO, name) * np.linspace(0.9, 1.1, 41)
    batch, k = Cosmology(m_nu=0.06, **{name: values}), np.geomspace(0.8, 10, 12)
    power = nonlinear_power(batch, k, Z, method=method, dialect=dialect)
    assert abs(np.diff(np.log(power), 3, axis=0)).max() < 1e-4


@each_method
def test_it_joins_the_linear_spectrum_and_keeps_falling_without_steps(method):
    k = np.geomspace(1e-5, 1e3, 4000)
    power = nonlinear_power(COSMO, k, [0, 3], method=method)
    boost = np.log(power / linear_power(COSMO, k, [0, 3]))
    assert abs(np.diff(boost, 2)).max() < 3e-4
    assert (np.diff(power[:, (k > 1) & (k < 20)]) < 0).all()
    # CLASS does not damp its feedback at low k, so that is asked of CAMB's.
    power = nonlinear_power(COSMO, k[:500], [0, 3], method=method, dialect="camb")
    linear = linear_power(COSMO, k[:500], [0, 3], dialect="camb")
    np.testing.assert_allclose(power, linear, rtol=1e-3)


@each_method
def test_cold_and_total_matter_coincide_without_neutrinos(method):
    np.testing.assert_allclose(
        nonlinear_power(Cosmology(), K, Z, method=method, cold=True),
        nonlinear_power(Cosmology(), K, Z, method=method),
        rtol=1e-6,
    )


@each_method
@each_dialect
@settings(max_examples=25)
@given(
    log_amplitude=st.sampled_from([-30.0, -11.0, -9.3, -8.3, -6.0])
    | st.floats(-12, -7),
    omega_cdm=st.floats(0.04, 0.7),
    h=st.floats(0.45, 0.95),
    m_nu=st.sampled_from([0.0, 1e-12, 0.06, 1.0]),
    w0=st.floats(-2.5, -0.5),
    curvature=st.floats(-0.2, 0.2),
)
def test_an_extreme_point_is_served_unless_a_stated_limit_stops_it(
    method, dialect, log_amplitude, omega_cdm, h, m_nu, w0, curvature
):
    """cosmosis #195."""
    cosmo = Cosmology(
        A_s=10**log_amplitude,
        omega_cdm=omega_cdm,
        h=h,
        m_nu=m_nu,
        w0=w0,
        Omega_k=curvature,
    )
    k, z = np.geomspace(1e-5, 1e3, 30), np.array([0.0, 0.3, 10.0])
    try:
        linear_power(cosmo, k, z, dialect=dialect)
    except DomainError:
        return
    try:
        power = nonlinear_power(cosmo, k, z, method=method, dialect=dialect)
    except DomainError as error:
        limit = error.limit
    else:
        assert np.isfinite(power).all() and (power > 0).all()
        return
    assert "Delta_v" in limit or ("Mpc/h" in limit and log_amplitude > -8.4)


@each_method
@each_dialect
def test_the_corner_of_the_prior_of_des_is_served(method, dialect):
    """cosmosis #195."""
    faint = Cosmology(A_s=5e-10, h=0.55, omega_b=0.01, omega_cdm=0.035, n_s=0.87)
    boost = nonlinear_power(faint, K, [0, 10], method=method, dialect=dialect)
    boost /= linear_power(faint, K, [0, 10], dialect=dialect)
    assert (boost > 0.9).all() and (boost < 10).all()


def test_a_failed_fit_to_spherical_collapse_is_rejected_only_where_it_fails():
    loitering = Cosmology(h=0.95, omega_cdm=0.104, Omega_k=-0.25, w0=-1.87, wa=0.49)
    z, refused = np.linspace(0, 1, 41), []
    for x in z:
        try:
            nonlinear_power(loitering, K, x, dialect="camb")
        except DomainError as error:
            refused.append((x, error.limit))
    assert refused
    assert all(0.15 < x < 0.5 and "Delta_v" in limit for x, limit in refused)


@each_method
@pytest.mark.parametrize("model", ["closed_form", "published", "eisenstein_hu", "bbks"])
def test_every_linear_model_can_be_made_nonlinear(method, model):
    power = nonlinear_power(COSMO, K, Z, method=method, model=model)
    best = nonlinear_power(COSMO, K, Z, method=method)
    assert abs(np.log(power / best)).max() < (0.6 if model == "bbks" else 0.12)


def test_empty_requests_give_empty_results():
    assert nonlinear_power(COSMO, [], Z).shape == (4, 0)
    assert nonlinear_power(COSMO, K, []).shape == (0, 90)


@settings(max_examples=30)
@given(c=st.floats(0.5, 60), y=st.floats(0.001, 20))
def test_the_nfw_profile_matches_quadrature(c, y):
    shells = quad(
        lambda r: r / (1 + r) ** 2 * np.sinc(y * r / c / np.pi), 0, c, limit=200
    )
    shape = nfw.shape_of(0.0, np.log(c))
    ours = nfw.transform(nfw.auxiliary(False), shape, y, np.log(y), True)
    assert ours == pytest.approx(shells[0] / (np.log1p(c) - c / (1 + c)), abs=1e-4)


def test_the_top_hat_is_one_for_long_waves():
    y = np.geomspace(1e-6, 0.1, 200)
    np.testing.assert_allclose(top_hat_squared(y), 1 - y**2 / 5, atol=3e-6)

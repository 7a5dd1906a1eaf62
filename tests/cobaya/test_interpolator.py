import numpy as np
import pytest
from cobaya.log import LoggedError
from cobaya.theories.cosmo.boltzmannbase import PowerSpectrumInterpolator
from hypothesis import given
from hypothesis import strategies as st

from gapk_theory.cobaya.interpolator import PowerInterpolator


def both(seed=0, sizes=(7, 30), sign=1, limits=(1e-6, 3000.0)):
    """Return our interpolator and Cobaya's, on uneven nodes."""
    rng = np.random.default_rng(seed)
    z, log_k = (np.cumsum(rng.uniform(0.02, 0.3, size)) for size in sizes)
    k, log_power = np.exp(log_k - 7), rng.normal(0, 0.05, sizes) - log_k
    ours = PowerInterpolator.of_grid(k, z, sign * np.exp(log_power), *limits)
    return ours, PowerSpectrumInterpolator(z, k, log_power, *limits, True, sign)


@given(
    seed=st.integers(0, 1000),
    sizes=st.tuples(st.integers(4, 12), st.integers(4, 40)),
    sign=st.sampled_from([1, -1]),
    limits=st.sampled_from([(None, None), (None, 3000.0), (1e-6, 3000.0)]),
)
def test_it_is_cobayas_spline(seed, sizes, sign, limits):
    ours, theirs = both(seed, sizes, sign, limits)
    rng = np.random.default_rng(seed)
    z = np.append(rng.uniform(theirs.zmin, theirs.zmax, 20), theirs.z[[0, -1]])
    k = rng.permutation(np.geomspace(theirs.kmin, theirs.kmax, 66)).reshape(3, 22)
    np.testing.assert_allclose(
        ours.P(z, k, grid=False), theirs.P(z, k, grid=False), rtol=1e-9
    )


@pytest.mark.parametrize(
    "call",
    [
        lambda s: s.P(0.5, 0.01),
        lambda s: s.P([0.5, 0.6], 0.01),
        lambda s: s.P(0.5, [0.02, 0.01]),
        lambda s: s.P([0.5, 0.6], [0.01, 0.02, 1]),
        lambda s: s.P(s.zmax * (1 + 1e-9), s.kmax * (1 + 1e-9)),
        lambda s: s.P(0.5, np.array([0.01, np.nan])),
        lambda s: s.logP(np.array([0.5, 0.6]), np.array([0.01, 1]), grid=False),
        lambda s: s(0.5, -4.0, dy=1, grid=False, warn=False),
        lambda s: s.partial_derivative(1, 0)(0.5, -4.0),
        lambda s: s.integral(0.4, 0.6, -5, -4),
        lambda s: s.get_coeffs(),
        lambda s: [s.kmin, s.kmax, s.input_kmin, s.input_kmax, s.zmin, s.zmax],
    ],
)
def test_every_way_of_calling_it_agrees(call):
    ours, theirs = both()
    assert isinstance(ours, PowerSpectrumInterpolator)
    np.testing.assert_allclose(call(ours), call(theirs), rtol=1e-9, strict=True)


@pytest.mark.parametrize("limits", [(None, None), (1e-6, 3000.0), (0.01, 0.02)])
def test_it_has_cobayas_attributes(limits):
    ours, theirs = both(limits=limits)
    assert vars(ours).keys() == vars(theirs).keys()
    for name in vars(theirs).keys() - {"tck", "fp"}:
        np.testing.assert_equal(getattr(ours, name), getattr(theirs, name))


def test_a_spectrum_that_changes_sign_is_not_taken_in_logarithms():
    z, k = np.linspace(0, 1, 5), np.geomspace(1e-3, 1, 20)
    spline = PowerInterpolator.of_grid(
        k, z, np.log(30 * k) * (1 + z[:, None]), None, None
    )
    assert spline.P(0.3, [0.002, 0.5]) == pytest.approx(1.3 * np.log([0.06, 15]))


@pytest.mark.parametrize(("z", "k"), [(9, 0.1), (-1, 0.1), (0.5, 1e4), (0.5, 1e-7)])
def test_it_does_not_extrapolate_unasked(z, k):
    with pytest.raises(LoggedError, match="Not possible to extrapolate"):
        both()[0].P([0.5, z], [0.1, k], grid=False)

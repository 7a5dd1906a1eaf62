import numpy as np
import pytest
from clustering import from_class, smooth_part
from hypothesis import given
from hypothesis import strategies as st

from gapk_theory import Cosmology, InputError, no_wiggle_power
from gapk_theory.dewiggle import savitzky_golay, smoother

X = np.r_[np.geomspace(1e-3, 2, 28), np.arange(2.6, 60, 0.6), np.geomspace(61, 1e7, 60)]
MATRIX = smoother(X)


@given(st.floats(-5, 5), st.floats(-30, 30))
def test_power_laws_pass_exactly(slope, offset):
    line = offset + slope * np.log(X)
    np.testing.assert_allclose(MATRIX @ line, line, atol=1e-7)


@given(st.floats(0.5, 200))
def test_a_step_of_modified_gravity_is_kept(centre):
    step = np.log(1 + 0.4 / (1 + (centre / X) ** 2))
    assert np.abs(MATRIX @ step - step).max() < 0.004


@given(st.floats(-0.5, 0.5))
def test_wiggles_are_removed_whatever_their_phase(phase):
    wave = 0.08 * np.sin(X + phase) * np.exp(-((X / 22) ** 1.4)) / (1 + (4 / X) ** 3)
    assert np.abs(MATRIX @ wave).max() < 0.004


def test_the_likelihoods_split_class_as_the_theory_splits_itself():
    truth = from_class(0.5)
    cosmo = Cosmology(
        h=0.6711,
        omega_b=0.049 * 0.6711**2,
        omega_cdm=0.2685 * 0.6711**2,
        n_s=0.9624,
        A_s=2.130397e-9,
    )
    ours = no_wiggle_power(cosmo, truth.k, 0.5)
    error = np.abs(smooth_part(truth) / ours - 1)
    assert error[truth.k > 0.15].max() < 1e-3
    # The theory's smooth reference is its own refit of T_nw. Over the first wiggles,
    # where no filter can tell wave from broadband, the choice shows.
    assert error.max() < 0.01


def test_savitzky_golay_is_near_the_smooth_spectrum():
    truth = from_class(0.5)
    error = savitzky_golay(truth.k, truth.power) / smooth_part(truth) - 1
    wiggles = truth.power / smooth_part(truth) - 1
    assert np.abs(error).mean() < 0.01
    assert np.abs(error).max() < 0.5 * np.abs(wiggles).max()


@pytest.mark.parametrize(
    "x", [X[::-1], X - 1, [1, 2], np.arange(1.0, 6000), X * np.nan]
)
def test_bad_grids_are_refused(x):
    with pytest.raises(InputError, match="k r_d"):
        smoother(x)

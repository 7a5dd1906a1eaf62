"""The baryons' pressure, which CLASS raises at reionisation and CAMB does not."""

import classy
import numpy as np
import pytest

from gapk_theory import Class, Cosmology, derived_parameter, linear_power
from gapk_theory.calibration.accuracy import point_of, power_errors
from gapk_theory.calibration.codes import run_class
from gapk_theory.calibration.runs import Run

HEAVY = {"h": 0.6, "omega_b": 0.03, "omega_cdm": 0.05, "YHe": 0.25}


def test_with_many_baryons_and_an_early_reionisation_it_is_classs():
    cosmo = Cosmology(**HEAVY, z_reio=22.0)
    arrays = {
        n: np.asarray(a, float) for n, a in run_class(cosmo, 100.0, True, {}).items()
    }
    run = Run(cosmology=cosmo, derived={}, options={"dialect": "class"}, **arrays)
    fields = ("total", "weyl", "velocity", "baryon_velocity")
    errors = abs(power_errors(run, point_of(run), fields, (2, 100), (0, 100)))
    assert np.nanmax(errors[:3]) < 5e-3
    # The baryons' velocity feels the very moment of heating, and then forgets it.
    assert np.nanmax(errors[3]) < 0.025 and np.nanmax(errors[3, :4]) < 5e-3
    assert (
        linear_power(cosmo, 100.0) / linear_power(cosmo, 100.0, dialect="camb") < 0.85
    )


def test_without_reionisation_the_baryons_stay_cold():
    def power(code):
        code.set(
            HEAVY
            | {
                "reio_parametrization": "reio_none",
                "output": "mPk",
                "P_k_max_1/Mpc": 45,
            }
        )
        code.compute()
        return code.pk_lin(40.0, 0.0)

    assert power(Class()) == pytest.approx(power(classy.Class()), rel=2e-3)
    assert power(Class()) > 1.004 * linear_power(Cosmology(**HEAVY), 40.0)


def test_an_optical_depth_heats_as_its_redshift_does():
    by_depth = Cosmology(**HEAVY, tau_reio=0.4)
    by_redshift = Cosmology(**HEAVY, z_reio=derived_parameter(by_depth, "z_reio"))
    assert linear_power(by_depth, 100.0) == pytest.approx(
        linear_power(by_redshift, 100.0), rel=1e-3
    )

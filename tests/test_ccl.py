"""pyccl, on our calculator and on our `Class`."""

import sys

import pyccl
import pytest
from pyccl_lensing import against_pyccl

import gapk_theory as gapk


@pytest.mark.parametrize("method", ["halofit", "hmcode2020"])
def test_lensing_is_that_from_pyccls_own_camb(method):
    cosmo = gapk.Cosmology(
        h=0.71, omega_cdm=0.13, m_nu=0.1, w0=-0.85, wa=-0.3, Omega_k=0.02
    )
    assert against_pyccl(cosmo, method).max() < 2e-3


def test_the_calculator_has_our_numbers():
    cosmo = gapk.Cosmology(m_nu=0.3, nu_degeneracy=3)
    calculator = gapk.to_pyccl(cosmo, method=None, z_max=5)
    assert calculator["m_nu"] == pytest.approx([0.1] * 3)
    assert calculator.sigma8() == pytest.approx(gapk.sigma8(cosmo), rel=2e-4)
    assert calculator.nonlin_matter_power(2.0, 0.5) == pytest.approx(
        gapk.linear_power(cosmo, 2.0, 1.0), rel=2e-4
    )
    assert calculator.luminosity_distance(0.4) == pytest.approx(
        gapk.luminosity_distance(cosmo, 1.5), rel=1e-5
    )


@pytest.mark.parametrize(
    ("cosmo", "options", "message"),
    [
        (gapk.Cosmology(h=[0.6, 0.7]), {}, "one cosmology"),
        (gapk.Cosmology(m_nu=0.1, nu_degeneracy=1.5), {"method": None}, "whole number"),
        (gapk.Cosmology(), {"method": None, "c_min": 3}, "needs a nonlinear method"),
    ],
)
def test_what_pyccl_cannot_take_is_named(cosmo, options, message):
    with pytest.raises(gapk.InputError, match=message):
        gapk.to_pyccl(cosmo, **options)


def test_pyccl_runs_on_class_at_its_default_settings(monkeypatch):
    def results():
        given = {
            "Omega_c": 0.25,
            "Omega_b": 0.05,
            "h": 0.67,
            "n_s": 0.96,
            "A_s": 2.1e-9,
        }
        cosmo = pyccl.Cosmology(**given, transfer_function="boltzmann_class")
        return [cosmo.sigma8(), *cosmo.linear_matter_power([0.01, 0.2, 30], 0.02)]

    theirs = results()
    monkeypatch.setitem(sys.modules, "classy", gapk)
    ours = results()
    assert ours != theirs and ours == pytest.approx(theirs, rel=1e-3)

"""Cosmologies, real Boltzmann runs and Cobaya models that several tests use."""

import logging
from functools import cache

import classy
import numpy as np
from cobaya import get_model
from cobaya.likelihood import Likelihood

from gapk_theory import Cosmology
from gapk_theory.calibration.runs import class_arguments

GAPK = "gapk_theory.GAPk"
PLANCK = {
    "h": 0.6736,
    "omega_b": 0.02237,
    "omega_cdm": 0.12,
    "n_s": 0.9649,
    "A_s": 2.1e-9,
}
NEUTRINO = {"N_ncdm": 1, "m_ncdm": 0.06, "N_ur": 2.0328}
#: None of these is among the runs to which the formulas were fitted.
COSMOLOGIES = {
    "planck": Cosmology(**PLANCK, m_nu=0.06, tau_reio=0.0544),
    "massless": Cosmology(
        h=0.71, omega_b=0.0219, omega_cdm=0.113, n_s=0.93, alpha_s=0.02
    ),
    "open w0wa": Cosmology(
        h=0.62,
        omega_cdm=0.17,
        m_nu=0.3,
        nu_degeneracy=3,
        w0=-0.7,
        wa=-0.9,
        Omega_k=0.08,
    ),
    "closed, unequal": Cosmology(
        h=0.8,
        omega_b=0.015,
        omega_cdm=0.09,
        m_nu=0.5,
        mass_fractions=(0.2, 0.8),
        Omega_k=-0.06,
        N_eff=4.0,
    ),
    "atoms": Cosmology(**PLANCK, YHe=0.28, T_cmb=2.76, varying_alpha=1.02),
}


@cache
def real_class(cosmo, spectra=True):
    code = classy.Class()
    code.set(class_arguments(cosmo))
    if spectra:
        code.set({"output": "mPk", "P_k_max_1/Mpc": 5.0, "z_max_pk": 3.5})
    code.compute()
    return code


def error(ours, theirs):
    """Return the largest relative difference."""
    return np.abs(np.asarray(ours) / np.asarray(theirs) - 1).max()


class Asks(Likelihood):
    """A likelihood that only makes requests."""

    needs: dict

    def get_requirements(self):
        return self.needs

    def logp(self, **_):
        return 0.0

    @classmethod
    def get_class_options(cls, input_options=None):
        return {"needs": {}}


def asks(**needs):
    return {"external": Asks, "needs": needs}


def model_of(
    params, needs=None, theory=GAPK, likelihood=None, packages=None, **options
):
    """Return a Cobaya model; ``options`` go in the theory's block."""
    info = {
        "theory": {theory: options},
        "likelihood": likelihood
        or ({"asks": asks(**needs)} if needs else {"one": None}),
        "params": params,
    }
    return get_model(info, debug=logging.WARNING, packages_path=packages)


def evaluated(params, needs=None, **options):
    """Return the provider and the derived parameters of a model with nothing sampled."""
    model = model_of(params, needs, **options)
    result = model.logposterior({}, as_dict=True)
    assert np.isfinite(result["logpost"])
    return model.provider, result["derived"]


def prior(low, high, ref=None, proposal=None):
    return {"prior": {"min": low, "max": high}, "ref": ref, "proposal": proposal}

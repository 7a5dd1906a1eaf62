"""Set pyccl's lensing spectra from our calculator beside those from its own CAMB."""

import camb
import numpy as np
import pyccl
from manual import publish

import gapk_theory as gapk
from gapk_theory.calibration.boxes import BOXES


def lensing_spectra(cosmo):
    """Return pyccl's spectra of shear in two bins, and of the CMB's lensing, for l to 3000."""
    z, ells = np.linspace(0, 3, 200), np.geomspace(10, 3000, 40)
    near, far = (
        pyccl.WeakLensingTracer(cosmo, dndz=(z, np.exp(-(((z - middle) / 0.25) ** 2))))
        for middle in (0.6, 1.4)
    )
    cmb = pyccl.CMBLensingTracer(cosmo, z_source=1090)
    pairs = (near, near), (near, far), (far, far), (far, cmb), (cmb, cmb)
    return np.array([pyccl.angular_cl(cosmo, *pair, ells) for pair in pairs])


def against_pyccl(cosmo, method):
    """Return the errors of `lensing_spectra` against pyccl's own run of CAMB."""
    ours = gapk.to_pyccl(cosmo, method=method, dialect="camb")
    same = ("Omega_c", "Omega_b", "h", "n_s", "A_s", "Omega_k", "w0", "wa", "Neff")
    version = {"halofit": "takahashi", "hmcode2020": "mead2020"}[method]
    theirs = pyccl.Cosmology(
        **{name: ours[name] for name in same},
        m_nu=cosmo.m_nu,
        mass_split="single",
        matter_power_spectrum="camb",
        extra_parameters={
            "camb": {"halofit_version": version, "kmax": 50, "dark_energy_model": "ppf"}
        },
    )
    # pyccl lowers this for the whole process, and so for every later run of CAMB.
    accuracy = camb.config.AccuracyTarget
    try:
        return abs(lensing_spectra(ours) / lensing_spectra(theirs) - 1)
    finally:
        camb.config.AccuracyTarget = accuracy


def main():
    points = [p | {"nu_degeneracy": 1.0} for p in BOXES["survey"].sample(5, 1, "pyccl")]
    errors = np.array(
        [
            against_pyccl(gapk.Cosmology(**p), m)
            for p in points
            for m in ("halofit", "hmcode2020")
        ]
    )
    text = (
        f"Against pyccl's own CAMB, on {len(points)} cosmologies of the survey box, with halofit "
        "and with HMcode 2020,\nfor l from 10 to 3000: shear spectra are within "
        f"{errors[:, :3].max():.2%}, and those with the CMB's lensing within "
        f"{errors[:, 3:].max():.2%}."
    )
    publish("pyccl", text)

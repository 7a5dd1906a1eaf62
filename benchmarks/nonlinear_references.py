"""CLASS's and CAMB's spectra on the survey box, kept in a folder of .npz files."""

from pathlib import Path

import numpy as np

from gapk_theory import Cosmology
from gapk_theory.calibration.boxes import BOXES
from gapk_theory.calibration.runs import class_arguments

REDSHIFTS = np.array([0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0])
#: In 1/Mpc. At z = 3 both codes need this much for their own variances to converge.
K_MAX = 50.0
CAMB_VERSIONS = {
    "halofit": "takahashi",
    "hmcode2020": "mead2020",
    "hmcode2020_feedback": "mead2020_feedback",
}
CLASS_VERSIONS = {
    "halofit": {"non_linear": "halofit"},
    "hmcode2020": {"non_linear": "hmcode"},
    "hmcode2020_feedback": {
        "non_linear": "hmcode",
        "hmcode_version": "2020_baryonic_feedback",
    },
}
LINEAR_PAIRS = [
    ("delta_tot", "delta_tot"),
    ("Weyl", "Weyl"),
    ("Weyl", "delta_tot"),
    ("v_newtonian_cdm", "v_newtonian_cdm"),
    ("v_newtonian_baryon", "v_newtonian_baryon"),
    ("v_newtonian_baryon", "v_newtonian_cdm"),
]


def survey(size):
    """Return cosmologies that no formula was fitted to, each with a log10 T_AGN."""
    points = BOXES["survey"].sample(size, 1, "nonlinear")
    draws = np.random.default_rng(1).random((size, 2))
    return [
        (Cosmology(**p, A_s=1.7e-9 + 0.8e-9 * u), 7.6 + 0.6 * v)
        for p, (u, v) in zip(points, draws.tolist(), strict=True)
    ]


def camb_arguments(cosmo):
    return {
        "H0": 100 * cosmo.h,
        "ombh2": cosmo.omega_b,
        "omch2": cosmo.omega_cdm,
        "omk": cosmo.Omega_k,
        "As": cosmo.A_s,
        "ns": cosmo.n_s,
        "mnu": cosmo.m_nu,
        "num_massive_neutrinos": round(cosmo.nu_degeneracy),
        "w": cosmo.w0,
        "wa": cosmo.wa,
        "dark_energy_model": "ppf",
        "zrei": 7.6711,
    }


def run_camb(cosmo, heat, k_max=K_MAX):
    """Return k, `LINEAR_PAIRS` and each method's spectrum, with axes (z, k)."""
    import camb

    parameters = camb.set_params(**camb_arguments(cosmo), WantCls=False)
    parameters.set_matter_power(REDSHIFTS[::-1], k_max, nonlinear=True, silent=True)
    code = camb.get_transfer_functions(parameters)
    units, result = {"hubble_units": False, "k_hunit": False}, {}
    for method, version in CAMB_VERSIONS.items():
        code.Params.NonLinearModel.set_params(version, HMCode_logT_AGN=heat)
        code.calc_power_spectra()
        result["k"], _, result[method] = code.get_nonlinear_matter_power_spectrum(
            **units
        )
        for name, field in (("cold", "delta_nonu"), ("weyl", "Weyl")):
            result[f"{method} {name}"] = code.get_nonlinear_matter_power_spectrum(
                field, field, **units
            )[2]
    for pair in LINEAR_PAIRS:
        result[" ".join(pair)] = code.get_linear_matter_power_spectrum(*pair, **units)[
            2
        ]
    return result


def run_class(cosmo, heat, method, k_max=K_MAX):
    """Return k, and the linear, nonlinear and nonlinear cold spectra."""
    import classy

    code = classy.Class()
    code.set(class_arguments(cosmo) | CLASS_VERSIONS[method])
    code.set({"output": "mPk", "P_k_max_1/Mpc": k_max, "z_max_pk": REDSHIFTS[-1]})
    if method.endswith("feedback"):
        code.set({"log10T_heat_hmcode": heat})
    code.compute()
    k = np.geomspace(1e-3, min(k_max, 10.0), 200)
    kinds = {
        "delta_tot delta_tot": (False, False),
        method: (True, False),
        f"{method} cold": (True, cosmo.m_nu > 0),
    }
    result = {
        name: code.get_pk_all(k, REDSHIFTS, nonlinear=nonlinear, cdmbar=cold)
        for name, (nonlinear, cold) in kinds.items()
    }
    code.struct_cleanup()
    return {"k": k, **result}


def kept(path: Path, compute, *arguments):
    """Return ``compute(*arguments)``, from ``path`` if an earlier run left it there."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, **compute(*arguments))
    with np.load(path, allow_pickle=False) as data:
        return dict(data)

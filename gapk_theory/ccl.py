"""Hand a cosmology's background and spectra to pyccl."""

from typing import Any

import numpy as np

from .background.cosmology import Cosmology, Parameters
from .background.friedmann import backgrounds
from .background.smooth_growth import growth_at, growth_table
from .core.constants import H100, T_NCDM
from .core.errors import InputError
from .engine import api
from .engine.batches import check_cosmology
from .spectra.fields import wavenumbers
from .spectra.nonlinear import PARAMETER_KEYS

_MATTER = "delta_matter:delta_matter"
# Distances reach back past recombination, as CMB lensing needs.
_BACKGROUND_A = np.r_[
    np.geomspace(1e-4, 0.1, 200, endpoint=False), np.linspace(0.1, 1, 300)
]
# Spectra are this far apart in ln(1 + z), as far as `_DENSE_Z`; and then thrice as far.
_TIME_STEP, _DENSE_Z = 0.04, 10.0


def _scale_factors(z_max: float) -> Any:
    """Return the ascending scale factors of the spectra."""
    turn, end = np.log1p([min(z_max, _DENSE_Z), z_max])
    late = np.linspace(0, turn, max(int(turn / _TIME_STEP), 6))
    early = np.linspace(turn, end, int(np.ceil((end - turn) / (3 * _TIME_STEP))) + 1)[
        1:
    ]
    return np.exp(-np.r_[late, early])[::-1]


def _parameters(cosmo: Cosmology) -> dict[str, Any]:
    """Return pyccl's names for a cosmology."""
    species = Parameters(cosmo.rows)
    counts = species.nu_count.round().astype(int)
    if (counts != species.nu_count).any() or counts.sum() > 3:
        raise InputError(
            "pyccl needs a whole number of massive neutrinos, up to three."
        )
    masses = np.r_[np.repeat(species.nu_mass, counts), np.zeros(3 - counts.sum())]
    same = ("h", "n_s", "A_s", "Omega_k", "w0", "wa")
    return {name: getattr(cosmo, name) for name in same} | {
        "Omega_c": cosmo.omega_cdm / cosmo.h**2,
        "Omega_b": cosmo.omega_b / cosmo.h**2,
        "Neff": cosmo.N_eff,
        "m_nu": masses.tolist(),
        "mass_split": "list",
        "T_CMB": cosmo.T_cmb,
        "T_ncdm": T_NCDM,
    }


def to_pyccl(
    cosmo: Cosmology,
    *,
    method: str | None = "hmcode2020",
    z_max: float = 100.0,
    k_max: float = 50.0,
    **options: Any,
) -> Any:
    """Return a ``pyccl.CosmologyCalculator`` with our distances, growth and spectra.

    Its scale-independent growth is that of cold matter on small scales, in GR.

    Args:
        cosmo: One cosmology.
        method: The nonlinear model, as in `nonlinear_power`. With None, pyccl is given the
            linear spectrum in its place.
        z_max: The highest redshift of the spectra; pyccl scales them with the growth beyond.
        k_max: Their highest wavenumber, in 1/Mpc; pyccl extrapolates beyond.
        **options: As for `nonlinear_power`.
    """
    try:
        import pyccl
    except ImportError:
        raise InputError("This needs pyccl: pip install pyccl.") from None
    check_cosmology(cosmo)
    if cosmo.shape or not z_max > 0:
        raise InputError("pyccl takes one cosmology, and a z_max above 0.")
    a, k = _scale_factors(z_max), wavenumbers(k_max)
    z = np.clip(1 / a - 1, 0, z_max)
    feedback = {name: options.pop(name) for name in PARAMETER_KEYS if name in options}
    if feedback and method is None:
        raise InputError(f"{min(feedback)} needs a nonlinear method.")
    linear = nonlinear = api.linear_power(cosmo, k, z, **options)
    if method is not None:
        nonlinear = api.nonlinear_power(
            cosmo, k, z, method=method, **feedback, **options
        )
    times, table = 1 / _BACKGROUND_A - 1, growth_table(backgrounds(cosmo.rows[None])[0])
    factor, rate = np.transpose([growth_at(table, each) for each in times])
    return pyccl.CosmologyCalculator(
        **_parameters(cosmo),
        background={
            "a": _BACKGROUND_A,
            "chi": api.comoving_distance(cosmo, times),
            "h_over_h0": api.hubble(cosmo, times) / (H100 * cosmo.h),
        },
        growth={"a": _BACKGROUND_A, "growth_factor": factor, "growth_rate": rate},
        pk_linear={"a": a, "k": k, _MATTER: linear},
        pk_nonlin={"a": a, "k": k, _MATTER: nonlinear},
    )

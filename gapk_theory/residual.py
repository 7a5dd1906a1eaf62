"""The calibrated residual of the extended model: two polynomials.

One corrects ln T at each node in k r_d. The other corrects ln D at each growth node
and redshift, for what the growth equation leaves out: radiation near the horizon, the
early free streaming of neutrinos, and the baryons' pressure.

Both are small, so they are summed in single precision, with errors near 1e-8.
"""

import math
from collections.abc import Mapping

import numpy as np

from .background import MATTER, NU_MASSLESS
from .constants import EV_PER_OMEGA_NU, T_CMB
from .cosmology import (
    ALPHA,
    MASSES,
    MAX_SPECIES,
    N_EFF,
    OMEGA_B,
    OMEGA_CDM,
    STATES,
    T_0,
    Array,
)
from .jit import kernel

#: The polynomials' variables, each about -1 to 1 over the domain: ln omega_b,
#: ln omega_cb, the baryon fraction, N_eff, YHe, alpha, the neutrino fraction and ln a.
PLAIN = ("b", "m", "f_b", "N", "Y", "alpha", "f_nu", "time")
#: A term with neutrinos has one of these too: the sum over the species of their
#: fraction of the matter, times a power of a variable that runs with their mass; or
#: their number. CLASS treats even the lightest as a fluid, which moves P by up to 0.3%.
MOMENTS = (*(f"nu{n}" for n in range(8)), "states")
# The mass, in eV, at which that effect is half on.
_LIGHTEST = 1e-5
VARIABLES = PLAIN + MOMENTS
_TIME, _N_PLAIN, _N_VARIABLES = PLAIN.index("time"), len(PLAIN), len(VARIABLES)


@kernel
def fill_variables(bg: Array, y_he: float, as_class: bool, v: Array) -> None:
    """Add `VARIABLES` to ``v``, but for the time. CAMB has no offset for "states"."""
    cold, cooling = bg[OMEGA_B] + bg[OMEGA_CDM], (T_CMB / bg[T_0]) ** 3
    v[0] = math.log(bg[OMEGA_B] * cooling / 0.022)
    v[1] = math.log(cold * cooling / 0.16) / 1.5
    v[2] = 4 * bg[OMEGA_B] / cold - 0.7
    v[3] = math.log((bg[N_EFF] + 4.4) / 7.8) / 0.38
    v[4] = (y_he - 0.25) / 0.07
    v[5] = (bg[ALPHA] - 1) / 0.05
    v[6] = 5 * (1 - cold / bg[MATTER])
    for i in range(MAX_SPECIES):
        if bg[NU_MASSLESS + i] > 0:
            mass = bg[MASSES + i]
            term = 5 * bg[STATES + i] * mass / (EV_PER_OMEGA_NU * bg[MATTER])
            heaviness = math.log((mass + 0.04) / 0.25) / 1.8
            for n in range(_N_PLAIN, _N_VARIABLES - 1):
                v[n] += term
                term *= heaviness
            v[-1] += as_class * bg[STATES + i] / 3 * mass / (mass + _LIGHTEST)


@kernel
def monomials(values: Array, z: Array, terms: Array) -> Array:
    """Return each term, for each row of ``values`` and each z in turn.

    Term 0 is 1. Term n is the term ``terms[n, 0]`` times the variable ``terms[n, 1]``.
    """
    out, v = np.empty((len(values) * len(z), len(terms)), np.float32), np.empty(_N_VARIABLES, np.float32)
    for b in range(len(values)):
        for i in range(_N_VARIABLES):
            v[i] = values[b, i]
        for m in range(len(z)):
            v[_TIME] = math.log(1 + z[m]) / 1.2 - 0.9
            row = out[b * len(z) + m]
            row[0] = 1.0
            for n in range(1, len(terms)):
                row[n] = row[terms[n, 0]] * v[terms[n, 1]]
    return out


_NO_TIME = np.zeros(1)


@kernel
def _add(total: Array, correction: Array) -> None:
    """Add in place, in a fifth of the time that NumPy takes to mix precisions."""
    flat, small = total.ravel(), correction.ravel()
    for i in range(len(flat)):
        flat[i] += small[i]


def correct_transfer(table: Array, values: Array, arrays: Mapping[str, Array]) -> None:
    """Correct ln T, which is contiguous and has the axes (cosmology, node)."""
    terms = monomials(values, _NO_TIME, arrays["transfer_terms"])
    _add(table, terms.dot(arrays["transfer_weights"]).dot(arrays["transfer_shapes"]))


def correct_growth(
    table: Array, values: Array, z: Array, arrays: Mapping[str, Array]
) -> None:
    """Correct the result of `growth`."""
    terms = monomials(values, z, arrays["growth_terms"])
    _add(table, terms.dot(arrays["growth_weights"]))

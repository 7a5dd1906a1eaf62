"""The details in which CLASS's and CAMB's nonlinear models differ.

They are those of CLASS 3.4 (``halofit.c``, ``hmcode.c``) and CAMB 2.1 (``halofit.f90``).
"""

import math

import numpy as np

from ...core.arrays import Array
from ...core.records import Record


class Recipe(Record):
    """One code's reading of the papers. A switch is 0 or 1.

    Attributes:
        least_gaussian: Halofit is linear if its nonlinear radius is below this, in Mpc/h ...
        least_gaussian_mpc: ... or this, in Mpc.
        lightest_halo: In Msun/h. If not even such haloes have collapsed, HMcode takes
            n_eff at this mass ...
        needs_collapse: ... or, if this is set, turns linear.
        halofit_k_min: Halofit is linear below this k, in h/Mpc.
        models_cold_matter: Cold matter has a spectrum of its own, and not just the
            boost of all matter.
        counts_radiation: Omega_m(z) has radiation in its denominator, and halofit counts
            curvature as dark energy.
        measures_neutrinos: Only the neutrinos that do not cluster at 3 h/Mpc count as
            such; the rest are cold matter.
        power_law_tail: HMcode continues P as a power law beyond 100 h/Mpc.
        fitted_cold: HMcode takes cold matter from Eisenstein and Hu's fit.
        fitted_mass_function: Only HMcode 2020's haloes of all matter do so, for one
            neutrino species.
        flat_growth: HMcode's growth factor leaves out curvature, while the LCDM
            universe of Dolag's correction keeps it.
        undamped_feedback: The feedback's one-halo terms are not damped at low k, its
            two-halo term has damped wiggles, and cold matter's haloes weigh less.
        nodes_in_h: The one-halo term's nodes are fixed in h/Mpc. They then pass over a
            wavenumber as h changes, which leaves kinks in a derivative.
    """

    least_gaussian: float
    least_gaussian_mpc: float
    lightest_halo: float
    needs_collapse: float
    halofit_k_min: float
    models_cold_matter: float
    counts_radiation: float
    measures_neutrinos: float
    power_law_tail: float
    fitted_cold: float
    fitted_mass_function: float
    flat_growth: float
    undamped_feedback: float
    nodes_in_h: float


def _row(*switches: str, **numbers: float) -> Array:
    recipe = Recipe(np.zeros(Recipe.SIZE))
    for name, value in (dict.fromkeys(switches, 1.0) | numbers).items():
        recipe.row[Recipe.FIELDS.index(name)] = value
    return recipe.row


# CLASS's halofit turns linear where its Gaussian window has not fallen to 0.05 at k_max.
# Ours may not depend on the request, so it is the end of the calibrated spectrum: 100 /Mpc.
_CLASS_SIZES = {
    "least_gaussian_mpc": math.sqrt(-math.log(0.05)) / 100,
    "lightest_halo": 1e3,
}
_ANY_CLASS = ("needs_collapse", "models_cold_matter", "counts_radiation")
#: The rows, by dialect and by whether the coefficients file has format 1. That keeps the
#: results that stored chains were run with.
RECIPES = {
    ("class", False): _row(
        *_ANY_CLASS,
        *("fitted_mass_function", "flat_growth", "undamped_feedback"),
        **_CLASS_SIZES,
    ),
    ("camb", False): _row(
        *("measures_neutrinos", "power_law_tail"),
        least_gaussian=0.01,
        lightest_halo=1.0,
        halofit_k_min=0.005,
    ),
    ("class", True): _row(*_ANY_CLASS, "nodes_in_h", **_CLASS_SIZES),
    # This halo is lighter than any in the tables.
    ("camb", True): _row(
        "fitted_cold", "nodes_in_h", least_gaussian=0.01, lightest_halo=1e-3
    ),
}

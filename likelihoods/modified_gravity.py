"""What each choice of gravity does to a table in GR."""

import math
from collections.abc import Callable, Mapping

import numpy as np

import gapk_theory
from gapk_theory import gravity
from gapk_theory.constants import H100
from gapk_theory.cosmology import Array, Cosmology
from gapk_theory.errors import InputError

from .nodes import resample, table_x
from .prediction import Prediction

#: From a gravity's parameters to P / P_GR and f - f_GR at the table's nodes.
Modifier = Callable[[Mapping[str, float]], tuple[Array, Array]]

_REFERENCE_F_R0 = 1e-4
#: On H^2; it leaves room for radiation up to z = 10.
_LCDM_TOLERANCE = 5e-3
_BOOST_K = np.geomspace(3e-5, 200, 64)


def _hu_sawicki(prediction: Prediction, cosmo: Cosmology, k: Array) -> Modifier:
    """The boost depends on k^2 fR0 alone, so one solution serves every fR0."""
    matter, cube = prediction.Omega_m, (1 + prediction.z) ** 3
    expansion = (prediction.d_h * prediction.h * H100) ** -2
    if abs(expansion / (matter * cube + 1 - matter) - 1) > _LCDM_TOLERANCE:
        raise InputError(
            "gravity: hu_sawicki needs a flat LCDM background, but H(z) is not that. "
            "Leave out curvature, w0 and wa, or use gravity: deformation."
        )
    boost = gapk_theory.hu_sawicki_boost(cosmo, _BOOST_K, prediction.z, _REFERENCE_F_R0)
    table, nodes, log_k = np.column_stack(boost), np.log(_BOOST_K), np.log(k)
    table[0] = 1.0, 0.0

    def modify(parameters: Mapping[str, float]) -> tuple[Array, Array]:
        strength = max(gravity.scalaron_today(parameters) / _REFERENCE_F_R0, 1e-300)
        both = resample(nodes, table, log_k + 0.5 * math.log(strength)).T.copy()
        return both[0], both[1]

    return modify


def modifier(name: str, prediction: Prediction) -> Modifier:
    """Return the effect of the gravity ``name``, on a flat LCDM background."""
    k, h = table_x() / prediction.r_d, prediction.h
    k_h, zeros = k / h, np.zeros_like(k)
    if name == "gr":
        return lambda _: (zeros + 1, zeros)
    omega_b, omega_m = prediction.densities()
    if name == "hu_sawicki":
        cosmo = Cosmology(h=h, omega_b=omega_b, omega_cdm=omega_m - omega_b)
        return _hu_sawicki(prediction, cosmo, k)
    if name == "deformation":
        form = gravity.deformation_form(k_h)
    else:
        form = gravity.published_form(k_h, h, omega_b, omega_m, 0.0)
    return lambda parameters: (form(parameters), zeros)

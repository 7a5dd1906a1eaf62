"""What each choice of gravity does to a table in GR."""

import math
from collections.abc import Callable, Mapping

import numpy as np

import gapk_theory
from gapk_theory import gravity
from gapk_theory.cosmology import Array, Cosmology

from .nodes import resample, table_x
from .prediction import Prediction

#: From a gravity's parameters to P / P_GR and f - f_GR at the table's nodes.
Modifier = Callable[[Mapping[str, float]], tuple[Array, Array]]

_REFERENCE_F_R0 = 1e-4
_BOOST_K = np.geomspace(3e-5, 200, 64)


def _hu_sawicki(prediction: Prediction, cosmo: Cosmology, k: Array) -> Modifier:
    """The boost depends on k^2 fR0 alone, so one solution serves every fR0."""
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
    if name == "deformation":
        return lambda p: (gravity.deformation(k_h, **p), zeros)
    omega_b, omega_m = prediction.densities()
    cosmo = Cosmology(h=h, omega_b=omega_b, omega_cdm=omega_m - omega_b)
    if name == "published_deformation":
        return lambda p: (gravity.published_deformation(k_h, cosmo, **p), zeros)
    return _hu_sawicki(prediction, cosmo, k)

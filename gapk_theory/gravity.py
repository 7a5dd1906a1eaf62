"""The paper's deformation of the spectrum, in its two forms (Eq. 65-71).

Both are ratios P / P_GR at ``k_h`` in h/Mpc, the unit of k_MG and k_T too. Hu-Sawicki
f(R) is not here: it is a term of the growth equation.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import NoReturn

import numpy as np

from .constants import EV_PER_OMEGA_NU
from .cosmology import Array, Cosmology, Value
from .errors import DomainError, InputError, suggestion
from .jit import inline, kernel
from .vector_math import exp, log

_SEVEN = ("s_MG", "alpha_MG", "gamma_MG", "k_MG", "sigma_MG", "k_T", "beta_T")
_IN_ORDER = itemgetter(*_SEVEN)
#: The parameters of each choice of gravity.
GRAVITIES: dict[str, tuple[str, ...]] = {
    "gr": (),
    "hu_sawicki": ("fR0", "log10_fR0"),
    "deformation": _SEVEN,
    "published_deformation": _SEVEN,
}
#: `deformation` defaults to GR; the published form, to Table 4's row nearest to GR.
DEFAULTS: dict[str, dict[str, float]] = {
    "gr": {},
    "hu_sawicki": {},
    "deformation": dict(
        zip(_SEVEN, (0.0, 0.0, 0.0, 0.1, 2.0, 1e-3, 0.45), strict=True)
    ),
    "published_deformation": dict(
        zip(
            _SEVEN,
            (-0.378, -0.373, -0.376, 1.853, -1.385, 0.679e-3, 0.441),
            strict=True,
        )
    ),
}
#: Above this, the published form's large-scale term swamps the BAO scales.
MAX_PUBLISHED_BETA_T = 0.55
#: The largest |fR0| that is accepted.
MAX_F_R0 = 1e-2
_K_LEVEL = 1.7
Form = Callable[[Mapping[str, Value]], Value]


def check_names(gravity: str, names: set[str]) -> None:
    """Raise `InputError` unless ``names`` are parameters that go with ``gravity``."""
    for name in sorted(names.difference(GRAVITIES[gravity])):
        if owners := [key for key, known in GRAVITIES.items() if name in known]:
            raise InputError(
                f"{name} needs gravity: {' or '.join(owners)}, not {gravity}."
            )
        known = {
            "model",
            "gravity",
            "sound_horizon",
            "coefficients",
            *GRAVITIES[gravity],
        }
        raise InputError(f"Unknown option '{name}'.{suggestion(name, known)}")
    if gravity == "hu_sawicki" and len(names) != 1:
        raise InputError("gravity: hu_sawicki needs one of fR0 and log10_fR0.")


def _refuse(condition: str, consequence: str) -> NoReturn:
    raise DomainError(f"{consequence} unless {condition}.", condition)


def scalaron_today(parameters: Mapping[str, Value]) -> Value:
    """Return |fR0| from ``fR0``, of either sign, or from ``log10_fR0``."""
    if "fR0" in parameters:
        value = abs(parameters["fR0"])
    else:
        # A power above 1 is refused anyway, and must not overflow.
        power = parameters["log10_fR0"]
        value = 10.0 ** (power * (power <= 1))
    if not (value.max() if isinstance(value, np.ndarray) else value) <= MAX_F_R0:
        _refuse(f"|fR0| <= {MAX_F_R0:g}", "The background is not LCDM's")
    return value


@inline
def _logistic(u: float) -> float:
    return 1 / (1 + exp(-u))


@kernel
def _ratios(
    k_h: Array,
    shape: Array,
    large: float,
    amplitude: float,
    gain: float,
    log_k_mg: float,
    sharpness: float,
    log_k_t: float,
    steepness: float,
) -> Array:
    """Eq. 65, 67, 70 and 71, over the spectrum of GR."""
    out = np.empty(len(k_h))
    for j in range(len(k_h)):
        log_k = log(k_h[j])
        small = amplitude * (1 + gain * _logistic(sharpness * (log_k - log_k_mg)))
        out[j] = small + (large * shape[j] - small) * _logistic(
            steepness * (log_k_t - log_k)
        )
    return out


def _form(
    k_h: Value, large_scale_shape: Value, gravity: str, scale: Value = None
) -> Form:
    """Return the function that checks the parameters, and gives `_ratios` at ``k_h``.

    With arrays of parameters, each set of them has a row of the result.
    """
    k, shapes = np.array(k_h, float, order="C"), np.empty(np.shape(k_h))
    shapes[...] = large_scale_shape
    flat_k, flat_shapes, defaults = k.ravel(), shapes.ravel(), DEFAULTS[gravity]

    def one(k: Array, shape: Array, numbers: Sequence[float]) -> Array:
        s, alpha, gamma, k_mg, sigma, k_t, beta = numbers
        if not (k_mg > 0 and k_t > 0 and beta > 0 and sum(map(abs, numbers)) < 1e50):
            _refuse(
                "k_MG, k_T, beta_T > 0, and all is finite", "There is no deformation"
            )
        # The first bracket of Eq. 67.
        amplitude = 1 + alpha**3 * (0.711 + alpha * (1.88 + 0.939 * alpha))
        if not (s > -1 and gamma > -1 and amplitude > 0):
            _refuse("s_MG > -1, gamma_MG > -1 and alpha_MG > -1.8", "P is negative")
        if gravity == "published_deformation" and beta > MAX_PUBLISHED_BETA_T:
            _refuse(f"beta_T <= {MAX_PUBLISHED_BETA_T}", "Large-scale power leaks")
        return _ratios(
            k,
            shape,
            1.0 + s,
            amplitude,
            1.0 * gamma,
            math.log(k_mg),
            1.0 * sigma,
            math.log(k_t),
            1 / beta,
        )

    def ratio(parameters: Mapping[str, Value]) -> Value:
        numbers = _IN_ORDER({**defaults, **parameters})
        if np.ndarray in map(type, numbers):
            sets = np.column_stack([a.ravel() for a in np.broadcast_arrays(*numbers)])
            rows = [a.copy() for a in np.broadcast_arrays(k, shapes, sets[:, :1])[:2]]
            result = np.array([*map(one, *rows, sets.tolist())])
        else:
            result = one(flat_k, flat_shapes, numbers).reshape(k.shape)
        return result if scale is None else result * scale

    return ratio


def deformation_form(k_h: Value) -> Form:
    """Return `deformation` at ``k_h``, as a function of the parameters."""
    return _form(k_h, 1.0, "deformation")


def deformation(k_h: Value, **parameters: Value) -> Value:
    """Return the form to sample, which is 1 at s_MG = alpha_MG = gamma_MG = 0."""
    check_names("deformation", set(parameters))
    return deformation_form(k_h)(parameters)


def published_form(
    k_h: Value, h: Value, omega_b: Value, omega_cb: Value, m_nu: Value
) -> Form:
    """Return `published_deformation` of a cosmology, as a function of the parameters."""
    from .published import lcdm_growth_today, level_off, smooth_transfer

    k_h = level_off(k_h, _K_LEVEL)
    shape = smooth_transfer(k_h * h, omega_b, omega_cb) ** -2
    growth = lcdm_growth_today((omega_cb + m_nu / EV_PER_OMEGA_NU) / h**2)
    return _form(
        np.broadcast_to(k_h, shape.shape), shape, "published_deformation", growth**-2
    )


def published_deformation(k_h: Value, cosmo: Cosmology, **parameters: Value) -> Value:
    """Return Eq. 71 over the smooth LCDM spectrum of today. Its zeros are not GR."""
    check_names("published_deformation", set(parameters))
    form = published_form(k_h, cosmo.h, cosmo.omega_b, cosmo.omega_cb, cosmo.m_nu)
    return form(parameters)

"""The paper's deformation of the spectrum, in its two forms (Eq. 65-71).

Both are ratios P / P_GR at ``k_h`` in h/Mpc, the unit of k_MG and k_T too. Hu-Sawicki
f(R) is not here: it is a term of the growth equation.
"""

from collections.abc import Callable, Mapping

import numpy as np

from .constants import EV_PER_OMEGA_NU
from .cosmology import Cosmology, Value
from .errors import DomainError, InputError, suggestion

_SEVEN = ("s_MG", "alpha_MG", "gamma_MG", "k_MG", "sigma_MG", "k_T", "beta_T")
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
_LEAK = f"beta_T <= {MAX_PUBLISHED_BETA_T}"
#: The largest |fR0| that is accepted.
MAX_F_R0 = 1e-2
_K_LEVEL = 1.7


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


def _require(holds: Value, condition: str, consequence: str) -> None:
    if not (holds is True or np.all(holds)):
        raise DomainError(f"{consequence} unless {condition}.", condition)


def scalaron_today(parameters: Mapping[str, Value]) -> Value:
    """Return |fR0| from ``fR0``, of either sign, or from ``log10_fR0``."""
    if "fR0" in parameters:
        value = abs(parameters["fR0"])
    else:
        value = 10.0 ** np.minimum(parameters["log10_fR0"], 1.0)
    _require(
        value <= MAX_F_R0, f"|fR0| <= {MAX_F_R0:g}", "The background is not LCDM's"
    )
    return value


def _amplitude(alpha: Value) -> Value:
    """The first bracket of Eq. 67."""
    return 1 + alpha**3 * (0.711 + alpha * (1.88 + 0.939 * alpha))


def _logistic(log_k: Value, centre: Value, sharpness: Value) -> Value:
    return 1 / (1 + np.exp(np.minimum(sharpness * (np.log(centre) - log_k), 700)))


def _blend(k_h: Value, large_scale_shape: Value, p: Mapping[str, Value]) -> Value:
    """Eq. 65, 67, 70 and 71, over the spectrum of GR."""
    amplitude = _amplitude(p["alpha_MG"])
    positive = (p["s_MG"] > -1) & (p["gamma_MG"] > -1) & (amplitude > 0)
    _require(positive, "s_MG > -1, gamma_MG > -1 and alpha_MG > -1.8", "P is negative")
    valid = (p["k_MG"] > 0) & (p["k_T"] > 0) & (p["beta_T"] > 0)
    valid &= abs(sum(p.values())) < 1e100
    _require(
        valid, "k_MG, k_T, beta_T > 0, and all is finite", "There is no deformation"
    )
    log_k = np.log(k_h)
    small = amplitude + amplitude * p["gamma_MG"] * _logistic(
        log_k, p["k_MG"], p["sigma_MG"]
    )
    large = _logistic(log_k, p["k_T"], -1 / p["beta_T"])
    return small + large * ((1 + p["s_MG"]) * large_scale_shape - small)


def deformation(k_h: Value, **parameters: Value) -> Value:
    """Return the form to sample, which is 1 at s_MG = alpha_MG = gamma_MG = 0."""
    check_names("deformation", set(parameters))
    return _blend(k_h, 1.0, DEFAULTS["deformation"] | parameters)


def published_form(
    k_h: Value, h: Value, omega_b: Value, omega_cb: Value, m_nu: Value
) -> Callable[[Mapping[str, Value]], Value]:
    """Return `published_deformation` of a cosmology, as a function of the parameters."""
    from .published import lcdm_growth_today, level_off, smooth_transfer

    k_h = level_off(k_h, _K_LEVEL)
    shape = smooth_transfer(k_h * h, omega_b, omega_cb) ** -2
    growth = lcdm_growth_today((omega_cb + m_nu / EV_PER_OMEGA_NU) / h**2)

    def ratio(parameters: Mapping[str, Value]) -> Value:
        p = {**DEFAULTS["published_deformation"], **parameters}
        _require(p["beta_T"] <= MAX_PUBLISHED_BETA_T, _LEAK, "Large-scale power leaks")
        return _blend(k_h, shape, p) / growth**2

    return ratio


def published_deformation(k_h: Value, cosmo: Cosmology, **parameters: Value) -> Value:
    """Return Eq. 71 over the smooth LCDM spectrum of today. Its zeros are not GR."""
    check_names("published_deformation", set(parameters))
    form = published_form(k_h, cosmo.h, cosmo.omega_b, cosmo.omega_cb, cosmo.m_nu)
    return form(parameters)

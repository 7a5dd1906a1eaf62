"""The multipole likelihoods for JAX, and so for samplers that use gradients."""

import math
import threading
from collections.abc import Callable, Mapping
from typing import Any

import jax.numpy as jnp
import numpy as np

import gapk_theory
from gapk_theory import DomainError
from gapk_theory.jax import Cosmology, differentiable
from gapk_theory.toolkit import Array, Value, check_choice

from .bao.fit import MultipoleFit
from .bao.parameters import nuisance_parameters
from .clustering.prediction import predict
from .full_shape.fit import ShapeFit
from .full_shape.options import shape_parameters

# A fit holds its present cosmology, and JAX may call from several threads.
_ONE_AT_A_TIME = threading.Lock()


def _log_likelihoods(
    fit: Any, cosmo: gapk_theory.Cosmology, values: Mapping[str, Value], options: Any
) -> Array:
    """Return ln L for a row of cosmologies, or NaN where a point is rejected."""
    out, current = np.full(cosmo.shape, math.nan), None
    columns = {
        name: np.broadcast_to(v, out.shape).tolist() for name, v in values.items()
    }
    for i, row in enumerate(cosmo.rows.tolist()):
        try:
            # A step of the nuisance parameters alone leaves the cosmology as it is.
            if fit.redshifts and row != current:
                current, one = None, cosmo[i]
                fit.set_cosmology(
                    *(predict(one, z, fit.k_max, **options) for z in fit.redshifts)
                )
                current = row
            out[i] = -0.5 * fit.chi2(
                {name: column[i] for name, column in columns.items()}
            )
        except DomainError:
            continue
    return out


def log_likelihood(fit: MultipoleFit | ShapeFit, **options: Any) -> Callable[..., Any]:
    """Return ``ln_l(cosmo, **values)``, which works under JAX's transformations.

    ``cosmo`` is a `gapk_theory.jax.Cosmology`, which a template fit does not need.
    ``values`` are the fit's own parameters; any that is left out has its default. ln L
    has none of their priors, and is -inf at a point that is rejected.

    Args:
        fit: The likelihood. Each call changes its present cosmology.
        **options: Those of `linear_power`, for the theory.
    """
    listed: Any = shape_parameters if isinstance(fit, ShapeFit) else nuisance_parameters
    defaults = {name: p.value for name, p in listed(fit.options).items()}
    fit.set_theory_gravity(options.get("gravity", "gr"))

    @differentiable
    def or_nan(cosmo: gapk_theory.Cosmology, **values: Value) -> Array:
        with _ONE_AT_A_TIME:
            return _log_likelihoods(fit, cosmo, defaults | values, options)

    def ln_l(cosmo: Cosmology | None = None, **values: Any) -> Any:
        for name in values:
            check_choice("parameter", name, defaults)
        result = or_nan(cosmo if fit.redshifts else Cosmology(), **values)
        return jnp.where(jnp.isnan(result), -jnp.inf, result)

    return ln_l

"""The Python interface for JAX: ``pip install ".[jax]"``.

Each function is `gapk_theory`'s own, called from within JAX, with the derivatives of
`gapk_theory.jacobian`. It works under ``jit``, ``grad``, ``jacfwd``, ``jacrev`` and ``vmap``,
by the cosmology, by k and z, and by numbers among the options. A point outside the domain
gives NaN. The work is done on the processor and in double precision, whatever JAX's own is.
"""

import functools
import inspect
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.custom_derivatives import SymbolicZero

from .background import cosmology
from .background.cosmology import ROW_FIELDS, SPECIES_FIELDS
from .core.arrays import Array
from .core.errors import InputError, check_choice
from .engine import api, cmb_api
from .engine.derivatives import Layout
from .engine.differences import STEP, derivatives, or_nan


@jax.tree_util.register_pytree_node_class
class Cosmology:
    """A `gapk_theory.Cosmology` that is a pytree: its numbers may be JAX's, and traced.

    ``mass_fractions`` and ``nu_degeneracy`` are static. Values are checked when they are used.

    Args:
        **given: The fields of `gapk_theory.Cosmology`.
    """

    def __init__(self, **given: Any) -> None:
        for name in given:
            check_choice("parameter", name, (*ROW_FIELDS, *SPECIES_FIELDS))
        for name in (*ROW_FIELDS, *SPECIES_FIELDS):
            setattr(self, name, given.get(name, getattr(cosmology.Cosmology, name)))
        numbers = self.numbers()
        # Python's own floats stay as they are, since JAX would round them to its precision.
        if shape := np.broadcast_shapes(*map(np.shape, numbers.values())):
            vars(self).update({n: _spread(v, shape) for n, v in numbers.items()})

    def numbers(self) -> dict[str, Any]:
        """Return the fields that are numbers, by name, but for those that are None."""
        return {n: vars(self)[n] for n in ROW_FIELDS if vars(self)[n] is not None}

    def tree_flatten(self) -> tuple[list[Any], Any]:
        """Return its leaves and its static part, for JAX."""
        fields = vars(self)
        return [fields[n] for n in ROW_FIELDS], tuple(fields[n] for n in SPECIES_FIELDS)

    @classmethod
    def tree_unflatten(cls, static: Any, leaves: Sequence[Any]) -> "Cosmology":
        """Rebuild one from its ``static`` part and its ``leaves``, for JAX."""
        rebuilt = object.__new__(cls)
        vars(rebuilt).update(
            zip((*ROW_FIELDS, *SPECIES_FIELDS), (*leaves, *static), strict=True)
        )
        return rebuilt

    def __repr__(self) -> str:
        return f"Cosmology({', '.join(f'{n}={v}' for n, v in vars(self).items())})"


def _spread(value: Any, shape: tuple[int, ...]) -> Any:
    return jnp.broadcast_to(jnp.asarray(value, float), shape)


def _is_traced(value: Any) -> bool:
    return any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(value))


def _is_array(value: Any) -> bool:
    return isinstance(value, list | np.ndarray | jax.Array)


class _Wanted(NamedTuple):
    """The derivatives to work out: by which of the parameters, and along which grids."""

    columns: Sequence[int] = ()
    grids: Sequence[int] = ()

    @property
    def rows(self) -> int:
        """The number of rows that they make, with the value itself."""
        return 1 + len(self.columns) + len(self.grids)


class _Call(NamedTuple):
    """One call, as a NumPy function of what JAX traces.

    Attributes:
        evaluate: From points, with axes (point, ``names``), and the grids to rows of results.
        names: Those of the parameters, which vary over the batch.
        ranks: The number of axes of each traced grid, such as "k" or "z", which the batch
            shares.
        size: The length of a row of results.
    """

    evaluate: Callable[[Array, Sequence[Array]], Array]
    names: Sequence[str]
    ranks: dict[str, int]
    size: int

    def _rows(self, wanted: _Wanted, points: Array, grids: list[Array]) -> Array:
        """Return the value and the ``wanted`` derivatives; axes (point, those, result)."""

        def on(changed: list[Array]) -> Callable[[Array], Array]:
            return or_nan(lambda some: self.evaluate(some, changed), self.size)

        out = np.full((len(points), wanted.rows, self.size), np.nan)
        out[:, 0] = on(grids)(points)
        inside, split = ~np.isnan(out[:, 0]).any(axis=1), 1 + len(wanted.columns)
        if wanted.columns and inside.any():
            out[inside, 1:split] = derivatives(
                on(grids), points[inside], self.names, wanted.columns
            )
        # Each result depends on one point of a grid, so all of those can move at once.
        for place, g in enumerate(wanted.grids, split):
            step = STEP * _size([*self.ranks][g], grids[g])
            near, far = (
                on([*grids[:g], grids[g] + n * step, *grids[g + 1 :]])(points)
                for n in (1, 2)
            )
            out[:, place] = (4 * near - 3 * out[:, 0] - far) / (2 * STEP)
        return out

    def _on_host(self, wanted: _Wanted, points: Any, *given: Any) -> Array:
        """Do as `_rows`, for arguments to which ``vmap`` may have added leading axes."""
        points, grids = np.asarray(points, float), [np.asarray(g, float) for g in given]
        leads = [
            g.shape[: g.ndim - rank]
            for g, rank in zip(grids, self.ranks.values(), strict=True)
        ]
        varying = np.broadcast_shapes(*leads)
        mapped = np.broadcast_shapes(points.shape[:-2], varying)
        points = np.broadcast_to(points, (*mapped, *points.shape[-2:]))
        out = np.empty((*points.shape[:-1], wanted.rows, self.size))
        for index in np.ndindex(varying):
            own = [
                np.broadcast_to(g, varying + g.shape[len(varying) :])[index]
                for g in grids
            ]
            part = tuple(
                i if n > 1 else slice(None) for i, n in zip(index, varying, strict=True)
            )
            rows = self._rows(wanted, points[part].reshape(-1, len(self.names)), own)
            out[part] = rows.reshape(out[part].shape)
        return out

    def table(
        self, wanted: _Wanted, parameters: Sequence[Any], grids: Sequence[Any]
    ) -> Any:
        """Return `_rows` as JAX's array, for ``parameters`` with one axis, and ``grids``."""
        points = jnp.stack(parameters, axis=1)
        shape = jax.ShapeDtypeStruct(
            (len(points), wanted.rows, self.size), points.dtype
        )

        def on_host(*arguments: Any) -> Any:
            return self._on_host(wanted, *arguments).astype(shape.dtype)

        if not _is_traced([points, grids]):
            return jnp.asarray(on_host(points, *grids))
        return jax.pure_callback(
            on_host, shape, points, *grids, vmap_method="expand_dims"
        )


def _size(name: str, grid: Any) -> Any:
    """Return what the step in each point of a grid is a share of."""
    return 1 + grid if name == "z" else grid


def _with_derivatives(call: _Call, on_results: Callable[[str, Any], Any]) -> Any:
    """Return a function of a call's parameters and grids that JAX can differentiate.

    ``on_results`` lays an array like one of the grids out as a row of results.
    """

    @jax.custom_jvp
    def rows(parameters: Any, grids: Any) -> Any:
        return call.table(_Wanted(), parameters, grids)[:, 0]

    def rule(given: Any, changes: Any) -> Any:
        wanted = _Wanted(
            *(
                [i for i, c in enumerate(each) if not isinstance(c, SymbolicZero)]
                for each in changes
            )
        )
        table = call.table(wanted, *given)
        factors = [changes[0][i][:, None] for i in wanted.columns]
        for g in wanted.grids:
            name = [*call.ranks][g]
            factors.append(on_results(name, changes[1][g] / _size(name, given[1][g])))
        terms = [table[:, n] * factor for n, factor in enumerate(factors, 1)]
        return table[:, 0], sum(terms, jnp.zeros_like(table[:, 0]))

    rows.defjvp(rule, symbolic_zeros=True)
    return rows


def _batch(
    steady: dict[str, Any], names: list[str], values: Array
) -> cosmology.Cosmology:
    """Return the cosmologies with the ``steady`` fields, and a row of ``values`` each."""
    first = values[0].tolist() if len(values) else values.T
    cosmo = cosmology.Cosmology(**steady, **dict(zip(names, first, strict=True)))
    return cosmo.with_rows(names, values) if len(values) else cosmo


def _run(
    function: Callable[..., Any],
    cosmo: Cosmology,
    options: dict[str, Any],
    axes: Sequence[str],
) -> Any:
    """Return ``function(cosmo, **options)``; ``axes`` names the grids, in the result's order."""
    if not isinstance(cosmo, Cosmology):
        raise InputError("The first argument must be a gapk_theory.jax.Cosmology.")
    fields = cosmo.numbers()
    own = {
        n: v for n, v in fields.items() if n == "h" or not isinstance(v, float | int)
    }
    others = {n: v for n, v in options.items() if n not in axes and _is_array(v)}
    grids = {n: jnp.asarray(options[n], float) for n in axes if _is_traced(options[n])}
    steady = {n: v for n, v in vars(cosmo).items() if n not in own}

    def result(points: Array, at: Sequence[Array]) -> Any:
        batch = _batch(steady, [*own], points[:, : len(own)])
        columns = points.T[len(own) :]
        varied = dict(zip([*others, *grids], [*columns, *at], strict=True))
        return function(batch, **options | varied)

    # An empty batch costs nothing, checks the set-up, and shows the result's shape.
    names, values = [*own, *others], [*own.values(), *others.values()]
    layout = Layout(
        result(np.empty((0, len(names))), [np.ones(g.shape) for g in grids.values()])
    )
    call = _Call(
        lambda points, at: layout.rows(result(points, at), len(points)),
        names,
        {name: grid.ndim for name, grid in grids.items()},
        layout.size,
    )

    def on_results(name: str, array: Any) -> Any:
        shapes = [jnp.shape(jnp.asarray(options[n])) for n in axes]
        later = sum(map(len, shapes[axes.index(name) + 1 :]))
        one = jnp.broadcast_to(array[(..., *[None] * later)], sum(shapes, ())).ravel()
        return jnp.tile(one, layout.size // max(one.size, 1))

    shape = np.broadcast_shapes(*(jnp.asarray(value).shape for value in values))
    parameters = [_spread(value, shape).reshape(math.prod(shape)) for value in values]
    rows = _with_derivatives(call, on_results)(parameters, [*grids.values()])
    return layout.rebuild(rows.reshape((*shape, layout.size)))


def differentiable(function: Callable[..., Any], *grids: str) -> Callable[..., Any]:
    """Make a function of a `gapk_theory.Cosmology` into one that JAX can transform.

    Args:
        function: It must take a batch of cosmologies, with any arrays among its other
            arguments as a value for each, and return arrays whose first axis is the batch's.
        *grids: The names of arguments that are shared by the batch instead, in the order
            of the result's other axes. Each result must depend on one point of each.
    """
    signature = inspect.signature(function)
    rest = [p.name for p in signature.parameters.values() if p.kind == p.VAR_KEYWORD]

    @functools.wraps(function)
    def wrapped(*arguments: Any, **keywords: Any) -> Any:
        bound = signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        (_, cosmo), *named = bound.arguments.items()
        options = {name: value for name, value in named if name not in rest}
        for name in rest:
            options |= bound.arguments[name]
        return _run(function, cosmo, options, grids)

    return wrapped


linear_power = differentiable(api.linear_power, "z", "k")
no_wiggle_power = differentiable(api.no_wiggle_power, "z", "k")
nonlinear_power = differentiable(api.nonlinear_power, "z", "k")
growth_factor = differentiable(api.growth_factor, "z", "k")
growth_rate = differentiable(api.growth_rate, "z", "k")
hu_sawicki_boost = differentiable(api.hu_sawicki_boost, "z", "k")
sigma_r = differentiable(api.sigma_r, "z", "r")
sigma8 = differentiable(api.sigma8, "z")
fsigma8 = differentiable(api.fsigma8, "z")
hubble = differentiable(api.hubble, "z")
comoving_distance = differentiable(api.comoving_distance, "z")
transverse_distance = differentiable(api.transverse_distance, "z")
angular_distance = differentiable(api.angular_distance, "z")
luminosity_distance = differentiable(api.luminosity_distance, "z")
density_fraction = differentiable(api.density_fraction, "z")
drag_horizon = differentiable(api.drag_horizon)
derived_parameter = differentiable(api.derived_parameter)
cmb_spectra = differentiable(cmb_api.cmb_spectra)
lensing_potential = differentiable(cmb_api.lensing_potential)
_inside = differentiable(api.in_domain)


def in_domain(cosmo: Cosmology, of: str = "spectrum", **options: Any) -> Any:
    """Tell which cosmologies give numbers, and not NaN.

    Args:
        cosmo, of, **options: As for `gapk_theory.in_domain`.
    """
    cosmo, options = jax.tree.map(
        lambda x: jax.lax.stop_gradient(x) if _is_traced(x) else x, (cosmo, options)
    )
    return _inside(cosmo, of, **options) > 0

"""The derivatives of any result of the Python interface."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..background.cosmology import ROW_FIELDS, Cosmology
from ..core.arguments import MAX_RESULT_SIZE
from ..core.arrays import Array
from ..core.errors import DomainError, InputError, suggestion
from .api import sigma_r
from .batches import check_cosmology
from .differences import STEP, derivatives, or_nan

_FIELDS = frozenset(ROW_FIELDS)


class Layout:
    """How a function's results lie in one row of numbers.

    Args:
        result: Its result for a 1-D batch: an array, or a tuple or a dictionary of them.
            Arrays of whole numbers, such as "ell", are taken to be constants.

    Attributes:
        size: The length of a row.
    """

    def __init__(self, result: Any) -> None:
        self._example, self._shapes = result, {}
        self._is_array = isinstance(result, np.ndarray) and result.dtype.kind != "i"
        if self._is_array:
            self.size = math.prod(result.shape[1:])
            return
        for key, part in self._parts(result).items():
            if (array := np.asarray(part)).dtype.kind != "i":
                self._shapes[key] = array.shape[1:]
        self.size = sum(map(math.prod, self._shapes.values()))

    @staticmethod
    def _parts(result: Any) -> Mapping[Any, Any]:
        if isinstance(result, Mapping):
            return result
        return dict(enumerate(result if isinstance(result, tuple) else [result]))

    def rows(self, result: Any, count: int) -> Array:
        """Return a row for each of the ``count`` cosmologies of another ``result``."""
        if self._is_array:
            return result.reshape(count, self.size)
        parts = self._parts(result)
        rows = [
            np.asarray(parts[key]).reshape(count, math.prod(shape))
            for key, shape in self._shapes.items()
        ]
        return rows[0] if len(rows) == 1 else np.hstack(rows)

    def rebuild(
        self, rows: Any, finish: Callable[[Any], Any] = lambda part: part
    ) -> Any:
        """Return the result whose ``rows`` these are, after ``finish`` of each array.

        The rows may have any leading axes, and may be JAX's.
        """
        if self._is_array:
            return finish(rows.reshape(rows.shape[:-1] + self._example.shape[1:]))
        parts, start = dict(self._parts(self._example)), 0
        for key, shape in self._shapes.items():
            stop = start + math.prod(shape)
            parts[key] = finish(
                rows[..., start:stop].reshape((*rows.shape[:-1], *shape))
            )
            start = stop
        if isinstance(self._example, Mapping):
            return parts
        return tuple(parts.values()) if isinstance(self._example, tuple) else parts[0]


def _value_of(name: str, cosmo: Cosmology, options: Mapping[str, Any]) -> Any:
    value = getattr(cosmo, name) if name in _FIELDS else options.get(name)
    if value is None:
        known = name in _FIELDS or name in options
        hint = "" if known else suggestion(name, [*ROW_FIELDS, *options])
        raise InputError(f"To differentiate by '{name}', give it a value.{hint}")
    if value.__class__ is not float and np.asarray(value).dtype.kind not in "fiu":
        raise InputError(f"There is no derivative by '{name}', which is not a number.")
    return value


@lru_cache(maxsize=64)
def _split(names: tuple[str, ...]) -> tuple[list[str], list[int], list[int]]:
    """Return the ``names`` that are fields of `Cosmology`, their places, and the others'."""
    own = [i for i, name in enumerate(names) if name in _FIELDS]
    others = [i for i in range(len(names)) if i not in own]
    return [names[i] for i in own], own, others


def _of_one(
    function: Callable[..., Any],
    cosmo: Cosmology,
    options: Mapping[str, Any],
    names: Sequence[str],
    step: float,
) -> tuple[Array, Layout]:
    """Return the derivatives for one cosmology, with axes (name, result)."""
    (fields, own, others), layouts = _split(tuple(names)), list[Layout]()

    def evaluate(points: Array) -> Array:
        batch = cosmo.with_rows(fields, points[:, own] if others else points)
        varied = {names[i]: points[:, i] for i in others}
        result = function(batch, {**options, **varied})
        if not layouts:
            layouts.append(Layout(result))
        return layouts[0].rows(result, len(points))

    point = np.array([[_value_of(name, cosmo, options) for name in names]], float)
    columns = range(len(names))
    try:
        return derivatives(evaluate, point, names, columns, step)[0], layouts[0]
    except DomainError:
        # This raises the error for a cosmology that is itself outside.
        size = evaluate(point).shape[1]
    slopes = derivatives(or_nan(evaluate, size), point, names, columns, step)[0]
    for name, row in zip(names, slopes, strict=True):
        if np.isnan(row).any():
            raise DomainError(f"The domain has no room to change {name} at this point.")
    return slopes, layouts[0]


def _grids_of(
    function: Callable[..., Any], names: Sequence[str], options: Mapping[str, Any]
) -> set[str]:
    """Return the ``options`` that a batch shares, though they are arrays: k, z and radii."""
    # For the CMB, r is the tensors' share instead.
    grids = {"k", "z", *["r"] * (function is sigma_r)}.intersection(options)
    for name in grids.intersection(names):
        raise InputError(
            f"jacobian has no derivative by {name}; gapk_theory.jax has one."
        )
    return grids


def jacobian(
    function: Callable[..., Any],
    cosmo: Cosmology,
    *arguments: Any,
    wrt: str | Sequence[str],
    step: float = STEP,
    **options: Any,
) -> Any:
    """Return the derivatives of ``function(cosmo, *arguments, **options)``.

    They are central differences, and one-sided at an edge of the domain. At zero mass, that
    by ``m_nu`` is the slope over the first 0.01 eV. The other fields stay as they are, so
    dark energy still fills the rest, and a YHe that was left out still follows BBN.

    Args:
        function: One of this package's, or your own. It must take a batch of cosmologies,
            and return arrays whose first axes are the batch's.
        cosmo: One cosmology, or a batch.
        *arguments: Passed on, and the same for all of a batch: such as k and z.
        wrt: Fields of `Cosmology`, or options that are given here, such as "fR0".
        step: Of the differences, as a share of each parameter's size.
        **options: Passed on.

    Returns:
        The function's result, with one more, last, axis for ``wrt`` unless that is one name.
    """
    check_cosmology(cosmo)
    names = [wrt] if isinstance(wrt, str) else list(wrt)
    if not 0 < len(names) == len(set(names)):
        raise InputError(f"wrt must name each of some parameters once, not {wrt!r}.")
    if not 1e-8 <= step <= 0.1:
        raise InputError(f"The step must be from 1e-8 to 0.1, not {step!r}.")
    grids = _grids_of(function, names, options)
    arrays = {
        name: value
        for name, value in options.items()
        if isinstance(value, np.ndarray | list) and name not in grids
    }
    shape = (
        np.broadcast_shapes(cosmo.shape, *map(np.shape, arrays.values()))
        if arrays
        else cosmo.shape
    )

    def call(batch: Cosmology, given: Mapping[str, Any]) -> Any:
        return function(batch, *arguments, **given)

    if not shape:
        slopes, layout = _of_one(call, cosmo, options, names, step)
    else:
        slopes, layout = _of_many(call, cosmo, options, arrays, shape, names, step)
    if isinstance(wrt, str):
        return layout.rebuild(slopes[..., 0, :], lambda part: part[()])

    def name_last(part: Array) -> Array:
        axes = [*range(part.ndim)]
        axes.append(axes.pop(len(shape)))
        return part.transpose(axes)

    return layout.rebuild(slopes, name_last)


def _of_many(
    function: Callable[..., Any],
    cosmo: Cosmology,
    options: Mapping[str, Any],
    arrays: Mapping[str, Any],
    shape: tuple[int, ...],
    names: Sequence[str],
    step: float,
) -> tuple[Array, Layout]:
    """Do as `_of_one` for each of a batch of this ``shape``; ``arrays`` vary with it."""
    if not math.prod(shape):
        raise InputError("There are no derivatives of an empty batch.")
    numbers = np.broadcast_to(
        np.arange(math.prod(cosmo.shape)).reshape(cosmo.shape), shape
    )
    spread = {name: np.broadcast_to(value, shape) for name, value in arrays.items()}
    out = None
    for index in np.ndindex(shape):
        one = (
            cosmo[np.unravel_index(numbers[index], cosmo.shape)]
            if cosmo.shape
            else cosmo
        )
        own = {name: float(value[index]) for name, value in spread.items()}
        slopes, layout = _of_one(function, one, {**options, **own}, names, step)
        if out is None:
            if (size := math.prod(shape) * slopes.size) > MAX_RESULT_SIZE:
                raise InputError(
                    f"The derivatives would be {size:.3g} numbers: ask in parts."
                )
            out = np.empty((*shape, *slopes.shape))
        out[index] = slopes
    assert out is not None
    return out, layout

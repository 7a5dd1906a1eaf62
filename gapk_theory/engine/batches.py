"""Apply a function of a `Point` to any array of cosmologies, a group at a time."""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..background.cosmology import Cosmology, Parameters
from ..core.arguments import MAX_RESULT_SIZE, grid_of, redshifts
from ..core.arrays import Array, Value
from ..core.errors import InputError
from ..core.threads import usable_cores
from ..spectra.gravity import check_names
from .point import Point
from .settings import Settings

#: The keyword options that are fields of `Settings`; any other is a parameter of gravity.
SETTINGS = (
    *("model", "gravity", "sound_horizon", "coefficients", "cmb_coefficients"),
    *("dialect", "dark_energy", "neutrino_fluid", "synchronous_matter"),
)
# A group's tables and results stay in the processor's cache: so many of each.
_TABLES_AT_ONCE, _NUMBERS_AT_ONCE = 128, 2**16
_BACKGROUNDS_AT_ONCE, _MAX_CORES = 512, 1024
_NUMBER = float | int
_NO_GRID = np.empty(0)
_remembered_settings = lru_cache(maxsize=32)(Settings)


def split_options(options: dict[str, Any]) -> tuple[Settings, dict[str, Value]]:
    """Return the settings among keyword ``options``, and the parameters of gravity."""
    if not options:
        return _remembered_settings(), options
    chosen = {name: options.pop(name) for name in SETTINGS if name in options}
    # A user's file may change while the program runs.
    make = Settings if chosen.get("coefficients") else _remembered_settings
    settings = make(**chosen)
    check_names(settings.gravity_model, options, SETTINGS)
    return settings, options


def flattened(
    cosmo: Cosmology, parameters: dict[str, Value], shape: tuple[int, ...] = ()
) -> tuple[tuple[int, ...], Array, dict[str, Array]]:
    """Broadcast cosmologies with further parameters, and lay both along one axis.

    Args:
        cosmo: The cosmologies.
        parameters: Numbers or arrays, by name.
        shape: That of each cosmology's result, to check the size of the whole.

    Returns:
        The batch's shape, its `Cosmology.rows`, and those parameters that are arrays.
    """
    try:
        arrays = {
            name: np.asarray(value, dtype=float)
            for name, value in parameters.items()
            if not isinstance(value, _NUMBER)
        }
        shapes = [a.shape for a in arrays.values() if a.shape != cosmo.shape]
        batch = np.broadcast_shapes(cosmo.shape, *shapes) if shapes else cosmo.shape
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{', '.join(parameters)} must be numbers that broadcast with the "
            f"cosmology: {error}"
        ) from None
    if (size := math.prod(batch + shape)) > MAX_RESULT_SIZE:
        raise InputError(
            f"The result would have {size:.3g} numbers, and the limit is "
            f"{MAX_RESULT_SIZE:.0e}: ask for it in parts."
        )
    rows = (
        np.broadcast_to(cosmo.rows, (*batch, Parameters.SIZE)) if shapes else cosmo.rows
    )
    arrays = {name: np.broadcast_to(a, batch).ravel() for name, a in arrays.items()}
    return batch, rows.reshape(-1, Parameters.SIZE), arrays


def check_cosmology(cosmo: object) -> None:
    """Raise `InputError` unless ``cosmo`` is a `Cosmology`."""
    if not isinstance(cosmo, Cosmology):
        raise InputError(f"The first argument must be a Cosmology, not {cosmo!r}.")


def for_each(
    cosmo: Cosmology,
    options: dict[str, Any],
    shape: tuple[int, ...],
    compute: Callable[[Point], Array],
    tables: int = 0,
    extra: dict[str, Value] | None = None,
    z_max: float = 0.0,
) -> Array:
    """Return the results of ``compute``, with the axes of the batch and then ``shape``.

    Args:
        cosmo: The cosmologies.
        options: The caller's keyword options; ``cores``, and see `split_options`.
        shape: That of one cosmology's result.
        compute: Gives a group's results, with the cosmologies as their first axis.
        tables: At how many redshifts each cosmology needs a spectrum.
        extra: More of the point's parameters, beside those of gravity.
        z_max: The highest of those redshifts.
    """
    check_cosmology(cosmo)
    cores = _cores(options.pop("cores")) if "cores" in options else 1
    settings, parameters = split_options(options)
    if z_max:
        settings.check_redshift(z_max)
    if extra:
        parameters |= extra
    size, rows = math.prod(shape), cosmo.rows
    plain = 0 < size <= MAX_RESULT_SIZE
    for value in parameters.values():
        plain &= isinstance(value, _NUMBER)
    if plain and rows.ndim == 1:
        result = compute(Point(rows[None], settings, parameters)).reshape(shape)
        return result if shape else result[()]
    most = _TABLES_AT_ONCE // tables if tables else _BACKGROUNDS_AT_ONCE
    most = min(most, _NUMBERS_AT_ONCE // max(size, 1))
    if plain and cores == 1 and rows.ndim == 2 and 0 < len(rows) <= most:
        return compute(Point(rows, settings, parameters)).reshape(len(rows), *shape)
    batch, rows, arrays = flattened(cosmo, parameters, shape)
    result = np.empty((len(rows), size))
    step = min(most, -(-len(rows) // cores)) or 1

    def fill(start: int) -> None:
        part = slice(start, start + step)
        given = parameters | {name: a[part] for name, a in arrays.items()}
        point = Point(rows[part].copy(), settings, given)
        result[part] = compute(point).reshape(len(point.bgs), -1)

    _run(fill, range(0, len(rows) if size else 0, step), cores)
    return result.reshape(batch + shape)[()]


def _cores(wanted: object) -> int:
    """Return the number of threads for the option ``cores``."""
    if wanted == "all":
        return usable_cores()
    if not (isinstance(wanted, int | np.integer) and 0 < wanted <= _MAX_CORES):
        raise InputError(
            f'cores must be "all" or from 1 to {_MAX_CORES}, not {wanted!r}.'
        )
    return int(wanted)


def _run(task: Callable[[int], None], starts: range, cores: int) -> None:
    """Do a ``task`` for each of ``starts``. Kernels let go of Python's lock, so threads serve."""
    if cores == 1 or len(starts) < 2:
        for start in starts:
            task(start)
        return
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(cores)
    try:
        list(pool.map(task, starts))
    finally:
        pool.shutdown(cancel_futures=True)


def on_grid(
    cosmo: Cosmology,
    x: ArrayLike | None,
    z: ArrayLike,
    options: dict[str, Any],
    compute: Callable[[Point, Array, Array], Array],
    name: str = "k",
    extra: dict[str, Value] | None = None,
) -> Array:
    """Return a function of the spectrum, with the axes of the batch, of z and of x.

    Args:
        cosmo, options, extra: As for `for_each`.
        x: Wavenumbers in 1/Mpc, or radii in Mpc; None for a function of z alone.
        z: Redshifts.
        compute: Gives a group's results for flat arrays of x and of z.
        name: "k" or "R": which of the two ``x`` is.
    """
    xs, x_shape = (_NO_GRID, ()) if x is None else grid_of(name, x)
    zs, z_shape, z_max = redshifts(z)
    shape = z_shape + x_shape
    return for_each(
        cosmo, options, shape, lambda p: compute(p, xs, zs), len(zs), extra, z_max
    )

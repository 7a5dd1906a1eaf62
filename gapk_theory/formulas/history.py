"""The thermal history of each of many cosmologies, in one call."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..background.friedmann import Background
from ..core.arrays import Array, Value
from ..core.constants import T_CMB
from ..core.errors import DomainError, UnphysicalError
from ..core.jit import kernel
from ..core.records import Record
from ..core.vector_math import all_finite, exp
from .reionisation import reio_depths, reio_redshift
from .terms import evaluate
from .thermal import (
    CAMB_EXTRAS,
    EPOCHS,
    INNER_DRAG,
    camb_correction_weight,
    correction_weight,
    epoch_redshift,
    epoch_variables,
    helium,
    sound_distance,
    sound_horizon_at,
)


class History(Record):
    """A row of `thermal_history`.

    Attributes:
        YHe: The helium mass fraction.
        z_reio: The redshift of reionisation.
        tau_reio: Its optical depth.
        z_d: The drag epoch.
        z_rec: The peak of the visibility.
        z_star: Where the optical depth is one.
        r_d: The sound horizon at the drag epoch, in Mpc.
    """

    YHe: Value
    z_reio: Value
    tau_reio: Value
    z_d: Value
    z_rec: Value
    z_star: Value
    r_d: Value


class CambExtras(Record):
    """A row of `camb_extras`.

    Attributes:
        kd: The comoving wavenumber of photon diffusion at z_star, in 1/Mpc.
        z_peak: The peak of the visibility.
        z_end: The redshift by which 99.5% of the photons have last scattered.
    """

    kd: Value
    z_peak: Value
    z_end: Value


class _Code(NamedTuple):
    """The names of a code's formulas, and the highest z_reio that it solves for."""

    helium: str
    epochs: str
    correction: str
    max_z_reio: float


_CODES = {
    "class": _Code("helium", "epochs", "epochs_correction", 46.0),
    "camb": _Code("camb_helium", "camb_epochs", "camb_epochs_correction", 50.0),
}
#: The largest drag depth of reionisation to which the correction is fitted.
MAX_DRAG = 0.1
#: Only z_star feels the optical depth, and it has a lower limit of its own.
MAX_DEPTH = 0.9
# CAMB takes z_reio = 0 if that overshoots tau by less than this.
_CAMB_SLACK = 0.002
# Below this tau, CAMB has no reionisation.
_CAMB_LEAST_DEPTH = 0.001
_N_EPOCHS, _N_EXTRAS = len(EPOCHS), len(CAMB_EXTRAS)
_HISTORY_SIZE = History.SIZE


@kernel
def _histories(
    bgs: Array,
    bbn: Array,
    reio: Array,
    epochs: Array,
    correction: Array,
    max_z_reio: float,
    as_camb: bool,
) -> Array:
    out = np.full((len(bgs), _HISTORY_SIZE), math.nan)
    # Format 1 has no correction, and only CLASS's definition of a sound horizon.
    corrected = correction.size > 0
    for b in range(len(bgs)):
        bg, history = bgs[b], History(out[b])
        tau = Background(bg).tau_reio
        y_he = history.YHe = helium(bg, bbn)
        if as_camb and 0 <= tau < _CAMB_LEAST_DEPTH:
            z_reio = 0.0
        else:
            z_reio = reio_redshift(bg, y_he, reio, _CAMB_SLACK if as_camb else 0.0)
        if not z_reio <= max_z_reio:
            continue
        depth, drag, _ = reio_depths(bg, y_he, z_reio)
        history.z_reio = z_reio
        history.tau_reio = tau if tau >= 0 else depth
        if as_camb:  # Its epochs leave reionisation out.
            z_reio = depth = drag = 0.0
        if drag > (MAX_DRAG if corrected else INNER_DRAG):
            continue
        logs = epoch_variables(bg, y_he, min(depth, MAX_DEPTH), drag)
        slots = evaluate(epochs, logs, _N_EPOCHS)
        weight = correction_weight(bg, y_he, z_reio, drag)
        if as_camb:
            weight = max(weight, camb_correction_weight(logs))
        if weight > 0:
            changes = evaluate(correction, logs, _N_EPOCHS)
            for i in range(_N_EPOCHS):
                slots[i] += weight * changes[i]
        drag_epoch, peak, last_scattering = slots
        history.z_d = epoch_redshift(bg, drag_epoch)
        history.z_rec = epoch_redshift(bg, peak)
        history.z_star = epoch_redshift(bg, last_scattering)
        if as_camb and corrected:
            history.r_d = sound_distance(bg, history.z_d)
        else:
            history.r_d = sound_horizon_at(bg, history.z_d)
    return out


def thermal_history(bgs: Array, tables: Mapping[str, Array], dialect: str) -> Array:
    """Compute helium, reionisation and the epochs. No domain is checked.

    Args:
        bgs: A `Background` row for each cosmology.
        tables: The packed formulas, by name.
        dialect: Whose definitions to follow: "class" or "camb".

    Returns:
        A `History` row for each cosmology. What cannot be computed is NaN, for which
        `check_history` gives the reason.
    """
    code = _CODES[dialect]
    return _histories(
        bgs,
        tables[code.helium],
        tables["reio"],
        tables[code.epochs],
        tables[code.correction],
        code.max_z_reio,
        dialect == "camb",
    )


def check_reionisation(z_reio: Value, dialect: str) -> None:
    """Reject a `History.z_reio` that is NaN, as the ``dialect``'s own code does."""
    if z_reio != z_reio if isinstance(z_reio, float) else np.isnan(z_reio).any():
        raise UnphysicalError(
            f"No reionisation from z = 0 to {_CODES[dialect].max_z_reio:g} has this "
            "optical depth or redshift.",
            "a reachable tau_reio",
        )


def check_history(histories: Array, dialect: str) -> None:
    """Raise `DomainError` if `thermal_history` left a NaN in these ``histories``.

    Args:
        histories: `History` rows.
        dialect: The one that they follow, whose limit on z_reio a message quotes.
    """
    if not all_finite(histories):
        check_reionisation(History(histories).z_reio, dialect)
        raise DomainError(
            "With so little matter, this early a reionisation is outside the domain of "
            "r_d and theta: lower tau_reio or z_reio.",
            "a reionisation that drags the baryons little",
        )


@kernel
def camb_extras(bgs: Array, bbn: Array, formula: Array) -> Array:
    """Return a `CambExtras` row for each cosmology.

    Args:
        bgs: A `Background` row for each cosmology.
        bbn: The packed formula of CAMB's helium.
        formula: That of the slots `CAMB_EXTRAS`.
    """
    out = np.empty((len(bgs), _N_EXTRAS))
    for b in range(len(bgs)):
        bg, extras = bgs[b], CambExtras(out[b])
        logs = epoch_variables(bg, helium(bg, bbn), 0.0, 0.0)
        damping, peak, end = evaluate(formula, logs, _N_EXTRAS)
        extras.kd = exp(damping) * Background(bg).T_cmb / T_CMB
        extras.z_peak = epoch_redshift(bg, peak)
        extras.z_end = epoch_redshift(bg, end)
    return out


@kernel
def wiggle_scale(bg: Array, y_he: float, drag_formula: Array) -> float:
    """Return r_d without reionisation, which comes too late to move the wiggles.

    Args:
        bg: A `Background` row.
        y_he: The helium mass fraction.
        drag_formula: The packed formula of z_d alone.

    Returns:
        The length, in Mpc.
    """
    logs = epoch_variables(bg, y_he, 0.0, 0.0)
    return sound_horizon_at(bg, epoch_redshift(bg, evaluate(drag_formula, logs, 1)[0]))

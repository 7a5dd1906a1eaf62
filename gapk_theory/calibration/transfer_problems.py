"""The closed-form transfer function, as problems for the genetic algorithm."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import closed_form, thermal
from ..background import backgrounds
from ..constants import T_CMB
from ..cosmology import T_0, Array
from ..history import wiggle_scale
from ..terms import Formula, pack
from .boxes import Box
from .genes import Problem
from .problems import Misfit, background_rows, direct, nearness
from .runs import WAVENUMBERS, Run, Sample
from .samples import K_MAX
from .targets import log_transfers

#: Where accuracy is quoted, in h/Mpc.
K_RANGE = (0.009, 1.5)
_K = WAVENUMBERS[(WAVENUMBERS > 1e-3) & (WAVENUMBERS < 0.95 * K_MAX)][::4]
_SHAPE = ("omega_b", "omega_cdm", "omega_m", "Omega_b", "Omega_m", "h", "N_eff")
#: The leaves that the terms of the horizon, and those of all other slots, may take.
HORIZON_LEAVES, SHAPE_LEAVES = 50, 290
#: The first ancestor: Eisenstein and Hu's turnover, a step, and a damped wave.
_START = {
    **{"knee": 800.0, "knee_end": 130.0, "growth": 2.3},
    **{"up2": 0.08, "up3": 0.01, "up4": 0.003},
    **{"down2": 0.1, "down3": 0.012, "down4": 0.004},
    **{"amplitude": 0.04, "onset": 4.0, "silk": 440.0, "silk_tail": 2.0},
    **{"rate": 0.94, "shift": 1.9, "shift_onset": 80.0, "chirp": 3e-4},
}
#: The weight of a slot's distance from its ancestor. Some changes of the slots cancel,
#: and would otherwise run away.
_TETHER = 5e-4


def shape_sample(name: str, box: Box, size: int) -> Sample:
    """Return runs that vary only what the closed form knows, in flat LCDM."""
    ranges = {key: box.ranges[key] for key in _SHAPE if key in box.ranges}
    if "h" in ranges and "Omega_m" not in ranges and "Omega_b" not in ranges:
        del ranges["h"]
    plain = Box(ranges, box.logarithmic, max_baryon_fraction=box.max_baryon_fraction)
    return Sample(name, plain, size, K_MAX)


def _scales(bgs: Array, fits: Mapping[str, Formula]) -> Array:
    """Return the r_d on which the extended model places its nodes."""
    bbn = pack(fits["helium"], ["YHe"], thermal.HELIUM_VARIABLES)
    drag = pack({"z_d": fits["epochs"]["z_d"]}, ["z_d"], thermal.EPOCH_VARIABLES)
    return np.array([wiggle_scale(bg, thermal.helium(bg, bbn), drag) for bg in bgs])


def _weights(logs: Array) -> Array:
    """Favour Planck's neighbourhood, where the closed form stands alone."""
    return 0.06 + nearness(logs[:, :3], (0.2, 0.2, 0.1))


def horizon(runs: Sequence[Run], fits: Mapping[str, Formula]) -> Problem:
    """The slot ``horizon``, fitted to the integral with the helium of BBN."""
    bgs = backgrounds(np.array([replace(r.cosmology, YHe=None).rows for r in runs]))
    logs = np.array([closed_form.log_variables(bg)[0] for bg in bgs])
    misfit = Misfit(np.log(_scales(bgs, fits) * bgs[:, T_0] / T_CMB), _weights(logs))
    return direct(
        "horizon", closed_form.VARIABLES, logs, misfit,
        max_leaves=HORIZON_LEAVES, max_power=2.0, max_factors=2, ridge=1e-8,
    )  # fmt: skip


@dataclass(frozen=True)
class _TransferMisfit:
    x: Array
    q_per_x: Array
    target: Array
    weights: Array
    quoted: Array

    def _errors(self, slots: Array) -> Array:
        slots = np.pad(slots, ((0, 0), (0, 1)))
        smooth, wiggle = np.empty((2, *self.x.shape))
        for row in zip(slots, self.q_per_x, self.x, smooth, wiggle, strict=True):
            closed_form.fill_from_slots(*row)
        return smooth + wiggle - self.target

    def residual(self, slots: Array) -> Array:
        strays = _TETHER * (slots - np.log([*_START.values()]))
        return np.hstack([self._errors(slots) * self.weights, strays])

    def accuracy(self, slots: Array) -> float:
        """Eq. 19 for P over `K_RANGE`, with the runs weighted as in the fit."""
        errors = np.abs(np.expm1(2 * self._errors(slots)))
        return 100 * float(np.average(errors, weights=self.quoted * self.weights**2))


def shape(runs: Sequence[Run], fits: Mapping[str, Formula]) -> Problem:
    """Every slot but ``horizon``."""
    bgs = background_rows(runs)
    scales = _scales(bgs, fits)
    logs, q_per_k = map(
        np.array, zip(*map(closed_form.log_variables, bgs), strict=True)
    )
    target = [
        np.interp(_K, run.k, log_transfers(run, scale)[1, 0])
        for run, scale in zip(runs, scales, strict=True)
    ]
    k_over_h = _K / np.array([[run.cosmology.h] for run in runs])
    quoted = (k_over_h > K_RANGE[0]) & (k_over_h < K_RANGE[1])
    weights = _weights(logs)[:, None] * np.where(quoted, 1.0, 0.4)
    misfit = _TransferMisfit(
        scales[:, None] * _K, q_per_k / scales, np.array(target), weights, quoted
    )
    start: dict[str, Any] = {
        slot: [{"coefficient": math.log(v)}] for slot, v in _START.items()
    }
    # Baryons make the wiggles, and only the cold matter keeps its small-scale power.
    start["amplitude"].append({"coefficient": 1.0, "logs": {"F": 1}})
    start["up4"].append({"coefficient": 1.7, "logs": {"D": 1}})
    return Problem(
        closed_form.SLOTS[:-1], closed_form.VARIABLES, logs,
        misfit.residual, misfit.accuracy, start,
        max_leaves=SHAPE_LEAVES, max_power=2.0, max_factors=2, log_share=0.7,
        ridge=1e-7,
    )  # fmt: skip

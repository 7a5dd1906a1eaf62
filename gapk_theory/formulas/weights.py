"""The calibrated weights of a coefficients file, sorted by the code that they follow.

A file follows three references: CAMB; CLASS at its defaults; and CLASS with exact
neutrinos, that is without its approximation of them as a fluid. A file of format 1
follows only the second, has nothing for early times, and is computed as it was then.

A `Correction` is named LAYER_FIELD. The layer "camb" always applies; "class" or "exact"
takes it on to that reference, and "comoving" to the gauge of CLASS's matter.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.arrays import Array
from ..core.vector_math import STRIP, aligned
from .early import SPLINES, Correction, corrections_in
from .grid import GROWTH_NODES, NODES
from .residual import SHAPES, VARIABLES

#: What begins the names of each reference's polynomials.
PREFIXES = {"class": "", "exact": "exact_", "camb": "camb_"}


@dataclass(frozen=True, slots=True)
class Residual:
    """The weights that one run uses.

    Attributes:
        transfer: The last arguments of `correct_transfer`.
        growth: Those of `corrected_growth`.
        corrections: For each field, the last arguments of each `add_correction`.
        as_fluid: Whether they follow CLASS's approximation of neutrinos as a fluid.
        heated: Whether reionisation heats the baryons, as it does in CLASS alone.
        first_format: Whether they are from a file of format 1.
    """

    transfer: tuple[Array, Array, Array]
    growth: tuple[Array, Array]
    corrections: Mapping[str, list[tuple[Array, Array, Array, Array]]]
    as_fluid: bool
    heated: bool
    first_format: bool


def _padded(array: Array, axis: int, size: int) -> Array:
    """Return ``array`` in single precision, with zeros that bring one axis to ``size``."""
    widths = [(0, (size - n) * (i == axis)) for i, n in enumerate(array.shape)]
    return aligned(np.pad(array, widths), "f4")


class Weights:
    """The arrays of a coefficients file.

    Args:
        arrays: By name: terms as unsigned integers, and the rest in single precision.

    Raises:
        ValueError, KeyError: Unless compiled code can safely index them.
    """

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        self._arrays = arrays
        #: Whether the spectrum is that of format 1.
        self.first_format = "camb_transfer_weights" not in arrays
        self._corrections = corrections_in(arrays)
        self._residuals: dict[tuple[str, bool, bool], Residual] = {}
        for prefix in [""] if self.first_format else PREFIXES.values():
            self._check_polynomials(prefix)
        for name, correction in self._corrections.items():
            self._check_correction(name, correction)

    def residual(
        self, dialect: str, neutrino_fluid: bool, synchronous: bool
    ) -> Residual:
        """Return the weights for a run's `Settings`.

        Args:
            dialect: The code to follow: "class" or "camb".
            neutrino_fluid: Whether CLASS approximates massive neutrinos as a fluid.
            synchronous: Whether CLASS's matter is in the synchronous gauge, and not in the
                comoving one.
        """
        key = dialect, neutrino_fluid, synchronous
        if key not in self._residuals:
            self._residuals[key] = self._choose(*key)
        return self._residuals[key]

    def _choose(
        self, dialect: str, neutrino_fluid: bool, synchronous: bool
    ) -> Residual:
        exact = dialect == "class" and not (neutrino_fluid or self.first_format)
        reference = "exact" if exact else dialect
        a, prefix = self._arrays, "" if self.first_format else PREFIXES[reference]
        layers = dict.fromkeys(["camb", reference])
        if dialect == "class" and not synchronous:
            layers["comoving"] = None
        corrections: dict[str, list[Any]] = {}
        for name, correction in self._corrections.items():
            layer, _, field = name.partition("_")
            if layer in layers:
                arguments = (a["correction_terms"], *correction)
                corrections.setdefault(field, []).append(arguments)
        growth = a[f"{prefix}growth_weights"].reshape(2, GROWTH_NODES, -1)
        return Residual(
            transfer=(
                a["transfer_terms"],
                _padded(a[f"{prefix}transfer_weights"].T, 1, SHAPES),
                _padded(a[f"{prefix}transfer_shapes"], 0, SHAPES),
            ),
            growth=(
                a["growth_terms"],
                _padded(growth.swapaxes(1, 2), 2, STRIP),
            ),
            corrections=corrections,
            as_fluid=reference == "class",
            heated=dialect == "class",
            first_format=self.first_format,
        )

    def _check_terms(self, part: str, weights: Array) -> None:
        terms = self._arrays[f"{part}_terms"]
        if not (
            weights.ndim == 2
            and terms.shape == (weights.shape[1], 2)
            and (terms[1:, 0] < np.arange(1, len(terms))).all()
            and terms[:, 1].max() < len(VARIABLES)
        ):
            raise ValueError(f"its {part} terms do not fit together")

    def _check_polynomials(self, prefix: str) -> None:
        transfer, shapes, growth = (
            self._arrays[prefix + name]
            for name in ("transfer_weights", "transfer_shapes", "growth_weights")
        )
        self._check_terms("transfer", transfer)
        self._check_terms("growth", growth)
        sizes = shapes.shape, len(growth)
        if sizes != ((len(transfer), NODES), 2 * GROWTH_NODES) or len(shapes) > SHAPES:
            raise ValueError("its weights are for other nodes")

    def _check_correction(self, name: str, correction: Correction) -> None:
        weights, core, shapes = correction
        self._check_terms("correction", weights)
        if not (
            core.shape[1:] == (len(weights), len(shapes))
            and shapes.shape[1:] == (NODES,)
            and len(core) <= SPLINES
        ):
            raise ValueError(f"its correction {name} is for other nodes")

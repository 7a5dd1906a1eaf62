"""The file of evolved formulas and calibrated weights.

It is a NumPy ``.npz`` archive with no pickled object: arrays of numbers, and under
``about`` a JSON text with the formulas, the domains, and how all were made and tested.

Format 2 adds formulas (see `templates`), domains and `weights` to those of format 1.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Mapping
from functools import cached_property, lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from ..background.domain import Domain
from ..core.arrays import Array, Value
from ..core.errors import InputError
from ..core.vector_math import aligned
from . import thermal
from .templates import FIRST_TEMPLATES, TEMPLATES, pack_formulas, thermal_domains
from .terms import Formula, listing
from .weights import Weights

FORMAT = 2
SHIPPED = Path(__file__).with_name("coefficients.npz")
# The default BBN tables have formulas of their own.
_DEFAULT_TABLES = {
    thermal.BBN_TABLES["class"][0]: "helium",
    thermal.BBN_TABLES["camb"][0]: "camb_helium",
}


class Coefficients:
    """One set of coefficients.

    Args:
        about: The JSON record.
        arrays: The weights, by name. Those with "terms" in their name are integers.

    Attributes:
        format: That of the file; `FORMAT`, unless ``about`` has another.
        about: The JSON record: ``class_version``, ``settings``, ``seed``, ``formulas``,
            ``domains`` and ``held_out_error``.
        formulas: The evolved formulas, by name.
        tables: The same, packed for compiled code.
        arrays: The calibrated weights, by name.
        weights: The same, sorted by the code that they follow.
        transfer_formulas: The ``tables`` that the closed form needs.
        domains: Those of ``horizon`` (CLASS's r_d and theta), ``extended`` and
            ``closed_form``, and `thermal_domains`.
    """

    def __init__(self, about: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        self.about = about
        self.format: int = about.get("format", FORMAT)
        self.formulas: Mapping[str, Formula] = about["formulas"]
        names = FIRST_TEMPLATES if self.format == 1 else TEMPLATES
        self._used = {name: self.formulas[name] for name in names}
        self.tables = pack_formulas(self._used)
        self.arrays: dict[str, Any] = {
            name: aligned(array, np.uint32 if "terms" in name else "f4")
            for name, array in arrays.items()
        }
        self.transfer_formulas: tuple[Array, Array, Array] = itemgetter(
            "helium", "drag", "closed_form"
        )(self.tables)
        self.weights = Weights(self.arrays)
        subjects = {"horizon": "r_d and theta"}
        self.domains = {
            name: Domain(
                subjects.get(name, f"the {name} spectrum"), about["domains"][name]
            )
            for name in ("horizon", "extended", "closed_form")
        } | thermal_domains(about["domains"])

    @cached_property
    def label(self) -> str:
        """A hash of the numbers that decide results, which a chain records."""
        numbers = sorted((pack_formulas(self._used, listing) | self.arrays).items())
        digest = hashlib.sha256(b"".join(array.tobytes() for _, array in numbers))
        return digest.hexdigest()[:12]

    def from_bbn_table(self, formula: str, table: str, rows: Array) -> Value:
        """Read the formula of a BBN table. No domain is checked.

        Args:
            formula: "table_helium" for YHe, or "camb_deuterium" for ln D/H.
            table: One of `thermal.BBN_TABLES`.
            rows: One row of `Parameters`, which gives a number; or many.
        """
        if formula == "table_helium" and table in _DEFAULT_TABLES:
            formula, table = _DEFAULT_TABLES[table], "YHe"
        slots = TEMPLATES[formula].slots
        values = thermal.from_bbn(
            np.atleast_2d(rows), self.tables[formula], slots.index(table), len(slots)
        )
        return float(values[0]) if rows.ndim == 1 else values

    def save(self, path: Path) -> None:
        """Write the file to ``path``, replacing any that is there."""
        about = json.dumps({**self.about, "format": self.format}, separators=(",", ":"))
        buffer = io.BytesIO()
        np.savez_compressed(buffer, about=about, **self.arrays)
        unfinished = path.with_name(path.name + ".part")
        unfinished.write_bytes(buffer.getvalue())
        unfinished.replace(path)


def shipped_file(label: str) -> Path | None:
    """Return the file of a set that any release has shipped, or None if none has.

    Args:
        label: The set's `Coefficients.label`, as a chain records it.
    """
    if label == load().label:
        return SHIPPED
    earlier = SHIPPED.parent.glob("coefficients-*.npz")
    return next((p for p in earlier if p.stem == f"coefficients-{label}"), None)


def load(path: str | Path | None = None) -> Coefficients:
    """Read the file ``path`` that ``gapk calibrate`` wrote; by default, the shipped one."""
    path = Path(path or SHIPPED).expanduser().resolve()
    if not path.is_file():
        raise InputError(f"The coefficients file {path} does not exist.")
    return _load(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=8)
def _load(path: Path, _modified: int) -> Coefficients:
    try:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        about = json.loads(str(arrays.pop("about")))
        if about["format"] > FORMAT:
            raise ValueError(f"it has format {about['format']}: upgrade gapk-theory")
        coefficients = Coefficients(about, arrays)
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is not a usable coefficients file: {error}"
        ) from error
    return coefficients

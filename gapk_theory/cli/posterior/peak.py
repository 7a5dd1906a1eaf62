"""Load a Cobaya input, and find its best fit with Cobaya's own minimiser."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
from cobaya.log import LoggedError
from cobaya.model import Model, get_model
from cobaya.sampler import get_sampler
from cobaya.yaml import InputSyntaxError, yaml_load_file

from ...core.arrays import Array
from ...core.errors import InputError, check_choice

# What only a run reads.
_OF_A_RUN = (
    "sampler",
    "post",
    "output",
    "resume",
    "force",
    "minimize",
    "test",
    "debug",
)


@contextmanager
def reporting(what: str) -> Iterator[None]:
    """Turn Cobaya's errors into an `InputError` that begins with ``what``."""
    try:
        yield
    except (LoggedError, InputSyntaxError, yaml.YAMLError, UnicodeDecodeError) as error:
        raise InputError(f"{what}: {error}") from None


def read_input(path: Path, packages_path: str | None) -> tuple[dict[str, Any], Path]:
    """Return the model's part of the input at ``path``, and the prefix for what is written.

    ``packages_path`` is Cobaya's data folder, or None for its usual one.
    """
    with reporting(f"Cannot read {path}"):
        info = yaml_load_file(str(path))
    if not (isinstance(info, Mapping) and info.get("likelihood")):
        raise InputError(f"{path} is not an input for Cobaya: it has no likelihood.")
    output = info.get("output")
    named = isinstance(output, str) and output and not output.endswith("/")
    model = {key: value for key, value in info.items() if key not in _OF_A_RUN}
    if packages_path:
        model["packages_path"] = packages_path
    return model, Path(str(output) if named else path.stem)


def model_of(info: Mapping[str, Any]) -> Model:
    """Return the quiet model of an input ``info``."""
    with reporting("Cannot load the input"):
        return get_model(deepcopy(dict(info)), debug=logging.ERROR)


def centre(model: Model, changes: Mapping[str, Any]) -> Array:
    """Return the middle of each ``ref`` of ``model``, but for ``changes`` by name."""
    names = list(model.parameterization.sampled_params())
    if not names:
        raise InputError("The input samples no parameter.")
    point = []
    for reference, prior in zip(model.prior.ref_pdf, model.prior.pdf, strict=True):
        if hasattr(reference, "median"):
            point.append(reference.median())
        else:
            point.append(
                prior.median()
                if reference is None or np.isnan(reference)
                else reference
            )
    for name, value in changes.items():
        check_choice("sampled parameter", name, names)
        low, high = model.prior.pdf[names.index(name)].support()
        if isinstance(value, str) or not low <= value <= high:
            raise InputError(
                f"{name} must be within its prior, {low:g} to {high:g}, not {value!r}."
            )
        point[names.index(name)] = value
    return np.array(point, float)


class Minimum(NamedTuple):
    """The best fit.

    Attributes:
        point: The sampled parameters there.
        chi2: -2 ln of the likelihood times the prior.
    """

    point: Array
    chi2: float


def minimum(model: Model, covariance: Array | None = None) -> Minimum:
    """Maximise the posterior of ``model``; a ``covariance`` of it helps the minimiser."""
    names = list(model.parameterization.sampled_params())
    options: dict[str, Any] = {"seed": 1, "override_bobyqa": {"rhoend": 0.003}}
    if covariance is not None:
        options |= {"covmat": covariance, "covmat_params": names}
    with reporting("The minimiser failed"):
        sampler = get_sampler({"minimize": options}, model)
        sampler.run()
    best = sampler.products()["minimum"]
    return Minimum(np.array([best[name] for name in names]), 2 * best["minuslogpost"])

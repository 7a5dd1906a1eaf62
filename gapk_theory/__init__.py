"""Genetic-algorithm formulas in place of CLASS and CAMB.

Lengths are in Mpc and wavenumbers in 1/Mpc. Names load when they are first used, so
that the Python interface never waits for Cobaya.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .core.errors import DomainError, InputError

__version__ = "0.2.0"

_MODULES = {
    "background.cosmology": ["Cosmology"],
    "background.domain": ["Domain"],
    "spectra.gravity": ["add_gravity"],
    "spectra.gravity.base": ["ModifiedGrowth", "Deformation", "GravityParameter"],
    "engine.inputs": ["cosmology_from"],
    "engine.api": [
        *("linear_power", "no_wiggle_power", "nonlinear_power"),
        *("growth_factor", "growth_rate"),
        *("sigma_r", "sigma8", "fsigma8", "hu_sawicki_boost", "in_domain"),
        *("hubble", "comoving_distance", "transverse_distance", "angular_distance"),
        *(
            "luminosity_distance",
            "density_fraction",
            "drag_horizon",
            "derived_parameter",
        ),
    ],
    "engine.cmb_api": ["cmb_spectra", "lensing_potential"],
    "engine.derivatives": ["jacobian"],
    "ccl": ["to_pyccl"],
    "classy.interface": ["Class", "CosmoComputationError", "CosmoSevereError"],
    "cobaya.theory": ["GAPk"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = ["DomainError", "InputError", *_HOMES]

if TYPE_CHECKING:
    from .background.cosmology import Cosmology  # noqa: F401
    from .background.domain import Domain  # noqa: F401
    from .ccl import to_pyccl  # noqa: F401
    from .classy.interface import Class, CosmoComputationError, CosmoSevereError  # noqa: F401
    from .cobaya.theory import GAPk  # noqa: F401
    from .engine.api import *  # noqa: F403
    from .engine.cmb_api import cmb_spectra, lensing_potential  # noqa: F401
    from .engine.derivatives import jacobian  # noqa: F401
    from .engine.inputs import cosmology_from  # noqa: F401
    from .spectra.gravity import add_gravity  # noqa: F401
    from .spectra.gravity.base import Deformation, GravityParameter, ModifiedGrowth  # noqa: F401


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})


def get_cobaya_class() -> type:
    """Let a Cobaya input name the theory as plain ``gapk_theory``."""
    return __getattr__("GAPk")

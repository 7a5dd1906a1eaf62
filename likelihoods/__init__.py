"""BAO clustering likelihoods: multipoles of the correlation function and of P(k).

Scales are in Mpc/h and h/Mpc. Names load when they are first used, so that Cobaya is
imported for its own likelihood classes only.
"""

from importlib import import_module
from typing import Any

from .surveys import SURVEYS

_MODULES = {
    "prediction": ["Prediction", "predict", "predict_with_class"],
    "template": ["Template"],
    "options": ["make_options", "survey_options"],
    "parameters": ["nuisance_parameters", "derived_parameters"],
    "fit": ["MultipoleFit"],
    "mock": ["make_mock"],
    "cmb_prior": ["compressed_cmb"],
    "cobaya_likelihoods": ["CorrelationMultipoles", "PowerMultipoles", *SURVEYS],
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

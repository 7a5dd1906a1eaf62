"""The choices that hold for a whole run."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from ..background.domain import Domain
from ..core.errors import InputError, check_choice
from ..formulas.coefficients import Coefficients, load
from ..formulas.models import (
    MODELS,
    STANDARD_ATOMS,
    STANDARD_RADIATION,
    max_redshift,
    spectrum_domain,
)
from ..formulas.weights import Residual
from ..spectra.gravity import gravity_named
from ..spectra.gravity.base import Gravity

SOUND_HORIZONS = ("integral", "ga", "eisenstein_hu")
DIALECTS = ("class", "camb")
DARK_ENERGIES = ("ppf", "fluid")

_GA_HORIZON = Domain(
    "sound_horizon: ga",
    {
        "omega_b": (0.016, 0.03),
        "omega_b + omega_cdm": (0.05, 0.25),
        "m_nu": (0.0, 0.15),
        "T_cmb": (2.725, 2.726),
        **STANDARD_RADIATION,
        **STANDARD_ATOMS,
    },
)
_BASELINE_HORIZON = Domain(
    "sound_horizon: eisenstein_hu", {"T_cmb": (2.72, 2.73), **STANDARD_ATOMS}
)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to compute.

    Attributes:
        model: One of `MODELS`.
        gravity: The name of a model of gravity.
        sound_horizon: One of `SOUND_HORIZONS`.
        coefficients: A file from ``gapk calibrate``, in place of the shipped one.
        cmb_coefficients: Likewise for the CMB, from ``gapk calibrate cmb``.
        dialect: Whose definitions of r_d, YHe and fsigma8 to follow.
        dark_energy: How its perturbations evolve: one of `DARK_ENERGIES`.
        neutrino_fluid: Whether CLASS's dialect follows that code's default
            approximation of massive neutrinos as a fluid. CAMB's never does.
        synchronous_matter: Whether CLASS's dialect gives matter's density in the
            synchronous gauge, as CAMB's always does, and not in the comoving one.
        reionised: False for CLASS's `reio_none`, which leaves the baryons cold.
        gravity_model: The model that ``gravity`` names.
        fits: The coefficients, loaded.
        residual: Those of their weights that these choices use.
        spectrum_domains: The limits on anything made from a spectrum.
        horizon_domain: Those on r_d.
    """

    model: str = "extended"
    gravity: str = "gr"
    sound_horizon: str = "integral"
    coefficients: str | Path | None = None
    cmb_coefficients: str | Path | None = None
    dialect: str = "class"
    dark_energy: str = "ppf"
    neutrino_fluid: bool = True
    synchronous_matter: bool = False
    reionised: bool = True
    gravity_model: Gravity = field(init=False, repr=False, compare=False)
    fits: Coefficients = field(init=False, repr=False, compare=False)
    residual: Residual = field(init=False, repr=False, compare=False)
    spectrum_domains: tuple[Domain, ...] = field(init=False, repr=False, compare=False)
    horizon_domain: Domain = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        check_choice("model", self.model, MODELS)
        check_choice("dark_energy", self.dark_energy, DARK_ENERGIES)
        check_choice("sound_horizon", self.sound_horizon, SOUND_HORIZONS)
        check_choice("dialect", self.dialect, DIALECTS)
        fits = load(self.coefficients)
        gravity = gravity_named(self.gravity)
        background = (gravity.domain,) if gravity.domain else ()
        closed = {"ga": _GA_HORIZON, "eisenstein_hu": _BASELINE_HORIZON}
        residual = fits.weights.residual(
            self.dialect, self.neutrino_fluid, self.synchronous_matter
        )
        vars(self).update(
            gravity_model=gravity,
            fits=fits,
            residual=residual if self.reionised else replace(residual, heated=False),
            spectrum_domains=(*background, spectrum_domain(self.model, fits)),
            horizon_domain=closed.get(
                self.sound_horizon, fits.domains[f"{self.dialect}_horizon"]
            ),
        )

    def check_redshift(self, z_max: float) -> None:
        """Raise `InputError` if the model has no spectrum at ``z_max``."""
        if z_max > (limit := max_redshift(self.model, self.fits)):
            raise InputError(
                f"z = {z_max:g} is outside the domain of the {self.model} "
                f"spectrum: 0 to {limit:g}."
            )

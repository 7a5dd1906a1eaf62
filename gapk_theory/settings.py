"""The choices that hold for a whole run."""

from dataclasses import dataclass, field
from pathlib import Path

from .coefficients import Coefficients, load
from .domain import Domain
from .errors import InputError, check_choice
from .gravity import GRAVITIES
from .models import MAX_Z, MODELS, STANDARD_ATOMS, STANDARD_RADIATION, spectrum_domain

SOUND_HORIZONS = ("integral", "ga", "eisenstein_hu")
DIALECTS = ("class", "camb")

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
_FLAT_LCDM = Domain(
    "gravity: hu_sawicki, which has a flat LCDM background",
    {
        "Omega_k": (0.0, 0.0),
        "w0": (-1.0, -1.0),
        "wa": (0.0, 0.0),
        "Omega_m": (0.0, 1.0),
    },
)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How to compute.

    Attributes:
        model: One of `MODELS`.
        gravity: One of `GRAVITIES`.
        sound_horizon: One of `SOUND_HORIZONS`.
        coefficients: A file from ``gapk calibrate``, in place of the shipped one.
        dialect: Whose definitions of r_d, YHe and fsigma8 to follow.
        fits: The coefficients, loaded.
        spectrum_domains: The limits on anything made from a spectrum.
        horizon_domain: Those on r_d.
    """

    model: str = "extended"
    gravity: str = "gr"
    sound_horizon: str = "integral"
    coefficients: str | Path | None = None
    dialect: str = "class"
    fits: Coefficients = field(init=False, repr=False, compare=False)
    spectrum_domains: tuple[Domain, ...] = field(init=False, repr=False, compare=False)
    horizon_domain: Domain = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        check_choice("model", self.model, MODELS)
        check_choice("gravity", self.gravity, GRAVITIES)
        check_choice("sound_horizon", self.sound_horizon, SOUND_HORIZONS)
        check_choice("dialect", self.dialect, DIALECTS)
        fits = load(self.coefficients)
        background = (_FLAT_LCDM,) if self.gravity == "hu_sawicki" else ()
        closed = {"ga": _GA_HORIZON, "eisenstein_hu": _BASELINE_HORIZON}
        vars(self).update(
            fits=fits,
            spectrum_domains=(*background, spectrum_domain(self.model, fits)),
            horizon_domain=closed.get(self.sound_horizon, fits.domains["horizon"]),
        )

    def check_redshift(self, z_max: float) -> None:
        """Raise `InputError` if the model has no spectrum at ``z_max``."""
        if z_max > (limit := MAX_Z[self.model]):
            raise InputError(
                f"z = {z_max:g} is outside the domain of the {self.model} "
                f"spectrum: 0 to {limit:g}."
            )

"""What CLASS and CAMB each assume, require and reject, beyond their names."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ..background.cosmology import Cosmology
from ..core.errors import InputError, UnphysicalError, check_choice
from .names import NAMES
from .species import camb_neutrinos, class_neutrinos

_STANDARD = Cosmology()
# CLASS's neutrino fluid, from this k tau on, is as near the exact solution as is its
# hierarchy of 17 multipoles.
_LATE_FLUID = 100.0
_CLASS_FLUID, _NO_FLUID = 2, 3


class Dialect:
    """CLASS's conventions, which `Camb` overrides.

    In its methods, ``p`` holds inputs by their keys in `NAMES`.

    Attributes:
        defaults: For each quantity that may be left out, its key and value, where
            they are not `Cosmology`'s. CLASS fixes Omega, not Omega h^2.
        neutrinos: Turns ``p`` and h into `Cosmology`'s keywords for neutrinos.
    """

    defaults: Mapping[str, tuple[str, Any]] = {
        "expansion rate": ("h", _STANDARD.h),
        "baryon density": ("Omega_b", _STANDARD.omega_b / _STANDARD.h**2),
        "dark matter density": ("Omega_cdm", _STANDARD.omega_cdm / _STANDARD.h**2),
    }
    neutrinos = staticmethod(class_neutrinos)

    def choices(
        self, p: Mapping[str, Any], keys: Collection[str], ignored: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Check a run's inputs, and return the fields of `Settings` that they choose.

        Args:
            p: The inputs that are fixed.
            keys: The keys of all inputs.
            ignored: The settings that `RULINGS` accepts, by name.
        """
        if p.get("Omega_Lambda", 0) != 0:
            raise InputError(
                "Dark energy fills what the other densities leave. Omega_Lambda can only "
                "be fixed to 0, which makes it a fluid with w0_fld and wa_fld."
            )
        if "Omega_Lambda" not in keys and ("w0" in keys or "wa" in keys):
            raise InputError(
                "In CLASS's dialect, w0_fld and wa_fld need Omega_Lambda: 0."
            )
        varying = p.get("varying", "none")
        if not varying.startswith("instant"):
            options = ("none", "instantaneous")
            check_choice("varying_fundamental_constants", varying, options)
            if "varying_alpha" in keys:
                raise InputError(
                    "varying_alpha needs varying_fundamental_constants: instantaneous."
                )
        own_gauge = p.get("own_gauge", "no")
        check_choice(
            "matter_source_in_current_gauge", own_gauge, ("yes", "y", "no", "n")
        )
        if own_gauge[0] == "y" and "new" in str(ignored.get("gauge")).lower():
            raise InputError(
                "gapk_theory has no spectrum in the Newtonian gauge: remove gauge, or "
                "matter_source_in_current_gauge."
            )
        return {
            # CLASS reads any other word as "no": even True, which YAML makes of a bare yes.
            "dark_energy": "ppf" if p.get("use_ppf", "y")[:1] == "y" else "fluid",
            "neutrino_fluid": self._has_neutrino_fluid(p, keys),
            "reionised": str(ignored.get("reio_parametrization")).lower()
            != "reio_none",
            "synchronous_matter": own_gauge[0] == "y",
        }

    @staticmethod
    def _has_neutrino_fluid(p: Mapping[str, Any], keys: Collection[str]) -> bool:
        kind = p.get("nu_fluid", _CLASS_FLUID)
        massive = p.get("N_ncdm", "N_ncdm" in keys)
        if massive and kind not in (_CLASS_FLUID, _NO_FLUID):
            raise InputError(
                f"gapk_theory does not model ncdm_fluid_approximation = {kind:g}: choose "
                f"{_CLASS_FLUID} (CLASS's default) or {_NO_FLUID} (none)."
            )
        return kind != _NO_FLUID and p.get("nu_trigger", 0) < _LATE_FLUID

    def check_inputs(self, p: Mapping[str, Any]) -> None:
        """Raise `UnphysicalError` if the code rejects the inputs ``p`` of a point."""


class Camb(Dialect):
    """CAMB's conventions."""

    defaults = {  # noqa: RUF012
        "range of H0": ("H0_range", (10.0, 100.0)),
        "baryon density": ("omega_b", 0.022),
        "dark matter density": ("omega_cdm", 0.12),
        "amplitude": ("A_s", 2e-9),
        "tilt": ("n_s", 0.96),
        "reionisation": ("z_reio", 10.0),
        "dark energy model": ("de_model", "fluid"),
    }
    neutrinos = staticmethod(camb_neutrinos)

    def choices(
        self, p: Mapping[str, Any], keys: Collection[str], ignored: Mapping[str, Any]
    ) -> dict[str, Any]:
        """See `Dialect.choices`."""
        if not any(key in keys for key in ("h", "thetastar", "cosmomc_theta")):
            raise InputError(
                "CAMB's dialect needs one of H0, thetastar and cosmomc_theta."
            )
        if len(p.get("H0_range", ())) != 2:
            raise InputError("theta_H0_range must be two numbers, such as [20, 100].")
        model = p["de_model"].removeprefix("darkenergy")
        check_choice("dark_energy_model", model, ("fluid", "ppf"))
        return {"dark_energy": model, "neutrino_fluid": False}

    def check_inputs(self, p: Mapping[str, Any]) -> None:
        """Check ``p`` as do ``set_cosmology`` and ``DarkEnergy.validate_params``."""
        today = p.get("w0", -1.0)
        early = today + p.get("wa", 0.0)
        if early > 0:
            raise UnphysicalError(
                f"w + wa = {early:g}: CAMB has no w > 0 early.", "w + wa <= 0"
            )
        crosses = min(today, early) < -1 - 1e-6 and max(today, early) > -1 + 1e-6
        if crosses and p["de_model"].endswith("fluid"):
            raise UnphysicalError(
                "A fluid cannot cross w = -1: set dark_energy_model: ppf.",
                "no crossing of w = -1",
            )
        if 0 < p.get("h", 1) < 0.01:
            raise UnphysicalError(
                f"H0 = {100 * p['h']:g} is below 1; it is in km/s/Mpc.", "H0 >= 1"
            )


#: The conventions of each dialect.
CONVENTIONS = {"class": Dialect(), "camb": Camb()}


def dialect_of(names: Iterable[str], chosen: str | None = None) -> str | None:
    """Return the dialect of some inputs, or None if both codes know them all.

    Args:
        names: The inputs' names.
        chosen: The dialect that the user has named, if any.

    Raises:
        InputError: If they mix the two.
    """
    evidence = {NAMES[n].dialect: n for n in sorted(names, reverse=True) if n in NAMES}
    evidence.pop(None, None)
    if chosen is not None:
        check_choice("dialect", chosen, CONVENTIONS)
        evidence[chosen] = f"dialect: {chosen}"
    if len(evidence) > 1:
        raise InputError(
            f"'{evidence['class']}' is CLASS's, but '{evidence['camb']}' is CAMB's. "
            "The two have different defaults: use the names of one code only."
        )
    return next(iter(evidence), None)

"""Boxes in parameter space, and seeded samples of them."""

import math
import zlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count, islice
from typing import Any

import numpy as np
from scipy.stats import qmc

from ..background.cosmology import Cosmology
from ..core.constants import EV_PER_OMEGA_NU, N_EFF_PER_MASSIVE, OMEGA_PHOTONS
from ..core.errors import InputError
from ..formulas.thermal import in_class_bbn_table

Range = tuple[float, float]
Parameters = dict[str, Any]

_MAX_DRAWS_EACH = 200


@dataclass(frozen=True)
class Box:
    """A region of parameter space.

    Attributes:
        ranges: Limits of `Cosmology` fields, or of omega_m, Omega_m and Omega_b.
        logarithmic: The names that are sampled evenly in their logarithm.
        sometimes: For a name, the share of the draws in which it leaves its default.
        splits: The ways to share out the mass: numbers of equal masses, or 0 for
            three unequal ones.
        max_baryon_fraction: The limit of omega_b / (omega_b + omega_cdm).
        early_dark_energy: Limits of its share of the density at recombination.
    """

    ranges: Mapping[str, Range]
    logarithmic: tuple[str, ...] = ()
    sometimes: Mapping[str, float] = field(default_factory=dict)
    splits: tuple[int, ...] = (1,)
    max_baryon_fraction: float = 1.0
    early_dark_energy: Range = (0.0, 1e-3)

    def sample(self, size: int, seed: int, label: str) -> list[Parameters]:
        """Draw `Cosmology` arguments. A larger sample begins with the smaller one.

        Args:
            size: How many cosmologies to return.
            seed: Of the random numbers.
            label: Each has its own stream, so training and test sets never meet.
        """
        rng = np.random.default_rng([seed, zlib.crc32(label.encode())])
        draws = islice(self._draws(rng), _MAX_DRAWS_EACH * (size + 10))
        points = list(islice(filter(self._allows, draws), size))
        if len(points) < size:
            raise InputError(
                "Hardly any of the ranges has a big bang, with w0 + wa < 0 and dark "
                "energy under 0.1% of the density at recombination."
            )
        return points

    def without(self, name: str) -> "Box":
        """Return the box with the parameter ``name`` left at its default."""
        return replace(
            self,
            ranges={key: span for key, span in self.ranges.items() if key != name},
            sometimes={key: s for key, s in self.sometimes.items() if key != name},
        )

    def _draws(self, rng: np.random.Generator) -> Iterator[Parameters]:
        halton = qmc.Halton(len(self.ranges), rng=rng)
        for _ in count():
            for unit in halton.random(256):
                point = dict(zip(self.ranges, unit.tolist(), strict=True))
                yield self._arguments(point, rng)

    def _arguments(self, unit: Parameters, rng: np.random.Generator) -> Parameters:
        p: Parameters = {}
        for name, (low, high) in self.ranges.items():
            if name in self.logarithmic:
                p[name] = low * (high / low) ** unit[name]
            else:
                p[name] = low + (high - low) * unit[name]
        if "Omega_b" in p:
            p["omega_b"] = p.pop("Omega_b") * p["h"] ** 2
        if "Omega_m" in p:
            omega_nu = p.get("m_nu", 0.0) / EV_PER_OMEGA_NU
            p["omega_m"] = p.pop("Omega_m") * p["h"] ** 2 - omega_nu
        if "omega_m" in p:
            p["omega_cdm"] = p.pop("omega_m") - p["omega_b"]
        has_bbn = in_class_bbn_table(p)
        for name, share in self.sometimes.items():
            if rng.random() > share and (name != "YHe" or has_bbn):
                del p[name]
        if not has_bbn:
            p.setdefault("YHe", 0.25)
        if "m_nu" in p:
            room = p.get("N_eff", 3.044) / N_EFF_PER_MASSIVE
            split = int(rng.choice(self.splits))
            if split == 0 and room >= 3:
                p["mass_fractions"] = tuple(rng.dirichlet([1, 1, 1]).tolist())
            else:
                p["nu_degeneracy"] = min(float(split or 1), room)
        return p

    def _allows(self, p: Parameters) -> bool:
        cosmo = Cosmology(**p)
        if cosmo.omega_b > self.max_baryon_fraction * cosmo.omega_cb:
            return False
        # A rough background is enough to tell which points have a big bang.
        a = np.geomspace(1 / 1100, 1, 200)
        matter = cosmo.omega_cb + cosmo.m_nu / EV_PER_OMEGA_NU
        curvature = cosmo.Omega_k * cosmo.h**2
        dark = (cosmo.h**2 - matter - curvature) * np.exp(
            -3 * (1 + cosmo.w0 + cosmo.wa) * np.log(a) - 3 * cosmo.wa * (1 - a)
        )
        rest = matter / a**3 + 1.7 * OMEGA_PHOTONS / a**4
        total = rest + curvature / a**2 + dark
        low, high = self.early_dark_energy
        share = abs(dark[0]) / total[0] if (total > 0).all() else math.inf
        return bool(low <= share <= high and cosmo.w0 + cosmo.wa < 0)


_PRIMORDIAL = {"n_s": (0.9, 1.0), "A_s": (1.5e-9, 2.5e-9)}
_LATE = {"h": (0.4, 1.0), "Omega_k": (-0.3, 0.3), "w0": (-3.0, 1.0), "wa": (-3.0, 2.0)}
_ATOMS = {"YHe": (0.18, 0.32), "varying_alpha": (0.95, 1.05), "T_cmb": (2.65, 2.8)}
_SOUND_HORIZON = {
    "omega_b": (0.005, 0.06),
    "omega_cdm": (0.001, 0.99),
    "m_nu": (0.0, 5.0),
    "N_eff": (1.0, 7.0),
    "z_reio": (4.0, 30.0),
    **_LATE,
    **_ATOMS,
}
_USUALLY_STANDARD = {"m_nu": 0.8, "YHe": 0.5, "varying_alpha": 0.5, "T_cmb": 0.3}

BOXES = {
    # Table 1 of the spectrum paper.
    "paper": Box(
        {
            "h": (0.65, 0.75),
            "omega_b": (0.0214, 0.0234),
            "omega_m": (0.13, 0.15),
            **_PRIMORDIAL,
        }
    ),
    # That of Sui et al. 2024.
    "survey": Box(
        {
            "h": (0.61, 0.73),
            "Omega_b": (0.04, 0.06),
            "Omega_m": (0.24, 0.40),
            "n_s": (0.92, 1.0),
            "m_nu": (0.0, 0.15),
            "w0": (-1.3, -0.7),
            "wa": (-0.7, 0.5),
        },
        splits=(1, 3),
    ),
    "wide": Box(
        {
            "h": (0.5, 0.95),
            "omega_b": (0.010, 0.033),
            "omega_cdm": (0.04, 0.45),
            "n_s": (0.8, 1.2),
            "m_nu": (0.0, 1.0),
            "w0": (-2.0, -0.35),
            "wa": (-2.5, 0.3),
            "Omega_k": (-0.1, 0.1),
            "N_eff": (3.044, 4.5),
        },
        splits=(1, 3),
    ),
    # Everything for which the extended model gives a spectrum.
    "domain": Box(
        {
            "omega_b": (0.008, 0.06),
            "omega_cdm": (0.03, 0.75),
            "m_nu": (0.0, 1.5),
            "N_eff": (1.0, 7.0),
            "n_s": (0.8, 1.2),
            **_LATE,
            **_ATOMS,
        },
        logarithmic=("omega_b", "omega_cdm"),
        sometimes=_USUALLY_STANDARD,
        splits=(1, 1, 1, 2, 3, 3, 3, 0),
        max_baryon_fraction=0.5,
    ),
    # Everything for which r_d and theta are given: evenly in the densities, evenly in
    # their logarithms, and with early dark energy.
    **{
        name: Box(
            _SOUND_HORIZON,
            logarithmic=logarithmic,
            sometimes={**_USUALLY_STANDARD, "z_reio": 0.6},
            splits=(1, 2, 3, 0),
            early_dark_energy=early,
        )
        for name, logarithmic, early in [
            ("horizon", (), (0.0, 0.2)),
            ("horizon_log", ("omega_b", "omega_cdm"), (0.0, 0.2)),
            ("horizon_early", ("omega_b", "omega_cdm"), (0.005, 0.25)),
        ]
    },
}
# The domain of spectra again, with early and late reionisation in half of the draws.
BOXES["whole"] = replace(
    BOXES["domain"],
    ranges={**BOXES["domain"].ranges, "z_reio": _SOUND_HORIZON["z_reio"]},
    logarithmic=(*BOXES["domain"].logarithmic, "z_reio"),
    sometimes={**_USUALLY_STANDARD, "z_reio": 0.5},
)

"""The runs of CLASS and CAMB from which the shipped coefficients are fitted and tested."""

import math
from dataclasses import replace

from ..background.domain import EARLY_DARK_ENERGY
from ..formulas.models import STANDARD_ATOMS, STANDARD_RADIATION
from .boxes import BOXES, Box
from .ridge import MIN_RUNS
from .runs import Sample

#: Most runs stop at this wavenumber, in 1/Mpc; the few that reach the domain's end cost
#: 8 times as much. CLASS goes a step past its limit, so its full runs need no margin.
K_MAX, K_MAX_DEEP, K_MAX_FULL = 10.0, 110.0, 100.0
#: Early times need no more than this from CLASS, since CAMB's runs give the rest.
K_MAX_EARLY = 3.0


def camb_sample(name: str, box: Box, size: int, k_max: float = K_MAX) -> Sample:
    """Return a sample of CAMB's runs.

    Args:
        name: The sample's. If it starts with "test" and w0 varies, it has fluids too.
        box: Where it is drawn, but for ``varying_alpha``, which CAMB lacks.
        size: The number of runs.
        k_max: In 1/Mpc. The runs are full unless it is `K_MAX`.
    """
    return Sample(
        name,
        box.without("varying_alpha"),
        size,
        k_max,
        code="camb",
        full=k_max != K_MAX,
        fluids=name.startswith("test") and "w0" in box.ranges,
    )


def for_box(role: str, box: Box, size: int) -> dict[str, Sample]:
    """Return the samples of a user's own ``box``, by name.

    Args:
        role: "train" or "test".
        box: The ranges.
        size: The number of CLASS's ordinary runs; the other samples follow from it.
    """
    least = MIN_RUNS if role == "train" else 1

    def share(part: float) -> int:
        return max(math.ceil(size * part), least)

    return _named(
        role,
        Sample(f"{role}_box", box, size, K_MAX),
        Sample(f"{role}_box_deep", box, share(1 / 25), K_MAX_DEEP),
        Sample(f"{role}_box_early", box, share(1 / 3), K_MAX_EARLY, full=True),
        camb_sample(f"{role}_camb_box_early", box, share(3), K_MAX_EARLY),
        camb_sample(f"{role}_camb_box_deep", box, share(1 / 2), K_MAX_DEEP),
    )


def _named(role: str, *samples: Sample) -> dict[str, Sample]:
    return {sample.name.removeprefix(f"{role}_"): sample for sample in samples}


TRAINING = _named(
    "train",
    Sample("train_horizon", BOXES["horizon"], 600),
    Sample("train_horizon_log", BOXES["horizon_log"], 1200),
    Sample("train_horizon_early", BOXES["horizon_early"], 200),
    Sample("train_paper", BOXES["paper"], 60, K_MAX),
    Sample("train_survey", BOXES["survey"], 120, K_MAX),
    Sample("train_wide", BOXES["wide"], 200, K_MAX),
    Sample("train_domain", BOXES["domain"], 220, K_MAX),
    Sample("train_whole_early", BOXES["whole"], 360, K_MAX_EARLY, full=True),
    Sample("train_whole_deep", BOXES["whole"], 60, K_MAX_FULL, full=True),
    Sample("train_survey_deep", BOXES["survey"], 3, K_MAX_FULL, full=True),
    camb_sample("train_camb_paper", BOXES["paper"], 60),
    camb_sample("train_camb_survey", BOXES["survey"], 350),
    camb_sample("train_camb_wide", BOXES["wide"], 600),
    camb_sample("train_camb_whole", BOXES["whole"], 800),
    camb_sample("train_camb_whole_early", BOXES["whole"], 700, K_MAX_EARLY),
    camb_sample("train_camb_survey_deep", BOXES["survey"], 30, K_MAX_DEEP),
    camb_sample("train_camb_whole_deep", BOXES["whole"], 350, K_MAX_DEEP),
)
TESTING = _named(
    "test",
    Sample("test_horizon", BOXES["horizon"], 300),
    Sample("test_horizon_log", BOXES["horizon_log"], 300),
    Sample("test_horizon_early", BOXES["horizon_early"], 50),
    Sample("test_paper", BOXES["paper"], 60, K_MAX),
    Sample("test_survey", BOXES["survey"], 60, K_MAX),
    Sample("test_wide", BOXES["wide"], 100, K_MAX),
    Sample("test_whole_deep", BOXES["whole"], 104, K_MAX_FULL, seed=2, full=True),
    # A fluid's sound waves make CLASS slow at high k, where it changes nothing.
    Sample("test_whole_fluid", BOXES["whole"], 30, 1.0, full=True, fluids=True),
    Sample(
        "test_wide_exact",
        BOXES["wide"],
        10,
        K_MAX_EARLY,
        settings={"ncdm_fluid_approximation": 3},
    ),
    camb_sample("test_camb_paper", BOXES["paper"], 60),
    camb_sample("test_camb_survey", BOXES["survey"], 100),
    camb_sample("test_camb_wide", BOXES["wide"], 100),
    replace(
        camb_sample("test_camb_whole_deep", BOXES["whole"], 120, K_MAX_DEEP), seed=2
    ),
)

_HORIZON = BOXES["horizon"].ranges
_SPECTRUM = BOXES["domain"].ranges
#: The limits within which the shipped formulas are used.
DOMAINS = {
    "horizon": {
        **{name: _HORIZON[name] for name in ("omega_b", "omega_cdm", "m_nu", "N_eff")},
        **{name: _HORIZON[name] for name in ("YHe", "varying_alpha", "T_cmb")},
        "z_reio": (0.0, _HORIZON["z_reio"][1]),
        EARLY_DARK_ENERGY: BOXES["horizon"].early_dark_energy,
    },
    "extended": {
        **{name: span for name, span in _SPECTRUM.items() if name != "n_s"},
        "heaviest neutrino": (0.0, 1.01 * _SPECTRUM["m_nu"][1]),
        "baryon fraction": (0.0, BOXES["domain"].max_baryon_fraction),
        EARLY_DARK_ENERGY: BOXES["domain"].early_dark_energy,
    },
    "closed_form": {
        "omega_b": (0.015, 0.032),
        "omega_cdm": (0.07, 0.25),
        "m_nu": (0.0, 0.15),
        "T_cmb": (2.72, 2.73),
        **STANDARD_RADIATION,
        "N_eff": (2.0, 5.0),
        **STANDARD_ATOMS,
    },
}

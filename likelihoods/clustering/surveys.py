"""Ready-made data sets: their settings, addresses, hashes and citations.

To add one, add an entry to `SURVEYS`. Both samplers then know it by its key.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gapk_theory import InputError

from .overlap import SDSS_LRG, Galaxies
from .published import GITHUB, Published


@dataclass(frozen=True, kw_only=True)
class Survey(Published):
    """A data set, with the options of its published fit.

    Attributes:
        statistic: "xi" or "pk".
        options: In file names, "{binning}" stands for one of the ``binnings``.
        values: The published values of the boss recipe's fixed parameters.
        binnings: In how many ways the same measurement is published.
        galaxies: Those that it measures, so that none is counted twice.
        truth: For a mock, the values that made it, by their usual names.
    """

    statistic: str = "xi"
    options: Mapping[str, Any]
    values: Mapping[str, float] = field(default_factory=dict)
    binnings: int = 1
    galaxies: Sequence[Galaxies] = ()
    truth: Mapping[str, float] = field(default_factory=dict)

    def settings(self, binning: int = 0) -> dict[str, Any]:
        """Return the options for one ``binning``, counted from 0."""
        if isinstance(binning, bool) or binning not in range(self.binnings):
            raise InputError(
                f"binning must be 0 to {self.binnings - 1}, not {binning!r}."
            )
        options = dict(self.options)
        options["data"] = [
            name.format(binning=int(binning)) for name in options["data"]
        ]
        options["covariance"] = options["covariance"].format(binning=int(binning))
        return options

    def files(self) -> list[str]:
        """Return the names of its files, for every binning."""
        return [
            name
            for options in map(self.settings, range(self.binnings))
            for name in (*options["data"], options["covariance"], options.get("window"))
            if name
        ]


_SDSS = {"fiducial": "boss", "n_mocks": 1000, "reconstruction": "iso", "ells": [0, 2]}


def _boss(number: int, z: float, span: tuple[float, float], sha256: str) -> Survey:
    def name(content: str) -> str:
        stem = f"Ross_2016_COMBINEDDR12_zbin{number}_{content}"
        return stem + "_post_recon_bincent{binning}.dat"

    poles = ("monopole", "quadrupole")
    return Survey(
        description=f"BOSS DR12 xi at z = {z}, after reconstruction.",
        references=["Ross:2017"],
        folder="boss_dr12_xi",
        address=f"{GITHUB}/ashleyjross/BAOfit/6557eefb380eeb06d69429efdab1e08ad4b364e5"
        "/exampledata/Ross_2016_COMBINEDDR12",
        options=_SDSS
        | {
            "data": [name(f"correlation_function_{pole}") for pole in poles],
            "covariance": name("covariance_monoquad"),
            "z": z,
            "suffix": f"_z{number}",
        },
        sha256=sha256,
        binnings=5,
        galaxies=[Galaxies(SDSS_LRG, *span)],
    )


_EBOSS = _SDSS | {"z": 0.698, "suffix": "_lrg"}
#: The ready-made data sets, by the names that users give.
SURVEYS = {
    "boss_dr12_xi_z1": _boss(
        1,
        0.38,
        (0.2, 0.5),
        "8dfa810a57c1248f9c2c58860538a7cf7589e154c8ba32a2eb068ab0e30f3462",
    ),
    "boss_dr12_xi_z2": _boss(
        2,
        0.51,
        (0.4, 0.6),
        "77de4c035c3ef1dbed45eaf29f56445b0c06b2d602a89b1dddfe0eb8dd0498f5",
    ),
    "boss_dr12_xi_z3": _boss(
        3,
        0.61,
        (0.5, 0.75),
        "59cc55b8e8575281c4bc4c4b74cfc5e1dad51f46c541c9fe9682b8063278ef4d",
    ),
    "eboss_dr16_lrg_xi": Survey(
        description="eBOSS DR16 LRG xi, after reconstruction.",
        references=["Bautista:2021"],
        sha256="ab1d725fdbd7df6ccc34c74b71dd2761e96536efe8238473b6f0ac3a95939aa4",
        folder="eboss_dr16_lrg_xi",
        address="https://svn.sdss.org/public/data/eboss/DR16cosmo/tags/v1_0_1"
        "/dataveccov/lrg_elg_qso/LRG_xi",
        options=_EBOSS
        | {
            "data": ["Data_LRGxi_NGCSGC_0.6z1.0_postrecon.txt"],
            "covariance": "Covariance_LRGxi_NGCSGC_0.6z1.0_postrecon.txt",
        },
        values={"beta": 0.35, "sigma_par": 7.31, "sigma_perp": 5.53, "sigma_s": 0.0},
        galaxies=[Galaxies(SDSS_LRG, 0.6, 1.0)],
    ),
    "eboss_dr16_lrg_pk": Survey(
        description="eBOSS DR16 LRG P(k), after reconstruction.",
        references=["Gil-Marin:2020"],
        sha256="23ecc37f03d6f784b3f9e9b07f54283cea00f5359d6880e338b5badd19690c88",
        statistic="pk",
        folder="eboss_dr16_lrg_pk",
        address=f"{GITHUB}/julianbautista/baopy/0cbb07ca6930067c763069c25f6647aa7c37cd8a"
        "/examples/DR16_eBOSS_LRG",
        options=_EBOSS
        | {
            "data": ["Correlations_data_NGCSGC_postrecon.ecsv"],
            "covariance": "ezmock_LRGpCMASS_NGCSGC_recon_covariance.ecsv",
            "window": "Window_NGCSGC_public.txt",
        },
        values={"beta": 0.35, "sigma_par": 7.0, "sigma_perp": 2.0, "sigma_s": 0.0},
        galaxies=[Galaxies(SDSS_LRG, 0.6, 1.0)],
    ),
    "mock_xi": Survey(
        description="A noise-free xi from CLASS, in GR; its file says how it was made.",
        references=["Blas:2011rf"],
        options={
            "data": ["mock_xi.txt"],
            "covariance": "mock_xi_covariance.txt",
            "z": 0.8,
            "fiducial": "boss",
            "reconstruction": "sym",
        },
        truth={
            **{"H0": 67.36, "h": 0.6736, "omega_cdm": 0.12, "omega_b": 0.02237},
            **{"Omega_m": 0.31519, "bias": 2.0, "gamma_MG": 0.0},
        },
    ),
}


def galaxies_in(files: Iterable[Path]) -> list[Galaxies]:
    """Return the galaxies that data ``files`` measure, if they have a survey's names."""
    names = {file.name for file in files}
    return [
        galaxies
        for survey in SURVEYS.values()
        if names.intersection(survey.files())
        for galaxies in survey.galaxies
    ]

"""A Gaussian prior that stands in for the CMB, since GAPk gives no C_ell."""

from typing import Any

import numpy as np
from cobaya.likelihood import Likelihood

#: The mean and covariance of (theta*, omega_b, omega_b + omega_cdm), as the DESI DR2
#: analysis uses them (arXiv:2503.14738). theta* is CAMB's.
MEAN = np.array([0.01041027, 0.02223208, 0.14207901])
COVARIANCE = 1e-9 * np.array(
    [
        [0.006621, 0.12444, -1.1929],
        [0.12444, 21.344, -94.001],
        [-1.1929, -94.001, 1488.4],
    ]
)
_PRECISION = np.linalg.inv(COVARIANCE)


class compressed_cmb(Likelihood):
    """
    The early-universe CMB prior on theta*, omega_b and omega_b + omega_cdm of DESI DR2
    (arXiv:2503.14738). It assumes standard physics before recombination.
    """

    type = "CMB"
    speed: float = 50_000

    def get_requirements(self) -> dict[str, None]:
        return dict.fromkeys(("thetastar", "ombh2", "omch2"))

    def logp(self, **_: Any) -> float:
        theta, omega_b, omega_cdm = self.provider.get_param(
            ["thetastar", "ombh2", "omch2"]
        )
        # CAMB takes theta* as an input, but gives 100 theta* as a result.
        theta = theta if "thetastar" in self.input_params else theta / 100
        miss = np.array([theta, omega_b, omega_b + omega_cdm]) - MEAN
        return -0.5 * miss.dot(_PRECISION).dot(miss)

"""A bad set-up stops MontePython with our message."""

import re

import pytest
from montepython_runs import H0, derived, fixed, param
from montepython_worker import ON_CLASS

CURVATURE = {"Omega_k": [0, -0.1, 0.1, 0.01, 1, "cosmo"]}
F_R = {"gravity": "hu_sawicki", "fR0": 1e-5, "output": "mPk"}
NAN = "data.parameters['M'] = [float('nan'), None, None, 0, 1, 'nuisance']"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (param(["hst"], H0, {"omega_cdn": 0.1}), "Did you mean 'omega_cdm'"),
        (param(["hst"], H0 | derived("sigma_8")), "no derived parameter 'sigma_8'"),
        (param(["hst"], H0, {"model": "best"}), "Unknown model 'best'"),
        (param(["hst"], H0, {}, ON_CLASS), "two theories"),
        (param(["bao"], H0, {"omega_b": 2.2}), "cannot move.*omega_b"),
        (param(["bao"], derived("rs_d"), {"omega_b": 2.2}), "cannot move.*omega_b"),
        (param(["absolute_M"], H0, {}, NAN), "not NaN"),
        (param(["hst"], CURVATURE, F_R), "cannot move.*Omega_k"),
        (param(["mock_xi"], CURVATURE, F_R), "cannot move.*Omega_k"),
        (param(["gunn_peterson"], H0), "no thermal history"),
        (param(["mock_xi"], {}, {}, "mock_xi.gravty = 'gr'"), "Did you mean 'gravity'"),
        (param(["mock_xi"], H0, F_R, "mock_xi.gravity = 'deformation'"), "twice"),
        (param(["mock_xi"], {"bias": fixed(2)}), "role 'nuisance'"),
        (param(["mock_xi"], {"k_MG": fixed(1, role="nuisance")}), "No likelihood uses"),
        (param(["PowerMultipoles"]), "'data' is missing"),
        (param(["gaussian_priors"], H0, {}, "gaussian_priors.h = (1, 1)"), "sampled"),
        (param(["cobaya_bao"], H0), "one option"),
        (
            param(["cobaya_bao"], H0, {}, "cobaya_bao.likelihoods = ['H0.riess2020']"),
            "not one of",
        ),
        (
            param(["cobaya_bao"], H0, {}, "cobaya_bao.likelihoods = ['bao.x']"),
            "cannot load",
        ),
    ],
    ids=lambda value: "" if "\n" in value else value,
)
def test_a_bad_set_up_stops_with_our_message(runs, text, message):
    assert re.search(message, runs(text, "-N 20000").error)


def test_overlapping_galaxies_are_refused(runs, packages):
    runs.environment = {"COBAYA_PACKAGES_PATH": packages}
    assert (
        "share galaxies" in runs(param(["boss_dr12_xi_z3", "bao_boss_dr12"], H0)).error
    )

"""MontePython's likelihoods and ours, on the formulas and on CLASS."""

import json

import numpy as np
import pytest
from montepython_runs import H0, NEUTRINO, ROOT, derived, fixed, param
from montepython_worker import HOOK, ON_CLASS

from gapk_likelihoods.clustering.published import OWN_DATA
from gapk_likelihoods.clustering.surveys import SURVEYS
from gapk_theory.cli.chains import montepython as chains

REFERENCE = ROOT.parent / "shared/reference/montepython_loglkl.json"
STOCK = json.loads(REFERENCE.read_text())["likelihoods"] if REFERENCE.exists() else {}
WEAK_LENSING = ("CFHTLens_correlation", "kv450_cf_likelihood_public")


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, case in STOCK.items()
        if case["runs_on_numpy_2_4_scipy_1_17"] or name in WEAK_LENSING
    ],
)
def test_stock_likelihoods_match_class(runs, name):
    case = STOCK[name]
    # This likelihood keeps a fiducial spectrum under the working directory.
    (runs.folder / "data/sdss_lrgDR7").mkdir(parents=True)
    nuisance = {n: fixed(v, role="nuisance") for n, v in case["nuisance"].items()}
    arguments = case["cosmo_arguments"]
    text = param([name], H0 | nuisance, arguments, *case["param_file_options"])
    text = text.replace("[68, ", "[67.36, ").replace("data.cosmo_arguments['h']", "#")
    found = runs.point(text, old_numpy=name in WEAK_LENSING)[0]
    print(f"{name}: {found - case['minus_loglkl']:+.4f}")
    tolerance = 0.3 if "non linear" in arguments else 0.05
    assert found == pytest.approx(case["minus_loglkl"], abs=tolerance)


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("yaml/montepython/*.param")), ids=lambda path: path.stem
)
def test_examples_run_and_equal_their_cobaya_twins(runs, packages, path):
    from cobaya import get_model
    from cobaya.yaml import yaml_load_file

    runs.environment = {"COBAYA_PACKAGES_PATH": packages}
    outcome = runs(path.read_text(), "-N 120")
    assert (outcome.error, outcome.theory) == ("", "gapk_theory")
    chain = chains.load(runs.folder / "out", 0.0)
    assert chain.numrows > 5
    if path.stem.startswith("stock"):
        return
    model = get_model(
        yaml_load_file(str(ROOT / f"yaml/{path.stem}.yaml")), packages_path=packages
    )
    sampled = list(model.parameterization.sampled_params())
    assert set(sampled) == set(chain.paramNames.getRunningNames())
    for name, bounds in zip(sampled, model.prior.bounds(), strict=True):
        ours = chain.ranges.getLower(name), chain.ranges.getUpper(name)
        assert [b if np.isfinite(b) else None for b in bounds] == pytest.approx(ours)
    offsets = []
    for row, minus_loglike in zip(chain.samples[-5:], chain.loglikes[-5:], strict=True):
        values = dict(zip(chain.paramNames.list(), row, strict=True))
        result = model.logposterior({name: values[name] for name in sampled})
        offsets.append(result.logpost + minus_loglike)
        for name, value in zip(
            model.parameterization.derived_params(), result.derived, strict=True
        ):
            assert name.startswith("chi2") or values[name] == pytest.approx(value, 1e-5)
    # The priors' normalisation remains. The two ask for P on different wavenumbers.
    assert np.ptp(offsets) < 0.01


@pytest.mark.parametrize("name", ["fake_planck_bluebook", "fake_planck_realistic"])
def test_mock_planck_agrees_with_class_on_a_fiducial_of_its_own(runs, name):
    found = []
    for hook, options in ((HOOK, ""), (ON_CLASS, "--conf class.conf")):
        own = f"{name}.fiducial_file = '{runs.folder / str(len(found))}'"
        arguments = NEUTRINO | {"tau_reio": 0.055, "omega_b": 0.0224, "omega_cdm": 0.12}
        text = param([name], H0, arguments, own, hook=hook)
        assert "fiducial" in runs(text, f"-f 0 {options}", f"first{len(found)}").error
        moved = text.replace("[68, ", "[68.3, ")
        found.append(
            runs.point(moved, f"-N 1 -f 0 {options}", f"second{len(found)}")[0]
        )
    assert found[1] > 3 and found[0] == pytest.approx(found[1], abs=0.3)


def test_our_likelihoods_run_on_real_class(runs):
    parameters = H0 | {"gamma_MG": [0.3, -0.5, 1.0, 0.2, 1, "nuisance"]}
    options = ["mock_xi.fit = 'cosmology'", "mock_xi.gravity = 'deformation'"]
    ours = runs.point(param(["mock_xi"], parameters, {}, *options), name="ours")
    text = param(["mock_xi"], parameters, {}, *options, hook=ON_CLASS)
    theirs = runs.point(text, "-N 1 -f 0 --conf class.conf")
    assert ours[3] == 0.3
    assert ours[0] == pytest.approx(theirs[0], abs=0.05)
    assert ours[1:] == pytest.approx(theirs[1:], 1e-4)


def test_own_data_take_options_and_priors(runs):
    options = SURVEYS["mock_xi"].settings() | {"path": str(OWN_DATA), "suffix": "_a"}
    lines = [f"CorrelationMultipoles_a.{n} = {v!r}" for n, v in options.items()]
    prior = "CorrelationMultipoles_a.nuisance = {'bias': {'mean': 1.9, 'sigma': 0.05}}"
    scaled = {"bias_a": [20, 5, 50, 1, 0.1, "nuisance"]}
    own = runs.point(param(["CorrelationMultipoles_a"], scaled, {}, *lines, prior))
    ready_made = runs.point(param(["mock_xi"]), name="ready")
    assert own[0] == pytest.approx(ready_made[0] + 2, abs=1e-3)


@pytest.mark.parametrize("hook", [HOOK, ON_CLASS], ids=["gapk", "class"])
@pytest.mark.parametrize(
    ("name", "row", "check"),
    [
        ("omega_m", fixed(15, 0.01), 0.15 / 0.68**2),
        ("Omega_m", fixed(0.28), 0.28),
    ],
)
def test_matter_densities_are_those_that_were_sampled(runs, hook, name, row, check):
    parameters = H0 | {"omega_b": fixed(2.237, 0.01), name: row}
    other = "Omega_m" if name == "omega_m" else "omega_m"
    text = param(["hst"], parameters | derived(other), NEUTRINO, hook=hook)
    found = runs.point(text, "-N 1 -f 0 --conf class.conf")[-1]
    assert found / (0.68**2 if other == "omega_m" else 1) == pytest.approx(check, 1e-5)


def test_s8_is_that_which_was_sampled(runs):
    densities = {"omega_b": fixed(2.237, 0.01), "omega_cdm": fixed(0.13)}
    parameters = H0 | densities | {"S_8": fixed(0.77)} | derived("Omega_m", "sigma8")
    *_, omega_m, sigma8 = runs.point(param(["hst"], parameters, NEUTRINO))
    assert sigma8 * (omega_m / 0.3) ** 0.5 == pytest.approx(0.77, 1e-5)


def test_stock_habits_are_understood(runs):
    parameters = {
        "100*theta_s": [1.0418, None, None, 1e-3, 1, "cosmo"],
        "M_tot_NH": fixed(0.12),
        "ln10^{10}A_s": fixed(3.0),
    }
    arguments = {"N_ncdm": 3, "N_ur": " 0.00441 ", "k_pivot": 0.05, "omega_b": 0.0224}
    arguments |= {"omega_cdm": 0.12, "tau_reio": 0.06}
    table = "data.cosmo_arguments['sBBN file'] = data.path['cosmo']+'/bbn/sBBN.dat'"
    names = derived("theta_s_100", "m_ncdm_tot", "A_s")
    found = runs.point(param(["hst"], parameters | names, arguments, table))
    assert found[-3:] == pytest.approx([1.0418, 0.12, np.exp(3) * 1e-10], 2e-4)

"""MontePython's chains: restarts, the domain's limits, and released folders."""

import re
import shutil
import subprocess
import sys
import time

import numpy as np
import pytest
from montepython_runs import H0, ROOT, derived, param
from montepython_worker import HOOK

from gapk_theory import InputError, montepython
from gapk_theory.cli import main
from gapk_theory.cli.chains import montepython as chains
from gapk_theory.cli.chains.reading import read_run
from gapk_theory.cli.chains.verification import verify
from gapk_theory.formulas import coefficients


def test_a_killed_run_restarts_on_the_formulas(runs, checkout):
    (runs.folder / "run.param").write_text(param(["bao_boss_dr12"], H0))
    program = [sys.executable, "-B", checkout / "montepython/MontePython.py", "run"]
    # The .conf names a working CLASS, to which nothing may fall back.
    options = "-p run.param -o out -N 10000000 --silent --conf class.conf".split()
    with subprocess.Popen(
        [*program, *options], cwd=runs.folder, stdout=subprocess.DEVNULL
    ) as process:
        try:
            while not any(
                p.stat().st_size > 3000 for p in runs.folder.glob("out/*.txt")
            ):
                assert process.poll() is None
                time.sleep(0.05)
        finally:
            process.kill()
    (killed,), before = runs.folder.glob("out/*.txt"), runs.table()
    log = (runs.folder / "out/log.param").read_text()
    assert f"coefficients set-{coefficients.load().label}" in log
    assert "gapk_theory" in log.splitlines()[0]
    outcome = runs.command(f"-r out/{killed.name} -N 300 --conf class.conf")
    assert (outcome.error, outcome.theory) == ("", "gapk_theory")
    after = runs.table()
    assert len(after) > len(before) + 20
    np.testing.assert_array_equal(after[: len(before)], before)
    assert (runs.folder / "out/log.param").read_text() == log


def test_a_restart_keeps_the_parameters_that_a_likelihood_added(runs):
    text = param(["mock_xi"], H0 | derived("rs_d"), {}, "mock_xi.fit = 'cosmology'")
    assert not runs(text, "-N 100").error
    (first,), before = runs.folder.glob("out/*.txt"), runs.table()
    assert not runs.command(f"-r out/{first.name} -N 100").error
    assert len(runs.table()) > len(before)
    names = chains.load(runs.folder / "out", 0.0).paramNames.list()
    assert names[:4] == ["H0", "bias", "rdrag", "alpha_par"]


def test_other_coefficients_cannot_join_a_chain(runs):
    shipped, path = coefficients.load(), runs.folder / "mine.npz"
    shipped.save(path)
    text = param(["hst"], H0, {"coefficients": "mine.npz"})
    assert not runs(text, "-N 20").error
    arrays = shipped.arrays | {"growth_weights": 2 * shipped.arrays["growth_weights"]}
    coefficients.Coefficients(shipped.about, arrays).save(path)
    assert "was made with coefficients" in runs(text, "-N 20").error


def test_no_route_changes_the_theory_silently(runs):
    text = param(["hst"], H0)
    later_path = text + f"data.path['cosmo'] = {str(runs.folder / 'class')!r}\n"
    assert runs(later_path).theory == "gapk_theory"
    # A later run in the same process, without our line, is CLASS's.
    plain = text.replace(HOOK, "")
    assert runs(plain, "-N 1 --conf class.conf", "plain").theory == "classy"
    log = runs.folder / "plain/log.param"
    log.write_text(log.read_text() + HOOK + "\n")
    assert "names no coefficients" in runs.command("-o plain -N 1").error
    log = runs.folder / "out/log.param"
    log.write_text(log.read_text().replace(HOOK, ""))
    assert "Could not find any" in runs.command("-o out -N 1 --conf class.conf").error
    (runs.folder / "hook.conf").write_text(HOOK.removeprefix("data.") + "\n")
    assert "belongs in" in runs(plain, "-N 1 --conf hook.conf", "conf").error


def test_install_outside_montepython_is_an_error():
    with pytest.raises(InputError, match=r"\.param file"):
        montepython.install()


def test_points_outside_the_domain_are_rejected_and_counted(runs):
    parameters = {"omega_b": [0.0224, 0.001, 0.1, 0.002, 1, "cosmo"]}
    prior = "gaussian_priors.omega_b = (0.0224, 0.0002)"
    arguments = {"model": "published", "omega_cdm": 0.12}
    text = param(["gaussian_priors"], parameters | derived("sigma8"), arguments, prior)
    outcome = runs(text, "-N 1500 --update 0")
    assert not outcome.error
    assert int(re.search(r"Rejected (\d+) of .* omega_b", outcome.output)[1]) > 300
    table = runs.table()
    assert len(table) > 30 and table[:, 1].max() < 15
    assert 0.0214 <= table[:, 2].min() < table[:, 2].max() <= 0.0234


def test_a_run_of_distances_alone_has_no_limits(runs):
    text = param(["cosmic_clocks_2016"], H0, {"omega_b": 0.3, "omega_cdm": 0.001})
    assert runs.point(text)[0] < 1e3


def test_a_posterior_cut_by_a_limit_stops_the_run_for_good(runs, capsys):
    parameters = {"omega_b": [2.28, 0.1, 10, 0.04, 0.01, "cosmo"]}
    prior = "gaussian_priors.omega_b = (0.0233, 0.0004)"
    arguments = {"model": "published", "omega_cdm": 0.12, "output": "mPk"}
    text = param(["gaussian_priors"], parameters, arguments, prior)
    outcome = runs(text, "-N 20000 --update 0")
    assert "cut by a limit of the formulas, omega_b <= 0.0234" in outcome.error
    assert runs.table()[:, 0].sum() < 10000
    (chain,) = runs.folder.glob("out/*.txt")
    reweighted = text.replace("['gaussian_priors']", "['gaussian_priors', 'hst']")
    for outcome in [
        runs.command(f"-r out/{chain.name} -N 10"),
        runs.command("-o out -N 10"),
        runs.command("-o out -N 1 -m Der --Der-target-folder der --Der-param-list h"),
        runs(reweighted, "-N 1 -m IS --IS-starting-folder out", "reweighted"),
    ]:
        assert re.search("cannot be continued.*omega_b <= 0.0234", outcome.error)
    assert main(["plot", str(chain)]) == main(["verify", str(chain)]) == 1
    assert "Do not use this chain" in capsys.readouterr().err


def test_a_likelihood_s_own_limit_is_watched(runs):
    lines = [
        "mock_xi.gravity = 'hu_sawicki'",
        "gaussian_priors.log10_fR0 = (-1.9, 0.1)",
    ]
    parameters = {"log10_fR0": [-2.1, -8, 0, 0.05, 1, "nuisance"]}
    text = param(["mock_xi", "gaussian_priors"], parameters, {}, *lines)
    assert "formulas, |fR0| <= 0.01" in runs(text, "-N 4000 --update 0 -f 1").error


@pytest.fixture
def released(runs, checkout):
    """The chain of release 0.1.0, as the folder "out"."""
    source = ROOT / "tests/end_to_end/released/montepython"
    log = shutil.copytree(source, runs.folder / "out") / "log.param"
    log.write_text(log.read_text().replace("CHECKOUT", str(checkout)))
    return log.parent


def test_a_released_chain_restarts_on_its_coefficients_after_a_torn_row(runs, released):
    (chain,), before = released.glob("*.txt"), runs.table()
    chain.write_text(chain.read_text() + "2  1.25\t6.7")
    outcome = runs.command(f"-r out/{chain.name} -N 60")
    assert not outcome.error and "coefficients set-3fcba30a4953" in outcome.output
    after = np.loadtxt(max(released.glob("*__1.txt"), key=lambda p: p.stat().st_size))
    np.testing.assert_array_equal(after[: len(before)], before)
    assert len(after) > len(before)
    # With no jump, a restart evaluates its last point again.
    chain.write_text("1  " + "\t".join(map(str, before[-1, 1:])) + "\n")
    assert not runs.command(f"-r out/{chain.name} -N 1 -f 0").error
    (again,) = released.glob("*_401__1.txt")
    assert np.loadtxt(again)[-1, 1:] == pytest.approx(
        before[-1, 1:], rel=1e-6, abs=3e-5
    )


def test_a_released_chain_gains_derived_parameters(runs, released):
    options = "-o out -N 1 -m Der --Der-target-folder more --Der-param-list sigma8 h"
    assert not runs.command(options).error
    old, new = chains.load(released, 0.0), chains.load(runs.folder / "more", 0.0)
    assert new["h"] == pytest.approx(old["H0"] / 100, 1e-6)
    assert 0.75 < new.mean("sigma8") < 0.9
    for name in old.paramNames.list():
        np.testing.assert_array_equal(new[name], old[name])


def test_a_released_chain_is_reweighted(runs, released):
    log = (released / "log.param").read_text()
    text = re.sub(r"data\.coefficient_set.*", "gaussian_priors.H0 = (68, 1)", log)
    text = text.replace("['mock_xi']", "['mock_xi', 'gaussian_priors']")
    outcome = runs(text, "-N 1 -m IS --IS-starting-folder out", "more")
    assert not outcome.error and "coefficients set-3fcba30a4953" in outcome.output
    old, new = runs.table(), runs.table("more")
    factors = np.exp(-0.5 * (old[:, 2] - 68) ** 2)
    assert new[:, 0] == pytest.approx(old[:, 0] * factors, 1e-3)
    assert new[:, 2:] == pytest.approx(old[:, 2:], 3e-6)


def test_chains_are_verified(runs, released, checkout):
    def compared(name):
        run = read_run(runs.folder / name)
        return verify(run, 3, runs.pool.map, str(checkout))

    log = released / "log.param"
    log.write_text(log.read_text().replace(str(checkout), "/moved"))
    found = compared("out")
    assert {"H0", "Omega_m", "alpha_par"} <= found.shifts.keys()
    assert not (found.unchecked or found.failures(0.05))
    parameters = {"log10_fR0": [-5, -7, -3, 0.5, 1, "cosmo"]} | derived("sigma8", "S8")
    for model, passes in {"extended": True, "bbks": False}.items():
        arguments = {"gravity": "hu_sawicki", "model": model, "output": "mPk"}
        assert not runs(param(["hst"], parameters, arguments), "-N 100", model).error
        assert (not compared(model).failures(0.05)) == passes


def test_covariance_updates_still_work(runs):
    prior = "gaussian_priors.H0 = (68, 2)"
    text = param(["gaussian_priors"], {"H0": [68, 40, 100, 0.5, 1, "cosmo"]}, {}, prior)
    assert not runs(text, "-N 1").error
    # MontePython updates only while its chains disagree: R - 1 from 0.4 to 3.
    other = np.random.default_rng(1).normal(73, 2, 4000)
    rows = np.c_[np.ones(4000), np.zeros(4000), other]
    np.savetxt(runs.folder / "out/2000-01-01_4000__1.txt", rows)
    outcome = runs.command("-o out -N 6000")
    assert not outcome.error
    assert 4 < np.loadtxt(runs.folder / "out/out.covmat") < 25
    (chain,) = runs.folder.glob("out/*_6000__1.txt")
    text = chain.read_text()
    assert "update proposal" in text
    # Analyses go on in a long chain, but at growing intervals.
    assert len(text) > 50_000
    assert 10 < outcome.output.count("Computing mean values") < 6000 / 50

"""`gapk fisher` and `gapk profile`, on posteriors whose answers are known."""

from pathlib import Path

import numpy as np
import pytest
from cobaya import run
from cobaya.yaml import yaml_dump_file, yaml_load_file
from hypothesis import given, settings
from hypothesis import strategies as st

from gapk_theory.cli import main
from gapk_theory.cli.posterior.curvature import Priors, curvature

# x = 1 +- 0.1, and y = 2 x +- 0.01.
RIDGE = "lambda x, y: -((x - 1) / 0.1) ** 2 / 2 - ((y - 2 * x) / 0.01) ** 2 / 2"


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(likelihood, **changes):
    params = {name: {"prior": {"min": -5, "max": 5}, "ref": 1.5} for name in "xy"}
    yaml_dump_file(
        "toy.yaml", {"likelihood": {"toy": likelihood}, "params": params | changes}
    )
    return "toy.yaml"


def errors_in(path):
    rows = [
        line.split()
        for line in Path(path).read_text().splitlines()[1:]
        if line[0] != "#"
    ]
    return {row[0]: (float(row[1]), float(row[2])) for row in rows}


@settings(max_examples=25)
@given(seed=st.integers(0, 1000), count=st.integers(1, 6))
def test_any_gaussian_is_recovered(seed, count):
    rng = np.random.default_rng(seed)
    scales, turn = (
        10 ** rng.uniform(-9, 3, count),
        np.linalg.qr(rng.normal(size=(count, count)))[0],
    )
    root = scales[:, None] * turn * 10 ** rng.uniform(-3, 0, count)
    priors = Priors(-50 * scales, 50 * scales, 29 * scales)

    def posterior(x):
        return np.array([-np.sum(np.linalg.solve(root, x) ** 2) / 2])

    found = curvature(posterior, root @ rng.normal(size=count), priors, 0.1)
    np.testing.assert_allclose(found.errors, np.linalg.norm(root, axis=1), rtol=1e-5)
    assert not len(found.free)


def test_errors_ellipses_and_a_covmat_that_cobaya_starts_from():
    assert main(["fisher", write(RIDGE, both={"derived": "lambda x, y: x + y"})]) == 0
    found = errors_in("toy_fisher.txt")
    expected = [(1, 0.1), (2, np.hypot(0.2, 0.01)), (3, np.hypot(0.3, 0.01))]
    np.testing.assert_allclose(
        [found[n] for n in ("x", "y", "both")], expected, rtol=2e-3
    )
    assert Path("toy_fisher.png").stat().st_size > 10_000
    mcmc = {"covmat": "toy_fisher.covmat", "max_samples": 5, "seed": 1}
    _, sampler = run(yaml_load_file("toy.yaml") | {"sampler": {"mcmc": mcmc}}, debug=40)
    assert sampler.proposer.get_covariance()[0, 1] == pytest.approx(0.02, rel=1e-3)
    assert main(["fisher", "toy.yaml"]) == 2


@pytest.mark.parametrize(
    ("likelihood", "words"),
    [
        (
            "lambda x, y: -((x + y) / 0.1) ** 2",
            "SINGULAR: the data do not curve the posterior in a combination of x, y",
        ),
        (
            "lambda x, y: -((x - 1.5) / 0.1) ** 2 + 0 * y",
            "SINGULAR: the data do not curve the posterior in y.",
        ),
        ("lambda x, y: -abs(x - 1.5) / 0.1 - (y - 1.5) ** 2", "UNSTABLE"),
    ],
)
def test_a_bad_matrix_is_called_so(likelihood, words, capsys):
    assert main(["fisher", write(likelihood), "--at"]) == 1
    assert words in capsys.readouterr().out
    assert np.linalg.eigvalsh(np.loadtxt("toy_fisher.covmat")).min() > 0


def test_the_stairs_of_a_tabulated_likelihood_are_stridden_over():
    stairs = (
        "lambda x, y: -50 * (round(x / 0.003) * 0.003) ** 2 - 5000 * (y - 2 * x) ** 2"
    )
    assert main(["fisher", write(stairs), "--at", "x=0.1", "y=0.2"]) == 0
    assert errors_in("toy_fisher.txt")["x"][1] == pytest.approx(0.1, rel=0.05)


def test_a_best_fit_on_a_priors_end_is_measured_from_inside(capsys):
    assert (
        main(["fisher", write(RIDGE, x={"prior": {"min": 1.05, "max": 3}, "ref": 1.2})])
        == 0
    )
    assert "x is within one sigma of its prior's end" in capsys.readouterr().out
    assert errors_in("toy_fisher.txt")["x"] == pytest.approx((1.05, 0.1), rel=2e-3)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fisher", "--at", "z=1"], "sampled parameter"),
        (["fisher", "--at", "x=9"], "within its prior"),
        (["fisher", "--step", "0"], "--step"),
        (["profile", "both"], "is derived"),
        (["profile", "x", "--range", "0", "9"], "within the prior"),
    ],
)
def test_a_wrong_request_is_named(words, message, capsys):
    assert (
        main([words[0], write(RIDGE, both={"derived": "lambda x: x"}), *words[1:]]) == 2
    )
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("text", ["params: [", "- a list", "params: {x: 1}"])
def test_a_file_that_is_no_input_is_named(text, capsys):
    Path("bad.yaml").write_text(text)
    assert main(["fisher", "bad.yaml"]) == 2
    assert "bad.yaml" in capsys.readouterr().err


def test_a_profile_follows_a_curved_ridge_and_counts_a_gaussian_prior(capsys):
    curved = "lambda x, y: -((x - 1) / 0.1) ** 2 / 2 - ((y - x**2) / 0.02) ** 2 / 2"
    prior = {"prior": {"dist": "norm", "loc": 1, "scale": 0.1}, "ref": 1.1}
    assert main(["profile", write(curved, x=prior), "x", "-n", "7", "-j", "1"]) == 0
    x, change = np.loadtxt("toy_profile_x.txt").T
    np.testing.assert_allclose(change, 2 * ((x - 1) / 0.1) ** 2, atol=2e-3)
    low, high = (
        capsys.readouterr().out.partition("68%: ")[2].split("\n")[0].split(" < x < ")
    )
    assert (float(low), float(high)) == pytest.approx(
        (1 - 0.0707, 1 + 0.0707), abs=1e-3
    )
    assert Path("toy_profile_x.png").stat().st_size > 10_000

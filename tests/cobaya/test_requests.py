"""What one likelihood gets does not depend on what else is requested."""

import numpy as np
import pytest
from cobaya.log import LoggedError
from helpers import asks, error, evaluated, model_of
from hypothesis import given, settings
from hypothesis import strategies as st

from gapk_theory import cosmology_from, linear_power

CAMB = {"H0": 68, "ombh2": 0.0224, "omch2": 0.12, "As": 2.1e-9, "ns": 0.965}
K = np.geomspace(2e-4, 0.9, 40)


def providers(*needs, **options):
    """Return what each likelihood reads from, and then the pooled provider."""
    likelihoods = {f"asks{i}": asks(**need) for i, need in enumerate(needs)}
    model = model_of(CAMB, likelihood=likelihoods, **options)
    assert np.isfinite(model.logposterior({}).logpost)
    return [*(like.provider for like in model.likelihood.values()), model.provider]


@pytest.mark.parametrize("nonlinear", [False, True])
@pytest.mark.parametrize("gap", [0.0, 1e-12, 1e-6])
def test_redshifts_that_nearly_coincide(nonlinear, gap):
    needs = [
        {"Pk_interpolator": {"z": z, "k_max": 2, "nonlinear": nonlinear}}
        for z in (np.linspace(0, 2, 21), np.array([0.3, 0.7, 1.2]) + gap)
    ]
    options = {"extra_args": {"halofit_version": "takahashi"}}
    *together, pooled = providers(*needs, **options)
    z = np.linspace(0, 1.2, 50)

    def read(provider):
        return provider.get_Pk_interpolator(nonlinear=nonlinear).P(z, K)

    for need, provider in zip(needs, together, strict=True):
        assert np.array_equal(read(provider), read(providers(need, **options)[0]))
        assert error(read(pooled), read(provider)) < 2e-4


@settings(max_examples=15)
@given(
    st.lists(st.floats(0, 3), min_size=1, max_size=4),
    st.lists(st.sampled_from([1e-16, 1e-12, 1e-8, 1e-6, 1e-4, 1e-3]), max_size=3),
)
def test_one_request_with_redshifts_that_nearly_coincide(z, gaps):
    z = [*z, *(x + gap for x in z for gap in gaps)]
    request = {"z": z, "k_max": 1, "nonlinear": False}
    provider = providers({"Pk_interpolator": request, "Pk_grid": request})[0]
    between = np.linspace(0, max(z), 30)
    exact = linear_power(cosmology_from(CAMB), K, between, dialect="camb")
    found = provider.get_Pk_interpolator(nonlinear=False).P(between, K)
    assert error(found, exact) < 2e-4
    assert set(z) <= set(provider.get_Pk_grid(nonlinear=False)[1])


def test_another_k_max_or_radius_changes_nothing():
    mine = {
        "Pk_interpolator": {"z": [0, 1], "k_max": 1.5},
        "Pk_grid": {"z": [0.5], "k_max": 1, "nonlinear": False},
        "sigma_R": {"z": [0.5], "R": [8.0, 12.0]},
    }
    other = {
        "Pk_interpolator": {"z": [0.2, 3], "k_max": 50, "nonlinear": [True, False]},
        "sigma_R": {"z": [0.5 + 1e-15, 2], "R": [8.0 + 1e-14, 0.1, 100]},
    }

    def read(provider):
        far = provider.get_Pk_interpolator(extrap_kmax=500).P(0.4, [1.0, 30.0, 400.0])
        return far, *provider.get_Pk_grid(nonlinear=False), *provider.get_sigma_R()

    alone = read(providers(mine)[0])
    for together in (providers(mine, other)[0], providers(other, mine)[1]):
        assert all(map(np.array_equal, read(together), alone))


def test_a_likelihood_cannot_edit_anothers_results():
    need = {"Pk_grid": {"z": [0.5], "k_max": 1}, "sigma_R": {"z": [0], "R": [8]}}
    first, second, _ = providers(need, need)
    for array in (*first.get_Pk_grid(), *first.get_sigma_R()):
        array[...] = -1
    assert all((a >= 0).all() for a in (*second.get_Pk_grid(), *second.get_sigma_R()))


def test_a_sparse_grid_is_interpolated_as_well_as_a_dense_one():
    request = {"z": [0, 3], "k_max": 1, "nonlinear": False}
    provider = providers({"Pk_grid": request}, {"Pk_interpolator": request})[0]
    exact = linear_power(cosmology_from(CAMB), K, 0.8, dialect="camb")
    assert error(provider.get_Pk_interpolator(nonlinear=False).P(0.8, K), exact) < 2e-4
    assert provider.get_Pk_grid(nonlinear=False)[1].tolist() == [0, 3]


def test_amplitudes_are_those_of_the_redshift_that_is_read():
    provider = providers({"sigma8_z": {"z": [0.3, 1]}, "fsigma8": {"z": [0.5]}})[0]
    exact = providers({"sigma8_z": {"z": [0.1 * 3, 0.5]}})[0].get_sigma8_z(
        [0.5, 0.1 * 3]
    )
    assert error(provider.get_sigma8_z([0.5, 0.1 * 3]), exact) < 1e-12
    with pytest.raises(LoggedError, match="outside the domain"):
        provider.get_fsigma8(1e6)


SPECTRUM = {"z": [0], "k_max": 1}


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("Pk_interpolator", SPECTRUM | {"h_units": True}, "h_units: False"),
        ("Pk_grid", SPECTRUM | {"hubble_units": True}, "hubble_units: False"),
        ("Pk_grid", SPECTRUM | {"k_hunit": True}, "k_hunit: False"),
        ("Pk_grid", SPECTRUM | {"non_linear": False}, "Did you mean 'nonlinear'"),
        ("Pk_grid", SPECTRUM | {"only_clustering_species": True}, "only_clustering"),
        ("Pk_grid", SPECTRUM | {"nonlinear": "False"}, "True, False or both"),
        ("Pk_grid", SPECTRUM | {"k_max": float("nan")}, "k = nan"),
        ("Pk_grid", SPECTRUM | {"z": []}, "'z' is empty"),
        ("Pk_grid", {"z": [0]}, "needs the keyword 'k_max'"),
        ("Pk_grid", SPECTRUM | {"vars_pairs": [["delta_tot"]]}, "pairs of names"),
        ("sigma_R", {"z": [0], "R": [8], "nonlinear": True}, "'nonlinear'"),
        ("sigma_R", {"z": [0], "R": [8], "h_units": True}, "h_units: False"),
        ("sigma_R", {"z": 0, "R": 8, "vars_pairs": ["Weyl", "delta_tot"]}, "negative"),
        ("fsigma8", {"z": [0.5], "z_step": 0.01}, "'z_step'"),
        ("sigma8_z", {"z": [0.5], "vars_pairs": ["delta_nonu"] * 2}, "'vars_pairs'"),
        ("Hubble", {"z": [0.5], "units": "1/Mpc"}, "units: km/s/Mpc"),
        ("Hubble", None, "needs the keyword 'z'"),
        ("comoving_radial_distance", {"z": [-1]}, "z = -1"),
    ],
)
def test_a_keyword_that_is_not_honoured_is_refused(name, options, message):
    with pytest.raises(LoggedError, match=message):
        model_of(CAMB, {name: options})


def test_keywords_at_the_values_that_we_serve_are_accepted():
    plain = evaluated(CAMB, {"Pk_grid": SPECTRUM})[0].get_Pk_grid()
    more = SPECTRUM | {"hubble_units": False, "k_hunit": False, "h_units": False}
    assert all(
        map(np.array_equal, evaluated(CAMB, {"Pk_grid": more})[0].get_Pk_grid(), plain)
    )


@pytest.mark.parametrize("z", [np.inf, np.nan, -0.5, 1e300])
def test_a_redshift_off_the_table_is_refused(z):
    names = (
        "Hubble",
        "angular_diameter_distance",
        "comoving_radial_distance",
        "Omega_b",
    )
    provider = evaluated(CAMB, {name: {"z": [1]} for name in names})[0]
    for name in names:
        with pytest.raises(LoggedError, match="not between 0 and"):
            getattr(provider, f"get_{name}")(z)


def test_grouped_bao_rows_follow_edits_of_the_data(packages):
    model = model_of(CAMB, likelihood={"bao.desi_dr2": None}, packages=packages)
    bao = model.likelihood["bao.desi_dr2"]

    def chi2():
        found = -2 * model.loglike({}, cached=False, return_derived=False)
        assert found == pytest.approx(-2 * type(bao).logp(bao), abs=1e-9)
        return found

    assert 5 < chi2() == pytest.approx(chi2(), rel=1e-13)
    rows = zip(bao.data["z"], bao.data["observable"], strict=True)
    bao.data["value"] = [bao.theory_fun(z, kind)[0] for z, kind in rows]
    assert max(chi2(), chi2()) < 1e-12
    bao.data.loc[0, "z"] += 0.01
    assert chi2() == pytest.approx(chi2())
    assert chi2() > 1
    bao.data, bao.invcov = bao.data[1:], bao.invcov[1:, 1:]
    assert max(chi2(), chi2()) < 1e-12
    bao.logpdf = lambda theory: -theory.sum()
    assert 100 < chi2() == pytest.approx(chi2(), rel=1e-13)

import numpy as np
import pytest
from helpers import error
from hypothesis import given, settings
from hypothesis import strategies as st

import gapk_theory as gapk
from gapk_theory import Cosmology, DomainError, InputError
from gapk_theory.background.cosmology import ROW_FIELDS
from gapk_theory.cli import main

K = np.geomspace(1e-3, 5, 7)


def succeeds(function, *arguments, **options):
    try:
        function(*arguments, **options)
    except DomainError:
        return False
    return True


def test_in_domain_never_raises_for_a_point():
    assert gapk.in_domain(Cosmology(w0=[-1, -0.5], wa=[0, 1])).tolist() == [True, False]
    strengths = {"gravity": "hu_sawicki", "fR0": [[1e-5], [0.5]]}
    inside = gapk.in_domain(Cosmology(w0=[-1, -0.9]), **strengths)
    assert inside.tolist() == [[True, False], [False, False]]
    assert gapk.in_domain(Cosmology()) is np.True_


@settings(max_examples=8)
@given(st.integers(0, 2**32), st.sampled_from(["extended", "bbks"]))
def test_in_domain_tells_exactly_what_can_be_computed(seed, model):
    def draw(low, high):
        return rng.uniform(low, high, 90)

    rng = np.random.default_rng(seed)
    cosmo = Cosmology(
        h=draw(0.35, 1.0),
        omega_cdm=draw(0.02, 0.6),
        w0=draw(-2.5, 0.2),
        wa=draw(-2, 1),
        Omega_k=draw(-0.35, 0.3),
        tau_reio=draw(0.01, 0.4),
    )
    spectra = [succeeds(gapk.linear_power, cosmo[i], K, model=model) for i in range(90)]
    assert gapk.in_domain(cosmo, model=model).tolist() == spectra
    horizons = [succeeds(gapk.drag_horizon, cosmo[i]) for i in range(90)]
    assert gapk.in_domain(cosmo, "r_d").tolist() == horizons
    assert 0 < sum(spectra) < 90


def test_the_boost_takes_batches_and_options():
    cosmo, z, strengths = Cosmology(h=[0.65, 0.72]), [0.0, 1.0], [[1e-5], [1e-4], [0.0]]
    boost, rate = gapk.hu_sawicki_boost(cosmo, K, z, strengths, model="closed_form")
    assert boost.shape == rate.shape == (3, 2, 2, len(K))
    options = {"cold": True, "gravity": "hu_sawicki", "fR0": strengths}
    gr = gapk.linear_power(cosmo, K, z, cold=True)
    assert error(boost, gapk.linear_power(cosmo, K, z, **options) / gr) < 1e-3
    gain = gapk.growth_rate(cosmo, K, z, **options) - gapk.growth_rate(
        cosmo, K, z, cold=True
    )
    assert np.abs(rate - gain).max() < 1e-3
    one = gapk.hu_sawicki_boost(cosmo[1], K[3], 1, 1e-4)
    assert one == pytest.approx((boost[1, 1, 1, 3], rate[1, 1, 1, 3]))
    with pytest.raises(InputError, match="gravity"):
        gapk.hu_sawicki_boost(cosmo, K, z, 1e-5, gravity="deformation")
    with pytest.raises(InputError, match="k = -1"):
        gapk.hu_sawicki_boost(cosmo, [-1], z, 1e-5)


@pytest.mark.parametrize("value", ["strong", [1e-5, 1e-4, 1e-3]])
def test_a_bad_parameter_of_gravity_is_named(value):
    with pytest.raises(InputError, match="fR0 must be numbers"):
        gapk.sigma8(Cosmology(h=[0.6, 0.7]), gravity="hu_sawicki", fR0=value)


def test_the_command_follows_the_dialect_and_the_nonlinear_model(tmp_path):
    inputs = {"H0": 68, "ombh2": 0.022, "omch2": 0.12, "mnu": 0.6, "w": -0.7}
    words = [f"{name}={value}" for name, value in inputs.items()]
    table = tmp_path / "power.txt"
    command = ["spectrum", "nonlinear", "-o", str(table), "--cosmology", *words]
    assert main([*command, "halofit_version=takahashi"]) == 0
    k, found = np.loadtxt(table).T
    options = {"dialect": "camb", "dark_energy": "fluid", "method": "halofit"}
    assert (
        error(found, gapk.nonlinear_power(gapk.cosmology_from(inputs), k, **options))
        < 1e-6
    )


@pytest.mark.parametrize("cores", [2, 7, "all"])
def test_more_cores_give_the_same_results_and_errors(cores):
    h, k = np.linspace(0.6, 0.8, 300), np.geomspace(0.01, 5, 20)
    for function in (gapk.linear_power, gapk.nonlinear_power):
        alone = function(gapk.Cosmology(h=h, m_nu=0.06), k)
        shared = function(gapk.Cosmology(h=h, m_nu=0.06), k, cores=cores)
        np.testing.assert_allclose(shared, alone, rtol=1e-12)
    with pytest.raises(gapk.DomainError, match="h = "):
        gapk.sigma8(gapk.Cosmology(h=h + 0.21), cores=cores)


@pytest.mark.parametrize("cores", [0, 1.5, "many", None])
def test_a_wrong_number_of_cores_is_named(cores):
    with pytest.raises(gapk.InputError, match="cores must be"):
        gapk.sigma8(gapk.Cosmology(), cores=cores)


@pytest.mark.parametrize("name", ROW_FIELDS)
@pytest.mark.parametrize("dialect", ["class", "camb"])
def test_neighbours_in_a_batch_share_only_what_they_may(name, dialect):
    given = {"m_nu": 0.1, "w0": -0.9, "YHe": 0.25}
    value = {"tau_reio": 0.05, "z_reio": 8.0}.get(
        name, getattr(gapk.Cosmology(**given), name)
    )
    values = value + (value or 1) * np.array([0, 0.004, 0.004, 0])
    batch = gapk.Cosmology(**given | {name: values})

    def power(cosmo):
        return gapk.linear_power(cosmo, [1e-4, 0.1, 80], [0, 3], dialect=dialect)

    alone = [power(batch[i]) for i in range(len(values))]
    np.testing.assert_allclose(power(batch), alone, rtol=1e-11)


def test_neighbours_with_other_gravity_do_not_share_their_growth():
    def power(fR0):
        return gapk.linear_power(gapk.Cosmology(), 0.3, gravity="hu_sawicki", fR0=fR0)

    assert power([1e-6, 1e-5]) == pytest.approx([power(1e-6), power(1e-5)], rel=1e-11)

"""JAX's transformations give NumPy's values and `jacobian`'s derivatives."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import gapk_likelihoods as likelihoods
import gapk_theory as gapk
import gapk_theory.jax as traced
from gapk_likelihoods.jax import log_likelihood
from gapk_theory.engine import api, cmb_api

K, Z = np.geomspace(0.01, 1, 5), np.array([0.0, 0.7])
CALLS = {
    **dict.fromkeys(("linear_power", "no_wiggle_power", "nonlinear_power"), (K, Z)),
    **dict.fromkeys(("growth_factor", "growth_rate"), (K, Z)),
    **dict.fromkeys(("sigma8", "fsigma8", "hubble", "comoving_distance"), (Z,)),
    **dict.fromkeys(
        ("transverse_distance", "angular_distance", "luminosity_distance"), (Z,)
    ),
    "sigma_r": ([5.0, 12.0], Z),
    "hu_sawicki_boost": (K, Z, 1e-5),
    "density_fraction": ("cdm", Z),
    "drag_horizon": (),
    "derived_parameter": ("age",),
    "cmb_spectra": (30,),
    "lensing_potential": (30,),
}


@pytest.fixture(autouse=True)
def _double_precision():
    before = jax.config.jax_enable_x64
    jax.config.update("jax_enable_x64", True)
    yield
    jax.config.update("jax_enable_x64", before)


def floats(result):
    return [x for x in jax.tree.leaves(result) if x.dtype.kind == "f"]


def same(ours, theirs, rtol=1e-9):
    for a, b in zip(floats(ours), floats(theirs), strict=True):
        np.testing.assert_allclose(
            a, b, rtol=rtol, atol=rtol * abs(b).max(), strict=True
        )


def test_every_function_is_there():
    public = {
        n
        for n in gapk.__all__
        if n[0].islower() and (hasattr(api, n) or hasattr(cmb_api, n))
    }
    assert public == {*CALLS, "in_domain"} and all(
        hasattr(traced, name) for name in public
    )


@pytest.mark.parametrize("name", CALLS)
def test_values_and_derivatives_are_numpys(name):
    def function(h):
        result = getattr(traced, name)(traced.Cosmology(h=h, m_nu=0.06), *CALLS[name])
        return (
            {n: v for n, v in result.items() if n != "ell"}
            if name == "cmb_spectra"
            else result
        )

    own, h = getattr(gapk, name), np.array([0.66, 0.7])
    cosmo = gapk.Cosmology(h=h, m_nu=0.06)
    same(jax.jit(jax.vmap(function))(h), own(cosmo, *CALLS[name]))
    same(
        jax.vmap(jax.jacfwd(function))(h),
        gapk.jacobian(own, cosmo, *CALLS[name], wrt="h"),
        1e-7,
    )


def test_reverse_and_forward_agree_on_a_whole_cosmology_and_an_option():
    def power(cosmo, heat):
        return traced.nonlinear_power(
            cosmo, K, method="hmcode2020_feedback", log10_T_agn=heat
        )

    given = traced.Cosmology(m_nu=0.06, nu_degeneracy=3), 7.9
    forward, reverse = (
        jax.jit(f(power, (0, 1)))(*given) for f in (jax.jacfwd, jax.jacrev)
    )
    same(forward, reverse)
    options = {
        "method": "hmcode2020_feedback",
        "log10_T_agn": 7.9,
        "wrt": ["m_nu", "log10_T_agn"],
    }
    expected = gapk.jacobian(
        gapk.nonlinear_power, gapk.Cosmology(m_nu=0.06, nu_degeneracy=3), K, **options
    )
    same(jnp.stack([reverse[0].m_nu, reverse[1]], -1), expected, 1e-7)


def test_k_and_z_can_be_traced():
    cosmo, plain = traced.Cosmology(), gapk.Cosmology()
    distance = jax.jit(jax.vmap(jax.grad(lambda z: traced.comoving_distance(cosmo, z))))
    same(distance(Z), 1 / gapk.hubble(plain, Z), 1e-5)
    by_k, by_z = jax.jit(
        jax.jacrev(lambda k, z: jnp.log(traced.linear_power(cosmo, k, z)).sum(), (0, 1))
    )(K, Z)
    same(by_z, -2 * gapk.growth_rate(plain, K, Z).sum(axis=1) / (1 + Z), 1e-4)
    ends = np.log([gapk.linear_power(plain, K * (1 + s * 1e-5), Z) for s in (-1, 1)])
    same(by_k, np.diff(ends, axis=0).sum(axis=(0, 1)) / (2e-5 * K), 1e-4)


def test_nested_maps_over_cosmologies_and_redshifts():
    def sigma8(h, z):
        return traced.sigma8(traced.Cosmology(h=h), z)

    h = np.array([0.6, 0.7, 0.8])
    nested = jax.vmap(jax.vmap(sigma8, (None, 0)), (0, None))
    same(jax.jit(nested)(h, Z), gapk.sigma8(gapk.Cosmology(h=h), Z))
    same(
        jax.vmap(traced.sigma8)(traced.Cosmology(h=h)), gapk.sigma8(gapk.Cosmology(h=h))
    )


def test_a_point_outside_the_domain_gives_nan_and_spares_the_others():
    h = jnp.array([0.7, 1.00001, -1.0, jnp.nan, 1.0])
    inside = [True, False, False, False, True]
    both = jax.value_and_grad(lambda h: traced.sigma8(traced.Cosmology(h=h)))
    for result in jax.jit(jax.vmap(both))(h):
        assert jnp.isfinite(result).tolist() == inside
    assert jax.jit(traced.in_domain)(traced.Cosmology(h=h)).tolist() == inside


def test_single_precision_costs_the_derivatives_nothing_more():
    jax.config.update("jax_enable_x64", False)
    slope = jax.jit(jax.grad(lambda h: traced.sigma8(traced.Cosmology(h=h))))(0.7)
    assert slope.dtype == jnp.float32
    assert slope == pytest.approx(
        gapk.jacobian(gapk.sigma8, gapk.Cosmology(h=0.7), wrt="h"), rel=1e-5
    )


def test_a_wrong_set_up_is_named_while_tracing():
    with pytest.raises(gapk.InputError, match="omega_cdm"):
        traced.Cosmology(omega_cmd=0.1)
    with pytest.raises(gapk.InputError, match="outside the domain"):
        jax.jit(lambda h: traced.sigma8(traced.Cosmology(h=h), 1e4))(0.7)
    with pytest.raises(gapk.InputError, match=r"jax\.Cosmology"):
        traced.sigma8(gapk.Cosmology())


def test_the_likelihood_and_its_gradient_are_the_fits():
    options = likelihoods.survey_options("mock_xi", fit="cosmology")
    fit, defaults = (
        likelihoods.MultipoleFit(options),
        likelihoods.nuisance_parameters(options),
    )

    def plain(h, bias):
        fit.set_cosmology(likelihoods.predict(gapk.Cosmology(h=h), options.z))
        return -fit.chi2({n: p.value for n, p in defaults.items()} | {"bias": bias}) / 2

    ln_l = log_likelihood(fit)
    both = jax.jit(
        jax.value_and_grad(lambda x: ln_l(traced.Cosmology(h=x[0]), bias=x[1]))
    )
    value, slopes = both(jnp.array([0.69, 2.1]))
    assert value == pytest.approx(plain(0.69, 2.1), abs=1e-9)
    rises = (
        plain(0.6901, 2.1) - plain(0.6899, 2.1),
        plain(0.69, 2.1001) - plain(0.69, 2.0999),
    )
    np.testing.assert_allclose(slopes, np.array(rises) / 2e-4, rtol=1e-3)
    assert both(jnp.array([2.0, 2.1]))[0] == -jnp.inf
    with pytest.raises(gapk.InputError, match="bias"):
        ln_l(traced.Cosmology(), bais=2.0)

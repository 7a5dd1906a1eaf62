"""The rivals, for those of them that are installed.

The emulators are symbolic_pofk (syren-new, Sui et al. 2024) and cosmopower-jax. Each
takes a `Cosmology` and returns k in 1/Mpc and the linear P(k) today, in Mpc^3.
"""

import os
from importlib.util import find_spec

import numpy as np

K_H = np.geomspace(9e-3, 9, 420)


def syren():
    from symbolic_pofk.linear_new import plin_new_emulated

    def spectrum(c):
        matter = (c.omega_cb + c.m_nu / 93.14) / c.h**2
        arguments = (
            1e9 * c.A_s,
            matter,
            c.omega_b / c.h**2,
            c.h,
            c.n_s,
            c.m_nu,
            c.w0,
            c.wa,
        )
        return K_H * c.h, plin_new_emulated(K_H, *arguments) / c.h**3

    return spectrum


def cosmopower():
    import jax
    from cosmopower_jax.cosmopower_jax import CosmoPowerJAX

    network = CosmoPowerJAX(probe="mpk_lin")
    predict, k = jax.jit(network.predict), np.asarray(network.modes)

    def spectrum(c):
        inputs = np.array(
            [c.omega_b, c.omega_cdm, c.h, c.n_s, np.log(1e10 * c.A_s), 0 * c.h]
        )
        return k, np.asarray(predict(inputs.T))

    return spectrum


def cosmopower_nonlinear():
    """Return a call of its linear and its boost network, from a `Cosmology` and z."""
    import jax
    from cosmopower_jax.cosmopower_jax import CosmoPowerJAX

    linear, boost = (CosmoPowerJAX(probe=name) for name in ("mpk_lin", "mpk_boost"))
    # The boost also takes HMcode's two parameters for baryons, before z.
    predict = jax.jit(
        lambda x: linear.predict(x[..., (0, 1, 2, 3, 4, 7)]) * boost.predict(x)
    )

    def spectrum(c, z):
        one = 1 + 0 * c.h
        shape = c.omega_b, c.omega_cdm, c.h, c.n_s, np.log(1e10 * c.A_s)
        return np.asarray(
            predict(np.array([*shape, 3.13 * one, 0.603 * one, z * one]).T)
        )

    return spectrum


def cosmopower_cmb():
    """Return a call, from h, of its four networks for the CMB."""
    import jax
    from cosmopower_jax.cosmopower_jax import CosmoPowerJAX

    networks = [CosmoPowerJAX(probe=f"cmb_{name}") for name in ("tt", "te", "ee", "pp")]
    predict = jax.jit(lambda inputs: [network.predict(inputs) for network in networks])
    return lambda h: [
        *map(np.asarray, predict(np.array([0.0224, 0.12, h, 0.055, 0.965, 3.04])))
    ]


def pybird(prediction, k):
    """Return a call of its emulator's three multipoles at ``k``, on a changing spectrum."""
    import jax
    from pybird.config import set_jax_enabled

    set_jax_enabled(True)
    from pybird.correlator import Correlator

    code = Correlator()
    options = {
        "output": "bPk",
        "multipole": 3,
        "kmax": 0.3,
        "xdata": jax.numpy.asarray(k),
        "z": prediction.z,
    }
    code.set(
        options
        | {"km": 0.7, "kr": 0.25, "nd": 3e-4, "with_resum": True, "with_emu": True}
    )
    k_linear = np.geomspace(1e-4, 0.7, 100)
    power = (
        np.interp(k_linear * prediction.h, prediction.k, prediction.power)
        * prediction.h**3
    )
    biases = {
        "b1": 2.0,
        "b2": 0.5,
        "b3": 0.0,
        "b4": 0.5,
        "cct": 0.0,
        "cr1": 0.0,
        "cr2": 0.0,
    }

    @jax.jit
    def multipoles(linear):
        code.compute({"kk": jax.numpy.asarray(k_linear), "pk_lin": linear, "f": 0.79})
        return code.get(biases)

    return lambda n: np.asarray(multipoles(power * (1 + 1e-9 * n)))


def desilike(options):
    """Return a call of its likelihood for the BOSS files that ``options`` name."""
    import jax
    from cosmoprimo import Cosmology
    from desilike.likelihoods import ObservablesGaussianLikelihood
    from desilike.observables import galaxy_clustering as observables
    from desilike.theories import galaxy_clustering as theories

    monopole, quadrupole, covariance = map(
        np.loadtxt, [*options.data_files, options.file(options.covariance)]
    )
    bins = (monopole[:, 0] > 50) & (monopole[:, 0] < 150)
    rows = np.r_[bins, bins]
    # The template is made once, so its source does not affect the time of a call.
    fiducial = Cosmology(
        h=0.676, Omega_m=0.31, omega_b=0.022, n_s=0.97, engine="eisenstein_hu"
    )
    theory = theories.DampedBAOWigglesTracerCorrelationFunctionMultipoles(
        template=theories.BAOPowerSpectrumTemplate(z=0.61, fiducial=fiducial),
        mode="reciso",
        broadband="power3",
    )
    observable = observables.TracerCorrelationFunctionMultipolesObservable(
        data=np.r_[monopole[bins, 1], quadrupole[bins, 1]],
        s=monopole[bins, 0],
        ells=(0, 2),
        theory=theory,
    )
    likelihood = ObservablesGaussianLikelihood(
        observables=[observable], covariance=covariance[np.ix_(rows, rows)]
    )
    for term in likelihood.all_params.select(basename="al*", varied=True):
        term.update(derived=".marg")
    for name in ("sigmas", "sigmapar", "sigmaper", "dbeta"):
        likelihood.all_params[name].update(fixed=False)
    likelihood()
    compiled = jax.jit(likelihood)
    start = {p.name: float(p.value) for p in likelihood.varied_params}
    return lambda n: float(compiled({k: v + 1e-8 * n for k, v in start.items()}))


def is_installed(module):
    if not (found := find_spec(module)):
        print(f"({module} is left out: it is not installed.)\n")
    return bool(found)


def installed():
    """Return the emulators that can be imported, by name."""
    known = {
        "syren-new": ("symbolic_pofk", syren),
        "CosmoPower-JAX": ("cosmopower_jax", cosmopower),
    }
    return {
        name: make() for name, (module, make) in known.items() if is_installed(module)
    }


def use_one_core():
    """JAX starts a thread for each core that the process may use."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

"""The rival emulators, for those of them that are installed.

They are symbolic_pofk (syren-new, Sui et al. 2024) and cosmopower-jax. Each function
takes a `Cosmology` and returns k in 1/Mpc and the linear P(k) today, in Mpc^3.
"""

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


def installed():
    """Return the peers that can be imported, by name, and say which cannot."""
    peers = {}
    for name, module, make in [
        ("syren-new", "symbolic_pofk", syren),
        ("CosmoPower-JAX", "cosmopower_jax", cosmopower),
    ]:
        if find_spec(module):
            peers[name] = make()
        else:
            print(f"({name} is left out: {module} is not installed.)\n")
    return peers

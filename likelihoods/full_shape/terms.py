"""From the loops to multipoles: infrared resummation and Alcock-Paczynski distortion.

With P = P_nw + P_w, L the loop and E = exp(-X) the damping by long displacements
(Ivanov & Sibiryakov, arXiv:1804.05080),

    P(k, mu) = (b1 + f mu^2)^2 [P_nw + (1 + X) E P_w] + L[P_nw] + E (L[P] - L[P_nw]).

The model is linear in products of its parameters, so each product's multipoles are
tabulated once for a cosmology.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from gapk_theory import DomainError
from gapk_theory.toolkit import Array, exp, inline, kernel, log

from ..clustering.nodes import ELLS, legendre, place, places, table_x
from .kernels import Powers
from .loops import BIAS_TERMS, Indices, loop_terms

#: The first row of each kind of term, after those of `BIAS_TERMS`. With the resummed
#: tree-level spectrum P_LO = P_nw + E P_w, and n = 0, 1, 2, they are:
#: k^2 (f mu^2)^n P_LO;
COUNTERTERMS = len(BIAS_TERMS)
#: 1, k^2 and (k mu)^2;
NOISE = COUNTERTERMS + 3
#: and (f k mu)^4 (f mu^2)^n P_LO, which are left at zero for a recipe to fill.
FINGERS = NOISE + 3
TERMS = FINGERS + 3
#: The largest observed wavenumber at which the model is computed, in h/Mpc.
K_LIMIT = 0.6

_B1_POWERS = tuple(BIAS_TERMS.index(Powers(b1=n)) for n in range(3))
_B2_SQUARED = BIAS_TERMS.index(Powers(b2=2))
_ANGLES = 5


class Linear(NamedTuple):
    """Linear theory at one redshift, on the nodes `table_x`.

    Attributes:
        smooth: P_nw of cold matter and baryons, in units of r_d^3.
        power: P, in the same units.
        rate: f(k).
        horizon: r_d, in Mpc/h.
    """

    smooth: Array
    power: Array
    rate: Array
    horizon: float


class Convention(NamedTuple):
    """What a recipe decides, for one `Linear`.

    The damping is X = x^2 [(1 + f (2 + f) mu^2) S + f^2 mu^2 (mu^2 - 1) dS].

    Attributes:
        f: The growth rate in the damping and in the counterterms.
        variance: S, in units of r_d^2.
        anisotropy: dS, in the same units.
        keeps_constant: Whether the b2^2 term keeps its value at k = 0.
        dilates_noise: Whether the stochastic terms are distorted with the rest.
    """

    f: float
    variance: float
    anisotropy: float
    keeps_constant: bool
    dilates_noise: bool


@cache
def table_steps() -> Array:
    """Return weights for integrals dx over the table; its nodes are even in `place`."""
    x, shift = table_x(), 1e-6 * table_x()
    return 2 * shift / (places(x + shift) - places(x - shift))


@cache
def _angles() -> tuple[Array, Array]:
    """Return the observed mu, and weights (mu, l) that give multipoles."""
    # P is even in mu, so half of Gauss's points from -1 to 1 do the work of all.
    mu, weights = (
        both[_ANGLES:] for both in np.polynomial.legendre.leggauss(2 * _ANGLES)
    )
    poles = (2 * np.array(ELLS)[:, None] + 1) * legendre(mu) * weights
    return mu, np.ascontiguousarray(poles.T)


@kernel
def _fill_angle(
    x: Array,
    linear: Linear,
    convention: Convention,
    loops: tuple[Indices, Array, Array],
    mu: float,
    out: Array,
) -> None:
    """Fill ``out`` (term, node) with all but the noise, at the true ``mu``."""
    count, f, mu2 = out.shape[1], convention.f, mu * mu
    spread = (1 + f * (2 + f) * mu2) * convention.variance
    spread += f * f * mu2 * (mu2 - 1) * convention.anisotropy
    damping, rates = np.empty(count), np.ones((5, count))
    out[:] = 0.0
    for n in range(count):
        damping[n] = exp(-spread * x[n] ** 2)
    for n in range(count):
        wiggles = damping[n] * (linear.power[n] - linear.smooth[n])
        leading = linear.smooth[n] + wiggles
        tree = leading + spread * x[n] ** 2 * wiggles
        kaiser = linear.rate[n] * mu2
        out[_B1_POWERS[0], n] = kaiser * kaiser * tree
        out[_B1_POWERS[1], n] = 2 * kaiser * tree
        out[_B1_POWERS[2], n] = tree
        out[COUNTERTERMS, n] = (x[n] / linear.horizon) ** 2 * leading
    for order in range(1, 3):
        for n in range(count):
            out[COUNTERTERMS + order, n] = f * mu2 * out[COUNTERTERMS + order - 1, n]
    for order in range(1, len(rates)):
        for n in range(count):
            rates[order, n] = rates[order - 1, n] * linear.rate[n]
    powers, smooth, whole = loops
    for term in range(len(powers)):
        bias, f_power, mu_power = powers[term]
        row, rate, angle = out[bias], rates[f_power], mu**mu_power
        for n in range(count):
            loop = smooth[term, n] + damping[n] * (whole[term, n] - smooth[term, n])
            row[n] += angle * rate[n] * loop


@inline
def _cubic_weights(t: float) -> tuple[float, float, float, float]:
    """Return Lagrange's weights at ``t`` for the nodes -1, 0, 1 and 2."""
    inner, outer = t * (t - 1) / 6, (t + 1) * (t - 2) / 2
    return -inner * (t - 2), outer * (t - 1), -outer * t, inner * (t + 1)


@kernel
def _multipoles(
    x: Array,
    linear: Linear,
    convention: Convention,
    loops: tuple[Indices, Array, Array],
    k: Array,
    q_par: float,
    q_perp: float,
    angles: tuple[Array, Array],
) -> Array:
    """Return `term_multipoles`, or nothing if the loops do not reach far enough."""
    highest = k.max() * linear.horizon / min(q_par, q_perp)
    count = max(int(place(highest, math.log(highest))), 1) + 3
    if not count <= loops[1].shape[1]:
        return np.empty((0, 0, 0))
    out, volume = np.zeros((TERMS, len(ELLS), len(k))), 1 / (q_par * q_perp**2)
    table, values = np.empty((NOISE, count)), np.empty((FINGERS, len(k)))
    starts, shares = np.empty(len(k), np.uint32), np.empty((4, len(k)))
    for seen, weights in zip(*angles):  # noqa: B905
        stretch = math.sqrt((seen / q_par) ** 2 + (1 - seen**2) / q_perp**2)
        mu = seen / (q_par * stretch)
        _fill_angle(x, linear, convention, loops, mu, table)
        for j in range(len(k)):
            true_x = k[j] * stretch * linear.horizon
            at = place(true_x, log(true_x))
            node = min(max(np.floor(at), 1.0), count - 3.0)
            starts[j] = np.uint32(node - 1)
            shares[0, j], shares[1, j], shares[2, j], shares[3, j] = _cubic_weights(
                at - node
            )
        for term in range(NOISE):
            row = table[term]
            for j in range(len(k)):
                i = starts[j]
                value = shares[0, j] * row[i] + shares[1, j] * row[i + 1]
                value += shares[2, j] * row[i + 2] + shares[3, j] * row[i + 3]
                values[term, j] = volume * linear.horizon**3 * value
        size, factor, cosine = (
            (volume, stretch, mu) if convention.dilates_noise else (1.0, 1.0, seen)
        )
        for j in range(len(k)):
            values[NOISE, j] = size
            values[NOISE + 1, j] = size * (factor * k[j]) ** 2
            values[NOISE + 2, j] = size * (factor * k[j] * cosine) ** 2
        for term in range(FINGERS):
            for pole in range(len(ELLS)):
                for j in range(len(k)):
                    out[term, pole, j] += weights[pole] * values[term, j]
    return out


def term_multipoles(
    linear: Linear,
    convention: Convention,
    k: Array,
    *,
    fk: bool = False,
    q_par: float = 1.0,
    q_perp: float = 1.0,
) -> Array:
    """Return the multipoles of each term, with axes (term, l, k).

    Args:
        linear: The linear spectrum and growth rate.
        convention: The recipe's choices.
        k: Observed wavenumbers, in h/Mpc, from 1e-4 to `K_LIMIT`.
        fk: Whether the loops have fk kernels. If not, f(k) stands outside them.
        q_par, q_perp: The true distances along and across the line of sight over those
            that the observer assumed, both in Mpc/h.

    Returns:
        Terms that give P in (Mpc/h)^3. See `COUNTERTERMS` for their order.

    Raises:
        DomainError: If the true k r_d is beyond the loops' table.
    """
    x = table_x()
    powers, smooth, whole = loop_terms(linear.smooth, linear.power, linear.rate, fk)
    if convention.keeps_constant:
        row, volume = (
            powers[:, 0] == _B2_SQUARED,
            x * x * table_steps() / (4 * np.pi**2),
        )
        smooth[row] += volume.dot(linear.smooth**2)
        whole[row] += volume.dot(linear.power**2)
    loops = powers, smooth, whole
    terms = _multipoles(x, linear, convention, loops, k, q_par, q_perp, _angles())
    if not len(terms):
        raise DomainError(
            f"With r_d = {linear.horizon:g} Mpc/h and dilations of {q_par:g} and "
            f"{q_perp:g}, k = {k.max():g} h/Mpc is beyond the one-loop tables.",
            "a true k r_d below 150",
        )
    return terms

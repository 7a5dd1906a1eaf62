"""What the perturbations of dark energy do to matter and to the potential.

They matter only near the horizon, where all matter moves as one. So a small system is
solved on nodes of its own, and divided by its solution for k -> infinity, where dark
energy is smooth. With ' = d / d ln a, D matter's contrast, V its velocity over -aH / k
(times 1 - 3 K / k^2), and W the Weyl potential as a source of growth:

    D' = V + Q,    V' = -(2 + H'/H) V + W,    W = (3/2) Omega_m D + E

Let B = (3/2) (1 + w) Omega_de and M = (k^2 - 3 K) / (aH)^2 + (9/2) Omega_m. In the PPF
scheme (Fang, Hu and Lewis 2008, arXiv:0808.3125), with p = (0.4 k / aH)^2:

    E' = -(3 + 2 H'/H + p) E + B V / (1 + p),    Q = 3 p (E + B V / (1 + p)) / M

A fluid whose sound speed is c (Kodama and Sasaki 1984) has the contrast C in its own
frame, and the velocity Y k / aH relative to matter:

    C' = 3 w C - (1 + w) (M Y - V),    Y' = (H'/H) Y + C / (1 + w),
    E = (3/2) Omega_de C,    Q = 3 B Y

The unknowns are divided by a. The system is stiff, and takes backward differences of
third order; those of fourth order would amplify the fluid's sound waves too much.
"""

import math
from typing import TypeAlias

import numpy as np

from ...background.friedmann import Background, curvature_of, densities_of
from ...core.arrays import Array
from ...core.constants import H100
from ...core.jit import inline, kernel
from ...core.lanes import PART, Lanes
from ...core.rows import lane, read, repeat, write, write_some
from ...core.vector_math import exp, log
from ...formulas.grid import DARK_NODES, DARK_REACH, DARK_X
from .growth_background import PPF_SPEED_SQUARED, roughness

#: What a response can be of: D, V or W.
DENSITY, VELOCITY, POTENTIAL = range(3)

_STEPS, _MAX_STEPS = 32.0, 1024.0
# The steps shrink where their `roughness` is above this.
_SMOOTH = 0.15
# How much shorter the steps are for each: the potential is a difference of large terms.
_FINER = (1.0, 2.0, 4.0)
# d ln a / dv = -(LATE + EARLY v^2) (1 - v^8), with v even from 1 to 0. The first steps
# have no length, so the result is continuous although their number changes.
_LATE, _EARLY = 2.0, 20.0
# The fluid's velocity diverges at w = -1, where it carries no momentum.
_LEAST_INERTIA = 1e-7

# The rows of the factors, which have a column for each step: ln a; 2 + H'/H; the
# length of the implicit step; (aH)^-2; (3/2) Omega_m; (3/2) Omega_de; and w.
_LOG_A, _FRICTION, _LENGTH, _HORIZON, _MATTER, _DARK, _W, _FACTORS = range(8)

# The last wavenumber stands for infinity.
_N, _X_SQUARED = DARK_NODES + 1, np.append(DARK_X**2, 2e10)
# The weights of a backward difference.
_DIFFERENCE = (11.0, -18.0, 9.0, -2.0)
_COUNT = np.arange(float(PART))

#: An unknown's last three values, the latest first.
_Past: TypeAlias = tuple[Lanes, Lanes, Lanes]
#: A quantity at the next step, as a constant and a multiple of V.
_Linear: TypeAlias = tuple[Lanes, Lanes]


@kernel
def _factors(bg: Array, steps: float) -> Array:
    """Return the factors for this number of steps, which need not be whole."""
    cosmo, n = Background(bg), math.ceil(steps) + 1
    out = np.empty((_FACTORS, n))
    for t in range(0, n, PART):
        v = min((n - 1 - t - read(_COUNT, 0, PART)) / steps, 1.0)
        log_a = -v * (_LATE * (1 - v**8 / 9) + _EARLY * v**2 * (1 / 3 - v**8 / 11))
        length = 6 / 11 * (_LATE + _EARLY * v**2) * (1 - v**8) / steps
        a = exp(log_a)
        rho = densities_of(bg, a, log_a)
        inverse = 1 / rho.total
        write_some(out, (_LOG_A, t), log_a)
        write_some(out, (_LENGTH, t), length)
        write_some(out, (_FRICTION, t), 0.5 * rho.slope * inverse)
        write_some(out, (_HORIZON, t), a * a * inverse * (1 / H100**2))
        write_some(out, (_MATTER, t), 1.5 * cosmo.omega_m * a * inverse)
        write_some(out, (_DARK, t), 1.5 * rho.dark * inverse)
        write_some(out, (_W, t), cosmo.w0 + cosmo.wa * (1 - a))
    return out


@kernel
def _resolved_factors(bg: Array, finer: float) -> Array:
    """Return the factors for steps that follow the expansion, and ``finer`` times more."""
    factors = _factors(bg, _STEPS)
    rough = roughness(factors[_LOG_A], factors[_FRICTION], math.inf)
    excess = max(rough / _SMOOTH - 1, 0.0)
    steps = _STEPS * finer * (1 + 2 * excess**2 / (0.5 + excess))
    return factors if steps == _STEPS else _factors(bg, min(steps, _MAX_STEPS))


@inline
def _carried(past: _Past) -> Lanes:
    """Return an unknown's next value, as if it had no derivative."""
    return 18 / 11 * past[0] + (2 / 11 * past[2] - 9 / 11 * past[1])


@inline
def _ppf_step(
    factors: Array, t: int, m: Lanes, k2: Lanes, e: Lanes
) -> tuple[_Linear, ...]:
    """Solve step t for E and Q. ``m`` is M, and ``e`` is E, `_carried`."""
    h, p = factors[_LENGTH, t], PPF_SPEED_SQUARED * factors[_HORIZON, t] * k2
    screen, resist = 1 + p, 1 + 2 * h * factors[_FRICTION, t] + h * p
    # One division serves for three.
    inverse = 1 / (screen * resist * m)
    drive = factors[_DARK, t] * (1 + factors[_W, t]) * inverse * resist * m
    keep, leak = inverse * screen * m, 3 * p * inverse * screen * resist
    e, e_per_v = e * keep, h * drive * keep
    return (e, e_per_v), (leak * e, leak * (e_per_v + drive))


@inline
def _fluid_step(
    factors: Array, t: int, m: Lanes, c: Lanes, y: Lanes
) -> tuple[_Linear, ...]:
    """Solve step t for E, Q, C and Y. ``m`` is M; ``c`` and ``y`` are `_carried`."""
    h, w = factors[_LENGTH, t], factors[_W, t]
    one_plus_w = 1 + w if abs(1 + w) > _LEAST_INERTIA else _LEAST_INERTIA
    inertia = factors[_DARK, t] * one_plus_w
    # This friction takes from short sound waves what the differences would add to them.
    shortness = (h * h * m) ** 2
    keep = 1 / (
        1 - h * (factors[_FRICTION, t] - 3) + 3 * shortness / (1 + 60 * shortness)
    )
    spring = h * keep * m
    inverse = 1 / (1 - h * (3 * w - 1) + h * spring)
    # This is C / (1 + w).
    push, push_per_v = (c * (1 / one_plus_w) - spring * y) * inverse, h * inverse
    y, y_per_v = keep * (y + h * push), keep * h * push_per_v
    return (
        (inertia * push, inertia * push_per_v),
        (3 * inertia * y, 3 * inertia * y_per_v),
        (one_plus_w * push, one_plus_w * push_per_v),
        (y, y_per_v),
    )


@inline
def _matter_step(
    factors: Array, t: int, d: Lanes, v: Lanes, e: _Linear, q: _Linear
) -> tuple[Lanes, Lanes]:
    """Finish step t: return D and V, given both of them `_carried`."""
    h, matter = factors[_LENGTH, t], factors[_MATTER, t]
    keep, drag = 1 / (1 + h), 1 + h * (factors[_FRICTION, t] + 1)
    d, d_per_v = keep * (d + h * q[0]), keep * h * (1 + q[1])
    v = (v + h * (matter * d + e[0])) * (1 / (drag - h * (matter * d_per_v + e[1])))
    return d + d_per_v * v, v


@inline
def _wavenumbers_squared(bg: Array, scale: float) -> Lanes:
    k2 = read(_X_SQUARED, 0, _N) * (1 / scale**2)
    # Below its longest mode, a closed universe would let M pass through 0.
    bend = 3 * curvature_of(bg)
    if bend > 0:
        least = bend**2 / (bend + 4.5 * Background(bg).omega_m * H100**2)
        k2 = math.sqrt(math.sqrt(k2**4 + least**4))
    return k2


@kernel
def _integrate(
    bg: Array, scale: float, factors: Array, fluid: bool | None, of: int
) -> Array:
    """Return D, V or W / ((3/2) Omega_m), over a, with axes (step, k)."""
    out = np.empty((factors.shape[1], _N))
    k2, bend = _wavenumbers_squared(bg, scale), 3 * curvature_of(bg)
    one, nothing = repeat(1.0, _N), repeat(0.0, _N)
    ds = vs = one, one, one
    # The third unknown is E in PPF, and C in a fluid.
    cs = ys = nothing, nothing, nothing
    write(out, (0, 0), one)
    for t in range(1, len(out)):
        m = (k2 - bend) * factors[_HORIZON, t] + 3 * factors[_MATTER, t]
        if fluid is None:
            e, q = _ppf_step(factors, t, m, k2, _carried(cs))
            c, y = e, (nothing, nothing)
        if fluid is not None:
            e, q, c, y = _fluid_step(factors, t, m, _carried(cs), _carried(ys))
        d, v = _matter_step(factors, t, _carried(ds), _carried(vs), e, q)
        ds, vs = (d, ds[0], ds[1]), (v, vs[0], vs[1])
        cs, ys = (c[0] + c[1] * v, cs[0], cs[1]), (y[0] + y[1] * v, ys[0], ys[1])
        if of == POTENTIAL:
            d += (e[0] + e[1] * v) / factors[_MATTER, t]
        write(out, (t, 0), v if of == VELOCITY else d)
    return out


@inline
def _read_off(log_a: Array, solution: Array, z: float) -> Lanes:
    """Return the solution at z, by a cubic with backward-difference slopes."""
    wanted, s = max(-log(1 + z), log_a[0]), len(log_a) - 1
    while s > 1 and log_a[s - 1] > wanted:
        s -= 1
    step = max(log_a[s] - log_a[s - 1], 1e-30)
    t = (wanted - log_a[s - 1]) / step
    start, end = read(solution, (s - 1, 0), _N), read(solution, (s, 0), _N)
    result = start + t * t * (3 - 2 * t) * (end - start)
    for at, share in ((s, -t), (s - 1, 1 - t)):
        rise, run = repeat(0.0, _N), 0.0
        for back in range(len(_DIFFERENCE)):
            rise += _DIFFERENCE[back] * read(solution, (max(at - back, 0), 0), _N)
            run += _DIFFERENCE[back] * log_a[max(at - back, 0)]
        result += share * step * t * (1 - t) / max(run, 1e-9) * rise
    return result


@kernel
def response(bgs: Array, scale: Array, z: Array, fluid: bool | None, of: int) -> Array:
    """Return a field over its value if dark energy were smooth.

    Args:
        bgs: A `Background` row for each cosmology. All have a big bang.
        scale: Each one's s, in Mpc, of the nodes x = k s.
        z: The redshifts.
        fluid: True if dark energy is a fluid, and None for PPF.
        of: `DENSITY`, `VELOCITY` or `POTENTIAL`.

    Returns:
        The ratio at `DARK_X`, then 1 for k -> infinity: axes (cosmology, z, node).
    """
    out = np.empty((len(bgs), len(z), _N))
    for b in range(len(bgs)):
        factors = _resolved_factors(bgs[b], _FINER[of])
        solution = _integrate(bgs[b], scale[b], factors, fluid, of)
        cosmo = Background(bgs[b])
        constant = cosmo.w0 == -1 and cosmo.wa == 0
        for m in range(len(z)):
            field = repeat(1.0, _N)
            if not constant:
                field = _read_off(factors[_LOG_A], solution, z[m])
            write(out, (b, m, 0), field / lane(field, DARK_NODES))
    return out


@kernel
def add_response(
    table: Array,
    bgs: Array,
    scale: Array,
    z: Array,
    fluid: bool | None,
    of: int,
    spline: Array,
) -> None:
    """Add ln `response` to ``table``, whose axes are (cosmology, z, node).

    Args:
        table: ln of the field.
        bgs, scale, z, fluid: As for `response`.
        of: `DENSITY` or `VELOCITY`.
        spline: `Grid.from_dark`.
    """
    ratios, logs = response(bgs, scale, z, fluid, of), np.empty(_N)
    for b in range(len(table)):
        for m in range(table.shape[1]):
            write(logs, 0, log(max(read(ratios, (b, m, 0), _N), 1e-3)))
            for j in range(0, spline.shape[1], DARK_REACH):
                row = read(table, (b, m, j), DARK_REACH)
                for i in range(DARK_NODES):
                    row += logs[i] * read(spline, (i, j), DARK_REACH)
                write(table, (b, m, j), row)

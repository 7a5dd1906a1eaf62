"""Time single calls of `Class` beside classy's, as MontePython's likelihoods make them."""

import warnings

import classy
import numpy as np
from manual import duration, publish, table, times
from timing import side_by_side

import gapk_theory

PARS = {"N_ncdm": 1, "m_ncdm": 0.06, "N_ur": 2.0328, "non_linear": "halofit"}
PARS |= {"output": "mPk", "P_k_max_h/Mpc": 20.0, "z_max_pk": 3.0}
K, Z = list(np.geomspace(1e-3, 5, 100)), list(np.linspace(0.01, 2.9, 60))
#: Each makes this many calls.
LOOPS = {
    "`angular_distance(z)`": (60, lambda c: [c.angular_distance(z) for z in Z]),
    "`luminosity_distance(z)`": (60, lambda c: [c.luminosity_distance(z) for z in Z]),
    "`Hubble(z)`": (60, lambda c: [c.Hubble(z) for z in Z]),
    "`pk_lin(k, z)`": (6000, lambda c: [c.pk_lin(k, z) for k in K for z in Z]),
    "`pk(k, z)`, halofit": (6000, lambda c: [c.pk(k, z) for k in K for z in Z]),
    "`sigma(8 / h, z)`": (60, lambda c: [c.sigma(8 / c.h(), z) for z in Z]),
}


def main():
    warnings.simplefilter("ignore", FutureWarning)
    ours, theirs = gapk_theory.Class(), classy.Class()
    theirs.set(PARS)
    theirs.compute()
    rows = []
    for name, (size, loop) in LOOPS.items():

        def at_a_new_point(counter, loop=loop):
            """Our time includes all the work for the point; classy's is only reading."""
            ours.set(PARS, omega_cdm=0.12 + 1e-9 * counter)
            loop(ours)

        spent = side_by_side(
            {"ours": at_a_new_point, "classy": lambda _, f=loop: f(theirs)}
        )
        each = [duration(seconds / size) for seconds in spent.values()]
        rows.append([name, str(size), *each, times(spent["ours"] / spent["classy"])])
    publish("class", table(["call", "calls a point", "Class", "classy", "ratio"], rows))

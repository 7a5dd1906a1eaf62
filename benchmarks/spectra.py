"""Time ``linear_power`` beside its peers, and every function on small and large inputs."""

import tracemalloc

import numpy as np
import peers
from manual import duration, publish, table, times
from timing import side_by_side

import gapk_theory as gapk

K = np.geomspace(1e-4, 9, 420)
RANGES = {
    "h": (0.62, 0.72),
    "omega_b": (0.0215, 0.0233),
    "omega_cdm": (0.11, 0.125),
    "n_s": (0.93, 1.0),
    "A_s": (1.8e-9, 2.4e-9),
    "m_nu": (0.01, 0.15),
    "w0": (-1.3, -0.7),
    "wa": (-0.7, 0.3),
}


def draw(size, without=()):
    rng = np.random.default_rng(size)
    return {
        n: rng.uniform(*span, size) for n, span in RANGES.items() if n not in without
    }


def points(without=()):
    return [{n: float(v[i]) for n, v in draw(64, without).items()} for i in range(64)]


def against_peers():
    """Our times include building the `Cosmology`; the peers' do not."""
    peers.use_one_core()
    single, batch = points(), draw(1000)
    built, built_batch = [gapk.Cosmology(**p) for p in single], gapk.Cosmology(**batch)
    calls = {
        ("gapk", 1): lambda n: gapk.linear_power(gapk.Cosmology(**single[n % 64]), K),
        ("gapk", 1000): lambda n: gapk.linear_power(gapk.Cosmology(**batch), K),
    }
    rivals = peers.installed()
    for name, spectrum in rivals.items():
        calls[name, 1] = lambda n, f=spectrum: f(built[n % 64])
        if name != "syren-new":
            calls[name, 1000] = lambda n, f=spectrum: f(built_batch)
    spent = side_by_side(calls, 15)
    rows = []
    for size in (1, 1000):
        ours = spent["gapk", size] / size
        theirs = [
            spent.get((name, size), size * spent[name, 1]) / size for name in rivals
        ]
        cells = [f"{duration(t)} ({times(t / ours)})" for t in theirs]
        rows.append([f"batch of {size:,}", duration(ours), *cells])
    publish(
        "emulators", table(["each spectrum, 420 k", "`linear_power`", *rivals], rows)
    )


def features():
    new, flat = points(), points(("w0", "wa"))

    def call(function, *arguments, source=new, **options):
        return lambda n: function(
            gapk.Cosmology(**source[n % 64]), *arguments, **options
        )

    power, z_100 = gapk.linear_power, np.linspace(0, 3, 100)
    k = {n: np.geomspace(1e-4, 9, n) for n in (100, 10_000, 100_000)}
    calls = {
        **{f"`linear_power`, {n:,} k": call(power, grid) for n, grid in k.items()},
        **{
            f"`linear_power`, 420 k, {n} z": call(power, K, z_100[:n])
            for n in (1, 10, 100)
        },
        **{
            f"`model={name}`": call(power, K, model=name)
            for name in ("closed_form", "published", "eisenstein_hu", "bbks")
        },
        "`gravity=gr`": call(power, K, source=flat),
        "`gravity=hu_sawicki`": call(
            power, K, source=flat, gravity="hu_sawicki", fR0=1e-5
        ),
        **{
            f"`gravity={name}`": call(power, K, source=flat, gravity=name, gamma_MG=0.1)
            for name in ("deformation", "published_deformation")
        },
        "`no_wiggle_power`": call(gapk.no_wiggle_power, K),
        **{
            f"`nonlinear_power`, {name}, {n} z": call(
                gapk.nonlinear_power, K, z_100[:n], method=name
            )
            for name in ("halofit", "hmcode2020")
            for n in (1, 100)
        },
        "`sigma8`": call(gapk.sigma8),
        "`fsigma8`, 100 z": call(gapk.fsigma8, z_100),
        "`drag_horizon`": call(gapk.drag_horizon),
        **{
            f"`angular_distance`, {n:,} z": call(
                gapk.angular_distance, np.linspace(0, 2, n)
            )
            for n in (13, 2000)
        },
    }
    rows = [[name, duration(t)] for name, t in side_by_side(calls, 3, 0.05).items()]
    publish("functions", table(["one new cosmology", "time"], rows))


def batches():
    rows, functions = (
        [],
        {
            "`linear_power`, 420 k": lambda c: gapk.linear_power(c, K),
            "`sigma8`": gapk.sigma8,
            "`drag_horizon`": gapk.drag_horizon,
            "`angular_distance`, 13 z": lambda c: gapk.angular_distance(
                c, np.linspace(0, 2, 13)
            ),
        },
    )
    cosmologies = {n: gapk.Cosmology(**draw(n)) for n in (10_000, 100_000)}
    for name, function in functions.items():
        calls = {n: lambda _, c=c, f=function: f(c) for n, c in cosmologies.items()}
        small, large = side_by_side(calls, 2, 0).values()
        rows.append([name, duration(large / 100_000), f"{large / small:.1f}"])
    tracemalloc.start()
    size = gapk.linear_power(gapk.Cosmology(**draw(100_000)), K).nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    text = table(["batch of 100,000", "each", "time over that of 10,000"], rows)
    memory = (
        f"100,000 spectra peak at {peak / size:.2f} times the memory of the result."
    )
    publish("batches", f"{text}\n\n{memory}")

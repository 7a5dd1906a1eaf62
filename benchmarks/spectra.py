"""Time ``linear_power`` beside its peers, and every function on small and large inputs."""

import time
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


#: What is set beside the peers: a label, the function, its redshift and its options.
RACES = (
    ("linear", gapk.linear_power, 0.0, {}),
    ("`model: published`", gapk.linear_power, 0.0, {"model": "published"}),
    *(
        (f"{method}, z = {z:g}", gapk.nonlinear_power, z, {"method": method})
        for method in ("halofit", "hmcode2020")
        for z in (0.0, 0.7)
    ),
)


def against_peers():
    """Our times include building the `Cosmology`; the peers' do not."""
    peers.use_one_core()
    given = {1: points(), 1000: [draw(1000)] * 64}
    built = {n: [gapk.Cosmology(**p) for p in each] for n, each in given.items()}
    rivals = {
        name: lambda c, _, f=spectrum: f(c)
        for name, spectrum in peers.installed().items()
    }
    boosted = {n: peers.cosmopower_nonlinear() for n in rivals if n != "syren-new"}
    rows = []
    for label, function, z, options in RACES:
        for size in given:
            calls = {
                name: lambda n, f=f, cs=built[size], z=z: f(cs[n % 64], z)
                for name, f in (
                    rivals if function is gapk.linear_power else boosted
                ).items()
                if size == 1 or name != "syren-new"
            }
            calls["ours"] = lambda n, f=function, ps=given[size], z=z, o=options: f(
                gapk.Cosmology(**ps[n % 64]), K, z, **o
            )
            spent = side_by_side(calls, 60, 0.03)
            cells = [
                f"{duration(spent[name] / size)} ({times(spent[name] / spent['ours'])})"
                if name in spent
                else ""
                for name in rivals
            ]
            rows.append([label, f"{size:,}", duration(spent["ours"] / size), *cells])
    publish(
        "emulators", table(["each spectrum, 420 k", "batch", "ours", *rivals], rows)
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


def cores():
    """Time a batch on one core and on two, by the clock; and derived parameters."""
    cosmo, functions = (
        gapk.Cosmology(**draw(20_000)),
        {
            "`linear_power`, 420 k": lambda c, **o: gapk.linear_power(c, K, **o),
            "`nonlinear_power`, 420 k": lambda c, **o: gapk.nonlinear_power(c, K, **o),
            "`sigma8`": gapk.sigma8,
            "`drag_horizon`": gapk.drag_horizon,
        },
    )
    derived, rows = {gapk.sigma8: "sigma8", gapk.drag_horizon: "rs_d"}, []
    for label, function in functions.items():
        calls = {n: lambda _, f=function, n=n: f(cosmo, cores=n) for n in (1, 2)}
        if name := derived.get(function):
            calls["derived"] = lambda _, name=name: gapk.derived_parameter(cosmo, name)
        spent = side_by_side(calls, 20, 0, time.perf_counter)
        by_name = times(spent["derived"] / spent[1]) if name else ""
        rows.append([label, times(spent[1] / spent[2]), by_name])
    header = [
        "batch of 20,000",
        "gain from `cores=2`",
        "cost through `derived_parameter`",
    ]
    publish("cores", table(header, rows))

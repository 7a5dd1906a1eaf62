"""Measure the clustering likelihoods. The data are found by COBAYA_PACKAGES_PATH.

python benchmarks/likelihoods.py speed [--desilike PYTHON]
python benchmarks/likelihoods.py surveys | quadrature | mocks | table4 FOLDER
python benchmarks/likelihoods.py class CHAIN
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")
HERE = Path(__file__).parent
# The independent quadrature and the samplers are the tests' own.
sys.path[0] = str(HERE.parent / "tests")

import clustering  # noqa: E402
import numpy as np  # noqa: E402

import gapk_likelihoods as gl  # noqa: E402

PACKAGES = os.environ.get("COBAYA_PACKAGES_PATH")
BOSS = "boss_dr12_xi_z3"
GRAVITIES = ("gr", "hu_sawicki", "deformation", "published_deformation")


def timer(call, points):
    """Return a function that gives the microseconds per call over ``points``."""

    def measure():
        start = time.process_time()
        for point in points:
            call(point)
        return (time.process_time() - start) / len(points) * 1e6

    return measure


def side_by_side(timers, rounds=15):
    times = np.array(
        [[measure() for measure in timers.values()] for _ in range(rounds)]
    )
    medians = np.median(times, axis=0)
    for name, micro in zip(timers, medians, strict=True):
        print(f"  {name:24}{micro:8.0f} us {micro / medians[0]:7.2f} x")


def chi2_timer(**given):
    options = gl.survey_options(BOSS, PACKAGES, **given)
    start, known = clustering.defaults(options), gl.nuisance_parameters(options)
    points = [
        start | {n: p.value + 1e-4 * i * p.step for n, p in known.items() if p.sampled}
        for i in range(200)
    ]
    return timer(gl.MultipoleFit(options).chi2, points)


def step_timer(gravity, fit):
    from cobaya import get_model

    info = {
        "likelihood": {f"gapk_likelihoods.{BOSS}": {"gravity": gravity, "fit": fit}}
    }
    if fit == "cosmology":
        info["theory"] = {"gapk_theory.GAPk": None}
        info["params"] = {
            "H0": {"prior": [60, 80]},
            "omega_b": 0.022,
            "omega_cdm": 0.12,
        }
    model = get_model(info | {"debug": 40})
    return timer(model.logposterior, model.prior.sample(200, random_state=1))


def speed(args):
    import cobaya.model  # noqa: F401

    # The first fit also loads the compiled code. Imports are not counted.
    for label in ("first in a process", "again"):
        start = time.process_time()
        gl.MultipoleFit(gl.survey_options(BOSS, PACKAGES))
        print(f"Set-up, {label}: {time.process_time() - start:.3f} s")
    print("chi2 with dilation, bias, beta and damping all changing")
    free = {"beta": "sampled", "sigma_s": "sampled"}
    timers = {"ours": chi2_timer(damping="sampled", nuisance=free)}
    if args.desilike:
        files = gl.survey_options(BOSS, PACKAGES)
        command = [args.desilike, "-P", HERE / "desilike_peer.py", *files.data_files]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(
            [*command, files.file(files.covariance)], **pipes
        ) as peer:

            def ask():
                print(file=peer.stdin, flush=True)
                return float(next(x for x in peer.stdout if x.startswith("us "))[3:])

            side_by_side(timers | {"desilike, jax.jit": ask})
    else:
        side_by_side(timers)
    print("chi2 alone")
    side_by_side({gravity: chi2_timer(gravity=gravity) for gravity in GRAVITIES})
    for fit in ("template", "cosmology"):
        print(f"A step of Cobaya, fit: {fit}")
        side_by_side({gravity: step_timer(gravity, fit) for gravity in GRAVITIES})


def surveys(_):
    fits = [(f"boss_dr12_xi_z{n}", {"percival": False}) for n in (3, 2, 1)]
    fits += [
        ("eboss_dr16_lrg_xi", {}),
        ("eboss_dr16_lrg_pk", {}),
        (BOSS, {"recipe": "desi"}),
    ]
    fits += [(BOSS, {"percival": False, "gravity": g}) for g in GRAVITIES[2:]]
    for name, given in fits:
        options = gl.survey_options(name, PACKAGES, **given)
        means, errors = clustering.posterior(options, 40_000)
        chi2, dof = clustering.best_fit(options)[1], gl.MultipoleFit(options).dof
        print(name, given, means.round(4), errors.round(4), f"chi2 {chi2:.2f} / {dof}")


def quadrature(_):
    truth, s, worst = clustering.from_class(0.5), np.arange(30.0, 181, 2), 0.0
    point = {"alpha_par": 1.06, "alpha_perp": 0.95, "bias": 2, "beta": 0.4}
    for recipe in ("boss", "desi", "paper"):
        for lengths in ((0, 0, 0), (4, 2.5, 4), (10, 6, 20)):
            point |= dict(
                zip(("sigma_par", "sigma_perp", "sigma_s"), lengths, strict=True)
            )
            form = {
                "recipe": recipe,
                "reconstruction": "iso" if lengths[0] == 4 else "sym",
            }
            smooth = clustering.smooth_part(truth)
            direct = clustering.direct_correlation(truth, smooth, s, form, point)
            ours = gl.Template(truth, **form).correlation(s, **point)
            worst = max(worst, np.abs(s**2 * (ours - direct)).max())
    print(f"Largest error of s^2 xi_l: {worst:.4f}")


def mocks(_):
    """Fit CLASS's mocks of other cosmologies with the quijote template."""
    from gapk_likelihoods.prediction import FIDUCIALS

    same = {
        "omega_b": 0.049 * 0.6711**2,
        "omega_cdm": 0.2685 * 0.6711**2,
        "n_s": 0.9624,
    }
    truths = {"h = 0.72": same | {"h": 0.72}, "h = 0.62": same | {"h": 0.62}}
    truths |= {name: FIDUCIALS[name] for name in ("boss", "desi")}
    truths["omega_cdm = 0.14"] = same | {"h": 0.6711, "omega_cdm": 0.14}
    for name, arguments in truths.items():
        truth = clustering.from_class(0.5, **arguments)
        seen = gl.Template(truth, clustering.from_class(0.5), reconstruction="iso")
        for statistic in ("xi", "pk"):
            with tempfile.TemporaryDirectory() as folder:
                options = clustering.mock_options(Path(folder), statistic, seen)
                found, _ = clustering.best_fit(options)
            ratio = np.array(
                [found["DH_over_rd"] / truth.d_h, found["DM_over_rd"] / truth.d_m]
            )
            print(
                name, statistic, "errors, %:", (100 * (ratio * truth.r_d - 1)).round(3)
            )


def table4(args):
    from gapk_likelihoods.prediction import FIDUCIALS
    from gapk_theory import cosmology_from
    from gapk_theory.gravity import published_deformation
    from gapk_theory.gravity_fit import fit_deformation, paper_smooth_power

    cosmo, folder = cosmology_from(FIDUCIALS["quijote"]), Path(args.path)
    for name, (row, _) in clustering.TABLE_4.items():
        k, power = np.loadtxt(folder / f"fR_{name}_pk.dat").T
        smooth = paper_smooth_power(cosmo, k)
        theirs = 100 * np.abs(
            smooth * published_deformation(k, cosmo, **row) / power - 1
        )
        ours = fit_deformation(
            k, power, cosmo, gravity="published_deformation", reference=smooth
        )
        full = fit_deformation(k, power, cosmo)
        print(name, np.round([theirs.mean(), ours.mean_error, full.mean_error], 2))
    k, gr = np.loadtxt(folder / "E11_0_E22_0_pk.dat").T
    for path in sorted(set(folder.glob("E11*")) - {folder / "E11_0_E22_0_pk.dat"}):
        fit = fit_deformation(k, np.loadtxt(path)[:, 1], cosmo, reference=gr)
        print(
            path.name,
            f"{fit.mean_error:.3f}% on average, {fit.max_error:.1f}% at worst",
        )


def against_class(args):
    """Compare chi2 at samples of a chain, and at the extremes of each parameter."""
    from cobaya import get_model
    from cobaya.yaml import yaml_load_file

    from gapk_theory.plotting import load_chain

    info, chain = (
        yaml_load_file(f"{args.path}.input.yaml") | {"debug": 40},
        load_chain(args.path),
    )
    ours = get_model(info)
    theirs = get_model(
        info | {"theory": {"classy": info["theory"]["gapk_theory.GAPk"]}}
    )
    names = list(ours.parameterization.sampled_params())
    points = np.array([chain[name] for name in names]).T
    rows = {*points[:, :3].argmin(axis=0), *points[:, :3].argmax(axis=0)}
    rows |= set(np.random.default_rng(0).choice(len(points), 14))
    gaps = [
        2
        * (
            ours.loglike(points[i], return_derived=False)
            - theirs.loglike(points[i], return_derived=False)
        )
        for i in rows
    ]
    print(f"{len(gaps)} points: |chi2 - CLASS's| is {np.abs(gaps).max():.4f} at most")


if __name__ == "__main__":
    parts = {f.__name__: f for f in (speed, surveys, quadrature, mocks, table4)}
    parts["class"] = against_class
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=list(parts))
    parser.add_argument("path", nargs="?")
    parser.add_argument("--desilike", metavar="PYTHON", help="a Python that has it")
    arguments = parser.parse_args()
    parts[arguments.part](arguments)

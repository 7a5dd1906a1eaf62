"""Run the examples to convergence, and compare them with published answers and CLASS."""

import contextlib
import os
import shutil
import time

import numpy as np
from cobaya import run
from cobaya.yaml import yaml_load_file
from manual import FIGURES, ROOT, WORK, publish, table

from gapk_theory.cli import main as gapk
from gapk_theory.cli._options import process_pool
from gapk_theory.cli.chains import plotting, summaries
from gapk_theory.cli.chains.reading import read_run
from gapk_theory.cli.chains.verification import verify
from gapk_theory.core.threads import usable_cores
from gapk_theory.formulas.coefficients import load

GAPK = "gapk_theory.GAPk"
CHAINS = WORK / f"chains-{load().label}"
#: arXiv:2503.14738.
DESI = {
    "desi_dr2": {"omegam": (0.2975, 0.0086), "hrdrag": (101.54, 0.73)},
    "desi_dr2_bbn": {"Omega_m": (0.2977, 0.0086), "H0": (68.51, 0.58)},
    "desi_dr2_bbn_theta": {"omegam": (0.2967, 0.0045), "H0": (68.45, 0.47)},
    "desi_dr2_w0wa_union3": {"w": (-0.70, 0.11), "wa": (-0.99, 0.57)},
    "desi_dr2_w0wa_cmb": {"w": (-0.43, 0.22), "wa": (-1.72, 0.64)},
}
#: alpha_par and alpha_perp; docs/likelihoods.md has the sources.
ALPHAS = {
    "boss_dr12_xi_z3": ("_z3", (0.9619, 0.0211), (0.9902, 0.0136)),
    "boss_dr12_xi_z2": ("_z2", (0.9865, 0.0207), (0.9940, 0.0120)),
    "boss_dr12_xi_z1": ("_z1", (1.0251, 0.0263), (0.9853, 0.0134)),
    "eboss_dr16_lrg_xi": ("_lrg", (0.9567, 0.025), (1.0254, 0.020)),
    "eboss_dr16_lrg_pk": ("_lrg", (0.954, 0.028), (1.028, 0.021)),
    "boss_dr12_xi_desi_recipe": ("_z3", (0.9569, 0.0211), (0.9938, 0.0136)),
}


def sampled(example, name=None, rows=0, **theory):
    """Return an example's chain and its processor time. It has at least ``rows`` rows."""
    root = CHAINS / (name or example)
    if not (timing := root.with_suffix(".seconds")).exists():
        info = yaml_load_file(str(ROOT / "yaml" / f"{example}.yaml"))
        info["sampler"]["mcmc"] |= {"seed": 1}
        if rows:
            info["sampler"]["mcmc"] |= {"max_samples": rows, "Rminus1_stop": 1e-9}
        if theory:
            info["theory"][GAPK] |= theory
        start = time.process_time()
        run(info, output=str(root), force=True, debug=40)
        timing.write_text(str(time.process_time() - start))
    return read_run(root), float(timing.read_text())


def estimate(chain, name):
    return summaries.estimate(chain, name).replace("+-", "±")


def first_figures():
    """Draw the manual's pictures of `gapk plot` and `gapk profile`, with those commands."""
    picture = [
        "-o",
        str(FIGURES / "quickstart.png"),
        "--width",
        "6",
        "--dpi",
        "100",
        "--force",
    ]
    gapk(["plot", str(sampled("quickstart")[0].root), *picture])
    prefix = WORK / "profile"
    gapk(
        [
            "profile",
            str(ROOT / "yaml" / "desi_dr2_bbn.yaml"),
            "H0",
            "-o",
            str(prefix),
            "--force",
        ]
    )
    shutil.copy(prefix.with_suffix(".png"), FIGURES)


def against(example, answers):
    """Return a row for each parameter: its published value and ours."""
    chain, seconds = sampled(example)
    return [
        [
            "" if i else f"`{example}`, {seconds:.0f} s",
            f"`{name}`",
            f"{mean:g} ± {sigma:g}",
            estimate(chain, name),
            f"{(chain.samples.mean(name) - mean) / sigma:+z.2f}",
        ]
        for i, (name, (mean, sigma)) in enumerate(answers.items())
    ]


HEADER = [
    "example, time to converge",
    "parameter",
    "reference",
    "ours",
    "shift / sigma",
]


def draw(name, chains, labels, parameters):
    figure = plotting.triangle([chain.samples for chain in chains], labels, parameters)
    figure.savefig(FIGURES / name, dpi=80, bbox_inches="tight")


def desi():
    publish("desi", table(HEADER, [r for case in DESI.items() for r in against(*case)]))
    chain = sampled("desi_dr2_bbn")[0]
    draw("desi.png", [chain], ["DESI DR2 + BBN"], ["H0", "Omega_m", "rdrag"])


def ruler():
    names, choices = ["H0", "Omega_m", "rdrag"], ("ga", "eisenstein_hu")
    chains = {"integral": sampled("desi_dr2_bbn")[0]}
    chains |= {c: sampled("desi_dr2_bbn", c, sound_horizon=c)[0] for c in choices}
    exact, rows = chains["integral"], []
    for choice, chain in chains.items():
        shift = (
            chain.samples.mean("H0") - exact.samples.mean("H0")
        ) / exact.samples.std("H0")
        rows.append(
            [f"`{choice}`", *(estimate(chain, n) for n in names), f"{shift:+z.1f}"]
        )
    publish("ruler", table(["`sound_horizon`", *names, "shift of H0 / sigma"], rows))
    draw("ruler.png", [*chains.values()], [*chains], names[:2])


def surveys():
    rows = []
    for example, (suffix, par, perp) in ALPHAS.items():
        rows += against(
            example, {f"alpha_par{suffix}": par, f"alpha_perp{suffix}": perp}
        )
    publish("surveys", table(HEADER, rows))


def _with_montepython(example):
    import montepython_worker as worker

    folder = CHAINS / f"montepython_{example}"
    if not folder.exists():
        worker.start(os.environ["MONTEPYTHON_DIR"])
        (CHAINS / "empty.conf").touch()
        shutil.copy(ROOT / "yaml" / "montepython" / f"{example}.param", CHAINS)
        command = f"run -p {example}.param -o {folder.name}"
        with contextlib.chdir(CHAINS):
            outcome = worker.run(".", f"{command} --conf empty.conf --silent -N 400000")
        if outcome.error:
            raise RuntimeError(outcome.error)
    return read_run(folder)


def deformation():
    example, alphas = "boss_dr12_xi_deformation", ["alpha_par_z3", "alpha_perp_z3"]
    plain, free = sampled("boss_dr12_xi_z3")[0], sampled(example, rows=60_000)[0]
    labels = ["GR", "deformed"]
    rows = [[f"`{n}`", estimate(plain, n), estimate(free, n)] for n in alphas]
    publish("deformation", table(["BOSS DR12, z = 0.61", *labels], rows))
    draw("boss_deformation.png", [free, plain], labels[::-1], alphas)
    if "MONTEPYTHON_DIR" not in os.environ:
        print("(MontePython is left out: MONTEPYTHON_DIR is not set.)")
        return
    chains, labels = [free, _with_montepython(example)], ["Cobaya", "MontePython"]
    first, other = (chain.samples for chain in chains)
    names = summaries.choose_parameters([first, other])
    rows = [
        [
            f"`{name}`",
            *(estimate(chain, name) for chain in chains),
            f"{(other.mean(name) - first.mean(name)) / first.std(name):+.2f}",
        ]
        for name in names
    ]
    publish("overlay", table(["parameter", *labels, "shift / sigma"], rows))
    draw("montepython_overlay.png", chains, labels, names)


def verified():
    cases = [("desi_dr2_bbn", 100), ("desi_dr2_w0wa_cmb", 100)]
    cases += [("sdss_bao_fsigma8", 40), ("boss_dr12_xi_cosmology", 40)]
    cases += [("boss_dr12_xi_cosmology", 20, "bbks")]
    rows = []
    for example, count, *model in cases:
        name = "_".join([example, *model])
        chain = sampled(example, name, **dict(zip(["model"], model, strict=False)))[0]
        with process_pool(usable_cores()) as pool:
            verdict = verify(chain, count, pool.map)
        change = verdict.chi2_change[np.isfinite(verdict.chi2_change)]
        rows.append(
            [
                ", with `model: ".join([f"`{example}`", *model]) + "`" * len(model),
                f"{count}, {verdict.code}",
                f"{np.std(change):.2g}, {np.abs(change).max():.2g}",
                f"{np.abs([*verdict.shifts.values()]).max():.4f}",
                "FAIL" if verdict.failures(0.05) else "PASS",
            ]
        )
    header = ["chain", "samples", "change in chi2: scatter, largest"]
    publish("verify", table([*header, "largest shift / sigma", "verdict"], rows))

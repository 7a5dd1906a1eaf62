"""The CMB against CAMB's reference runs and real CLASS, and its chains against Planck's."""

import os
import time

import camb
import classy
import numpy as np
from cmb_bandpowers import Bandpowers
from cmb_examples import example
from cobaya import run
from linear_accuracy import percent
from manual import FIGURES, WORK, publish, table
from matplotlib.figure import Figure
from posteriors import CHAINS, GAPK, estimate

from gapk_theory import Class
from gapk_theory.calibration.cmb import accuracy, runs, stages
from gapk_theory.cli._options import process_pool
from gapk_theory.cli.chains.reading import read_run
from gapk_theory.cli.chains.verification import verify
from gapk_theory.core.threads import usable_cores
from gapk_theory.spectra.cmb.acoustic import SPECTRA
from gapk_theory.spectra.cmb.file import label_of

PACKAGES = os.environ["COBAYA_PACKAGES_PATH"]
FOLDER = WORK / f"cmb_camb_{camb.__version__}"
BOXES = ("core", "whole", "edge")


def held_out(box):
    """Return our spectra and CAMB's, for each run of a box."""
    name = f"heldout_{box}"
    with process_pool(usable_cores()) as pool:
        runs.generate({name: stages.SIZES[name]}, FOLDER, pool.map)
    found = runs.load(name, stages.SIZES[name], FOLDER)
    return list(accuracy.pairs(found, None, box == "wide"))


def draw(pairs):
    ell = np.arange(2, 9001)
    errors = [
        [
            *accuracy.relative_errors(o.total, t.total),
            o.potential[2:] / t.potential[2:] - 1,
        ]
        for o, t in pairs
    ]
    figure = Figure(figsize=(8, 7), layout="constrained")
    panels = figure.subplots(5, sharex=True)
    labels = ("TT", "EE", r"TE / $\sqrt{\mathrm{TT\,EE}}$", "BB", r"$\phi\phi$")
    for panel, label, rows in zip(
        panels, labels, np.swapaxes(errors, 0, 1), strict=True
    ):
        for share, shade in ((95, 0.25), (68, 0.6)):
            band = np.percentile(100 * rows, [50 - share / 2, 50 + share / 2], 0)
            panel.fill_between(ell, *band, color="C0", alpha=shade, lw=0)
        panel.axhline(0, color="k", lw=0.5)
        panel.set(ylabel=label, ylim=(-0.5, 0.5), xlim=(2, 9000))
    panels[-1].set_xscale("function", functions=(np.sqrt, np.square))
    panels[-1].set(
        xlabel=r"$\ell$", xticks=[2, 30, 100, 300, 1000, 2000, 4000, 6000, 9000]
    )
    figure.supylabel(
        "error in the lensed spectrum, % (68% and 95% of the runs)", size=10
    )
    figure.savefig(FIGURES / "cmb.png", dpi=90)


def spectra():
    bands, found = Bandpowers(PACKAGES), {box: held_out(box) for box in BOXES}
    reports = [
        accuracy.summary(
            {
                "plik-lite, residual chi2": bands.plik(ours.total - truth.total),
                "ACT DR6, residual chi2": bands.act(ours.total - truth.total),
            }
            | accuracy.errors(ours, truth)
            for ours, truth in pairs
        )
        for pairs in found.values()
    ]
    rows = [["runs", *map(len, found.values())]]
    rows += [
        [name, *(", ".join(f"{x:.2g}" for x in report[name]) for report in reports)]
        for name in reports[0]
    ]
    publish("cmb", table(["median, 95%, largest", *BOXES], rows))
    draw(found["core"])
    wide = [accuracy.potential_errors(*pair) for pair in held_out("wide")]
    figures = percent(*accuracy.summary(wide)["pp, 8 < L < 2000, %"])
    publish(
        "cmb potential",
        f"On {len(wide)} runs, the median, 95% and largest are {figures}.",
    )


def against_class():
    """Compare `Class` with classy, at the precision of Cobaya's preset, near Planck."""
    bands, rng, found = Bandpowers(PACKAGES), np.random.default_rng(5), []
    centre = {"omega_b": 0.02237, "omega_cdm": 0.12, "h": 0.6736, "n_s": 0.965}
    centre |= {"A_s": 2.1e-9, "tau_reio": 0.0544}
    # Twice Planck's errors, as shares of each value.
    spread = np.array([0.013, 0.02, 0.016, 0.009, 0.028, 0.27])
    ell = np.arange(2509)
    for _ in range(8):
        values = np.array([*centre.values()]) * (1 + spread * rng.uniform(-1, 1, 6))
        given = dict(zip(centre, values, strict=True)) | {"l_max_scalars": 3000}
        given |= {"N_ncdm": 1, "m_ncdm": 0.06, "N_ur": 2.0308, "lensing": "yes"}
        given |= {
            "output": "tCl,pCl,lCl",
            "non_linear": "hmcode",
            "nonlinear_min_k_max": 25,
        }
        both = []
        for code in (Class(), classy.Class()):
            code.set(given)
            cl = code.lensed_cl(2508)
            both.append(
                np.array([cl[n] for n in SPECTRA]) * ell * (ell + 1) / (2 * np.pi)
            )
        found.append(bands.plik(both[0] - both[1]))
    text = f"On {len(found)} runs it is from {min(found):.2f} to {max(found):.2f}."
    publish("cmb class", text)


def _free(low, high, start, step):
    return {"prior": {"min": low, "max": high}, "ref": start, "proposal": step}


#: For each chain: its example, the parameter that it frees, and the published results.
#: Each is a mean with its standard deviation, or a 95% upper limit.
CHAINS_OF = {
    "planck": (
        "planck",
        {},
        {"H0": (67.36, 0.54), "ombh2": (0.02237, 0.00015), "omch2": (0.12, 0.0012)}
        | {"tau": (0.0544, 0.0073), "sigma8": (0.8111, 0.006)},
    ),
    "planck_mnu": ("planck", {"mnu": _free(0, 5, 0.05, 0.03)}, {"mnu": 0.241}),
    "planck_nnu": ("planck", {"nnu": _free(0.05, 10, 3, 0.05)}, {"nnu": (2.89, 0.185)}),
    "planck_omk": (
        "planck",
        {"omk": _free(-0.3, 0.3, -0.005, 0.001)},
        {"omk": (-0.011, 0.0065)},
    ),
    "planck_nrun": (
        "planck",
        {"nrun": _free(-1, 1, 0, 0.003)},
        {"nrun": (-0.005, 0.0065)},
    ),
    "planck_Alens": (
        "planck",
        {"Alens": _free(0, 10, 1.1, 0.05)},
        {"Alens": (1.18, 0.065)},
    ),
    "planck_desi": (
        "planck_desi_w0wa",
        {},
        {"H0": (68.17, 0.28), "omegam": (0.3027, 0.0036)},
    ),
    "planck_desi_mnu": ("planck_desi_mnu", {}, {"mnu": 0.064}),
    "planck_desi_w0wa": (
        "planck_desi_w0wa",
        {},
        {"w": (-0.42, 0.21), "wa": (-1.75, 0.58)},
    ),
    "act_dr6": ("act_dr6", {}, {"H0": (66.11, 0.79)}),
}
REWEIGHTED = 20


def _input(name):
    source, freed, _ = CHAINS_OF[name]
    info = example(source, PACKAGES)
    extra = info["theory"][GAPK]["extra_args"]
    # GAPk ignores these; they make `verify` run CAMB as the reference does.
    extra |= {key: value for key, value in runs.REFERENCE.items() if key != "lmax"}
    info["params"] |= freed
    for key in freed:
        extra.pop(key, None)
    if "mnu" in freed:
        extra["num_massive_neutrinos"] = 3
    if "Alens" in freed:
        del info["likelihood"]["planck_2018_lensing.native"]
    if name == "planck_desi":
        del info["params"]["w"], info["params"]["wa"]
    info["sampler"]["mcmc"]["seed"] = 1
    return info


def sampled(name):
    """Return the prefix of a chain, its seconds to converge, and its largest shift."""
    root = CHAINS / f"cmb-{label_of(None)}" / name
    if not (record := root.with_suffix(".seconds")).exists():
        start = time.process_time()
        run(_input(name), output=str(root), force=True, debug=40)
        seconds = time.process_time() - start
        shifts = verify(read_run(root), REWEIGHTED).shifts
        np.savetxt(record, [seconds, np.abs([*shifts.values()]).max()])
    return root, *np.loadtxt(record)


def _compared(chain, name, published):
    if isinstance(published, tuple):
        shift = (chain.samples.mean(name) - published[0]) / published[1]
        return (
            "{:g} ± {:g}".format(*published),
            estimate(chain, name),
            f"{shift:+z.2f} sigma",
        )
    limit = chain.samples.confidence(name, 0.05, upper=True)
    return f"< {published:g}", f"< {limit:.3f}", f"{limit / published - 1:+.0%}"


def chains():
    with process_pool(usable_cores()) as pool:
        results = list(pool.map(sampled, CHAINS_OF))
    rows = []
    for (name, (*_, answers)), (root, seconds, shift) in zip(
        CHAINS_OF.items(), results, strict=True
    ):
        about, chain = [f"`{name}`", f"{seconds:.0f} s", f"{shift:.3f}"], read_run(root)
        for parameter, published in answers.items():
            rows.append(
                [*about, f"`{parameter}`", *_compared(chain, parameter, published)]
            )
            about = [""] * 3
    header = [
        "chain",
        "converged in",
        "reweighted",
        "",
        "published",
        "ours",
        "difference",
    ]
    publish("cmb chains", table(header, rows))

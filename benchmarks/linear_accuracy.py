"""The linear spectrum and the sound horizon, against CLASS runs that were never fitted."""

from dataclasses import replace

import numpy as np
import peers
from manual import FIGURES, WORK, publish, table
from matplotlib.figure import Figure
from scipy.interpolate import CubicSpline

import gapk_theory as gapk
from gapk_theory.calibration import accuracy, runs, wide
from gapk_theory.calibration.boxes import BOXES
from gapk_theory.calibration.codes import run_camb
from gapk_theory.calibration.samples import TESTING
from gapk_theory.cli._options import process_pool
from gapk_theory.core.threads import usable_cores
from gapk_theory.dewiggle import savitzky_golay
from gapk_theory.formulas import baselines, published
from gapk_theory.formulas.coefficients import load

BOX_NAMES = ("paper", "survey", "wide")


def class_runs(sample):
    with process_pool(usable_cores()) as pool:
        runs.generate(sample, WORK, pool.map)
    return runs.load(sample, WORK)


def percent(*values):
    """Write to two figures. CLASS has no long modes in a closed universe."""
    texts = (
        f"{v:.{max(0, 1 - int(np.log10(v) // 1))}f}" if v > 0 else "nan" for v in values
    )
    return ", ".join(f"{text}%" for text in texts).replace("nan%", "-")


#: The held-out samples of each table, by their titles.
PLAIN = {
    **{f"CLASS: {box}": box for box in BOX_NAMES},
    "CLASS: domain": "whole_deep",
    "CLASS: wide, no fluid approximation": "wide_exact",
    **{f"CAMB: {box}": f"camb_{box}" for box in BOX_NAMES},
    "CAMB: domain": "camb_whole_deep",
}
FULL = {
    "CLASS": "whole_deep",
    "CLASS, a fluid": "whole_fluid",
    "CAMB": "camb_whole_deep",
}


def extended():
    samples = {name: sample for name, sample in TESTING.items() if sample.k_max}
    for sample in samples.values():
        class_runs(sample)
    report = accuracy.held_out_errors(samples, WORK)
    columns = [report[name] for name in PLAIN.values()]
    rows = [["runs", *(column["runs"] for column in columns)]]
    for quantity in list(report["paper"])[1:]:
        rows += [
            [f"{quantity}: {key}", *(percent(c[quantity][key]) for c in columns)]
            for key in (("mean", "99%", "max") if quantity == "P" else ("99%",))
        ]
    publish("extended", table(["error", *PLAIN], rows))
    columns = [report[name] for name in FULL.values()]
    rows = [["runs", *(column["runs"] for column in columns)]]
    rows += [
        [name, *(percent(c[name]["99%"], c[name]["max"]) for c in columns)]
        for name in accuracy.FULL_MEASURES
    ]
    publish("extended fields", table(["99%, largest", *FULL], rows))


def mass_response():
    """Compare ln P between 0.8 and 1.2 times the mass, with its largest change as unit."""
    k, errors, masses = np.geomspace(0.005, 9, 100), [], []
    for point in BOXES["wide"].sample(100, 2, "mass_response"):
        masses.append(point["m_nu"])
        ours, theirs = [], []
        for share in (0.8, 1.2):
            cosmo = gapk.Cosmology(**point | {"m_nu": share * point["m_nu"]})
            run = run_camb(cosmo, 10.0, False, "ppf")
            own = gapk.linear_power(cosmo, run["k"], dialect="camb")
            ours.append(np.log(gapk.linear_power(cosmo, k, dialect="camb")))
            theirs.append(
                ours[-1] + np.interp(k, run["k"], np.log(run["power"][0, 0] / own))
            )
        change = theirs[1] - theirs[0]
        errors.append(np.abs(ours[1] - ours[0] - change) / np.abs(change).max())
    errors, heavy = np.array(errors), np.array(masses) > 0.059
    parts = {
        "all": errors,
        "over 0.059 eV, the least that oscillations allow": errors[heavy],
    }
    rows = [
        [name, len(e), *map(percent, accuracy.summary(e).values())]
        for name, e in parts.items()
    ]
    publish(
        "mass response",
        table(["summed mass", "cosmologies", "mean", "99%", "max"], rows),
    )


def wide_sigma8():
    """Print what the calibration measured; it takes thousands of runs."""
    rows = [
        [code, kind, report["runs"], *map(percent, report["sigma8"].values())]
        for code in ("camb", "class")
        for kind, report in load()
        .about["evolution"][f"{code}_sigma8"]["held_out_error"]
        .items()
    ]
    publish("sigma8", table(["dialect", "draws", "runs", "mean", "99%", "max"], rows))


def horizon():
    found = [
        r
        for s in (TESTING | wide.TESTING).values()
        if not s.k_max
        for r in class_runs(s)
    ]
    found = [run for run in found if gapk.in_domain(run.cosmology, "r_d")]
    alphas = [(abs(run.cosmology.varying_alpha - 1), run) for run in found]
    near = class_runs(TESTING["paper"]) + class_runs(TESTING["survey"])
    cases = [("rs_d", "domain", found), ("theta_s_100", "domain", found)]
    for low, high in ((0, 2), (2, 5)):
        part = [run for change, run in alphas if low < 100 * change <= high]
        cases += [("rs_d", f"domain, alpha varied by {low} to {high}%", part)]
    cases += [(name, "paper and survey", near) for name in ("rs_d", "theta_s_100")]
    cases += [(name, "domain", found) for name in ("z_d", "z_rec")]
    cases += [
        ("YHe", "domain, from BBN", [r for r in found if r.cosmology.YHe is None])
    ]
    rows = []
    for name, where, part in cases:
        errors = [
            gapk.derived_parameter(run.cosmology, name) / run.derived[name] - 1
            for run in part
        ]
        figures = map(percent, accuracy.summary(errors).values())
        rows.append([f"`{name}`", where, len(part), *figures])
    publish("horizon", table(["quantity", "box", "runs", "mean", "99%", "max"], rows))


def _errors_today(spectrum, found, k):
    """Return the errors at z = 0, with axes (run, k); NaN where there is no answer."""
    rows = []
    for run in found:
        try:
            with np.errstate(all="ignore"):
                own_k, power = spectrum(run.cosmology)
        except gapk.DomainError:
            return None
        theirs = CubicSpline(np.log(run.k), np.log(run.power[0, 0]))(np.log(own_k))
        rows.append(np.interp(k, own_k, power / np.exp(theirs) - 1, np.nan, np.nan))
    return np.array(rows)


def against_peers():
    k = np.geomspace(0.009, 4.5, 600)
    models = {
        name: lambda c, name=name: (k, gapk.linear_power(c, k, model=name))
        for name in ("extended", "closed_form", "published")
    } | peers.installed()
    figure = Figure(figsize=(10, 1.5 * len(models)), layout="constrained")
    axes = figure.subplots(len(models), 3, sharex=True)
    boxes, rows = {box: class_runs(TESTING[box]) for box in BOX_NAMES}, []
    for (name, spectrum), panels in zip(models.items(), axes, strict=True):
        rows.append([name])
        for (box, found), panel in zip(boxes.items(), panels, strict=True):
            # CosmoPower's network has no input for neutrino masses or dark energy.
            able = name != "CosmoPower-JAX" or box == "paper"
            errors = _errors_today(spectrum, found, k) if able else None
            panel.set(xscale="log", title=f"{box} box" if len(rows) == 1 else None)
            if errors is None:
                rows[-1].append("outside its domain")
                panel.text(
                    0.5, 0.5, rows[-1][-1], ha="center", transform=panel.transAxes
                )
                panel.set_yticks([])
                continue
            rows[-1].append(percent(*[*accuracy.summary(errors).values()][:2]))
            for share, shade in ((95, 0.25), (68, 0.6)):
                band = np.nanpercentile(
                    100 * errors, [50 - share / 2, 50 + share / 2], 0
                )
                panel.fill_between(k, *band, color="C0", alpha=shade, lw=0)
            panel.axhline(0, color="k", lw=0.5)
        panels[0].set_ylabel(name)
    figure.supxlabel("k [1/Mpc]")
    figure.supylabel("error in P today, % (68% and 95% of the runs); scales differ")
    figure.savefig(FIGURES / "accuracy.png", dpi=90)
    publish("peers", table(["mean, 99%", *BOX_NAMES], rows))


def _stages(cosmo, k, truth):
    """Return each stage's P, with the error that the paper gives for it."""
    densities = cosmo.omega_b, cosmo.omega_cb
    whole = gapk.linear_power(cosmo, k, model="published")
    bare = whole / published.transfer(k, cosmo.h, *densities, cosmo.n_s) ** 2
    smooth = bare * published.smooth_transfer(k, *densities) ** 2
    wiggly = smooth * published.wiggle_transfer(k, *densities) ** 2
    zero_baryon = bare * baselines.eisenstein_hu_zero_baryon(k, *densities) ** 2
    return {
        ("GA, smooth", "1.15%"): smooth,
        ("GA, with wiggles", "0.45%"): wiggly,
        ("GA, with the Gaussians", "0.37%"): wiggly
        * published.gaussian_corrections(k / cosmo.h),
        ("GA, with the peak: `published`", "0.29%"): whole,
        ("Eisenstein-Hu, zero baryon", "1.74%"): zero_baryon,
        ("`eisenstein_hu`", "1.63%"): gapk.linear_power(
            cosmo, k, model="eisenstein_hu"
        ),
        ("`bbks`", "not given"): gapk.linear_power(cosmo, k, model="bbks"),
        ("Savitzky-Golay filter of CLASS's P", "1.05%"): savitzky_golay(k, truth),
        ("`extended`", "-"): gapk.linear_power(cosmo, k),
    }


def published_stages():
    sample = runs.Sample("test_table_1", BOXES["paper"], 200, 1.5)
    errors = {}
    for run in class_runs(replace(sample, settings={"k_min_tau0": 0.02})):
        k = np.geomspace(1e-5, 1.5, 500) * run.cosmology.h
        log_power = CubicSpline(
            np.log(run.k), np.log(run.power[0, 0]), extrapolate=False
        )
        truth = np.exp(log_power(np.log(k)))
        for key, power in _stages(run.cosmology, k, truth).items():
            errors.setdefault(key, []).append(power / truth - 1)
    rows = []
    for key, found in errors.items():
        mean, _, worst = accuracy.summary(found).values()
        rows.append([*key, f"{mean:.3g}%", percent(worst)])
    publish(
        "published",
        table(["spectrum", "the paper's mean", "our mean", "our worst"], rows),
    )

"""The one-loop model against other codes, and its posteriors against known answers."""

import json

import full_shape_references as references
import numpy as np
from full_shape_chains import RUNS, sampled
from manual import FIGURES, ROOT, publish, table
from matplotlib.figure import Figure
from posteriors import estimate

from gapk_theory.cli._options import process_pool
from gapk_theory.cli.chains.reading import read_run
from gapk_theory.core.threads import usable_cores

SHARED = ROOT.parent / "shared"
FOLDER = SHARED / "reference" / "full_shape"
BIASES = {"b1": 2.0, "b2": -0.8, "bG2": 0.4, "bGamma3": 0.6}


def _largest(errors):
    return f"{100 * np.max(errors):.2g}%"


def _direct(seed, baryons, **gravity):
    rng = np.random.default_rng([2027, seed])
    cosmo = references.random_cosmology(rng, baryons, lcdm=bool(gravity))
    k = np.sort(np.r_[rng.uniform(0.01, 0.2, 5), 0.2])
    return references.against_direct(cosmo, k, rng.uniform(0.2, 1.5), BIASES, **gravity)


def model():
    boss, desi = ([f"{kind}_r{n}" for n in (1, 2, 3)] for kind in ("boss", "desi"))
    class_pt = np.array([references.against_class_pt(FOLDER, name) for name in boss])
    cases = {
        "CLASS-PT without resummation, z = 0.61": class_pt[:, 1],
        "the same, z = 0.38": class_pt[:, 0],
        **{
            f"{label} without resummation, z = 0.61": [
                references.against_peer(FOLDER, name, label.lower()) for name in boss
            ]
            for label in ("PyBird", "FOLPS")
        },
        "DESI's code, with its recipe": [
            references.against_desi(FOLDER, n) for n in desi
        ],
        "the same, for k above 0.0015": [
            references.against_desi(FOLDER, n, 0.0015) for n in desi
        ],
        "FOLPS: the change from GR, fR0 to 1e-4": references.f_r_change(
            FOLDER, "folps_fk"
        ),
        "fkpt: the same, with b1 alone": references.f_r_change(FOLDER, "fkpt_b1_only"),
        "direct integration, 16 cosmologies with omega_b < omega_cdm / 4": [
            _direct(n, (0, 0.25)) for n in range(16)
        ],
        "the same, 8 with more baryons": [_direct(n, (0.25, 1)) for n in range(16, 24)],
        "the same, 6 of the first kind in f(R)": [
            _direct(n, (0, 0.25), gravity="hu_sawicki", fR0=10.0 ** -(3 + n % 3))
            for n in range(6)
        ],
    }
    rows = [[label, _largest(errors)] for label, errors in cases.items()]
    data = SHARED / "packages/data/boss_dr12_full_shape"
    for label, key, options in [
        ("P_l + Q0 + BAO", "loglike_P_Q0_BAO", {}),
        ("P_l", "loglike_P", {"q0_max": 0, "bao": False}),
    ]:
        theirs, ours = references.boss_log_likes(FOLDER, data, key, **options).T
        gap = np.abs(ours - theirs)[theirs > -430]
        rows.append(
            [
                f"BOSS's ln L, {label}, at {len(gap)} points above -430",
                f"{gap.max():.2f}",
            ]
        )
    theirs, ours = references.desi_log_likes(FOLDER).T
    gap = abs(ours - theirs)[theirs.argmax()]
    rows.append(
        ["DESI's ln L on synthetic files, at the best of its points", f"{gap:.2f}"]
    )
    publish("full shape", table(["against", "largest difference"], rows))


def _upper_limit(chain, name):
    return chain.samples.confidence(name, 0.05, upper=True)


def _draw(chains):
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    left, right = figure.subplots(1, 2)
    for panel, run, name, label, style in [
        (left, "boss_fr0", "log10_fR0", "BOSS DR12", "C0-"),
        (left, "boss_fr0_free", "log10_fR0", "BOSS, $A_s$ free", "C0:"),
        (left, "mock_gr", "log10_fR0", "GR mock", "C2--"),
        (left, "mock_fr0", "log10_fR0", "mock, $|f_{R0}| = 10^{-4}$", "C3--"),
        (right, "boss_deformation", "gamma_MG", "BOSS DR12", "C0-"),
    ]:
        density = chains[run].samples.get1DDensity(name)
        panel.plot(density.x, density.P, style, label=label)
    left.set(
        xlabel=r"$\log_{10} |f_{R0}|$", xlim=(-8, -3), ylabel="posterior, flat prior"
    )
    right.set(xlabel=r"the deformation's $\gamma_\mathrm{MG}$", xlim=(-0.5, 1))
    for panel in (left, right):
        panel.set(ylim=(0, 1.08), yticks=[])
    figure.legend(
        *left.get_legend_handles_labels(),
        loc="outside upper center",
        ncols=4,
        frameon=False,
    )
    figure.savefig(FIGURES / "full_shape.png", dpi=100)


def chains():
    with process_pool(usable_cores()) as pool:
        results = dict(zip(RUNS, pool.map(sampled, RUNS), strict=True))
    found = {name: read_run(root) for name, (root, _) in results.items()}
    answers, rows = json.loads((FOLDER / "boss_posterior.json").read_text()), []
    for run, key in (("boss", "P+Q0+BAO"), ("boss_multipoles", "P")):
        samples = found[run].samples
        moves = {n: (samples.mean(n) - m) / s for n, (m, s) in answers[key].items()}
        widths = [samples.std(n) / s - 1 for n, (_, s) in answers[key].items()]
        rows.append(
            [
                f"{key}, {results[run][1]:.0f} s",
                *(estimate(found[run], name) for name in ("h", "Omega_m", "sigma8")),
                f"{max(map(abs, moves.values())):.2f} sigma",
                f"{max(map(abs, widths)):.0%}",
            ]
        )
    header = [
        "fit, time to converge",
        "h",
        "Omega_m",
        "sigma8",
        "largest shift",
        "of a width",
    ]
    publish("full shape posterior", table(header, rows))
    rows = []
    for label, run in (("BOSS", "boss_fr0"), ("a GR mock", "mock_gr")):
        limit = 10 ** _upper_limit(found[run], "log10_fR0")
        rows.append([label, f"fR0 < {limit:.2g} (95%)", f"{results[run][1]:.0f} s"])
    for label, run, name in [
        ("a mock with fR0 = 1e-4", "mock_fr0", "log10_fR0"),
        (
            "BOSS, the deformation; the prior is 0.25 ± 0.43",
            "boss_deformation",
            "gamma_MG",
        ),
    ]:
        samples = found[run].samples
        text = f"`{name}` = {samples.mean(name):.3f} ± {samples.std(name):.3f}"
        rows.append([label, text, f"{results[run][1]:.0f} s"])
    publish("full shape gravity", table(["data", "result", "converged in"], rows))
    _draw(found)

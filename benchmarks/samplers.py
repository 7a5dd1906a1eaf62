"""Set NUTS, the Fisher matrix and pyccl beside Cobaya's chains and pyccl's own CAMB."""

import os
import re

import cmb_accuracy
import cmb_examples
import numpy as np
import posteriors
from manual import ROOT, publish, table
from nonlinear_references import kept

import gapk_theory as gapk
from gapk_theory.calibration.boxes import BOXES
from gapk_theory.cli.chains.reading import read_run
from gapk_theory.cli.posterior.gaussian import gaussian_of
from gapk_theory.cli.posterior.peak import model_of

#: For each of the manual's models: its example, its draws, and the rows of Cobaya's chain.
NUTS_RUNS = {
    "desi": ("desi_dr2_bbn", 6000, 30_000),
    "boss": ("boss_dr12_full_shape", 2000, 150_000),
}


def nuts(model, draws):
    """Run the manual's own recipe."""
    page = (ROOT / "docs" / "sampling.md").read_text()
    recipes = page[page.index("## JAX") : page.index("## Evidence")]
    names = {"np": np}
    for block in re.findall(r"^```python\n(.*?)^```", recipes, re.M | re.S):
        exec(block, names)
    drawn = names["sample"](names[model], draws)
    return {name: values for name, values in drawn.items() if name != "pull"}


def cobaya_chain(model):
    example, _, rows = NUTS_RUNS[model]
    return posteriors.sampled(example, f"long_{example}", rows)[0].samples


def nuts_chain(model):
    return kept(
        posteriors.CHAINS / f"nuts_{model}.npz", nuts, model, NUTS_RUNS[model][1]
    )


def _row(label, shifts, ratios):
    shift = f"{np.abs(shifts).max():.2f}" if len(shifts) else ""
    return [label, len(ratios), shift, f"{np.abs(np.subtract(ratios, 1)).max():.1%}"]


def main():
    rows = []
    for model, (example, draws, _) in NUTS_RUNS.items():
        ours, chain = nuts_chain(model), cobaya_chain(model)
        shifts = [
            (x.mean() - chain.mean(name)) / chain.std(name) for name, x in ours.items()
        ]
        ratios = [x.std() / chain.std(name) for name, x in ours.items()]
        rows.append(_row(f"NUTS on `{example}`, {draws:,} draws", shifts, ratios))
    info = cmb_examples.example("planck", os.environ["COBAYA_PACKAGES_PATH"])
    found, chain = (
        gaussian_of(model_of(info)),
        read_run(cmb_accuracy.sampled("planck")[0]).samples,
    )
    ratios = [
        found.covariance[i, i] ** 0.5 / chain.std(name)
        for i, name in enumerate(found.names)
    ]
    rows.append(_row("`gapk fisher` on `planck`", [], ratios))
    header = [
        "against Cobaya's chain",
        "parameters",
        "largest shift / sigma",
        "largest change of an error",
    ]
    publish("samplers", table(header, rows))


def lensing_spectra(cosmo):
    """Return pyccl's spectra of shear in two bins, and of the CMB's lensing, for l to 3000."""
    import pyccl

    z, ells = np.linspace(0, 3, 200), np.geomspace(10, 3000, 40)
    near, far = (
        pyccl.WeakLensingTracer(cosmo, dndz=(z, np.exp(-(((z - middle) / 0.25) ** 2))))
        for middle in (0.6, 1.4)
    )
    cmb = pyccl.CMBLensingTracer(cosmo, z_source=1090)
    pairs = (near, near), (near, far), (far, far), (far, cmb), (cmb, cmb)
    return np.array([pyccl.angular_cl(cosmo, *pair, ells) for pair in pairs])


def against_pyccl(cosmo, method):
    """Return the errors of `lensing_spectra` against pyccl's own run of CAMB."""
    import pyccl

    ours = gapk.to_pyccl(cosmo, method=method, dialect="camb")
    same = ("Omega_c", "Omega_b", "h", "n_s", "A_s", "Omega_k", "w0", "wa", "Neff")
    version = {"halofit": "takahashi", "hmcode2020": "mead2020"}[method]
    theirs = pyccl.Cosmology(
        **{name: ours[name] for name in same},
        m_nu=cosmo.m_nu,
        mass_split="single",
        matter_power_spectrum="camb",
        extra_parameters={
            "camb": {"halofit_version": version, "kmax": 50, "dark_energy_model": "ppf"}
        },
    )
    return abs(lensing_spectra(ours) / lensing_spectra(theirs) - 1)


def pyccl_lensing():
    points = [p | {"nu_degeneracy": 1.0} for p in BOXES["survey"].sample(5, 1, "pyccl")]
    errors = np.array(
        [
            against_pyccl(gapk.Cosmology(**p), m)
            for p in points
            for m in ("halofit", "hmcode2020")
        ]
    )
    text = (
        f"Against pyccl's own CAMB, on {len(points)} cosmologies of the survey box, with halofit "
        "and with HMcode 2020,\nfor l from 10 to 3000: shear spectra are within "
        f"{errors[:, :3].max():.2%}, and those with the CMB's lensing within "
        f"{errors[:, 3:].max():.2%}."
    )
    publish("pyccl", text)

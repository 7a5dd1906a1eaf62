"""Set NUTS and the Fisher matrix beside Cobaya's chains."""

import os
import re

import cmb_accuracy
import cmb_examples
import numpy as np
import posteriors
from manual import ROOT, publish, table
from nonlinear_references import kept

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

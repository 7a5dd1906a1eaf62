"""DES Y1 with GAPk beside camb and classy: chi2 across the posteriors, and a step."""

import time

import numpy as np
from cobaya import get_model
from cobaya.yaml import yaml_load_file
from manual import ROOT, WORK, duration, publish, table, times
from nonlinear_references import kept
from scipy.optimize import least_squares

GAPK = "gapk_theory.GAPk"
#: How many points are drawn from each likelihood's posterior.
DRAWS = {"joint": 8, "shear": 6, "clustering": 6, "galaxy_galaxy": 6}
NAMES = {f"des_y1.{name}": None for name in DRAWS}
WEYL = {"weyl": {"class": "des_y1.shear", "use_Weyl": True}}
CLASS_NAMES = {"As": "A_s", "ombh2": "omega_b", "omch2": "omega_cdm"}
CLASS_ARGUMENTS = {
    "N_ncdm": 1,
    "m_ncdm": 0.06,
    "N_ur": 2.0308,
    "YHe": 0.245,  # The posterior reaches past the end of CLASS's BBN table.
    "non_linear": "hmcode",
    "nonlinear_min_k_max": 150,
}


def model(theory, likelihoods, dialect="camb"):
    """Return the model of yaml/des_y1.yaml, with this theory and these likelihoods."""
    info = yaml_load_file(str(ROOT / "yaml" / "des_y1.yaml"))
    options, params = info["theory"][GAPK], info["params"]
    if dialect == "class":
        options = {"extra_args": dict(CLASS_ARGUMENTS)}
        params = {CLASS_NAMES.get(name, name): p for name, p in params.items()}
    blocks = {"theory": {theory: options}, "likelihood": likelihoods, "params": params}
    return get_model(blocks, debug=30, stop_at_error=True)


def posterior_draw(full, name, rng):
    """Return the best fit of one likelihood once its data and the prior are shaken.

    This samples a Gaussian posterior exactly, at a small part of the cost of a chain.
    """
    likelihood, prior = full.likelihood[name], full.prior
    whiten = np.linalg.cholesky(likelihood.covinv).T
    noise, centre = rng.normal(size=len(whiten)), prior.sample(random_state=rng)[0]
    widths = np.sqrt(np.diag(prior.covmat()))
    # The likelihood shows its prediction only to its own chi_squared.
    predictions = []
    likelihood.chi_squared = lambda theory, **_: predictions.append(theory) or 0.0

    def residuals(x):
        inputs = full.parameterization.to_input(x)
        full.provider.set_current_input_params(inputs)
        theory = full.theory[GAPK]
        theory.check_cache_and_compute({p: inputs[p] for p in theory.input_params})
        likelihood.logp(**inputs)
        misfit = likelihood.make_vector(predictions.pop()) - likelihood.data_vector
        return np.append(whiten @ misfit + noise, (x - centre) / widths)

    start, bounds = prior.reference(random_state=rng), prior.bounds().T
    fit = least_squares(residuals, start, bounds=bounds, x_scale=widths, max_nfev=8)
    del likelihood.chi_squared
    return fit.x


def draws(full):
    rng = np.random.default_rng(1)
    sources = [name for name, count in DRAWS.items() for _ in range(count)]
    points = [posterior_draw(full, f"des_y1.{name}", rng) for name in sources]
    names = list(full.parameterization.sampled_params())
    return {"points": points, "sources": sources, "names": names}


def chi2(full, sample, count=None):
    """Return the chi2 of each of a model's likelihoods at the first points."""
    points = [
        dict(zip(sample["names"].tolist(), row, strict=True))
        for row in sample["points"][:count]
    ]
    return {"chi2": -2 * np.array([full.loglikes(p)[0] for p in points])}


def accuracy():
    """Give the largest difference in each chi2, on its own posterior and the joint one."""
    folder, lines, ours = WORK / "nonlinear", [], model(GAPK, NAMES | WEYL)
    sample = kept(folder / "des_points.npz", draws, ours)
    cases = {
        "camb": (ours, NAMES | WEYL, None),
        "classy": (model(GAPK, NAMES, "class"), NAMES, 4),
    }
    for code, (full, likelihoods, count) in cases.items():

        def reference(code=code, likelihoods=likelihoods, count=count):
            dialect = code.removesuffix("y")
            return chi2(model(code, likelihoods, dialect), sample, count)

        theirs = kept(folder / f"des_{code}.npz", reference)["chi2"]
        difference = chi2(full, sample, count)["chi2"] - theirs
        for i, name in enumerate(likelihoods):
            own = "shear" if name in WEYL else name.removeprefix("des_y1.")
            rows = np.isin(sample["sources"][:count], ["joint", own])
            span = f"{theirs[rows, i].min():.0f} to {theirs[rows, i].max():.0f}"
            lines.append(
                [
                    "shear, with Weyl" if name in WEYL else f"`{name}`",
                    code,
                    rows.sum(),
                    span,
                    f"{abs(difference[rows, i]).max():.3f}",
                ]
            )
    header = ["likelihood", "code", "points", "its chi2", "largest difference"]
    publish("des accuracy", table(header, lines))


def speed():
    """Give the time of a des_y1.joint step in which every parameter changes."""
    models = {name: model(name, {"des_y1.joint": None}) for name in (GAPK, "camb")}
    rng = np.random.default_rng(1)
    spent = {name: [] for name in (*models, "floor")}

    def step(name, full, point):
        start = time.process_time()
        full.logposterior(point)
        spent[name].append(time.process_time() - start)

    for _ in range(5):
        step("camb", models["camb"], models["camb"].prior.reference(random_state=rng))
        for _ in range(10):
            point = models[GAPK].prior.reference(random_state=rng)
            step(GAPK, models[GAPK], point)
            # With only a nuisance parameter changed, the theory is not called.
            point[-1] += 0.01
            step("floor", models[GAPK], point)
    slow, fast, floor = (np.median(spent[name]) for name in ("camb", GAPK, "floor"))
    row = [duration(fast), duration(floor), f"{duration(slow)} ({times(slow / fast)})"]
    header = ["Cobaya step", "GAPk", "the likelihood alone", "camb"]
    publish("des", table(header, [["`des_y1.joint`", *row]]))

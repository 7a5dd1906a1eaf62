"""Measure errors against CLASS, CAMB and published fits, and rewrite the manual's tables."""

from commands import run_parts

PARTS = {
    "extended": "linear_accuracy.extended",
    "mass": "linear_accuracy.mass_response",
    "sigma8": "linear_accuracy.wide_sigma8",
    "peers": "linear_accuracy.against_peers",
    "horizon": "linear_accuracy.horizon",
    "published": "linear_accuracy.published_stages",
    "closed_form": "closed_form_accuracy.main",
    "nonlinear": "nonlinear_spectra.main",
    "des": "nonlinear_des.accuracy",
    "cmb": "cmb_accuracy.spectra",
    "cmb_class": "cmb_accuracy.against_class",
    "cmb_chains": "cmb_accuracy.chains",
    "full_shape": "full_shape_accuracy.model",
    "full_shape_chains": "full_shape_accuracy.chains",
    "templates": "likelihood_accuracy.templates",
    "gravity": "likelihood_accuracy.gravity",
    "peaks": "bao_peaks.main",
    "figures": "posteriors.first_figures",
    "desi": "posteriors.desi",
    "ruler": "posteriors.ruler",
    "surveys": "posteriors.surveys",
    "deformation": "posteriors.deformation",
    "verify": "posteriors.verified",
    "derivatives": "derivatives.accuracy",
    "samplers": "samplers.main",
    "pyccl": "pyccl_lensing.main",
}

if __name__ == "__main__":
    run_parts(__doc__, PARTS)

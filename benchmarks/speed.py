"""Time every interface beside its peers, and rewrite the tables of docs/speed.md."""

from commands import run_parts

PARTS = {
    "machine": "command_times.machine",
    "cobaya": "cobaya_steps.steps",
    "requests": "cobaya_steps.requests",
    "des": "nonlinear_des.speed",
    "peers": "spectra.against_peers",
    "functions": "spectra.features",
    "batches": "spectra.batches",
    "cores": "spectra.cores",
    "jacobian": "derivatives.speed",
    "class": "class_calls.main",
    "montepython": "montepython_steps.main",
    "likelihoods": "likelihood_speed.main",
    "cmb": "cmb_speed.main",
    "full_shape": "full_shape_speed.main",
    "commands": "command_times.main",
}

if __name__ == "__main__":
    run_parts(__doc__, PARTS)

"""Time desilike's BAO fit for likelihoods.py, once for each line on standard input.

Arguments: BOSS's monopole, quadrupole and covariance files.
"""

import os
import sys
import time

os.environ["XLA_FLAGS"] = (
    "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
)

import jax
import numpy as np
from cosmoprimo import Cosmology
from desilike.likelihoods import ObservablesGaussianLikelihood
from desilike.observables import galaxy_clustering as observables
from desilike.theories import galaxy_clustering as theories

monopole, quadrupole, covariance = map(np.loadtxt, sys.argv[1:])
bins = (monopole[:, 0] > 50) & (monopole[:, 0] < 150)
rows = np.r_[bins, bins]
# The template is made once, so its source does not affect the time of a call.
fiducial = Cosmology(
    h=0.676, Omega_m=0.31, omega_b=0.022, n_s=0.97, engine="eisenstein_hu"
)
theory = theories.DampedBAOWigglesTracerCorrelationFunctionMultipoles(
    template=theories.BAOPowerSpectrumTemplate(z=0.61, fiducial=fiducial),
    mode="reciso",
    broadband="power3",
)
observable = observables.TracerCorrelationFunctionMultipolesObservable(
    data=np.r_[monopole[bins, 1], quadrupole[bins, 1]],
    s=monopole[bins, 0],
    ells=(0, 2),
    theory=theory,
)
likelihood = ObservablesGaussianLikelihood(
    observables=[observable], covariance=covariance[np.ix_(rows, rows)]
)
for term in likelihood.all_params.select(basename="al*", varied=True):
    term.update(derived=".marg")
for name in ("sigmas", "sigmapar", "sigmaper", "dbeta"):
    likelihood.all_params[name].update(fixed=False)
likelihood()
compiled = jax.jit(likelihood)
start = {p.name: float(p.value) for p in likelihood.varied_params}
compiled(start)
for _ in sys.stdin:
    began = time.process_time()
    for i in range(50):
        float(compiled({name: value + 1e-5 * i for name, value in start.items()}))
    print("us", (time.process_time() - began) / 50 * 1e6, flush=True)

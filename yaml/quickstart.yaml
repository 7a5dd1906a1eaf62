# Fit a correlation function for the cosmology, with modified gravity marginalised.
# The mock comes with the package. CLASS made it, in GR, with H0 = 67.36, omega_cdm = 0.12
# and a bias of 2.
#   cobaya-run quickstart.yaml
#   gapk plot chains/quickstart

theory:
  gapk_theory.GAPk:            # was `classy:`
    extra_args: {N_ncdm: 1, N_ur: 2.0328}

likelihood:
  gapk_likelihoods.mock_xi:
    fit: cosmology             # the theory gives the spectrum, growth and distances
    gravity: deformation       # samples gamma_MG, besides the bias
    nuisance: {k_MG: 0.1}      # where the deformation sets in, in h/Mpc

params:
  H0:
    prior: {min: 55, max: 85}
    ref: {dist: norm, loc: 68, scale: 0.5}
    proposal: 0.5
    latex: H_0
  omega_cdm:
    prior: {min: 0.07, max: 0.2}
    ref: {dist: norm, loc: 0.12, scale: 0.003}
    proposal: 0.003
    latex: \omega_\mathrm{cdm}
  omega_b: 0.02237
  A_s: 2.083e-9
  n_s: 0.9649
  m_ncdm: 0.06
  Omega_m:
    latex: \Omega_\mathrm{m}

sampler:
  mcmc:
    Rminus1_stop: 0.003

output: chains/quickstart

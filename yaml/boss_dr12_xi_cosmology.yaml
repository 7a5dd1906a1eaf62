# Flat LCDM from two independent redshifts of BOSS DR12, with omega_b from BBN.
#   cobaya-install boss_dr12_xi_cosmology.yaml -p packages
#   cobaya-run boss_dr12_xi_cosmology.yaml

theory:
  gapk_theory.GAPk:            # `classy:` works too
    extra_args: {N_ncdm: 1, N_ur: 2.0328}

likelihood:
  gapk_likelihoods.boss_dr12_xi_z1: {fit: cosmology}
  gapk_likelihoods.boss_dr12_xi_z3: {fit: cosmology}

params:
  H0:
    prior: {min: 50, max: 95}
    ref: {dist: norm, loc: 68, scale: 1}
    proposal: 1
    latex: H_0
  omega_cdm:
    prior: {min: 0.05, max: 0.3}
    ref: {dist: norm, loc: 0.12, scale: 0.005}
    proposal: 0.005
    latex: \omega_\mathrm{cdm}
  omega_b:
    prior: {dist: norm, loc: 0.02218, scale: 0.00055}
    proposal: 0.0005
    latex: \omega_\mathrm{b}
  A_s: 2.1e-9
  n_s: 0.965
  m_ncdm: 0.06
  Omega_m:
    latex: \Omega_\mathrm{m}

sampler:
  mcmc:
    Rminus1_stop: 0.01

output: chains/boss_dr12_xi_cosmology

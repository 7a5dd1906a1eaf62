# Flat LCDM from the full shape of BOSS DR12: P0, P2, P4, Q0 and BAO in four patches.
# omega_b, n_s and the neutrino mass are fixed, as in the data's own example.
#   cobaya-install boss_dr12_full_shape.yaml -p packages
#   cobaya-run boss_dr12_full_shape.yaml

theory:
  gapk_theory.GAPk:            # `classy:` works too
    extra_args: {N_ncdm: 1, N_ur: 2.0328}

likelihood:
  gapk_likelihoods.boss_dr12_full_shape:

params:
  omega_cdm:
    prior: {min: 0.07, max: 0.2}
    ref: {dist: norm, loc: 0.123, scale: 0.002}
    proposal: 0.003
    latex: \omega_\mathrm{cdm}
  h:
    prior: {min: 0.55, max: 0.85}
    ref: {dist: norm, loc: 0.68, scale: 0.005}
    proposal: 0.006
    latex: h
  logA:
    prior: {min: 1.5, max: 4}
    ref: {dist: norm, loc: 2.9, scale: 0.02}
    proposal: 0.03
    drop: true
    latex: \ln(10^{10} A_\mathrm{s})
  A_s:
    value: 'lambda logA: 1e-10 * np.exp(logA)'
    derived: false
  omega_b: 0.02237
  n_s: 0.9649
  m_ncdm: 0.06
  Omega_m:
    latex: \Omega_\mathrm{m}
  sigma8:
    latex: \sigma_8

sampler:
  mcmc:
    Rminus1_stop: 0.02

output: chains/boss_dr12_full_shape

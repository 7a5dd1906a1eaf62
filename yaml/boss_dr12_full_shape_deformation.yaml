# The deformation of the spectrum, measured with the full shape of BOSS DR12.
# sigma8 is that of the same cosmology without it.
#   cobaya-install boss_dr12_full_shape_deformation.yaml -p packages
#   cobaya-run boss_dr12_full_shape_deformation.yaml

theory:
  gapk_theory.GAPk:            # `classy:` works too
    extra_args: {N_ncdm: 1, N_ur: 2.0328}

likelihood:
  gapk_likelihoods.boss_dr12_full_shape:
    gravity: deformation       # samples gamma_MG
    nuisance: {k_MG: 0.1}      # left free it has two modes, and a chain takes far longer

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
    # Planck's (arXiv:1807.06209). Left free, the amplitude can mimic modified gravity.
    prior: {dist: norm, loc: 3.044, scale: 0.014}
    proposal: 0.01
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
    # Gravity needs new loops, as the cosmology does. The biases do not.
    blocking:
      - [1, [omega_cdm, h, logA, gamma_MG]]
      - [1, [b1_ngc_z3, b2_ngc_z3, bG2_ngc_z3,
             b1_sgc_z3, b2_sgc_z3, bG2_sgc_z3,
             b1_ngc_z1, b2_ngc_z1, bG2_ngc_z1,
             b1_sgc_z1, b2_sgc_z1, bG2_sgc_z1]]

output: chains/boss_dr12_full_shape_deformation

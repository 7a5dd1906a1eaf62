# DESI DR2 BAO, BBN and the acoustic angle, in flat LCDM (arXiv:2503.14738), in CAMB's dialect.
# Published: Omega_m = 0.2967 +- 0.0045, H0 = 68.45 +- 0.47.
theory:
  gapk_theory.GAPk:
    extra_args: {num_massive_neutrinos: 1, mnu: 0.06, nnu: 3.044}

likelihood:
  bao.desi_dr2:

params:
  theta_100:
    prior: {dist: norm, loc: 1.04110, scale: 0.00053}
    ref: {dist: norm, loc: 1.0411, scale: 0.0004}
    proposal: 0.0004
    latex: 100\,\theta_*
  thetastar:
    value: 'lambda theta_100: theta_100 / 100'
    derived: false
  ombh2:
    prior: {dist: norm, loc: 0.02218, scale: 0.00055}
    ref: {dist: norm, loc: 0.02218, scale: 0.0004}
    proposal: 0.0004
    latex: \omega_\mathrm{b}
  omch2:
    prior: {min: 0.001, max: 0.99}
    ref: {dist: norm, loc: 0.117, scale: 0.0006}
    proposal: 0.0006
    latex: \omega_\mathrm{c}
  H0:
    latex: H_0
  omegam:
    latex: \Omega_\mathrm{m}

sampler:
  mcmc: {Rminus1_stop: 0.003, Rminus1_cl_stop: 0.1}

output: chains/desi_dr2_bbn_theta

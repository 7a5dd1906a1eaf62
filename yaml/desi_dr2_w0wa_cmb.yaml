# DESI DR2 BAO and the compressed CMB prior, in w0waCDM (arXiv:2503.14738), in CAMB's dialect.
# Published: w0 = -0.43 +- 0.22, wa = -1.72 +- 0.64.
theory:
  gapk_theory.GAPk:
    extra_args: {num_massive_neutrinos: 1, mnu: 0.06, nnu: 3.044, dark_energy_model: ppf}

likelihood:
  bao.desi_dr2:
  gapk_likelihoods.compressed_cmb:

params:
  theta_100:
    prior: {min: 0.5, max: 10}
    ref: {dist: norm, loc: 1.041, scale: 0.0002}
    proposal: 0.0002
    latex: 100\,\theta_*
  thetastar:
    value: 'lambda theta_100: theta_100 / 100'
    derived: false
  ombh2:
    prior: {min: 0.005, max: 0.1}
    ref: {dist: norm, loc: 0.02223, scale: 0.0001}
    proposal: 0.0001
    latex: \omega_\mathrm{b}
  omch2:
    prior: {min: 0.001, max: 0.99}
    ref: {dist: norm, loc: 0.1195, scale: 0.0006}
    proposal: 0.0006
    latex: \omega_\mathrm{c}
  w:
    prior: {min: -3, max: 1}
    ref: {dist: norm, loc: -0.7, scale: 0.03}
    proposal: 0.03
    latex: w_0
  wa:
    prior: {min: -3, max: 2}
    ref: {dist: norm, loc: -1.0, scale: 0.1}
    proposal: 0.1
    latex: w_a
  H0:
    latex: H_0
  omegam:
    latex: \Omega_\mathrm{m}

sampler:
  mcmc: {Rminus1_stop: 0.003, Rminus1_cl_stop: 0.1}

output: chains/desi_dr2_w0wa_cmb

# DESI DR2 BAO and Union3 supernovae, in w0waCDM (arXiv:2503.14738), in CAMB's dialect.
# Published: w0 = -0.70 +- 0.11, wa = -0.99 +- 0.57.
theory:
  gapk_theory.GAPk:
    extra_args: {num_massive_neutrinos: 1, mnu: 0.06, nnu: 3.044, dark_energy_model: ppf}

likelihood:
  bao.desi_dr2:
  sn.union3:

params:
  omegam:
    prior: {min: 0.01, max: 0.99}
    ref: {dist: norm, loc: 0.3, scale: 0.005}
    proposal: 0.005
    latex: \Omega_\mathrm{m}
  hrdrag:
    prior: {min: 10, max: 1000}
    ref: {dist: norm, loc: 100, scale: 0.5}
    proposal: 0.5
    latex: h\,r_\mathrm{d}
  # BAO alone measure only h r_d, so the ruler is an input and its length is arbitrary.
  rdrag: 149.0
  H0:
    value: 'lambda hrdrag, rdrag: 100 * hrdrag / rdrag'
    derived: false
  ombh2: 0.0222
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

sampler:
  mcmc: {Rminus1_stop: 0.003, Rminus1_cl_stop: 0.1}

output: chains/desi_dr2_w0wa_union3

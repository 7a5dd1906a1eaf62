# DESI DR2 BAO alone, in flat LCDM (arXiv:2503.14738), in CAMB's dialect.
# Published: Omega_m = 0.2975 +- 0.0086, h r_d = 101.54 +- 0.73 Mpc.
theory:
  gapk_theory.GAPk:
    extra_args: {num_massive_neutrinos: 1, mnu: 0.06, nnu: 3.044}

likelihood:
  bao.desi_dr2:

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

sampler:
  mcmc: {Rminus1_stop: 0.003, Rminus1_cl_stop: 0.1}

output: chains/desi_dr2

# DESI DR2 BAO with a BBN prior on the baryons, in flat LCDM (arXiv:2503.14738).
# With `classy:` as the theory, this file runs CLASS instead.
theory:
  gapk_theory.GAPk:
    extra_args: {N_ncdm: 1, m_ncdm: 0.06, N_ur: 2.0308}

likelihood:
  bao.desi_dr2:

params:
  H0:
    prior: {min: 20, max: 100}
    ref: {dist: norm, loc: 68.5, scale: 0.5}
    proposal: 0.4
    latex: H_0
  Omega_m:
    prior: {min: 0.01, max: 0.99}
    ref: {dist: norm, loc: 0.3, scale: 0.008}
    proposal: 0.006
    latex: \Omega_\mathrm{m}
  omega_b:
    prior: {dist: norm, loc: 0.02218, scale: 0.00055}
    proposal: 0.0004
    latex: \omega_\mathrm{b}
  rdrag:
    latex: r_\mathrm{d}

sampler:
  mcmc: {Rminus1_stop: 0.002, Rminus1_cl_stop: 0.1}

output: chains/desi_dr2_bbn

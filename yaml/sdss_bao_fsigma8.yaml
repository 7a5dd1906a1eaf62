# SDSS DR12 and DR16 distances and growth rates, with a BBN prior, in flat LCDM.
theory:
  gapk_theory.GAPk:
    extra_args: {N_ncdm: 1, m_ncdm: 0.06, N_ur: 2.0308}

likelihood:
  bao.sdss_dr16_baoplus_lrg:
  bao.sdss_dr16_baoplus_qso:
  bao.sdss_dr16_baoplus_lyauto:
  bao.sdss_dr16_baoplus_lyxqso:

params:
  H0:
    prior: {min: 20, max: 100}
    ref: {dist: norm, loc: 68, scale: 0.6}
    proposal: 0.6
    latex: H_0
  omega_cdm:
    prior: {min: 0.001, max: 0.99}
    ref: {dist: norm, loc: 0.115, scale: 0.005}
    proposal: 0.005
    latex: \omega_\mathrm{cdm}
  omega_b:
    prior: {dist: norm, loc: 0.02218, scale: 0.00055}
    ref: {dist: norm, loc: 0.02218, scale: 0.0004}
    proposal: 0.0004
    latex: \omega_\mathrm{b}
  ln_A_s_1e10:
    prior: {min: 1.61, max: 3.91}
    ref: {dist: norm, loc: 3.1, scale: 0.08}
    proposal: 0.08
    latex: \ln(10^{10} A_\mathrm{s})
  n_s: 0.965
  Omega_m:
    latex: \Omega_\mathrm{m}
  sigma8:
    latex: \sigma_8

sampler:
  mcmc: {Rminus1_stop: 0.01, Rminus1_cl_stop: 0.2}

output: chains/sdss_bao_fsigma8

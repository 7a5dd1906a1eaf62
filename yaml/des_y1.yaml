# DES Y1 3x2pt (arXiv:1708.01530) in flat LCDM, with HMcode 2020 and a 0.06 eV neutrino.
# With `camb:` as the theory, this file runs CAMB instead.
theory:
  gapk_theory.GAPk:
    extra_args: {halofit_version: mead2020, mnu: 0.06}

likelihood:
  des_y1.joint:

params:
  As_1e9:
    prior: {min: 0.5, max: 5}
    ref: {dist: norm, loc: 2.4, scale: 0.05}
    proposal: 0.05
    drop: true
    latex: 10^9 A_\mathrm{s}
  As:
    value: "lambda As_1e9: 1e-9 * As_1e9"
    derived: false
  ns:
    prior: {min: 0.87, max: 1.07}
    ref: {dist: norm, loc: 0.97, scale: 0.01}
    proposal: 0.01
    latex: n_\mathrm{s}
  H0:
    prior: {min: 55, max: 91}
    ref: {dist: norm, loc: 70, scale: 1}
    proposal: 1
    latex: H_0
  Om:
    prior: {min: 0.1, max: 0.9}
    ref: {dist: norm, loc: 0.265, scale: 0.005}
    proposal: 0.005
    drop: true
    latex: \Omega_\mathrm{m}
  Ob:
    prior: {min: 0.03, max: 0.07}
    ref: {dist: norm, loc: 0.048, scale: 0.002}
    proposal: 0.002
    drop: true
    latex: \Omega_\mathrm{b}
  ombh2:
    value: "lambda Ob, H0: Ob * (H0 / 100) ** 2"
    derived: false
  omch2:
    value: "lambda Om, Ob, H0: (Om - Ob) * (H0 / 100) ** 2 - 0.06 / 93.14"
    derived: false
  sigma8:
    latex: \sigma_8
  S8_DES:
    derived: "lambda sigma8, Om: sigma8 * (Om / 0.3) ** 0.5"
    latex: S_8

sampler:
  # The theory costs less than the likelihood, so nuisance parameters are no faster.
  mcmc: {Rminus1_stop: 0.03, oversample_power: 0}

output: chains/des_y1

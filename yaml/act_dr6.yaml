# Flat LCDM from ACT DR6's foreground-marginalised TT, TE and EE (arXiv:2503.14452), with
# a prior on tau. Published: H0 = 66.11 +- 0.79. It needs the packages candl-like and
# candl_data (github.com/Lbalkenhol/candl_data).
#   cobaya-run act_dr6.yaml

theory:
  gapk_theory.GAPk:            # `camb:` works too
    extra_args: {num_massive_neutrinos: 1, mnu: 0.06, nnu: 3.044}

likelihood:
  candl:
    class: candl.interface.CandlCobayaLikelihood
    data_set_file: candl_data.ACT_DR6_TTTEEE
    feedback: false

params:
  logA:
    prior: {min: 1.61, max: 3.91}
    ref: {dist: norm, loc: 3.05, scale: 0.001}
    proposal: 0.001
    drop: true
    latex: \ln(10^{10} A_\mathrm{s})
  As:
    value: 'lambda logA: 1e-10 * np.exp(logA)'
    derived: false
  ns:
    prior: {min: 0.8, max: 1.2}
    ref: {dist: norm, loc: 0.965, scale: 0.002}
    proposal: 0.002
    latex: n_\mathrm{s}
  theta_MC_100:
    prior: {min: 0.5, max: 10}
    ref: {dist: norm, loc: 1.0409, scale: 0.0002}
    proposal: 0.0002
    drop: true
    renames: theta
    latex: 100\,\theta_\mathrm{MC}
  cosmomc_theta:
    value: 'lambda theta_MC_100: theta_MC_100 / 100'
    derived: false
  ombh2:
    prior: {min: 0.005, max: 0.1}
    ref: {dist: norm, loc: 0.0224, scale: 0.0001}
    proposal: 0.0001
    latex: \omega_\mathrm{b}
  omch2:
    prior: {min: 0.001, max: 0.99}
    ref: {dist: norm, loc: 0.123, scale: 0.0005}
    proposal: 0.0005
    latex: \omega_\mathrm{c}
  tau:
    prior: {dist: norm, loc: 0.0566, scale: 0.0058}
    ref: 0.0566
    proposal: 0.0029
    latex: \tau
  A_act:
    prior: {dist: norm, loc: 1.0, scale: 0.003}
    ref: 1.0
    proposal: 0.0015
    latex: A_\mathrm{ACT}
  P_act:
    prior: {min: 0.9, max: 1.1}
    ref: {dist: norm, loc: 1.0, scale: 0.002}
    proposal: 0.002
    latex: P_\mathrm{ACT}
  H0:
    latex: H_0
  omegam:
    latex: \Omega_\mathrm{m}
  sigma8:
    latex: \sigma_8

sampler:
  mcmc:
    Rminus1_stop: 0.02

output: chains/act_dr6

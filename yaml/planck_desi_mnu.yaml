# The summed neutrino mass, from Planck 2018 and DESI DR2's BAO (arXiv:2503.14738).
# Published, with later CMB likelihoods: under 0.064 eV at 95%.
#   cobaya-install planck_desi_mnu.yaml -p packages
#   cobaya-run planck_desi_mnu.yaml

theory:
  gapk_theory.GAPk:            # `camb:` works too
    extra_args: {num_massive_neutrinos: 3, nnu: 3.044}

likelihood:
  planck_2018_lowl.TT:
  planck_2018_lowl.EE:
  planck_2018_highl_plik.TTTEEE_lite_native:
  planck_2018_lensing.native:
  bao.desi_dr2:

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
    ref: {dist: norm, loc: 0.118, scale: 0.0005}
    proposal: 0.0005
    latex: \omega_\mathrm{c}
  tau:
    prior: {min: 0.01, max: 0.8}
    ref: {dist: norm, loc: 0.055, scale: 0.003}
    proposal: 0.003
    latex: \tau
  mnu:
    prior: {min: 0, max: 5}
    ref: {dist: norm, loc: 0.03, scale: 0.005}
    proposal: 0.005
    latex: \sum m_\nu
  H0:
    latex: H_0
  omegam:
    latex: \Omega_\mathrm{m}
  sigma8:
    latex: \sigma_8

sampler:
  mcmc:
    covmat: auto
    Rminus1_stop: 0.02

output: chains/planck_desi_mnu

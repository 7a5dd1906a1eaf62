# The BAO scale in BOSS DR12 at z = 0.61 (Ross et al. 2017). It needs no theory.
#   cobaya-install boss_dr12_xi_z3.yaml -p packages
#   cobaya-run boss_dr12_xi_z3.yaml

likelihood:
  gapk_likelihoods.boss_dr12_xi_z3:
    binning: 0                 # 0 to 4 shift the bins by 1 Mpc/h each
    percival: false            # as in the published fit

sampler:
  mcmc:
    Rminus1_stop: 0.005

output: chains/boss_dr12_xi_z3

# The BAO scale in BOSS DR12 at z = 0.51. It shares galaxies with both other bins.
#   cobaya-install boss_dr12_xi_z2.yaml -p packages
#   cobaya-run boss_dr12_xi_z2.yaml

likelihood:
  gapk_likelihoods.boss_dr12_xi_z2:
    percival: false            # as in the published fit

sampler:
  mcmc:
    Rminus1_stop: 0.005

output: chains/boss_dr12_xi_z2

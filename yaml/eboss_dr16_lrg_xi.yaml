# The BAO scale in eBOSS DR16's correlation function (Bautista et al. 2021).
#   cobaya-install eboss_dr16_lrg_xi.yaml -p packages
#   cobaya-run eboss_dr16_lrg_xi.yaml

likelihood:
  gapk_likelihoods.eboss_dr16_lrg_xi:

sampler:
  mcmc:
    Rminus1_stop: 0.005

output: chains/eboss_dr16_lrg_xi

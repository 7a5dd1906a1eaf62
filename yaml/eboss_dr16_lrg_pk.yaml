# The BAO scale in eBOSS DR16's power spectrum, through its window.
#   cobaya-install eboss_dr16_lrg_pk.yaml -p packages
#   cobaya-run eboss_dr16_lrg_pk.yaml

likelihood:
  gapk_likelihoods.eboss_dr16_lrg_pk:

sampler:
  mcmc:
    Rminus1_stop: 0.005

output: chains/eboss_dr16_lrg_pk

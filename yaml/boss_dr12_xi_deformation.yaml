# boss_dr12_xi_z3.yaml, with the deformation of the spectrum marginalised.
#   cobaya-install boss_dr12_xi_deformation.yaml -p packages
#   cobaya-run boss_dr12_xi_deformation.yaml

likelihood:
  gapk_likelihoods.boss_dr12_xi_z3:
    gravity: deformation       # samples gamma_MG and k_MG
    percival: false

sampler:
  mcmc:
    Rminus1_stop: 0.005

output: chains/boss_dr12_xi_deformation

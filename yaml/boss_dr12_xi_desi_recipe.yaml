# BOSS DR12 at z = 0.61, with DESI's template, priors and broadband (Chen et al. 2024).
#   cobaya-install boss_dr12_xi_desi_recipe.yaml -p packages
#   cobaya-run boss_dr12_xi_desi_recipe.yaml

likelihood:
  gapk_likelihoods.boss_dr12_xi_z3:
    recipe: desi

sampler:
  mcmc:
    Rminus1_stop: 0.005

output: chains/boss_dr12_xi_desi_recipe

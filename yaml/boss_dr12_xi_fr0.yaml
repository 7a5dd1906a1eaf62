# BAO at two independent redshifts of BOSS DR12, with Hu-Sawicki f(R) marginalised.
# BAO does not constrain log10_fR0: for that, see boss_dr12_full_shape_fr0.yaml.
# This is linear theory, without screening, and the damping in GR is held fixed.
#   cobaya-install boss_dr12_xi_fr0.yaml -p packages
#   cobaya-run boss_dr12_xi_fr0.yaml

likelihood:
  gapk_likelihoods.boss_dr12_xi_z1: &options
    gravity: hu_sawicki
    nuisance: {beta: predicted}    # f from the cosmology, not from a fixed f / b
  gapk_likelihoods.boss_dr12_xi_z3: *options

sampler:
  mcmc:
    Rminus1_stop: 0.005

output: chains/boss_dr12_xi_fr0

"""BAO clustering likelihoods."""

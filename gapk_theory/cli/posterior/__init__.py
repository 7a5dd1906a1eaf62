"""Explore the posterior of a Cobaya input without a chain: its peak, curvature and profiles."""

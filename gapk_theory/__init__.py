"""Genetic-algorithm formulas in place of CLASS."""

__version__ = "0.1.0"

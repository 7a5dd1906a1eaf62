"""Training runs with CLASS, and the genetic algorithm that fits formulas to them."""

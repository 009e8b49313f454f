"""Test variable- and function-selection methods on simulations with a known truth."""

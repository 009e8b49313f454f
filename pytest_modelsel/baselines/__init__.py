"""Saved values of measures, and holding a study against them."""

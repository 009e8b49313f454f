"""Saved values of measures, and holding a study against them."""

from pytest_modelsel.baselines.standalone import compare, save

__all__ = ["compare", "save"]

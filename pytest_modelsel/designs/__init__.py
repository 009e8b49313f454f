"""Simulation designs with a known truth."""

from pytest_modelsel.designs.bsr import binder
from pytest_modelsel.designs.catalogue import (
    davey,
    friedman_silverman,
    kipruto_sauerbrei,
    lin_zhang,
    null,
    sparse_linear,
    tibshirani,
)
from pytest_modelsel.designs.edges import edge_cases

__all__ = [
    "binder",
    "davey",
    "edge_cases",
    "friedman_silverman",
    "kipruto_sauerbrei",
    "lin_zhang",
    "null",
    "sparse_linear",
    "tibshirani",
]

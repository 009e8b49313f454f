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

__all__ = [
    "binder",
    "davey",
    "friedman_silverman",
    "kipruto_sauerbrei",
    "lin_zhang",
    "null",
    "sparse_linear",
    "tibshirani",
]

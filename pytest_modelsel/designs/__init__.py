"""Simulation designs with a known truth, most of them from published studies.

Examples
--------
>>> design = binder(n=500)
>>> design.nonlinear, design.draw().X.shape
(('x1', 'x3', 'x5', 'x6'), (500, 17))
"""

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

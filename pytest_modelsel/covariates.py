"""The covariates of a design: distributions of columns, their correlations, and your own data.

Examples
--------
>>> normal(5, correlation=ar1(0.5)) + binary(2)
combine(normal(5, correlation=ar1(0.5)), binary(2))
"""

from pytest_modelsel.designs.columns import (
    avalos,
    binary,
    binder_tutz,
    normal,
    truncated,
    uniform,
    zhang,
)
from pytest_modelsel.designs.correlations import ar1, blocks, compound_symmetry
from pytest_modelsel.designs.distribution import Covariates, combine, resample

__all__ = [
    "Covariates",
    "ar1",
    "avalos",
    "binary",
    "binder_tutz",
    "blocks",
    "combine",
    "compound_symmetry",
    "normal",
    "resample",
    "truncated",
    "uniform",
    "zhang",
]

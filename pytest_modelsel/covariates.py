"""Building blocks for the covariates of a design. The columns are named x1, x2, ..."""

from pytest_modelsel.designs.covariates import *  # noqa: F403
from pytest_modelsel.designs.covariates import __all__ as __all__

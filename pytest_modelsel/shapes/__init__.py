"""Features of a curve on a grid: the vocabulary of Table 4 in Binder et al. (2011).

Examples
--------
>>> import numpy as np
>>> grid = np.linspace(1, 10, 201)
>>> logarithm = Curve(grid, np.log(grid))
>>> increasing().holds(logarithm), slope_increasing().holds(logarithm)
(True, False)
"""

from pytest_modelsel.shapes.curve import Curve
from pytest_modelsel.shapes.derive import derive
from pytest_modelsel.shapes.features import (
    Feature,
    decreasing,
    flatter,
    increasing,
    inflections,
    maximum,
    minimum,
    slope_constant,
    slope_decreasing,
    slope_increasing,
)

__all__ = [
    "Curve",
    "Feature",
    "decreasing",
    "derive",
    "flatter",
    "increasing",
    "inflections",
    "maximum",
    "minimum",
    "slope_constant",
    "slope_decreasing",
    "slope_increasing",
]

"""Figures for notebooks, as ``ms.plots``. Each is a Matplotlib figure that pyplot never sees.

A study's figures rest on the same replications as its estimates: `reps`, or else 200.

Examples
--------
>>> import pytest_modelsel as ms
>>> study = ms.Study(ms.methods.Stepwise(), ms.designs.binder(), reps=20)
>>> figure = ms.plots.curves(study, ["x1", "x5"])
>>> len(figure.axes)
2
"""

from pytest_modelsel.reports.design_plots import correlations, effects, lasso_path, size_curve
from pytest_modelsel.reports.performance import by, nested_loop, zip
from pytest_modelsel.reports.study_plots import (
    bounds,
    compare,
    complexity,
    curves,
    inclusion,
    pmse,
    residuals,
)

__all__ = [
    "bounds",
    "by",
    "compare",
    "complexity",
    "correlations",
    "curves",
    "effects",
    "inclusion",
    "lasso_path",
    "nested_loop",
    "pmse",
    "residuals",
    "size_curve",
    "zip",
]

"""Claims about shape: a spline model meets them, and a linear model does not."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

import pytest_modelsel as ms

design = ms.Design(
    ms.covariates.uniform(2, low=-2, high=2),
    effects={
        "x1": ms.Effect(np.square, features=[ms.shapes.minimum((-0.5, 0.5))]),
        "x2": ms.Effect(np.exp, features=[ms.shapes.slope_increasing()]),
    },
    n=1000,
    snr=9,
)
splines = make_pipeline(SplineTransformer(n_knots=3, degree=2), LinearRegression())
cannot_bend = pytest.mark.xfail(raises=ms.ClaimFailure, strict=True, reason="a line cannot bend")


@pytest.mark.parametrize(
    "method",
    [
        pytest.param(splines, id="splines"),
        pytest.param(LinearRegression(), id="linear", marks=cannot_bend),
    ],
)
@pytest.mark.modelsel(
    ms.type2_shape["x1"] <= 0.2,
    ms.type2_shape["x2"] <= 0.2,
    ms.ped0.median() <= 0.05,
    design=design,
)
def test_curves_have_the_true_shape(method):
    """x1 has one minimum, near 0; x2 rises ever faster; and both curves are close to the truth."""

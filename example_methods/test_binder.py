"""The three procedures of Binder, Sauerbrei and Royston (2011), on their design.

All three test at the 5% level, and go on as straight lines outside the training range.
"""

import pytest

import pytest_modelsel as ms
from pytest_modelsel.methods import MFP, Splines, Stepwise

LINEAR = Stepwise(criterion="pvalue", p_remove=0.05)
FRACTIONAL = MFP(extrapolation="tangent")


def at(n, *claims):
    """A design, with the claims that hold at its sample size."""
    return pytest.param(ms.designs.binder(n=n), marks=pytest.mark.modelsel(*claims), id=f"n={n}")


@pytest.mark.parametrize(
    "design",
    [
        at(200, ms.type1 <= 0.17, ms.type2 <= 0.4, ms.pmse.median() <= 1.2),
        at(500, ms.type1 <= 0.25, ms.type2 <= 0.2, ms.pmse.median() <= 1.1),
    ],
)
@pytest.mark.modelsel(method=LINEAR)
def test_linear_backward_elimination(design):
    """More rows bring more noise in, since it makes up for the curves that a line misses."""


@pytest.mark.parametrize(
    "design",
    [
        at(200, ms.type2 <= 0.35, ms.pmse.median() <= 1.15),
        at(500, ms.type2 <= 0.15, ms.pmse.median() <= 1.0),
    ],
)
@pytest.mark.parametrize("method", [FRACTIONAL, Splines()], ids=["mfp", "splines"])
@pytest.mark.modelsel(ms.type1 <= 0.17, ms.type1_shape <= 0.12)
def test_function_selection(method, design):
    """Both drop most of the noise, and seldom bend what is straight."""


@pytest.mark.modelsel(
    ms.type2_shape["x6"] <= 0.3,
    ms.type1 <= ms.type1.of(LINEAR),
    (ms.pmse - ms.pmse.of(LINEAR)).median() <= 0,
    method=FRACTIONAL,
    design=ms.designs.binder(n=500),
)
def test_mfp_beats_the_linear_model():
    """It finds the bend of x6, keeps less noise, and mostly predicts better on the same data."""


@pytest.mark.xfail(raises=ms.ClaimRefuted, strict=True, reason="two powers make no plateau")
@pytest.mark.modelsel(
    ms.type2_shape["x5"] <= 0.5, method=FRACTIONAL, design=ms.designs.binder(n=500)
)
def test_mfp_finds_the_plateau_of_x5():
    """x5 falls, levels off near 7, and falls again."""

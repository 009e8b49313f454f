"""The three procedures of Binder, Sauerbrei and Royston (2011), on their design."""

import pytest

import pytest_modelsel as ms
from pytest_modelsel.methods import MFP, Splines, Stepwise


def at(n, *claims):
    """A design, with the claims that hold at its sample size."""
    return pytest.param(ms.designs.binder(n=n), marks=pytest.mark.modelsel(*claims), id=f"n={n}")


@pytest.mark.parametrize(
    "design",
    [
        at(200, ms.type1 <= 0.35, ms.type2 <= 0.25, ms.pmse.median() <= 1.2),
        at(500, ms.type1 <= 0.4, ms.type2 <= 0.15, ms.pmse.median() <= 1.1),
    ],
)
@pytest.mark.modelsel(method=Stepwise())
def test_linear_backward_elimination(design):
    """More rows bring more noise in, since it makes up for the curves that a line misses."""


@pytest.mark.parametrize(
    "design",
    [
        at(200, ms.type2 <= 0.35, ms.pmse.median() <= 1.15),
        at(500, ms.type2 <= 0.15, ms.pmse.median() <= 1.0),
    ],
)
@pytest.mark.parametrize("method", [MFP(), Splines()], ids=["mfp", "splines"])
@pytest.mark.modelsel(ms.type1 <= 0.17, ms.type1_shape <= 0.12)
def test_function_selection(method, design):
    """Both drop most of the noise, and seldom bend what is straight."""


@pytest.mark.modelsel(
    ms.type2_shape["x6"] <= 0.3,
    ms.type1 <= ms.type1.of(Stepwise()),
    ms.pmse.capped(1.3) <= ms.pmse.capped(1.3).of(Stepwise()),
    method=MFP(),
    design=ms.designs.binder(n=500),
)
def test_mfp_beats_the_linear_model():
    """It finds the bend of x6, and on the same data it keeps less noise and predicts better."""


@pytest.mark.xfail(raises=ms.ClaimFailure, strict=True, reason="two powers make no plateau")
@pytest.mark.modelsel(ms.type2_shape["x5"] <= 0.5, method=MFP(), design=ms.designs.binder(n=500))
def test_mfp_finds_the_plateau_of_x5():
    """x5 falls, levels off near 7, and falls again."""

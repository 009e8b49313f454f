import numpy as np
import pytest

from pytest_modelsel import shapes
from pytest_modelsel.errors import InputError
from pytest_modelsel.shapes import Curve
from pytest_modelsel.shapes.curve import Line

X = np.linspace(-2, 2, 201)


def test_a_concave_linear_spline_has_a_decreasing_slope_and_no_inflection():
    curve = Curve(X, np.minimum(X, 0.3) + np.minimum(X, -1) + X)
    assert shapes.slope_decreasing().holds(curve)
    assert shapes.inflections(0).holds(curve)


def test_straight_stretches_between_kinks_are_skipped_when_counting_inflections():
    (turn,) = Curve(X, X.clip(-1, 1)).inflections
    assert turn.at == pytest.approx(0, abs=0.02)


def test_rounding_noise_on_a_line_is_no_feature():
    curve = Curve(X, (15 + 0.3 * X).astype(np.float32))
    assert curve.slope == pytest.approx(0.3, rel=1e-5)
    assert curve.extrema == curve.inflections == []


def test_a_step_function_increases_but_not_strictly():
    curve = Curve(X, np.floor(X))
    assert not shapes.increasing().holds(curve)
    assert shapes.increasing(strict=False).holds(curve)
    assert not shapes.decreasing(strict=False).holds(curve)


def test_a_flat_curve_does_not_increase_in_any_sense():
    assert not shapes.increasing(strict=False).holds(Curve(X, 0 * X))
    assert not shapes.increasing(strict=False, below=0).holds(Curve(X, X.clip(0)))


def test_a_plateau_is_one_maximum_at_its_middle():
    (turn,) = Curve(X, np.minimum(-np.abs(X - 0.5), -1)).extrema
    assert turn == (pytest.approx(0.5, abs=0.02), True)


def test_many_small_falls_add_up_to_a_fall():
    curve = Curve(X, np.where(X < 0, X, -0.001 * X), tolerance=1e-4)
    assert not shapes.increasing(strict=False).holds(curve)
    assert shapes.maximum((-0.1, 0.1)).holds(curve)


def test_overlapping_ends_mean_between():
    assert shapes.increasing(above=-1, below=1).holds(Curve(X, np.sin(1.5 * X)))
    assert not shapes.increasing(below=-1, above=1).holds(Curve(X, np.sin(1.5 * X)))


@pytest.mark.parametrize(
    ("function", "derived"),
    [
        (lambda x: -x, "decreasing(), slope_constant()"),
        (np.exp, "increasing(), slope_increasing()"),
        (np.tanh, "increasing(), inflections(1)"),
        (lambda x: -np.abs(x - 1), "maximum((0.4, 1.6)), slope_decreasing()"),
        (np.sign, "increasing(strict=False)"),
        (lambda x: x**3 - 3 * x, "maximum((-1.6, -0.4)), minimum((0.4, 1.6)), inflections(1)"),
        (np.zeros_like, ""),
    ],
)
def test_features_are_derived_from_a_curve(function, derived):
    features = shapes.derive(Curve(X, function(X)))
    assert ", ".join(map(repr, features)) == derived
    assert [eval(repr(f), vars(shapes).copy()) for f in features] == list(features)


@pytest.mark.parametrize(
    "write",
    [
        shapes.inflections,
        lambda: shapes.inflections(-1),
        lambda: shapes.inflections(1, at_most=2),
        lambda: shapes.maximum((5, 1)),
        lambda: shapes.maximum(45, 55),
        lambda: shapes.increasing(above=float("nan")),
        lambda: shapes.flatter(1, than=()),
    ],
)
def test_a_feature_that_makes_no_sense_is_refused(write):
    with pytest.raises(InputError):
        write()


def test_a_curve_is_never_guessed_beyond_its_grid():
    assert Line(X, 0.5)([10, -4]).tolist() == pytest.approx([5, -2])
    assert Curve(X, X**2)(1.5) == pytest.approx(2.25)
    with pytest.raises(InputError, match="only from -2 to 2"):
        Curve(X, X**2)([0, 3])

import numpy as np
import pytest

import pytest_modelsel as ms
from pytest_modelsel.shapes import Curve

DESIGN = ms.designs.binder()
TRUE = DESIGN.effects

# For each cell of the table, curves that miss it.
MISSES = [
    ("x1", "extrema", lambda x: -((x - 60) ** 2)),
    ("x1", "extrema", lambda x: np.cos((x - 50) / 2)),
    ("x1", "extrema", lambda x: (x - 50) ** 2),
    ("x1", "slope", lambda x: np.exp(-((x - 50) ** 2) / 50)),
    ("x1", "slope", lambda x: -0.1 * x),
    ("x3", "monotonicity", lambda x: -np.cos((x - 15) / 5)),
    ("x3", "monotonicity", lambda x: np.minimum((x - 15) ** 2, 225)),
    ("x3", "extrema", lambda x: (x - 11) ** 2),
    ("x3", "extrema", np.log),
    ("x3", "inflection", lambda x: (x - 15) ** 2 + 15 * np.sin(x)),
    ("x5", "monotonicity", lambda x: (x - 8) ** 2),
    ("x5", "monotonicity", lambda x: -((x - 2.5) ** 2)),
    ("x5", "slope", lambda x: -np.log(x)),
    ("x5", "slope", lambda x: -x),
    ("x5", "slope", lambda x: -x - 3 * np.minimum(x, 4)),
    ("x5", "inflection", lambda x: 1 / x),
    ("x5", "inflection", lambda x: np.sin(2 * x) - 3 * x),
    ("x6", "monotonicity", lambda x: -((x / 400 - 1) ** 2)),
    ("x6", "monotonicity", lambda x: np.floor(np.log(x + 1))),
    ("x6", "slope", lambda x: 0.002 * x),
    ("x6", "slope", lambda x: x**1.01),
    ("x6", "slope", lambda x: np.tanh((x - 100) / 100)),
    ("x10", "monotonicity", lambda x: -0.021 * x),
    ("x10", "slope", np.sqrt),
    ("x11", "monotonicity", lambda x: -0.04 * x),
    ("x11", "slope", lambda x: np.maximum(x, 45)),
]


def cell(name, kind):
    (feature,) = (f for f in DESIGN.features[name] if f.kind == kind)
    return feature


def curve(name, function):
    grid = DESIGN.truth.grid(name)
    return Curve(grid, function(grid))


def test_the_true_curves_have_every_feature():
    assert sum(map(len, DESIGN.features.values())) == 14
    for name, features in DESIGN.features.items():
        assert all(feature.holds(curve(name, TRUE[name])) for feature in features)


@pytest.mark.parametrize(("name", "kind", "function"), MISSES)
def test_a_wrong_curve_misses_its_cell(name, kind, function, additive):
    assert not cell(name, kind).holds(curve(name, function))
    study = ms.Study(additive(**{name: function}), DESIGN, reps=1)
    assert study.estimate(ms.type2_shape[name].feature(kind)).value == 1


def test_every_cell_has_a_curve_that_misses_it():
    cells = {(name, f.kind) for name, features in DESIGN.features.items() for f in features}
    assert cells == {(name, kind) for name, kind, _ in MISSES}


def test_the_true_curves_turn_where_calculus_says():
    def places(turns):
        return [turn.at for turn in turns]

    assert places(curve("x1", TRUE["x1"]).extrema) == pytest.approx([49], abs=0.1)
    assert places(curve("x3", TRUE["x3"]).extrema) == pytest.approx([15], abs=0.1)
    assert places(curve("x5", TRUE["x5"]).extrema) == pytest.approx([6.13, 6.72], abs=0.05)
    assert places(curve("x5", TRUE["x5"]).inflections) == pytest.approx([2.57, 6.42], abs=0.05)


def test_the_true_curves_survive_single_precision():
    for name, features in DESIGN.features.items():
        grid = DESIGN.truth.grid(name)
        rounded = Curve(grid, (TRUE[name](grid) + 15).astype(np.float32), tolerance=1e-4)
        assert all(feature.holds(rounded) for feature in features), name

from functools import partial

import numpy as np
import pytest

import pytest_modelsel as ms
from pytest_modelsel.errors import DesignError

SMALL, LARGE = ms.designs.davey(50), ms.designs.davey(500)


def with_slope(slope, n=30):
    return ms.Design(ms.covariates.normal(2), {"x1": lambda x: slope * x}, n, error_variance=1)


def test_the_last_keyword_changes_fastest():
    grid = ms.Grid(ms.designs.sparse_linear, n=[50, 80], snr=np.array([0.5, 1, 2]), p=12)
    assert [(d.n, d.snr) for d in grid] == [(n, s) for n in (50, 80) for s in (0.5, 1, 2)]
    assert grid.label(-1) == "n=80, snr=2.0, p=12"
    assert grid.keywords(1) == {"n": 50, "snr": 1, "p": 12}
    assert repr(grid) == "Grid(sparse_linear, n=[50, 80], snr=[0.5, 1.0, 2.0], p=[12])"


@pytest.mark.parametrize(
    ("grid", "labels"),
    [
        (ms.Grid(SMALL, n=[50, 500]), ["n=50", "n=500"]),
        (ms.Grid([SMALL, LARGE]), ["davey(n=50)", "davey(n=500)"]),
        (ms.Grid({"small": SMALL, 2: LARGE}), ["small", "2"]),
        (ms.Grid(ms.Grid({"a": LARGE}), n=(50, 500)), ["a, n=50", "a, n=500"]),
        (ms.Grid(partial(ms.designs.davey), n={500, 50}), ["n=50", "n=500"]),
    ],
)
def test_every_form_gives_designs_that_can_be_found_again(grid, labels):
    assert [design.n for design in grid] == [50, 500]
    for i, label in enumerate(labels):
        assert grid.label(i) == label
        assert grid[label] is grid[i]
        assert grid.position(label) == grid.position(grid[i]) == i
        assert grid.position(eval(grid.source(i))) == i
    assert list(grid[1:]) == [grid[1]]


def test_designs_that_print_alike_get_different_labels():
    assert len(set(map(ms.Grid([with_slope(1), with_slope(2)]).label, range(2)))) == 2
    grid = ms.Grid(SMALL, observe=[lambda rng, X, y: (X, y), lambda rng, X, y: (X, -y)])
    assert grid.keywords(1) == {"observe": "lambda rng, X, y: (X, -y)"}


def test_a_design_is_made_when_first_needed_and_once():
    made = []
    grid = ms.Grid(lambda a, b: made.append((a, b)) or SMALL, a=range(300), b=range(300))
    assert (len(grid), grid.label(301), made) == (90_000, "a=1, b=1", [])
    assert grid[301] is grid[301]
    assert made == [(1, 1)]


def test_the_source_of_a_design_from_a_function_holds_the_functions_arguments():
    grid = ms.Grid(with_slope, slope=[0.5, -2])
    assert eval(grid.source(1)).draw().y.equals(grid[1].draw().y)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda: ms.Grid([]), "empty"),
        (lambda: ms.Grid({}), "empty"),
        (lambda: ms.Grid(SMALL, n=[]), "empty: n"),
        (lambda: ms.Grid(SMALL, rho=[0.1]), "no keyword 'rho'"),
        (lambda: ms.Grid([SMALL], rho=[0.1]), "no keyword 'rho'"),
        (lambda: ms.Grid(ms.designs.binder, nsr=[1]), "Did you mean 'snr'"),
        (lambda: ms.Grid(ms.designs.davey, effects=[{}]), "no keyword 'effects'"),
        (lambda: ms.Grid(with_slope, slope=[1], snr=[1]), "no keyword 'snr'"),
        (lambda: ms.Grid(with_slope, n=[10]), "missing a required argument: 'slope'"),
        (lambda: ms.Grid(SMALL, n=range(2, 10**12)), "100,000"),
        (lambda: ms.Grid(SMALL, n=range(2, 403), snr=range(1, 251)), "100,250"),
        (lambda: ms.Grid([SMALL, ms.designs.davey]), "is not one"),
        (lambda: ms.Grid(SMALL, n=[5, 1])[1], "design with n=1: n cannot be 1"),
        (lambda: ms.Grid(lambda n: None, n=[5])[0], "returned a NoneType"),
        (lambda: ms.Grid({"small": SMALL})["smal"], "Did you mean 'small'"),
        (lambda: ms.Grid([SMALL]).position(1), "no design 1"),
        (lambda: ms.Grid([SMALL]).position(LARGE), "not in the grid"),
    ],
)
def test_a_bad_grid_is_refused_with_its_cause(write, cause):
    with pytest.raises(DesignError, match=cause):
        write()

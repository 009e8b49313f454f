import functools

import cloudpickle
import numpy as np
import pytest
import scipy.special
import scipy.stats

import pytest_modelsel as ms
from pytest_modelsel import covariates as c
from pytest_modelsel import designs

THIRD = 1 / 3
ALMOST_INDEPENDENT = np.array([[1, THIRD], [THIRD, 1]])


def own(effects, covariates=None, **options):
    return ms.Design(covariates or c.normal(3), effects, n=20, error_variance=THIRD, **options)


def hidden(rng, X, y):
    return X.mask(rng.random(X.shape) < 0.2), y


def polynomial(b, signs, f):
    return {"x1": lambda x, *, k=signs: k["a"] * f(x), "x2": lambda x, b=b: (2 * b).sum() * x}


DESIGNS = [
    lambda: own(polynomial(np.array([1, THIRD]), {"a": -1}, scipy.stats.norm(1, 2).cdf)),
    lambda: own({"x2": scipy.special.expit}),
    lambda: designs.sparse_linear(rho=np.float64(THIRD), snr=np.inf).replace(p=np.int64(12)),
    lambda: designs.binder(correlation={(1, 2): THIRD}, effects={"x1": 0, ("x2", "x8"): 1}),
    lambda: designs.binder().replace(effects={"x5": np.sqrt}, error_variance=1).replace(n=9),
    lambda: designs.lin_zhang(t=THIRD).replace(covariates=c.uniform(4)),
    lambda: designs.null(designs.lin_zhang(rho=THIRD).covariates),
    lambda: own({"x1": THIRD}, c.uniform(2, THIRD, 1, ALMOST_INDEPENDENT) + c.binary(1, THIRD)),
    lambda: own({"x1": [1, THIRD]}, c.truncated(4, correlation=c.blocks(2, THIRD))),
    lambda: own({"x1": ms.Effect(np.tanh, [ms.shapes.increasing()])}, forced="x2"),
    lambda: own({"x1": lambda x: x**2, "x2": lambda x: x**3, ("x3", "x1"): lambda a, b: a * b**2}),
    lambda: own({f"x{j}": lambda x, j=j: j * x for j in (1, 2)}, groups={"a": ["x1", "x2"]}),
    lambda: own({"x1": functools.partial(np.maximum, THIRD)}, errors=scipy.stats.t(df=5)),
    lambda: own({"x1": 1}, observe=hidden, shuffle_columns=True),
    lambda: designs.davey(20, family=ms.Family(lambda rng, signal: rng.normal(signal))),
]


@pytest.mark.parametrize("make", DESIGNS)
def test_the_source_makes_a_design_that_draws_the_same_data(make):
    design = make()
    names = {"ms": ms, "np": np, "scipy": scipy, "functools": functools, "hidden": hidden}
    again = eval(design.source, names)
    assert again.draw().X.equals(design.draw().X)
    assert again.draw().y.equals(design.draw().y)
    assert (again.forced, again.groups) == (design.forced, design.groups)
    assert repr(again) == repr(design)
    assert "0x" not in repr(design)


@pytest.mark.parametrize("make", DESIGNS)
def test_a_design_draws_the_same_after_travelling_to_a_worker(make):
    design = make()
    data, again = design.draw(), cloudpickle.loads(cloudpickle.dumps(design)).draw()
    assert again.X.equals(data.X)
    assert again.y_test.equals(data.y_test)


def test_an_inner_function_is_written_with_the_values_that_it_took():
    def cubic(size, knots, f):
        def effect(x: np.ndarray):
            return size**2 * f(x - knots[0])

        return effect

    design = own({"x1": cubic(-2, [THIRD], lambda x: x**3)})
    assert eval(design.source, {"ms": ms}).draw().y.equals(design.draw().y)

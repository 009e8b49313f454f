import numpy as np
import pandas as pd
import pytest

import pytest_modelsel as ms


@pytest.fixture(scope="session")
def r():
    """ms.R, where R can start."""
    pytest.importorskip("rpy2")
    return ms.R


@pytest.fixture(scope="session")
def read(r):
    """read(body, design, **keywords): the data and the fit of function(X, y) body."""

    def read(body, design, replication=0, **keywords):
        return ms.Study(r(f"function(X, y) {body}", **keywords), design).replay(replication)

    return read


@pytest.fixture(scope="session")
def plain():
    """plain(**options): two true variables among four."""

    def make(**options):
        return ms.Design(ms.covariates.normal(4), {"x1": 1.0, "x2": -0.7}, n=150, **options)

    return make


@pytest.fixture(scope="session")
def named():
    """named(a, b, c, f): two true numbers, a noise one and a factor, under these names."""

    def make(*names, **options):
        def covariates(rng, n):
            levels = pd.Categorical.from_codes(rng.permutation(np.arange(n) % 3), ["u", "v", "w"])
            return pd.DataFrame(dict(zip(names, [*rng.normal(size=(3, n)), levels], strict=True)))

        effects = {names[0]: 1.0, names[1]: -0.7, names[3]: {"u": 0, "v": 1, "w": 2}}
        return ms.Design(covariates, effects, n=120, error_variance=1, **options)

    return make

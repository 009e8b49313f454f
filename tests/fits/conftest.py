import pytest
from threadpoolctl import threadpool_limits

import pytest_modelsel as ms
from pytest_modelsel.engine.control import controlled
from pytest_modelsel.engine.replication import Task
from pytest_modelsel.fits.method import Method


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """These tests probe outside a study, and threads only slow small models down."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def designs():
    """The Binder design in each family."""
    families = "gaussian", "binomial", "poisson", "cox"
    return {family: ms.designs.binder(n=200, family=family) for family in families}


@pytest.fixture(scope="session")
def binder(designs):
    return designs["gaussian"]


@pytest.fixture(scope="session")
def normal():
    """Columns so alike that predictions cannot tell whether they were reordered."""
    return ms.Design(ms.covariates.normal(6), effects={"x1": 1.0, "x2": 0.7}, n=100)


@pytest.fixture(scope="session")
def read(binder):
    """Run a method on one replication, and read its fit as a study would."""

    def read(method, design=binder, replication=0, **settings):
        with controlled() as control:
            control.renew()
            return Task(Method(method, **settings), design, 0).fit(replication)[1]

    return read


@pytest.fixture(scope="session")
def probe(read, binder):
    """Read a bare prediction function."""
    return lambda predict, design=binder, replication=0: read(
        lambda X, y: ms.Fit(predict=predict), design, replication
    )

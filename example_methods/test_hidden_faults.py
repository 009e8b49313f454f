"""Faults that the usual design hides, and that other designs show; docs/faults.md has the table.

A sound method is a class with a few small steps, and a fault is a subclass that gets one wrong.
"""

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy import special

import pytest_modelsel as ms


class Screening:
    """Tests each column's correlation with y, and keeps what Benjamini-Hochberg rejects at 0.1."""

    def __call__(self, X, y):
        X, y = X.to_numpy(), y.to_numpy()
        (n, m), X, y = X.shape, X - X.mean(axis=0), y - y.mean()
        r = y @ X / np.sqrt((y @ y) * (X**2).sum(axis=0))
        p = 2 * special.stdtr(n - 2, -self.strength(r) * np.sqrt((n - 2) / (1 - r**2)))
        ordered = np.sort(p)
        return p <= ordered[ordered <= 0.1 * self.ranks(m) / m].max(initial=-1)

    def strength(self, r):
        return abs(r)

    def ranks(self, m):
        return np.arange(1, m + 1)


class RanksFromZero(Screening):
    def ranks(self, m):
        return np.arange(m)


class NoAbsoluteValue(Screening):
    def strength(self, r):
        return r


class TTests:
    """Keeps the variables that are significant in the full model."""

    def __call__(self, X, y):
        X, y = X.to_numpy(), y.to_numpy()
        X, y, df = X - X.mean(axis=0), y - y.mean(), self.df(*X.shape)
        gram = X.T @ X
        slopes = np.linalg.solve(gram, X.T @ y)
        se = np.sqrt(self.squares(y, X @ slopes) / df * self.variances(gram))
        p = 2 * special.stdtr(df, -abs(slopes / se))
        return ms.Fit(selected=p <= 0.05, pvalues=p)

    def df(self, n, p):
        return n - p - 1

    def squares(self, y, fitted):
        return np.sum((y - fitted) ** 2)

    def variances(self, gram):
        return np.diag(np.linalg.inv(gram))


class VarianceOfYForNoise(TTests):
    def squares(self, y, fitted):
        return np.sum(y**2)


class WrongDegreesOfFreedom(TTests):
    def df(self, n, p):
        return n - 1


class IgnoresCorrelation(TTests):
    def variances(self, gram):
        return 1 / np.diag(gram)


def usual(n=500, rho=0):
    """Five equal effects among ten columns."""
    return ms.designs.sparse_linear(n=n, p=10, s=5, rho=rho)


def finds_as_much_as(sound):
    return ms.type2 <= ms.type2.of(sound) + 0.1


holds_its_level = ms.rejection(0.05) <= ms.nominal(0.05)
edge_cases = ms.designs.edge_cases(without=["more columns than rows"])
correlations = st.builds(usual, rho=st.floats(0, 0.95))

# Each fault, its claim, and the designs among which it shows.
FAULTS = {
    RanksFromZero: (finds_as_much_as(Screening()), edge_cases),
    NoAbsoluteValue: (finds_as_much_as(Screening()), edge_cases),
    VarianceOfYForNoise: (finds_as_much_as(TTests()), edge_cases),
    WrongDegreesOfFreedom: (holds_its_level, ms.Grid(usual, n=[20, 100, 500])),
    IgnoresCorrelation: (holds_its_level, ms.worst(correlations, fits=100)),
}


def outcome(study, claim):
    (verdict,) = study.shows(claim).verdicts
    return verdict.outcome


@pytest.mark.parametrize("fault", FAULTS)
def test_the_usual_design_hides_the_fault(modelsel, fault):
    claim, _ = FAULTS[fault]
    assert modelsel(fault(), usual()).shows(claim)


@pytest.mark.parametrize("fault", FAULTS)
def test_other_designs_show_the_fault(modelsel, fault):
    claim, designs = FAULTS[fault]
    assert outcome(modelsel(fault(), designs), claim) == "fail"


@pytest.mark.parametrize("fault", [WrongDegreesOfFreedom, IgnoresCorrelation])
def test_the_sound_tests_hold_their_level_there(modelsel, fault):
    claim, designs = FAULTS[fault]
    assert modelsel(TTests(), designs).shows(claim)


def test_a_sound_method_passes_the_edge_cases_within_2000_fits(modelsel):
    fits = []

    def counted(X, y):
        fits.append(len(X))
        return Screening()(X, y)

    assert modelsel(counted, ms.designs.edge_cases(), jobs=1).shows(finds_as_much_as(counted))
    assert 0 < len(fits) <= 2000

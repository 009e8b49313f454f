import numpy as np
import pytest
from scipy import stats

import pytest_modelsel as ms
from pytest_modelsel.designs.families import FAMILIES
from pytest_modelsel.errors import DesignError

CASES = ms.designs.edge_cases()


def t_values(X, y):
    X = np.column_stack([np.ones(len(X)), (X - X.mean()) / X.std()])
    inverse = np.linalg.inv(X.T @ X)
    beta = inverse @ X.T @ y
    return (beta / np.sqrt(np.diag(inverse) * np.sum((y - X @ beta) ** 2) / (len(X) - len(beta))))[
        1:
    ]


def sound(X, y):
    return np.abs(t_values(X, y)) > 2.5


def ranks_from_zero(X, y):
    p = 2 * stats.norm.sf(np.abs(X.corrwith(y).to_numpy()) * np.sqrt(len(X)))
    return p <= np.max(p[p <= 0.1 * p.argsort().argsort() / p.size], initial=-1)


def variance_of_y_for_noise(X, y):
    slopes = np.linalg.lstsq(X - X.mean(), y, rcond=None)[0] * X.std().to_numpy()
    return len(X) * slopes**2 / y.var() > np.log(len(X))


def at_most_half(X, y):
    return sound(X, y) & (np.argsort(np.argsort(-np.abs(t_values(X, y)))) < X.shape[1] // 2)


def drops_the_second_of_a_pair(X, y):
    return sound(X, y) & (np.abs(np.tril(X.corr(), -1)).max(axis=1) < 0.8)


FAULTS = {
    "one effect": ranks_from_zero,
    "graded effects": variance_of_y_for_noise,
    "nearly all active": at_most_half,
    "negative effects": lambda X, y: t_values(X, y) > 2.5,
    "two true variables correlated at 0.9": drops_the_second_of_a_pair,
    "an effect that shows only after adjustment": lambda X, y: X.corrwith(y).abs().to_numpy() > 0.2,
    "unequal scales and means": lambda X, y: sound(X, y) & (X.var().to_numpy() > 1e-3),
    "a rare binary column": lambda X, y: sound(X, y) & (X.quantile(0.75) > X.min()).to_numpy(),
    "the true variables last": lambda X, y: sound(X, y) & (np.arange(10) < 9),
}


def type2(select, design):
    missed = []
    for replication in range(10):
        data = design.draw(0, replication)
        missed += [name not in data.X.columns[select(data.X, data.y)] for name in design.active]
    return np.mean(missed)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_shows_on_its_design_where_least_squares_finds_every_effect(name):
    assert type2(sound, CASES[name]) == 0
    assert type2(FAULTS[name], CASES[name]) > 0.25


def test_a_limit_of_ten_variables_shows():
    def at_most_ten(X, y):
        return np.argsort(-np.abs(t_values(X, y)))[:10]

    assert type2(at_most_ten, CASES["nearly all active"]) == pytest.approx(4 / 14)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_has_its_cases(family):
    cases = ms.designs.edge_cases(family)
    assert len(cases) >= 10
    assert {design.family for design in cases} == {family}
    assert cases["no effect"].active == ()
    data = cases["one effect"].draw()
    y = data.y.time if family == "cox" else data.y
    assert data.X.corrwith(y.rank()).abs().idxmax() == "x4"


def test_the_source_of_a_case_reaches_it_when_others_are_left_out():
    cases = ms.designs.edge_cases("poisson", without=["no effect", "almost no noise"])
    assert cases.source(0) == "ms.designs.edge_cases('poisson')[\"one effect\"]"
    assert eval(cases.source(0)).draw().y.equals(cases[0].draw().y)


def test_a_case_that_a_family_lacks_may_be_left_out_and_a_wrong_name_may_not():
    assert len(ms.designs.edge_cases("binomial", without=["almost no noise"])) == 10
    with pytest.raises(DesignError, match="Did you mean 'one effect'"):
        ms.designs.edge_cases(without=["one efect"])

"""Best subset against complete enumeration, and its limits."""

import tracemalloc
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.model_selection import LeaveOneOut, RepeatedKFold, ShuffleSplit

from pytest_modelsel.errors import InputError
from pytest_modelsel.methods import BestSubset, branch_and_bound, size_curve


def errors(X, y, terms, train, test):
    design = np.column_stack([np.ones(len(y)), X[:, list(terms)]])
    squares = (y - design @ np.linalg.lstsq(design[train], y[train], rcond=None)[0]) ** 2
    return squares[train].sum(), squares[test].sum()


def enumerate_best(X, y, size, forced=()):
    centred = np.column_stack([X, y]) - np.append(X.mean(axis=0), y.mean())
    gram = centred.T @ centred
    subsets = np.array([s for s in combinations(range(X.shape[1]), size) if set(forced) <= set(s)])
    if not size:
        return ()
    cross = gram[subsets, -1]
    slopes = np.linalg.solve(gram[subsets[:, :, None], subsets[:, None]], cross[..., None])[..., 0]
    return tuple(subsets[(slopes * cross).sum(axis=1).argmax()])


@pytest.mark.parametrize("seed", range(12))
def test_the_path_equals_complete_enumeration(seed, monkeypatch):
    # Small thresholds bring both bounds and the batching into a search small enough to enumerate.
    for name, value in {"FEW": 2, "MANY": 0, "BATCH": 300}.items():
        monkeypatch.setattr(branch_and_bound, name, value)
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(40, 12)) @ (np.eye(12) + seed % 3 * 0.3 * rng.normal(size=(12, 12)))
    y = seed % 2 * X.sum(axis=1) + rng.normal(size=40)
    forced = [3, 7] if seed >= 8 else []
    path = BestSubset(forced=forced).fit(X, y).path_
    assert list(path["size"]) == list(range(len(forced), 13))
    for size, terms, rss in path.itertuples(index=False):
        best = enumerate_best(X, y, size, forced)
        assert terms == tuple(f"x{j}" for j in best)
        assert rss == pytest.approx(errors(X, y, best, slice(None), [])[0])


def test_aic_and_a_fixed_size_choose_from_the_path(simulate, oracle):
    X, y = simulate()
    terms = BestSubset().fit(X, y).path_["terms"]
    best = min(terms, key=lambda chosen: oracle("gaussian", X[list(chosen)], y).aic)
    assert tuple(BestSubset("aic").fit(X, y).selected_) == best
    assert [tuple(BestSubset(size=k).fit(X, y).selected_) for k in range(7)] == list(terms)


def test_every_column_can_be_forced(simulate):
    X, y = simulate()
    assert BestSubset(forced=list(X)).fit(X, y).path_["terms"].tolist() == [tuple(X)]


@pytest.mark.parametrize(
    "cv",
    [
        4,
        RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
        LeaveOneOut(),
        ShuffleSplit(1, test_size=0.3, random_state=0),
    ],
    ids=["k-fold", "repeated", "jackknife", "hold-out"],
)
def test_the_size_curve_repeats_the_search_in_each_training_set(simulate, cv):
    X, y = (part.to_numpy() for part in simulate(n=30))
    rows = np.arange(30)
    pairs = [(rows[rows % 4 != k], rows[k::4]) for k in range(4)] if cv == 4 else list(cv.split(X))
    totals = [
        np.sum([errors(X, y, enumerate_best(X[a], y[a], size), a, b) for a, b in pairs], axis=0)
        for size in range(7)
    ]
    expected = totals / np.sum([(len(a), len(b)) for a, b in pairs], axis=0)
    curve = size_curve(X, y, cv=cv)
    assert list(curve["size"]) == list(range(7))
    assert_allclose(curve[["in_sample", "out_of_sample"]], expected)
    assert list(curve["se"].isna()) == [len(pairs) == 1] * 7
    assert len(BestSubset("cv", cv=cv).fit(X, y).selected_) == expected[:, 1].argmin()


def test_a_column_that_is_constant_in_one_training_set_is_named(simulate):
    X, y = simulate()
    with pytest.raises(InputError, match="split 3: X is constant in column rare"):
        size_curve(X.assign(rare=X.index == 3), y)


def equal_effects(p):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, p))
    return X, X.sum(axis=1) + rng.normal(size=100)


def test_too_many_columns_are_refused():
    with pytest.raises(InputError, match="subsets of 51 columns would take too long"):
        BestSubset().fit(*equal_effects(51))


def test_a_hopeless_search_is_refused_before_it_starts(monkeypatch):
    split, levels = branch_and_bound._split, []
    monkeypatch.setattr(branch_and_bound, "_split", lambda n: levels.append(1) or split(n))
    with pytest.raises(InputError, match="fit about equally well"):
        BestSubset().fit(*equal_effects(50))
    assert len(levels) < 50


def test_memory_stays_small_in_a_long_search():
    tracemalloc.start()
    try:
        BestSubset().fit(*equal_effects(33))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2 * 33 * 8 * branch_and_bound.BATCH

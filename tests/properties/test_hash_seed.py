"""The same answer in a process whose strings hash differently."""

import threading
import zlib

import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.tree import DecisionTreeRegressor

import pytest_modelsel as ms
from pytest_modelsel.properties import InvarianceFailure, check


def strength(X, y):
    return X.corrwith(y).abs()


def takes_the_first_of_a_set(X, y):
    return list(set(strength(X, y).nlargest(4).index))[:3]


def breaks_ties_by_a_set(X, y):
    rounded = strength(X, y).round(1)
    return sorted(set(X), key=rounded.get)[-3:]


def drops_in_the_order_of_a_set(X, y):
    kept = []
    for name in set(X):
        if all(abs(X[name].corr(X[other])) < 0.4 for other in kept):
            kept.append(name)
    return kept


def names_positions_by_a_set(X, y):
    return [name for name, r in zip(set(X), strength(X, y), strict=True) if r > 0.3]


def seeds_by_a_hash(X, y):
    rows = np.random.default_rng(hash("bootstrap") % 2**32).integers(len(y), size=len(y))
    return LinearRegression().fit(X.iloc[rows], y.iloc[rows])


def hashes_names_into_buckets(X, y):
    return list({hash(name) % 6: name for name in X}.values())


def gives_a_tree_the_columns_of_a_set(X, y):
    return DecisionTreeRegressor(max_features=3, random_state=0).fit(X[list(set(X))], y)


def picks_an_option_from_a_set(X, y):
    return ms.methods.Stepwise(criterion=min({"aic", "bic"}, key=len)).fit(X, y)


FAULTS = [
    takes_the_first_of_a_set,
    breaks_ties_by_a_set,
    drops_in_the_order_of_a_set,
    names_positions_by_a_set,
    seeds_by_a_hash,
    hashes_names_into_buckets,
    gives_a_tree_the_columns_of_a_set,
    picks_an_option_from_a_set,
]


def test_faults_are_caught(seeds):
    for method in FAULTS if len(seeds) > 1 else FAULTS[:1]:
        for seed in seeds:
            with pytest.raises(InvarianceFailure, match=r"(?s)^hash_seed: .*PYTHONHASHSEED=1 and"):
                check(method, "hash_seed", seed=seed)


def uses_a_set_soundly(X, y):
    return LinearRegression().fit(X[list(set(X) - {"x3"})], y)


def seeds_by_a_checksum(X, y):
    return np.random.default_rng(zlib.crc32(b"bootstrap")).random(X.shape[1]) < 0.5


def draws_from_the_global_generator(X, y):
    return np.random.random(X.shape[1]) < 0.5  # noqa: NPY002


def test_sound_methods_pass(seeds):
    sound = [uses_a_set_soundly, seeds_by_a_checksum, draws_from_the_global_generator]
    sound += [Lasso(0.05), RandomForestRegressor(3), ms.methods.Stepwise(), ms.methods.MFP()]
    for method in sound:
        for seed in seeds:
            check(method, "hash_seed", seed=seed, examples=1 if len(seeds) == 1 else 20)


def test_randomness_is_not_blamed_on_the_hashes():
    with pytest.raises(InvarianceFailure, match=r"^repeatable: "):
        check(lambda X, y: np.random.default_rng().random(X.shape[1]) < 0.5, "hash_seed")


def test_error_in_the_other_process_is_reported():
    with pytest.raises(ms.MethodError, match="raised KeyError: 'absent'"):
        check(lambda X, y: X["absent"], "hash_seed", examples=1)


def test_method_that_cannot_be_pickled_is_refused():
    lock = threading.Lock()
    with pytest.raises(ms.InputError, match="cannot be pickled"):
        check(lambda X, y: ["x1"] * (not lock.locked()), "hash_seed")


def test_patched_method_is_refused(monkeypatch):
    monkeypatch.setattr(Lasso, "predict", LinearRegression.predict)
    with pytest.raises(ms.InputError, match=r"Lasso\.predict is patched"):
        check(Lasso(), "hash_seed")

"""Whole-number weights must act as repeated rows, and a weight of 0 as no row."""

import textwrap

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.base import BaseEstimator
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import RFE, SelectFromModel, SelectKBest, f_regression
from sklearn.linear_model import (
    ElasticNet,
    GammaRegressor,
    HuberRegressor,
    Lasso,
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
    Ridge,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import pytest_modelsel as ms
from pytest_modelsel.fits.method import label
from pytest_modelsel.properties import InvarianceFailure, check


class WeightedLasso(BaseEstimator):
    """A lasso on standardised columns, with each use of the weights in a method of its own."""

    def fit(self, X, y, sample_weight=None):
        X, y = np.asarray(X), np.asarray(y)
        w = np.ones(len(y)) if sample_weight is None else self.weights(sample_weight)
        self.centre_, self.level_ = self.centre(X, w), self.level(y, w)
        self.scale_ = self.scale(X - self.centre_, w)
        lasso = Lasso(self.penalty(y - self.level_, w), fit_intercept=False)
        self.lasso_ = lasso.fit((X - self.centre_) / self.scale_, y - self.level_, w)
        return self

    def predict(self, X):
        return self.level_ + self.lasso_.predict((np.asarray(X) - self.centre_) / self.scale_)

    def weights(self, given):
        return np.asarray(given, float)

    def centre(self, X, w):
        return np.average(X, axis=0, weights=w)

    def level(self, y, w):
        return np.average(y, weights=w)

    def scale(self, centred, w):
        return np.sqrt(np.average(centred**2, axis=0, weights=w))

    def penalty(self, centred, w):
        return np.sqrt(np.average(centred**2, weights=w) / w.sum())


def with_fault(**steps):
    return type("Faulty", (WeightedLasso,), {k: staticmethod(f) for k, f in steps.items()})()


def spread(centred, w):
    return np.sqrt(np.average(centred**2, weights=w))


def refuse_zeros(w):
    if not w.all():
        raise ZeroDivisionError
    return w


FAULTS = {
    "ignores the weights": with_fault(weights=lambda w: np.ones(len(w))),
    "squares them": with_fault(weights=lambda w: w**2),
    "takes their root": with_fault(weights=np.sqrt),
    "keeps only whether they are 0": with_fault(weights=lambda w: w > 0),
    "turns 0 into 1": with_fault(weights=lambda w: w.clip(1)),
    "turns 0 into 0.01": with_fault(weights=lambda w: w.clip(0.01)),
    "sorts them": with_fault(weights=np.sort),
    "raises on 0": with_fault(weights=refuse_zeros),
    "centres X on all rows": with_fault(centre=lambda X, w: X.mean(axis=0)),
    "centres X on the used rows": with_fault(centre=lambda X, w: X[w > 0].mean(axis=0)),
    "centres y on all rows": with_fault(level=lambda y, w: y.mean()),
    "scales on all rows": with_fault(scale=lambda centred, w: centred.std(axis=0)),
    "counts rows in the penalty": with_fault(penalty=lambda r, w: spread(r, w) / np.sqrt(len(w))),
    "takes the noise from all rows": with_fault(penalty=lambda r, w: r.std() / np.sqrt(w.sum())),
}


def screens_without_weights(X, y, sample_weight=None):
    kept = X.corrwith(y).abs().nlargest(4).index
    return LinearRegression().fit(X[kept], y, sample_weight)


def forgets_them_in_the_refit(X, y, *, sample_weight):
    return LinearRegression().fit(X.loc[:, Lasso(0.1).fit(X, y, sample_weight).coef_ != 0], y)


FAULTS |= {
    "screens without weights": screens_without_weights,
    "forgets them in the refit": forgets_them_in_the_refit,
    "in a pipeline": make_pipeline(StandardScaler(), FAULTS["centres y on all rows"]),
    "after a step without weights": make_pipeline(
        PolynomialFeatures(1, include_bias=False), FAULTS["squares them"]
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_fault_is_caught(fault, seeds, unshrunk):
    for seed in seeds:
        with pytest.raises(InvarianceFailure, match=r"^weights_as_rows: "):
            check(FAULTS[fault], "weights_as_rows", seed=seed)


def repeats_the_rows(X, y, sample_weight):
    rows = np.repeat(np.arange(len(y)), sample_weight)
    return ms.methods.Stepwise().fit(X.iloc[rows], y.iloc[rows])


def weighted_least_squares(X, y, sample_weight=None):
    return sm.WLS(y, sm.add_constant(X), 1 if sample_weight is None else sample_weight).fit()


def frequency_weights(X, y, sample_weight=None):
    family = sm.families.Poisson()
    return sm.GLM(y, sm.add_constant(X), family, freq_weights=sample_weight).fit()


SOUND = [
    (WeightedLasso(), "gaussian"),
    (LinearRegression(), "gaussian"),
    (Ridge(), "gaussian"),
    (ElasticNet(0.05), "gaussian"),
    (HuberRegressor(max_iter=1000), "gaussian"),
    (DecisionTreeRegressor(max_depth=2, random_state=0), "gaussian"),
    (make_pipeline(StandardScaler(), Lasso(0.05)), "gaussian"),
    (make_pipeline(PolynomialFeatures(), "passthrough", Ridge(10)), "gaussian"),
    (make_pipeline(SelectFromModel(Lasso(0.05)), LinearRegression()), "gaussian"),
    (RFE(LinearRegression(), n_features_to_select=3), "gaussian"),
    (TransformedTargetRegressor(Ridge(), func=np.arcsinh, inverse_func=np.sinh), "gaussian"),
    (LogisticRegression(), "binomial"),
    (LogisticRegression(), "multinomial"),
    (PoissonRegressor(alpha=0.1), "poisson"),
    (GammaRegressor(alpha=0.1), "gamma"),
    (repeats_the_rows, "gaussian"),
    (weighted_least_squares, "gaussian"),
    (frequency_weights, "poisson"),
]


@pytest.mark.parametrize(("method", "family"), SOUND, ids=[label(m) for m, _ in SOUND])
def test_sound_method_passes(method, family, seeds, examples):
    for seed in seeds:
        check(method, "weights_as_rows", family=family, seed=seed, examples=examples)


def swallows_keywords(X, y, **options):
    return ["x1"]


def not_yet(X, y, sample_weight=None):
    if sample_weight is not None:
        raise NotImplementedError("later")
    return ["x1"]


@pytest.mark.parametrize(
    ("method", "words"),
    [
        (lambda X, y: ["x1"], "takes no sample_weight"),
        (swallows_keywords, "takes no sample_weight"),
        (KNeighborsRegressor(), "takes no sample_weight"),
        (ms.methods.Stepwise(), "takes no sample_weight"),
        (make_pipeline(StandardScaler(), KNeighborsRegressor()), "takes no sample_weight"),
        (make_pipeline(MinMaxScaler(), Ridge()), "takes no sample_weight: MinMaxScaler"),
        (make_pipeline(SelectKBest(f_regression, k=3), Ridge()), "sample_weight: SelectKBest"),
        (not_yet, "given weights, as an array of integers.\nnot_yet raised NotImplementedError"),
    ],
)
def test_method_without_weights_is_refused(method, words):
    with pytest.raises(ms.InputError, match=words):
        check(method, "weights_as_rows", examples=4)


def test_printed_code_gives_the_data_of_both_fits():
    with pytest.raises(InvarianceFailure) as raised:
        check(FAULTS["centres y on all rows"], "weights_as_rows")
    failure, scope = raised.value, {"pd": pd}
    code = "\n".join(line for line in str(failure).splitlines() if line.startswith("    "))
    weighted, repeated = textwrap.dedent(code).split("# fit here, with sample_weight=weights")
    exec(weighted, scope)
    assert scope["X"].equals(failure.changed_X)
    assert scope["weights"].tolist() == failure.sample_weight.tolist()
    exec(repeated, scope)
    assert scope["X"].equals(failure.X)
    assert scope["y"].equals(failure.y)

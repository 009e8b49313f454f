"""A sparse X must give the answer of the same numbers in a DataFrame."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import RFE, SelectFdr, SelectKBest, f_classif, f_regression
from sklearn.linear_model import (
    ElasticNet,
    Lasso,
    LassoCV,
    LassoLarsIC,
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
    Ridge,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

import pytest_modelsel as ms
from pytest_modelsel.fits.method import label
from pytest_modelsel.properties import InvarianceFailure, check


class TwoPaths(BaseEstimator):
    """A lasso on scaled columns, with its own code for a sparse X."""

    def fit(self, X, y):
        if sparse.issparse(X):
            self.scale_ = np.sqrt(self.squares(X) - self.means(X) ** 2)
            self.lasso_ = self.lasso(len(y)).fit(self.dense(X) / self.scale_, y)
        else:
            self.scale_ = np.asarray(X).std(axis=0)
            self.lasso_ = Lasso(0.1).fit(np.asarray(X) / self.scale_, y)
        return self

    def predict(self, X):
        product = np.asarray(X @ (self.lasso_.coef_ / self.scale_))
        return product + (self.level(self.lasso_) if sparse.issparse(X) else self.lasso_.intercept_)

    def means(self, X):
        return X.toarray().mean(axis=0)

    def squares(self, X):
        return X.power(2).toarray().mean(axis=0)

    def dense(self, X):
        return X.toarray()

    def lasso(self, n):
        return Lasso(0.1)

    def level(self, lasso):
        return lasso.intercept_


def with_fault(**steps):
    return type("Faulty", (TwoPaths,), {k: staticmethod(f) for k, f in steps.items()})()


def read_as_csr(X):
    return sparse.csr_matrix((X.data, X.indices, X.indptr)).toarray().reshape(X.shape)


def only_csr(X):
    return X.toarray() if X.format == "csr" else X.rows


def forgets_the_intercept(X, y):
    return Lasso(0.05, fit_intercept=not sparse.issparse(X)).fit(X, y)


def uncentred(X, y):
    return f_regression(X, y, center=not sparse.issparse(X))[0]


def does_not_centre_its_scores(X, y):
    return uncentred(X, y) > 6


def squares_in_place(X):
    values = X.toarray()
    X.data **= 2
    return values


FAULTS = {
    "overwrites X": with_fault(dense=squares_in_place),
    "keeps all, with other scores": SelectKBest(uncentred, k="all"),
    "no intercept": with_fault(lasso=lambda n: Lasso(0.1, fit_intercept=False)),
    "another penalty": with_fault(lasso=lambda n: Lasso(0.1 / n)),
    "half the penalty": with_fault(lasso=lambda n: Lasso(0.05)),
    "loses a constraint": with_fault(lasso=lambda n: Lasso(0.1, positive=True)),
    "scales without centring": with_fault(means=lambda X: 0),
    "averages the stored values": with_fault(
        squares=lambda X: X.power(2).toarray().sum(axis=0) / X.getnnz(axis=0)
    ),
    "takes CSC for CSR": with_fault(dense=read_as_csr),
    "raises on CSC": with_fault(dense=only_csr),
    "drops negative values": with_fault(dense=lambda X: X.maximum(0).toarray()),
    "truncates to integers": with_fault(dense=lambda X: X.astype(int).toarray()),
    "predicts without the intercept": with_fault(level=lambda lasso: 0),
    "a function without the intercept": forgets_the_intercept,
    "a selector that does not centre": does_not_centre_its_scores,
    "in a pipeline": make_pipeline(MaxAbsScaler(), with_fault(means=lambda X: 0)),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_fault_is_caught(fault, seeds, unshrunk):
    for seed in seeds:
        with pytest.raises(InvarianceFailure, match=r"^sparse_input: "):
            check(FAULTS[fault], "sparse_input", seed=seed)


def makes_it_dense(X, y):
    return LassoLarsIC().fit(X.toarray() if sparse.issparse(X) else X, y)


SOUND = [
    (TwoPaths(), "gaussian"),
    (LinearRegression(), "gaussian"),
    (Ridge(), "gaussian"),
    (ElasticNet(0.05), "gaussian"),
    (LassoCV(cv=2, eps=0.1), "gaussian"),
    (SVR(kernel="linear"), "gaussian"),
    (KNeighborsRegressor(), "gaussian"),
    (DecisionTreeRegressor(max_depth=2, random_state=0), "gaussian"),
    (SelectKBest(f_regression, k=3), "gaussian"),
    (SelectKBest(f_regression, k="all"), "gaussian"),
    (RFE(LinearRegression(), n_features_to_select=3), "gaussian"),
    (make_pipeline(StandardScaler(with_mean=False), Lasso(0.05)), "gaussian"),
    (make_pipeline(MaxAbsScaler(), SelectKBest(f_regression, k=3)), "gaussian"),
    (SelectFdr(f_classif), "binomial"),
    (LogisticRegression(), "binomial"),
    (PoissonRegressor(alpha=0.1), "poisson"),
    (lambda X, y: Lasso(0.05).fit(X, y), "gaussian"),
    (makes_it_dense, "gaussian"),
]


@pytest.mark.parametrize(("method", "family"), SOUND, ids=[label(m) for m, _ in SOUND])
def test_sound_method_passes(method, family, seeds, examples):
    for seed in seeds:
        check(method, "sparse_input", family=family, seed=seed, examples=min(examples, 10))


@pytest.mark.parametrize(
    "method",
    [LassoLarsIC(), make_pipeline(StandardScaler(), Ridge()), lambda X, y: X.corrwith(y) > 0.3],
)
def test_method_that_takes_no_sparse_matrix_is_refused(method):
    with pytest.raises(ms.InputError, match="failed whenever it was given a sparse X"):
        check(method, "sparse_input", examples=2)


def test_categorical_columns_are_refused():
    frame = pd.DataFrame({"dose": np.arange(20.0), "site": ["a", "b"] * 10})
    design = ms.Design(ms.covariates.resample(frame), {"dose": 1})
    with pytest.raises(ms.InputError, match="categorical columns: site"):
        check(Ridge(), "sparse_input", design=design)

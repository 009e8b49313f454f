"""Methods that confuse the labels of rows with their positions, and methods that do not."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

import pytest_modelsel as ms
from pytest_modelsel.properties import InvarianceFailure, check


def best(X, y):
    return list(X.corrwith(y).abs().nlargest(3).index)


def rebuilds_y(X, y):
    return best(X, pd.Series(np.asarray(y)))


def rebuilds_X_after_scaling(X, y):
    return best(pd.DataFrame((X / X.std()).to_numpy(), columns=X.columns), y)


def joins_new_residuals(X, y):
    frame = pd.concat([X, pd.Series(y.to_numpy() - y.mean(), name="r")], axis=1).dropna()
    return best(frame[X.columns], frame["r"])


def takes_labels_for_positions(X, y):
    rows = X.index[X["x1"] > -1]
    return best(X.iloc[rows], y.iloc[rows])


def takes_folds_for_labels(X, y):
    train, _ = next(KFold(3).split(X))
    return best(X.loc[train], y.loc[train])


def subscripts_y(X, y):
    rows = np.arange(len(y))
    return best(X.reset_index(drop=True), pd.Series(y[rows].to_numpy()))


def sorts_X_alone(X, y):
    return ms.Fit(predict=LinearRegression().fit(X.sort_index(), y).predict)


def returns_a_misaligned_model(X, y):
    return LinearRegression().fit(X, X.assign(y=pd.Series(y.to_numpy()))["y"].fillna(0))


def keeps_the_index_as_a_column(X, y):
    fitted = LinearRegression().fit(X.reset_index(), y)
    return ms.Fit(coefficients=fitted.coef_[1:])


def counts_rows_by_the_last_label(X, y):
    return X.corrwith(y).abs() * np.sqrt(X.index[-1] + 1) > 2


def misaligns_its_predictions(X, y):
    slope = X["x1"].cov(y) / X["x1"].var()
    return ms.Fit(predict=lambda new: slope * new["x1"] + pd.Series(np.full(len(new), y.mean())))


@pytest.mark.parametrize(
    "method",
    [
        rebuilds_y,
        rebuilds_X_after_scaling,
        joins_new_residuals,
        takes_labels_for_positions,
        takes_folds_for_labels,
        subscripts_y,
        sorts_X_alone,
        returns_a_misaligned_model,
        keeps_the_index_as_a_column,
        counts_rows_by_the_last_label,
        misaligns_its_predictions,
    ],
)
def test_fault_is_caught(method, seeds, unshrunk):
    for seed in seeds:
        with pytest.raises(InvarianceFailure, match=r"^index_labels: "):
            check(method, "index_labels", seed=seed)


def joins_by_label(X, y):
    return smf.ols("y ~ x1 + x2", X.join(y)).fit()


def subsamples_by_label(X, y, rng):
    rows = rng.choice(X.index, len(X) // 2, replace=False)
    return LinearRegression().fit(X.loc[rows], y.loc[rows])


def sorts_both(X, y):
    return LinearRegression().fit(X.sort_index(), y.sort_index())


@pytest.mark.parametrize("method", [best, joins_by_label, subsamples_by_label, sorts_both])
def test_sound_use_of_labels_passes(method, seeds, examples):
    for seed in seeds:
        check(method, "index_labels", seed=seed, examples=examples)

"""A gallery of faults, each with the claim that catches it; docs/faults.md has the table.

A sound method is a class with a few small steps, and a fault is a subclass that gets one wrong.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.interpolate import BSpline
from sklearn.linear_model import lasso_path

import pytest_modelsel as ms


def least_squares(X, y):
    """The slopes, the residual sum of squares, and the slopes' variances per unit of noise."""
    X, y = X - X.mean(axis=0), y - y.mean()
    inverse = np.linalg.inv(X.T @ X)
    slopes = inverse @ (X.T @ y)
    return slopes, np.sum((y - X @ slopes) ** 2), np.diag(inverse)


def refit(X, y, keep):
    """Least squares on the kept columns, as a function that predicts."""
    slopes, centre = least_squares(X[:, keep], y)[0], X[:, keep].mean(axis=0)
    return lambda new: y.mean() + (np.asarray(new)[:, keep] - centre) @ slopes


class TTests:
    """Keeps the variables that are significant in the full model."""

    def __call__(self, X, y):
        names, X, y = X.columns, X.to_numpy(), y.to_numpy()
        slopes, rss, variances = least_squares(X, y)
        df = self.df(*X.shape)
        se = np.sqrt(rss / df * variances)
        p, margin = self.pvalues(slopes / se, df), self.critical_value(df) * se
        keep = self.reject(p)
        return ms.Fit(
            selected=keep,
            predict=refit(X, y, keep),
            pvalues=dict(zip(names, p, strict=True)),
            intervals=dict(zip(names, np.c_[slopes - margin, slopes + margin], strict=True)),
        )

    def df(self, n, p):
        return n - p - 1

    def pvalues(self, t, df):
        return 2 * stats.t.sf(abs(t), df)

    def critical_value(self, df):
        return stats.t.ppf(0.975, df)

    def reject(self, p):
        return p <= 0.05


class WrongDegreesOfFreedom(TTests):
    def df(self, n, p):
        return n - 1


class OneSidedPValue(TTests):
    def pvalues(self, t, df):
        return stats.t.sf(abs(t), df)


class OneSidedInterval(TTests):
    def critical_value(self, df):
        return stats.t.ppf(0.95, df)


class BenjaminiHochberg(TTests):
    """Keeps the variables that the step-up rule rejects, for a false discovery rate of 0.1."""

    def reject(self, p):
        ordered = np.sort(p)
        return p <= ordered[ordered <= 0.1 * self.ranks(len(p)) / len(p)].max(initial=-1)

    def ranks(self, m):
        return np.arange(1, m + 1)


class RanksFromZero(BenjaminiHochberg):
    def ranks(self, m):
        return np.arange(m)


class Backward:
    """Backward elimination by BIC."""

    def __call__(self, X, y):
        X, y = X.to_numpy(), y.to_numpy()
        path = [np.arange(X.shape[1])]
        while len(keep := path[-1]):
            slopes, rss, variances = least_squares(X[:, keep], y)
            losses = len(y) * np.log1p(slopes**2 / variances / rss)
            if losses.min() > self.penalty(len(y)):
                break
            path.append(np.delete(keep, losses.argmin()))
        keep = self.last(path)
        return ms.Fit(selected=keep, predict=refit(X, y, keep))

    def penalty(self, n):
        return np.log(n)

    def last(self, path):
        return path[-1]


class StopsOneStepEarly(Backward):
    def last(self, path):
        return path[max(len(path) - 2, 0)]


class LogToBaseTen(Backward):
    def penalty(self, n):
        return np.log10(n)


class Screening:
    """Keeps the columns most correlated with y; cross-validation says how many."""

    def __call__(self, X, y):
        X, y = X.to_numpy(), y.to_numpy()
        errors = np.zeros(8)
        for fold in range(3):
            train = np.arange(len(y)) % 3 != fold
            order = self.rank_in_fold(X, y, train)
            for size in range(len(errors)):
                predict = refit(X[train], y[train], order[:size])
                errors[size] += np.sum((y[~train] - predict(X[~train])) ** 2)
        keep = self.rank(X, y)[: errors.argmin()]
        return ms.Fit(selected=keep, predict=refit(X, y, keep))

    def rank(self, X, y):
        return np.argsort(-abs((y - y.mean()) @ X / X.std(axis=0)))

    def rank_in_fold(self, X, y, train):
        return self.rank(X[train], y[train])


class LeakIntoFolds(Screening):
    def rank_in_fold(self, X, y, train):
        return self.rank(X, y)


class Lasso:
    """The lasso on standardised columns, at the universal penalty sigma sqrt(2 log(p) / n)."""

    def __call__(self, X, y):
        X, y = X.to_numpy(), y.to_numpy()
        (n, p), centre, scale = X.shape, X.mean(axis=0), self.scale(X)
        sigma = np.sqrt(least_squares(X, y)[1] / (n - p - 1))
        alphas = [self.penalty(sigma, n, p)]
        slopes = lasso_path((X - centre) / scale, y - y.mean(), alphas=alphas)[1][:, 0] / scale
        intercept = self.intercept(y, centre, slopes)
        return ms.Fit(selected=slopes != 0, predict=lambda new: intercept + new.to_numpy() @ slopes)

    def scale(self, X):
        return X.std(axis=0)

    def penalty(self, sigma, n, p):
        return sigma * np.sqrt(2 * np.log(p) / n)

    def intercept(self, y, centre, slopes):
        return y.mean() - centre @ slopes


class NotStandardised(Lasso):
    def scale(self, X):
        return 1


class PenaltyOverN(Lasso):
    def penalty(self, sigma, n, p):
        return super().penalty(sigma, n, p) / n


class SignErrorInIntercept(Lasso):
    def intercept(self, y, centre, slopes):
        return y.mean() + centre @ slopes


class PSpline:
    """A cubic spline in x1 with a difference penalty, held constant outside the data."""

    def __call__(self, X, y):
        x = X["x1"].to_numpy()
        knots = x.min() + np.ptp(x) * np.arange(-3, 14) / 10
        basis = BSpline.design_matrix(x, knots, 3, extrapolate=True).toarray()
        penalty = self.penalty(np.eye(basis.shape[1]))
        weights = np.linalg.solve(basis.T @ basis + penalty, basis.T @ y.to_numpy())
        spline = BSpline(knots, weights, 3)
        return ms.Fit(predict=lambda new: spline(self.inside(new["x1"].to_numpy(), x)))

    def penalty(self, identity):
        differences = np.diff(identity, 2, axis=0)
        return 3 * differences.T @ differences

    def inside(self, new, x):
        return new.clip(x.min(), x.max())


class Undersmoothed(PSpline):
    def penalty(self, identity):
        return super().penalty(identity) / 100


class WildExtrapolation(PSpline):
    def inside(self, new, x):
        return new


def skewed(rng, n):
    return pd.DataFrame({"x1": rng.lognormal(size=n)})


mixed_units = ms.covariates.normal(5) + ms.covariates.uniform(5, low=20, high=80)

# Each sound method's design, and the limit that --modelsel-suggest gives for its median pmse.
SETTINGS = {
    TTests: (ms.designs.sparse_linear(n=50, p=20, s=5, rho=0, snr=2), 3.88),
    BenjaminiHochberg: (ms.designs.sparse_linear(n=100, p=20, s=1, rho=0, snr=0.25), 4.18),
    Backward: (ms.designs.kipruto_sauerbrei(n=500), 6.5),
    Screening: (ms.designs.sparse_linear(n=100, p=50, s=2, rho=0), 2.14),
    Lasso: (ms.Design(mixed_units, {"x1": 1, "x2": 1, "x6": 0.05}, n=200), 3.06),
    PSpline: (ms.Design(skewed, {"x1": np.log}, n=100), 1.12),
}

# Each fault, the claim that catches it, and the verdict on the pmse limit: "pass" is a miss.
FAULTS = {
    WrongDegreesOfFreedom: (ms.rejection(0.05) <= ms.nominal(0.05), "pass"),
    OneSidedPValue: (ms.rejection(0.05) <= ms.nominal(0.05), "pass"),
    OneSidedInterval: (ms.coverage >= ms.nominal(0.95), "pass"),
    RanksFromZero: (ms.power >= 0.8, "fail"),
    StopsOneStepEarly: (ms.type1 <= 0.07, "pass"),
    LogToBaseTen: (ms.type1 <= 0.07, "pass"),
    LeakIntoFolds: (ms.fdr <= 0.3, "fail"),
    NotStandardised: (ms.type1 <= 0.15, "pass"),
    PenaltyOverN: (ms.type1 <= 0.15, "pass"),
    SignErrorInIntercept: (ms.pmse.median() <= 3.5, "fail"),
    Undersmoothed: (ms.type2_shape.feature("monotonicity") <= 0.4, "pass"),
    WildExtrapolation: (ms.pmse.quantile(0.8) <= 1.5, "fail"),
}


@pytest.mark.parametrize("sound", SETTINGS)
def test_the_sound_method_passes(modelsel, sound):
    design, limit = SETTINGS[sound]
    claims = {str(claim): claim for fault, (claim, _) in FAULTS.items() if fault.__base__ is sound}
    assert modelsel(sound(), design).shows(*claims.values(), ms.pmse.median() <= limit)


@pytest.mark.parametrize("fault", FAULTS)
def test_the_fault_is_caught(modelsel, fault):
    design, limit = SETTINGS[fault.__base__]
    claim, by_pmse = FAULTS[fault]
    report = modelsel(fault(), design).shows(claim, ms.pmse.median() <= limit)
    assert [verdict.outcome for verdict in report.verdicts] == ["fail", by_pmse]

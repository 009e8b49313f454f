"""What abess tests on one data set each, as claims about many.

Its tests ask for exactly the true variables, and its criterion is consistent (Zhu et al. 2020).
So with effects of ten standard errors or so, the true model should be found most of the time.
"""

import numpy as np
import pytest
import statsmodels.api as sm

import pytest_modelsel as ms

abess = pytest.importorskip("abess")

COVARIATES = ms.covariates.normal(20, correlation=ms.covariates.ar1(0.5))
EFFECTS = {"x1": 1, "x7": -1, "x14": 1}
THREE_OUTPUTS = {"x1": [1, 0, -1], "x7": [0, 2, 0], "x14": [-1, 1, 0]}
SIZES = range(6)
linear = ms.Design(COVARIATES, EFFECTS, n=200, error_variance=1)
recovers = pytest.mark.modelsel(ms.true_model >= 0.7)


@recovers
@pytest.mark.parametrize(
    ("method", "design"),
    [
        pytest.param(
            estimator(support_size=SIZES),
            ms.Design(COVARIATES, effects, n=n, family=family),
            id=estimator.__name__,
        )
        for estimator, family, effects, n in [
            (abess.LinearRegression, "gaussian", EFFECTS, 400),
            (abess.LogisticRegression, "binomial", EFFECTS, 600),
            (abess.PoissonRegression, "poisson", EFFECTS, 200),
            (abess.CoxPHSurvivalAnalysis, "cox", EFFECTS, 150),
            (abess.OrdinalRegression, "ordinal", EFFECTS, 400),
            (abess.MultiTaskRegression, "gaussian", THREE_OUTPUTS, 200),
            (abess.MultinomialRegression, "multinomial", THREE_OUTPUTS, 400),
        ]
    ],
)
def test_each_family_recovers_the_true_model(method, design):
    pass


@recovers
@pytest.mark.modelsel(
    method=abess.LinearRegression(support_size=SIZES, screening_size=40),
    design=linear.replace(covariates=ms.covariates.normal(500)),
)
def test_screening_recovers_it_from_more_columns_than_rows():
    pass


@pytest.mark.modelsel(
    ms.true_model.by_group() >= 0.7,
    ms.size >= 10,
    method=abess.LinearRegression(support_size=SIZES, group=np.repeat(range(5), 4)),
    design=linear.replace(groups={f"g{g}": linear.variables[4 * g : 4 * g + 4] for g in range(5)}),
)
def test_groups_are_selected_whole():
    """Three groups of four hold one true variable each."""


@recovers
@pytest.mark.modelsel(
    ms.inclusion["x20"] >= 0.9,
    method=abess.LinearRegression(support_size=range(1, 7), always_select=[19]),
    design=linear.replace(forced=["x20"]),
)
def test_a_forced_noise_variable_is_kept():
    pass


def oracle(X, y):
    return sm.OLS(y, sm.add_constant(X[list(EFFECTS)])).fit()


@pytest.mark.modelsel(
    (ms.squared_error - ms.squared_error.of(oracle)).between(-1e-5, 1e-5),
    method=abess.LinearRegression(support_size=3),
    design=linear,
)
def test_coefficients_are_those_of_least_squares_on_the_true_variables():
    """The margin is about 1% of the squared error, which is near 3 / (20 n)."""

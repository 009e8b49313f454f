import numpy as np
import pandas as pd
import pytest

import pytest_modelsel as ms
from pytest_modelsel import covariates as c
from pytest_modelsel.errors import DesignError

PATIENTS = pd.DataFrame({"age": np.arange(60.0), "site": ["Oslo", "Lyon", "Pune"] * 20})
PLAIN = ms.Design(c.resample(PATIENTS) + c.normal(2), {"age": 0.1}, error_variance=1)


def test_the_method_sees_missing_values_and_the_truth_does_not():
    design = PLAIN.replace(observe=lambda rng, X, y: (X.mask(rng.random(X.shape) < 0.3), y))
    data, clean = design.draw(1, 2), PLAIN.draw(1, 2)
    for seen, true in ((data.X, clean.X), (data.X_test, clean.X_test)):
        assert seen.isna().mean().tolist() == pytest.approx([0.3] * 4, abs=0.1)
        assert seen.fillna(true).equals(true)
    assert data.X_true.equals(clean.X)
    assert data.X_test_true.equals(clean.X_test)
    assert data.y.equals(clean.y)
    assert np.array_equal(data.signal_test, clean.signal_test)
    assert np.array_equal(data.to_block(data.X.iloc[:, ::-1]), data.block, equal_nan=True)


def test_measurement_error_of_equal_variance_halves_a_slope():
    def noisy(rng, X, y):
        return X.to_numpy() + rng.normal(size=X.shape), y.to_numpy()

    data = ms.Design(c.normal(1), {"x1": 2}, 20_000, error_variance=1, observe=noisy).draw()
    assert np.polyfit(data.X.x1, data.y, 1)[0] == pytest.approx(1, abs=0.04)
    assert np.polyfit(data.X_test.x1, data.y_test, 1)[0] == pytest.approx(1, abs=0.15)


def test_observe_may_write_into_its_arguments():
    def outlier(rng, X, y):
        y[0], X["age"] = 99, X.pop("age") * 2
        return X, y

    data = PLAIN.replace(observe=outlier).draw()
    assert (data.y[0], data.y_test[0]) == (99, 99)
    assert data.X.age.equals(2 * data.X_true.age)


@pytest.mark.parametrize(
    ("observe", "cause"),
    [
        (3, "observe cannot be"),
        (lambda X, y: (X, y), "raised TypeError"),
        (lambda rng, X, y: X, "returned a DataFrame"),
        (lambda rng, X, y: (X[5:], y[5:]), "shape of X"),
        (lambda rng, X, y: (X[::-1], y), "index of X"),
        (lambda rng, X, y: (X.rename(columns={"age": "years"}), y), "lost age"),
        (lambda rng, X, y: (X.assign(age=np.inf), y), "infinite"),
        (lambda rng, X, y: (X.assign(site="Rome"), y), "kind of a column"),
        (lambda rng, X, y: (X, y.mask(y > 0)), "missing"),
        (lambda rng, X, y: (X, y + 1), r"outside \[0, 1\]"),
        (lambda rng, X, y: (X, y / 2), "fractions"),
        (lambda rng, X, y: (X.assign(age=np.random.default_rng().random()), y), "same seed"),
    ],
)
def test_an_observation_that_cannot_be_scored_is_refused(observe, cause):
    with pytest.raises(DesignError, match=cause):
        PLAIN.replace(family="binomial", observe=observe)


def test_shuffled_columns_take_their_names_and_their_covariance_with_them():
    design = ms.designs.sparse_linear(rho=0.5, forced=["x1", "x2"])
    shuffled = design.replace(shuffle_columns=True)
    assert len({shuffled.draw(0, r).columns for r in range(5)}) == 5
    data, names = shuffled.draw(), list(shuffled.draw().columns)
    assert data.X.equals(design.draw().X[names])
    assert data.X_test.equals(design.draw().X_test[names])
    assert data.y.equals(design.draw().y)
    given = data.design_for_method
    assert given.covariates.covariance.equals(design.covariates.covariance.loc[names, names])
    assert list(given.describe().index) == list(given.variables) == names
    assert given.draw().X.equals(data.X)


@pytest.mark.parametrize(
    "covariates",
    [
        c.normal(3, c.ar1(0.6)) + c.binary(1, 0.2),
        c.uniform(3, 1, 4, c.compound_symmetry(0.5)),
        c.truncated(2, -0.5, 2) + c.binary(2, correlation=c.ar1(0.7)),
        c.resample(PATIENTS[["age"]][:3]),
    ],
)
def test_the_covariance_is_that_of_the_draws(covariates):
    rows = covariates(np.random.default_rng(1), 200_000)
    pd.testing.assert_frame_equal(covariates.covariance, rows.cov(), atol=0.01)


def test_a_method_cannot_change_the_covariance():
    covariates = c.normal(2)
    changed = covariates.covariance
    changed.iloc[0, 0] = 5
    assert covariates.covariance.iloc[0, 0] == 1


def test_categories_have_no_covariance():
    with pytest.raises(DesignError, match="no covariance: site"):
        _ = PLAIN.covariates.covariance


def test_a_polars_frame_draws_what_its_pandas_twin_draws():
    pl = pytest.importorskip("polars")
    columns = {"age": [3, 5, 8], "ill": [True, False, True], "site": ["b", "a", "b"]}
    stages = ["low", "high", "low"]
    ours = pd.DataFrame(columns).assign(stage=pd.Categorical(stages, ["low", "mid", "high"]))
    theirs = pl.DataFrame(columns).with_columns(
        pl.col("site").cast(pl.Categorical),
        stage=pl.Series(stages, dtype=pl.Enum(["low", "mid", "high"])),
    )
    expected = ms.Design(c.resample(ours)).draw().X
    assert ms.Design(c.resample(theirs)).draw().X.equals(expected)
    assert ms.Design(lambda rng, n: theirs[rng.integers(3, size=n)]).draw().X.equals(expected)
    with pytest.raises(DesignError, match="missing or infinite values: age"):
        c.resample(pl.DataFrame({"age": [1, None, 3]}))


@pytest.mark.parametrize("replace", [False, True], ids=["shuffled", "resampled"])
def test_rows_may_not_move_even_under_a_new_index(replace):
    def observe(rng, X, y):
        rows = rng.choice(len(X), len(X), replace=replace)
        return X.iloc[rows].reset_index(drop=True), y.to_numpy()[rows]

    with pytest.raises(DesignError, match="reordered or resampled the rows"):
        PLAIN.replace(observe=observe)


@pytest.mark.parametrize("covariates", [c.normal(2), c.binary(2)], ids=["normal", "binary"])
def test_the_response_alone_may_be_changed_in_every_row(covariates):
    plain = ms.Design(covariates, {"x1": 1.0}, family="binomial")
    data = plain.replace(observe=lambda rng, X, y: (X, 1 - y.to_numpy()[::-1])).draw()
    assert data.y.tolist() == (1 - plain.draw().y).tolist()[::-1]

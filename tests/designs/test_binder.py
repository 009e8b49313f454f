"""Against values from an independent implementation, on two million rows."""

import numpy as np
import pytest

import pytest_modelsel as ms
from pytest_modelsel.errors import DesignError

DESIGN = ms.designs.binder()


@pytest.fixture(scope="module")
def big():
    return ms.designs.binder(n=400_000).draw(seed=1)


def test_the_truth_has_nine_noise_four_linear_and_four_nonlinear_variables():
    assert DESIGN.noise == ("x2", "x4b", "x7", "x9a", "x9b", "x12", "x13", "x14", "x15")
    assert DESIGN.linear == ("x4a", "x8", "x10", "x11")
    assert DESIGN.nonlinear == ("x1", "x3", "x5", "x6")


@pytest.mark.parametrize(("snr", "variance"), [(0.25, 3.47), (1, 0.868), (4, 0.217), (9, 0.096)])
def test_the_error_variances_are_the_papers(snr, variance):
    assert ms.designs.binder(snr=snr).error_variance == pytest.approx(variance, abs=0.003)


def test_the_signal_explains_half_of_the_variance(big):
    assert big.signal.var() == pytest.approx(0.876, abs=0.008)
    assert np.corrcoef(big.signal, big.y)[0, 1] ** 2 == pytest.approx(0.5, abs=0.01)


def test_the_correlations(big):
    expected = {
        "x1 x2": -0.60,
        "x3 x5": 0.28,
        "x4a x6": -0.33,
        "x4b x6": -0.26,
        "x5 x12": 0.47,
        "x6 x7": 0.42,
        "x6 x11": 0.43,
        "x7 x11": 0.25,
        "x11 x14": -0.40,
        "x6 x9a": 0.13,
    }
    found = big.X.corr()
    assert {pair: found.loc[*pair.split()] for pair in expected} == pytest.approx(
        expected, abs=0.01
    )


@pytest.mark.parametrize(("name", "expected"), [("x9a", 1.8), ("x9b", 2.8)])
def test_the_odds_ratios(big, name, expected):
    (a, b), (c, d) = big.X.groupby(["x8", name]).size().unstack().to_numpy()
    assert a * d / (b * c) == pytest.approx(expected, abs=0.1)


def test_the_description_is_table_3():
    table = DESIGN.describe()
    true = ["x1", "x3", "x4a", "x5", "x6", "x8", "x10", "x11"]
    lost = [0.043, 0.126, 0.018, 0.186, 0.131, 0.042, 0.033, 0.177]
    assert table.delta_r2[true].tolist() == pytest.approx(lost, abs=0.003)
    assert (table.delta_r2.drop(true) == 0).all()
    assert table.loc["x4a", ["type", "truth"]].tolist() == ["binary", "linear"]
    assert table.features["x6"] == "strictly increasing; slope decreasing"


def test_the_correlations_behind_the_costs():
    expected = {"x1": 0.148, "x3": 0.191, "x4a": 0.175, "x5": 0.334, "x6": 0.548, "x8": 0.074}
    expected |= {"x10": 0.128, "x11": 0.411, "x2": 0.071, "x4b": 0.127, "x7": 0.207}
    expected |= {"x12": 0.144, "x14": 0.189}
    table = DESIGN.describe()
    # Three standard errors of a correlation on 200,000 rows.
    assert table.correlation[list(expected)].to_dict() == pytest.approx(expected, abs=0.007)
    assert (table.correlation.drop(list(expected)) < 0.02).all()
    assert table.cost[["x6", "x7", "x13"]].tolist() == pytest.approx([0.548, 0, 0.074], abs=0.007)


def test_curves_are_checked_between_the_populations_quantiles():
    ends = {"x1": (38, 71), "x11": (38, 71), "x3": (10.4, 38.8), "x5": (1.97, 10.2)}
    for name, expected in (ends | {"x6": (0, 498), "x10": (5.54, 31.9)}).items():
        grid = DESIGN.truth.grid(name)
        assert (len(grid), grid[0], grid[-1]) == pytest.approx((201, *expected), rel=0.012)


def test_each_data_set_is_capped_by_its_own_quartiles():
    x6 = DESIGN.draw().X["x6"]
    first, third = x6.quantile([0.25, 0.75])
    assert x6.max() == pytest.approx(third + 5 * (third - first))


def backward_by_aic(X, y):
    """Returns only predictions, so that its selection has to be found by probing."""
    x, n = X.to_numpy(), len(X)
    centre, response = x.mean(axis=0), y.to_numpy() - y.mean()
    gram, moments = (x - centre).T @ (x - centre), (x - centre).T @ response
    kept = list(range(x.shape[1]))
    while True:
        inverse = np.linalg.inv(gram[np.ix_(kept, kept)])
        beta = inverse @ moments[kept]
        rises = beta**2 / np.diag(inverse) / (response @ response - beta @ moments[kept])
        if n * np.log1p(rises.min()) >= 2:
            break
        del kept[rises.argmin()]
    return ms.Fit(predict=lambda X: y.mean() + (X.to_numpy() - centre)[:, kept] @ beta)


@pytest.mark.parametrize(
    ("n", "expected"), [(200, (0.254, 0.179, 1.125)), (500, (0.303, 0.065, 1.059))]
)
def test_backward_elimination_has_its_known_rates(n, expected):
    study = ms.Study(backward_by_aic, ms.designs.binder(n=n), reps=600, jobs=1)
    for measure, value in zip((ms.type1, ms.type2, ms.pmse), expected, strict=True):
        found = study.estimate(measure)
        assert found.value == pytest.approx(value, abs=3 * np.hypot(found.mcse, 0.002))


def test_effects_can_be_changed_one_by_one():
    design = ms.designs.binder(effects={"x1": 0, "x7": np.sqrt, "x6": 0.002}, snr=2)
    assert "x1" in design.noise
    assert design.nonlinear == ("x3", "x5", "x7")
    assert list(map(repr, design.features["x6"])) == ["increasing()", "slope_constant()"]
    signal = design.replace(n=100_000).draw().signal
    assert signal.var() / design.error_variance == pytest.approx(2, rel=0.03)


def test_correlations_can_be_changed_pair_by_pair_or_whole():
    found = ms.designs.binder(n=50_000, correlation={(2, 1): 0}).draw().X.corr()
    assert (found.x1.x2, found.x5.x12) == pytest.approx((0, 0.47), abs=0.02)
    found = ms.designs.binder(n=50_000, correlation=np.eye(15)).draw().X.corr()
    assert found.x5.x12 == pytest.approx(0, abs=0.02)
    with pytest.raises(DesignError, match="not positive definite"):
        ms.designs.binder(correlation={(1, 2): 0.99})


def test_an_interaction_can_be_added_to_a_variable_that_has_features():
    design = ms.designs.binder(effects={("x1", "x8"): 0.01})
    assert design.interactions == (("x1", "x8"),)
    assert tuple(design.features) == ("x3", "x5", "x6", "x10", "x11")
    data, plain = design.draw(), ms.designs.binder().draw()
    assert data.signal - plain.signal == pytest.approx(0.01 * data.X["x1"] * data.X["x8"])

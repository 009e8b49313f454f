"""Each measure on a case worked by hand or in closed form."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.metrics import cohen_kappa_score

import pytest_modelsel as ms
from pytest_modelsel.errors import ClaimError, FitError

BINDER = ms.designs.binder()
DATA = Path(__file__).parents[1] / "data"


def value(measure, method, design=BINDER, reps=1):
    return ms.Study(method, design, reps=reps, jobs=1).estimate(measure).value


def near(measure, method, design, reps, expected):
    found = ms.Study(method, design, reps=reps, jobs=1).estimate(measure)
    return abs(found.value - expected) <= 3 * found.mcse < 0.35 * abs(expected)


def stated(X, y):
    """Five of eight true variables and two of nine noise ones; x7 and x10 bent wrongly."""
    return ms.Fit(["x1", "x2", "x5", "x6", "x7", "x8", "x10"], nonlinear=["x5", "x7", "x10"])


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        (ms.type1, 2 / 9),
        (ms.type1["x2", "x12"], 1 / 2),
        (ms.type2, 3 / 8),
        (ms.type2["x3"], 1),
        (ms.power, 5 / 8),
        (ms.type1_shape, 2 / 13),
        (ms.type1_shape["x10", "x8"], 1 / 2),
        (ms.fdr, 2 / 7),
        (ms.fwer, 1),
        (ms.fwer["x12", "x13"], 0),
        (ms.true_model, 0),
        (ms.true_model["x1", "x12"], 1),
        (ms.size, 7),
        (ms.size.capped(5), 5),
        (ms.inclusion, 7 / 17),
        (ms.inclusion["x7"], 1),
        (ms.failures, 0),
    ],
    ids=str,
)
def test_counts_of_a_stated_fit(measure, expected):
    assert value(measure, stated) == pytest.approx(expected)


def test_a_forced_variable_is_left_out_of_selection_errors():
    design = ms.designs.binder(forced=["x2", "x1"])
    measures = ms.type1, ms.type2, ms.fdr, ms.size
    assert [value(m, stated, design) for m in measures] == pytest.approx([1 / 8, 3 / 7, 1 / 5, 7])
    with pytest.raises(ClaimError, match="not forced"):
        value(ms.type1["x2"], stated, design)


def test_selecting_nothing_makes_no_false_discovery():
    assert value(ms.fdr, lambda X, y: []) == 0


def test_cost_adds_up_the_wrong_exclusions_and_inclusions():
    x2 = 0.074 * (0.207 - 0.071) / 0.207  # x7 is the best stand-in, and is free
    assert value(ms.cost, stated) == pytest.approx(0.191 + 0.175 + 0.411 + x2, abs=0.01)


def test_kappa_and_the_complexity_table():
    study = ms.Study(stated, BINDER, reps=2)
    assert study.complexity_table().to_numpy().tolist() == [[7, 1, 1], [2, 1, 1], [1, 2, 1]]
    true = [0] * 9 + [1] * 4 + [2] * 4
    fitted = [0] * 7 + [1, 2] + [0, 0, 1, 2] + [0, 1, 1, 2]
    expected = cohen_kappa_score(true, fitted, weights="linear")
    assert study.estimate(ms.kappa).value == pytest.approx(expected)


def test_shape_errors_by_variable_and_by_feature(additive):
    method = additive(x1=BINDER.effects["x1"], x6=lambda x: x / 500, x10=np.floor, x11=lambda x: x)
    expected = {
        ms.type2_shape: 4 / 6,
        ms.type2_shape["x1", "x6"]: 1 / 2,
        ms.type2_shape.feature("extrema"): 1 / 2,
        ms.type2_shape["x6"].feature("monotonicity"): 0,
        ms.type2_shape["x6"].feature("slope"): 1,
        ms.type2_shape["x10"].feature(ms.shapes.increasing()): 1,
        ms.type2_shape["x10"].feature(ms.shapes.increasing(strict=False)): 0,
        ms.type2_shape["x3"].feature("inflection"): 1,  # a flat curve has none, but is not selected
        ms.type2_shape["x8"].feature(ms.shapes.increasing()): 1,
    }
    assert {m: value(m, method) for m in expected} == pytest.approx(expected)


def test_t_tests_have_their_level_on_daveys_design(t_tests):
    assert near(ms.type1, t_tests(0.05), ms.designs.davey(), 1000, 0.05)


def test_least_squares_has_its_closed_form_pmse(full_model):
    n, p = 40, 10
    assert near(
        ms.pmse, full_model, ms.designs.davey(n), 600, 25 * (1 + 1 / n) * (n - 2) / (n - p - 2)
    )


def test_pmse_of_the_truth_is_the_noise_and_grows_by_the_squared_bias(additive):
    assert value(ms.pmse, additive(**BINDER.effects)) == pytest.approx(0.868)
    assert value(ms.pmse, additive(0.5, **BINDER.effects)) == pytest.approx(0.868 + 0.25)


@pytest.mark.parametrize(
    ("options", "guess", "expected"),
    [
        ({"family": "binomial", "prevalence": 0.2}, 0.5, 0.16 + 0.09),
        ({"family": "poisson", "mean_count": 3}, 1.0, 3 + 4),
    ],
)
def test_pmse_is_on_the_scale_of_the_mean(additive, options, guess, expected):
    assert value(ms.pmse, additive(guess), ms.designs.null(**options)) == pytest.approx(expected)


def test_gaps_between_curves_and_their_derivatives(additive):
    """The gap is x^2 on U(0.05, 0.95)."""
    design = ms.Design(ms.covariates.uniform(2), {"x1": np.sin})
    method = additive(7, x1=lambda x: np.sin(x) + x**2)
    x = stats.uniform(0.05, 0.9)
    expected = [x.moment(4) - x.moment(2) ** 2, 4 * x.moment(2), 4]
    found = [value(m["x1"], method, design, 30) for m in (ms.ped0, ms.ped1, ms.ped2)]
    assert found == pytest.approx(expected, rel=0.02)
    assert value(ms.ped2, method, design) == pytest.approx(4 / 2, rel=1e-3)


def test_derivatives_see_the_bend_of_x6_at_zero(additive):
    x = ms.designs.binder(n=200_000).draw(1).X["x6"]
    x = x[(x > 0) & (x < x.quantile(0.95))]
    first, second = np.mean((0.25 / (x + 1)) ** 2), np.mean((0.25 / (x + 1) ** 2) ** 2)
    assert value(ms.ped1["x6"], additive(), reps=200) == pytest.approx(first, rel=0.06)
    assert value(ms.ped2["x6"], additive(), reps=200) == pytest.approx(second, rel=0.12)


def test_the_kinks_of_a_linear_spline_do_not_blow_up_ped2(additive):
    design = ms.Design(ms.covariates.uniform(1), {"x1": np.square})
    method = additive(x1=lambda x: sum(np.abs(x - knot) for knot in (0.2, 0.4, 0.6, 0.8)))
    values = ms.Study(method, design, reps=100, jobs=1).values(ms.ped2)
    assert values == pytest.approx(4, rel=0.01)


@pytest.mark.parametrize(
    "curve",
    [np.floor, lambda x: x + np.floor(x), lambda x: np.sqrt(x.astype(np.float32)), np.float32],
    ids=["steps", "line with jumps", "float32", "float32 line"],
)
@pytest.mark.parametrize("measure", [ms.ped1, ms.ped2], ids=str)
def test_curves_without_usable_derivatives_give_no_number(additive, curve, measure):
    with pytest.raises(FitError, match=f"{measure} needs derivatives.*x5.*step function"):
        value(measure["x5"], additive(x5=curve))
    assert value(ms.ped0["x5"], additive(x5=curve)) > 0


@pytest.mark.parametrize(("curve", "variance"), [(lambda x: x, 1 / 12), (np.square, 4 / 45)])
def test_variability_is_equation_4(curve, variance):
    slopes = []

    def method(X, y, rng):
        slopes.append(slope := rng.normal(1, 2) * (rng.random() < 0.8))
        return ms.Fit(predict=lambda X: slope * curve(X["x1"]) + y.mean())

    study = ms.Study(method, ms.designs.null(ms.covariates.uniform(2), n=20), reps=40, jobs=1)
    found = study.estimate(ms.variability["x1"])
    assert found.value == pytest.approx(np.var(slopes) * variance, rel=0.01)
    squares = (slopes - np.mean(slopes)) ** 2 * variance
    assert found.mcse == pytest.approx(squares.std() / 40**0.5, rel=0.15)
    pairs = (np.array(slopes[:40:2]) - slopes[1:40:2]) ** 2 / 2 * variance
    assert study.values(ms.variability["x1"]) == pytest.approx(pairs, rel=0.01)
    assert study.estimate(ms.variability).value == pytest.approx(found.value / 2)
    assert study.shows(ms.variability["x1"].median() <= 5).verdicts[0].reps == 40


def test_least_squares_inference_is_read_from_statsmodels():
    def ols(X, y):
        return sm.OLS(y, sm.add_constant(X)).fit()

    study = ms.Study(ols, ms.designs.davey(n=60), reps=300, jobs=1)
    table = study.summary()
    for name, expected in (("rejection(0.05)", 0.05), ("coverage", 0.95)):
        assert table.estimate[name] == pytest.approx(expected, abs=3 * table.mcse[name])
    data, _ = study.replay(4)
    assert study.values(ms.bias["x1"])[4] == pytest.approx(ols(data.X, data.y).params["x1"] - 1)


def test_stated_pvalues_and_intervals_count():
    def method(X, y):
        return ms.Fit(
            selected=["x1", "x6"],
            coefficients={"x1": 1.25, "x6": 0.5},
            pvalues={"x1": 0.5, "x6": 0.05, "x7": 0.2, "x8": 0.3},
            intervals={"x1": (1, 2), "x2": (0, 0.9), "x6": (-1, 1)},
        )

    expected = {
        ms.rejection(0.05)["x6", "x7", "x8"]: 1 / 3,
        ms.rejection(0.2).given_selected(): 1,
        ms.rejection(0.2).unconditional(): 1 / 5,
        ms.rejection(0.6)["x1"]: 1,
        ms.coverage["x1", "x2", "x6"]: 2 / 3,
        ms.coverage.unconditional(): 6 / 10,
        ms.bias["x1"]: 0.25,
        ms.bias["x2"]: -1,
        ms.bias["x2"].capped(0.3): -0.3,
    }
    found = {m: value(m, method, ms.designs.davey(20)) for m in expected}
    assert found == pytest.approx(expected)


def test_a_replication_that_reports_nothing_is_left_out_and_counted(tiny):
    def method(X, y):
        return ms.Fit(pvalues={"x2": 0.01} if y[0] > 0 else {})

    study = ms.Study(method, tiny, reps=40)
    silent = sum(tiny.draw(0, r).y[0] <= 0 for r in range(40))
    assert np.isnan(study.values(ms.rejection(0.05).given_selected())).sum() == silent
    report = study.shows(ms.rejection(0.05).given_selected() >= 0.5)
    assert (report.verdicts[0].estimate, report.verdicts[0].reps) == (1, 40 - silent)
    assert f"lacks {silent} of 40" in str(report)


def test_monte_carlo_errors_are_those_of_rsimsum():
    answers = json.loads((DATA / "rsimsum_case.json").read_text())
    design = ms.Design(ms.covariates.normal(1), {"x1": answers["true"]}, n=5)
    z = answers["critical_value"]
    for name, rows in pd.read_csv(DATA / "rsimsum_case.csv").groupby("method"):
        by_data = {design.draw(0, r).y[0]: row for r, row in enumerate(rows.itertuples())}

        def method(X, y, by_data=by_data):
            b, se = by_data[y[0]].estimate, by_data[y[0]].se
            return ms.Fit(
                coefficients={"x1": b},
                pvalues={"x1": 2 * stats.norm.sf(abs(b) / se)},
                intervals={"x1": (b - z * se, b + z * se)},
            )

        @ms.measure
        def mse(fit, data):
            return (fit.coefficients["x1"] - answers["true"]) ** 2

        measures = {"bias": ms.bias["x1"], "coverage": ms.coverage, "mse": mse}
        study = ms.Study(method, design, reps=len(rows))
        for key, measure in (measures | {"rejection_rate": ms.rejection(0.05)["x1"]}).items():
            found, expected = study.estimate(measure), answers["methods"][name][key]
            assert (found.value, found.mcse) == pytest.approx(
                (expected["estimate"], expected["mcse"])
            )


def test_a_users_measure_is_the_same_kind_of_object(full_model):
    @ms.measure(bounds=(0, 1))
    def rises(fit, data):
        assert isinstance(fit, ms.Fit)
        assert fit.predict(data.X_test).shape == (1000,)
        return "x1" in fit.selected and fit.curve("x1").slope > 0

    study = ms.Study(full_model, ms.designs.davey())
    assert type(rises) is type(ms.type1)
    assert study.shows(rises >= 0.7, rises >= rises.of(full_model) - 0.3)
    assert ms.size(study.replay(0)[1], study.replay(0)[0]) == 10


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda fit, data: 1.5, r"returned 1.5, outside its bounds \(0, 1\)"),
        (lambda fit, data: math.nan, "returned nan"),
        (lambda fit, data: "yes", "returned 'yes'"),
        (lambda fit, data: 1 / 0, "raised ZeroDivisionError"),
    ],
)
def test_a_users_measure_must_keep_its_word(function, cause):
    measure = ms.measure(bounds=(0, 1))(function)
    with pytest.raises(ClaimError, match=cause):
        ms.Study(stated, BINDER).shows(measure <= 0.5, ms.failures <= 0.5)

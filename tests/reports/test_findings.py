import itertools
import math

import numpy as np
import pytest

import pytest_modelsel as ms
from pytest_modelsel.reports import panels
from pytest_modelsel.reports.data.curves import SAMPLE
from pytest_modelsel.reports.data.facts import EARLY


def in_turn(*predictors):
    """A method that returns these fits in turn, and counts its calls; None raises."""
    turns = itertools.cycle(predictors)

    def method(X, y):
        method.calls += 1
        if (predict := next(turns)) is None:
            raise RuntimeError("no luck")
        return ms.Fit(predict=predict)

    method.calls = 0
    return method


def right(X):
    return X["x1"] ** 2 + X["x2"]


def straight(X):
    return X["x1"] + X["x2"] + X["x3"] ** 2


@pytest.fixture(scope="module")
def found(recorded, small):
    """found(method, reps, *claims): the findings that a page would show."""

    def found(method, reps, *claims, design=small):
        (findings,) = recorded(ms.Study(method, design, reps=reps), *claims).detail.findings
        return findings

    return found


def rows(findings):
    return {row.name: row for row in findings.measures}


def curves(findings):
    return {panel.axis.name: panel for panel in findings.curves}


def types_in(value):
    inner = [*value, *value.values()] if type(value) is dict else value
    return {type(value)}.union(*map(types_in, inner if type(value) in (dict, list) else ()))


@pytest.fixture(scope="module")
def mixed(found):
    """Three fits in four are the truth; the fourth straightens x1 and makes the noise nonlinear."""
    method = in_turn(right, right, right, straight)
    findings = found(method, 40, ms.type1 <= 0.9)
    assert method.calls == 40, "the page costs no further fit"
    return findings


def test_a_record_travels_in_built_in_types(awkward):
    packed = awkward.record.to_dict()
    assert types_in(packed) <= {dict, list, str, int, float, bool, type(None)}
    assert repr(type(awkward.record).from_dict(packed).detail) == repr(awkward.record.detail)


def test_wrong_curves_are_those_that_miss_a_feature(mixed):
    panel = curves(mixed)["x1"]
    x = np.array(panel.x)
    parabola, line = x**2 - np.mean(x**2), x - x.mean()
    assert (panel.errors, panel.reps) == (10, 40)
    assert len(panel.right) + len(panel.wrong) == SAMPLE
    assert panel.true == pytest.approx(parabola)
    assert np.array(panel.right) == pytest.approx(np.tile(parabola, (len(panel.right), 1)))
    assert panel.wrong[0] == pytest.approx(line)
    assert panel.mean == pytest.approx(0.75 * parabola + 0.25 * line)
    assert {feature.missed for feature in panel.features} == {10}


def test_noise_gets_a_panel_only_if_it_is_often_nonlinear(mixed, found):
    noise = curves(mixed)["x3"]
    assert (noise.errors, noise.reps, noise.averaged) == (10, 40, EARLY)
    assert list(curves(found(in_turn(*[right] * 19, straight), 20))) == ["x1", "x2"]


def test_a_blamed_variable_is_drawn_with_its_error_however_late_and_rare(found):
    design = ms.Design(ms.covariates.normal(15), {f"x{j}": 1.0 for j in range(1, 14)}, n=20)
    method = in_turn(*[lambda X: X["x1"]] * 35, lambda X: X["x1"] + X["x15"] ** 2)
    panel = curves(found(method, 36, ms.type1_shape <= 0.001, design=design))["x15"]
    parabola = np.square(panel.x) - np.square(panel.x).mean()
    assert (panel.errors, method.calls) == (1, 36)
    assert panel.wrong == [pytest.approx(parabola, abs=1e-9)]


def test_inclusion_and_complexity_count_the_fits(mixed):
    inclusion = mixed.inclusion
    assert (inclusion.truths, inclusion.shares) == (["nonlinear", "linear", "noise"], [1, 1, 0.25])
    assert inclusion.mcses[2] == pytest.approx(math.sqrt(0.25 * 0.75 / 40))
    assert mixed.complexity.means == [[0.75, 0, 0.25], [0, 1, 0], [0, 0.25, 0.75]]


def test_the_table_of_measures_is_the_summary(found, small):
    def method(X, y):
        slope = y.cov(X["x2"]) / X["x2"].var()
        return ms.Fit(predict=lambda X: slope * X["x2"] + X["x1"] ** 2, pvalues={"x3": 0.01})

    listed, summary = found(method, 10).measures, ms.Study(method, small, reps=10).summary()
    assert [row.name for row in listed] == list(summary.index)
    for ours, theirs in (("value", "estimate"), ("mcse", "mcse"), ("reps", "reps")):
        expected = pytest.approx(list(summary[theirs]), nan_ok=True)
        assert [getattr(row, ours) for row in listed] == expected


def test_costly_measures_rest_on_the_first_replications_unless_claimed(mixed, found):
    assert [rows(mixed)[name].reps for name in ("ped0", "pmse", "failures")] == [EARLY, 40, 40]
    assert rows(found(in_turn(right), 32, ms.ped0.median() <= 1))["ped0"].reps == 32


def test_every_claimed_measure_has_a_row(found):
    @ms.measure(bounds=(0, 3))
    def kept(fit, data):
        return len(fit.selected)

    def rival(X, y):
        return list(X)

    claims = kept <= 2.5, ms.inclusion["x3"] <= 0.5, ms.size <= ms.size.of(rival)
    asked = {r.name: r.value for r in found(in_turn(right), 4, *claims).measures if r.is_asked}
    assert asked == {"kept": 2, "inclusion[x3]": 0, "size": 2, "size - size.of(rival)": -1}


def test_rounding_noise_is_shown_as_zero(found):
    exact = rows(found(in_turn(lambda X: (X["x1"] ** 2 + 0.1) + X["x2"] - 0.1), 4))
    for name in ("ped0", "relative_risk", "variability"):
        assert (exact[name].value, exact[name].mcse) == (0, 0)


def test_failed_replications_are_counted_and_left_out(found):
    findings = found(in_turn(right, None), 12, ms.failures <= 0.9)
    assert (findings.failed, findings.reps, rows(findings)["failures"].value) == (6, 12, 0.5)
    assert (rows(findings)["type1"].reps, rows(findings)["type1"].lacking) == (6, 6)
    assert findings.inclusion.reps == findings.curves[0].reps == sum(findings.pmse.counts) == 6


def test_a_blow_up_is_counted_beyond_the_histogram(found):
    histogram = found(in_turn(*[right] * 11, lambda X: 1e120 * X["x1"] ** 3), 12).pmse
    assert (histogram.beyond, sum(histogram.counts), histogram.floor) == (1, 11, 1)
    assert histogram.edges[-1] < 1.1


def test_names_alone_give_inclusion_and_a_reason_for_the_rest(found):
    findings = found(lambda X, y: ["x2"], 5)
    assert findings.inclusion.shares == [0, 1, 0]
    for part in (findings.curves, findings.complexity, findings.pmse):
        assert "returned only a list of names" in part.reason


@pytest.mark.parametrize("family", ["binomial", "poisson", "cox", "gamma", "ordinal"])
def test_curves_are_on_the_link_scale(found, small, family):
    design = small.replace(family=family)
    findings = found(lambda X, y: ms.Fit(linear_predictor=right), 2, design=design)
    assert findings.curves[0].mean == pytest.approx(findings.curves[0].true)


def test_a_null_design_shows_only_the_noise_that_was_nonlinear(found):
    design = ms.designs.null(ms.covariates.normal(3), n=30)
    assert list(curves(found(in_turn(right), 3, design=design))) == ["x1"]
    assert found(in_turn(lambda X: X["x1"]), 3, design=design).curves == []


def test_of_many_variables_the_blamed_and_the_most_often_wrong_are_named(found):
    design = ms.designs.sparse_linear(n=30, p=300)
    inclusion = found(lambda X, y: ["x1", "x277"], 3, design=design).inclusion
    *named, rest = panels.bars(inclusion, blamed=["x300", "(x200, x299)"])
    assert {bar.label for bar in named} >= {"x1", "x2", "x3", "x4", "x5", "x277", "x300"}
    assert [bar.label for bar in named if bar.is_blamed] == ["x200", "x299", "x300"]
    assert (rest.label, rest.share) == (f"{300 - len(named)} others", 0)

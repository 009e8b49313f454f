import itertools
import math

import numpy as np
import pytest

import pytest_modelsel as ms
from pytest_modelsel.records import Run
from pytest_modelsel.reports.detail import MOST_ROWS, SAMPLE, detail
from pytest_modelsel.reports.noting import EARLY
from pytest_modelsel.reports.page import page as page_of
from pytest_modelsel.studies.study import experiment_of


def page(records):
    return page_of(Run(records))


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


def study_of(method, design, reps):
    return ms.Study(method, design, reps=reps, jobs=1)


def by_name(rows):
    return {row["name"]: row for row in rows}


def types_in(value):
    inner = [*value, *value.values()] if type(value) is dict else value
    return {type(value)}.union(*map(types_in, inner if type(value) in (dict, list) else ()))


@pytest.fixture(scope="module")
def mixed(recorded, small):
    """Three fits in four are the truth; the fourth straightens x1 and bends the noise."""
    method = in_turn(right, right, right, straight)
    study = study_of(method, small, 40)
    return study, recorded(study, ms.type1 <= 0.9).detail, method.calls


def test_a_report_costs_no_further_fit(mixed):
    assert mixed[2] == 40


def test_without_noted_facts_only_the_first_replications_are_refitted_and_only_once(small):
    method = in_turn(right)
    study = study_of(method, small, EARLY)
    reps = study.shows(ms.type1 <= 0.9).verdicts[0].reps
    detail(experiment_of(study).at(0), reps)
    assert method.calls == 2 * EARLY


def test_detail_holds_built_in_types_only(mixed, awkward):
    for found in (mixed[1], awkward.record.detail):
        assert types_in(found) <= {dict, list, str, int, float, bool, type(None)}


def test_offending_curves_are_those_that_miss_a_feature(mixed):
    panel = by_name(mixed[1]["curves"]["panels"])["x1"]
    x = np.array(panel["x"])
    parabola, line = x**2 - np.mean(x**2), x - x.mean()
    assert (panel["offended"], panel["reps"]) == (10, 40)
    assert len(panel["sound"]) + len(panel["offending"]) == SAMPLE
    assert panel["true"] == pytest.approx(parabola)
    assert np.array(panel["sound"]) == pytest.approx(np.tile(parabola, (len(panel["sound"]), 1)))
    assert panel["offending"][0] == pytest.approx(line)
    assert panel["mean"] == pytest.approx(0.75 * parabola + 0.25 * line)
    assert {feature["missed"] for feature in panel["features"]} == {10}


def test_noise_gets_a_panel_only_if_it_is_often_bent(mixed, recorded, small):
    assert by_name(mixed[1]["curves"]["panels"])["x3"]["offended"] == EARLY // 4
    rarely = recorded(study_of(in_turn(*[right] * 19, straight), small, 20))
    assert list(by_name(rarely.detail["curves"]["panels"])) == ["x1", "x2"]


def test_a_rare_offender_is_always_among_the_curves_shown(recorded, small):
    for position in (0, 50, 99):
        fits = [straight if r == position else right for r in range(100)]
        panels = recorded(study_of(in_turn(*fits), small, 100)).detail["curves"]["panels"]
        assert len(panels[0]["offending"]) == 1


def test_inclusion_and_complexity_count_the_fits(mixed):
    rows = by_name(mixed[1]["inclusion"]["rows"])
    found = [(row["truth"], row["share"]) for row in rows.values()]
    assert found == [("nonlinear", 1), ("linear", 1), ("noise", 0.25)]
    assert rows["x3"]["mcse"] == pytest.approx(math.sqrt(0.25 * 0.75 / 40))
    assert mixed[1]["complexity"]["means"] == [[0.75, 0, 0.25], [0, 1, 0], [0, 0.25, 0.75]]


def test_the_table_of_measures_is_the_summary(recorded, small):
    def method(X, y):
        slope = y.cov(X["x2"]) / X["x2"].var()
        return ms.Fit(predict=lambda X: slope * X["x2"] + X["x1"] ** 2, pvalues={"x3": 0.01})

    rows = recorded(study_of(method, small, 10)).detail["measures"]
    summary = study_of(method, small, 10).summary()
    assert [row["name"] for row in rows] == list(summary.index)
    for ours, theirs in (("value", "estimate"), ("mcse", "mcse"), ("reps", "reps")):
        assert [row[ours] for row in rows] == pytest.approx(list(summary[theirs]), nan_ok=True)


def test_costly_measures_rest_on_the_first_replications_unless_claimed(mixed, recorded, small):
    rows = by_name(mixed[1]["measures"])
    assert (rows["ped0"]["reps"], rows["pmse"]["reps"], rows["failures"]["reps"]) == (EARLY, 40, 40)
    claimed = recorded(study_of(in_turn(right), small, 40), ms.ped0.median() <= 1)
    assert by_name(claimed.detail["measures"])["ped0"]["reps"] == 40


def test_failed_replications_are_counted_and_left_out(recorded, small):
    found = recorded(study_of(in_turn(right, None), small, 12), ms.failures <= 0.9).detail
    assert by_name(found["measures"])["failures"]["value"] == 0.5
    assert found["inclusion"]["reps"] == found["curves"]["panels"][0]["reps"] == 6
    assert sum(found["pmse"]["counts"]) == 6


def test_a_method_that_always_fails_still_gets_a_page(recorded, parsed, small):
    record = recorded(study_of(in_turn(None), small, 12), ms.failures <= 0.2)
    assert parsed(page([record])).text.count("Not shown") == 4


def test_a_blow_up_is_counted_beyond_the_histogram(recorded, parsed, small):
    method = in_turn(*[right] * 11, lambda X: 1e120 * X["x1"] ** 3)
    record = recorded(study_of(method, small, 12))
    found = record.detail["pmse"]
    assert (found["beyond"], sum(found["counts"]), found["floor"]) == (1, 11, 1)
    assert found["edges"][-1] < 1.1
    assert any("1 more lie beyond" in text for text in parsed(page([record])).drawn)


def test_names_alone_give_inclusion_and_a_reason_for_the_rest(recorded, small):
    found = recorded(study_of(lambda X, y: ["x2"], small, 5)).detail
    assert [row["share"] for row in found["inclusion"]["rows"]] == [0, 1, 0]
    for part in ("curves", "complexity", "pmse"):
        assert "returned only a list of names" in found[part]["refusal"]


@pytest.mark.parametrize("family", ["binomial", "poisson", "cox"])
def test_curves_are_on_the_link_scale(recorded, parsed, small, family):
    design = small.replace(family=family)
    record = recorded(study_of(lambda X, y: ms.Fit(linear_predictor=right), design, 3))
    panel = record.detail["curves"]["panels"][0]
    assert panel["mean"] == pytest.approx(panel["true"])
    assert ("counts" in record.detail["pmse"]) == (family != "cox")
    assert f"on the {design.truth.family.link_name} scale" in parsed(page([record])).text


def test_a_null_design_shows_only_the_noise_that_was_bent(recorded):
    design = ms.designs.null(ms.covariates.normal(3), n=30)
    bent, flat = (recorded(study_of(in_turn(f), design, 3)) for f in (right, lambda X: X["x1"]))
    assert [panel["name"] for panel in bent.detail["curves"]["panels"]] == ["x1"]
    assert flat.detail["curves"] == {}
    assert page([bent, flat]).count("Fitted curves") == 1


def test_of_a_thousand_variables_the_most_often_wrong_are_named(recorded):
    method = in_turn(lambda X: X["x1"] + X["x777"])
    record = recorded(study_of(method, ms.designs.sparse_linear(n=30, p=1000), 3))
    found = record.detail["inclusion"]
    assert len(found["rows"]) == MOST_ROWS
    assert by_name(found["rows"]).keys() >= {"x1", "x2", "x3", "x4", "x5", "x777"}
    assert found["rest"] == [{"truth": "noise", "count": 1000 - MOST_ROWS, "share": 0}]
    assert len(page([record])) < 200_000

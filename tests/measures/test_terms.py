"""Measures of groups, pairs and scores, on fits that are stated in full."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import pytest_modelsel as ms
from pytest_modelsel.errors import ClaimError

#: a is true through x1 and b through x4; c is noise; x8 is true, and x9 and x10 are noise.
GROUPED = ms.Design(
    ms.covariates.normal(10),
    {"x1": 1, "x4": 1, "x8": 1},
    groups={"a": ["x1", "x2", "x3"], "b": ["x4", "x5"], "c": ["x6", "x7"]},
    error_variance=1,
)
PAIRED = ms.Design(
    ms.covariates.normal(5), {("x1", "x2"): 1, ("x1", "x3"): 1, "x4": 1}, error_variance=1
)


def value(measure, design=GROUPED, **stated):
    return ms.Study(lambda X, y: ms.Fit(**stated), design, reps=2).estimate(measure).value


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        (ms.fdr, 4 / 5),
        (ms.fdr.by_group(), 1 / 3),
        (ms.type1.by_group(), 1 / 3),
        (ms.type2.by_group(), 1 / 3),
        (ms.type2.by_group()["b", "x8"], 1 / 2),
        (ms.power["a"].by_group(), 1),
        (ms.size.by_group(), 3),
        (ms.inclusion.by_group(), 3 / 6),
        (ms.inclusion["a"], 2 / 3),
        (ms.fwer.by_group(), 1),
        (ms.true_model.by_group()["a", "x8", "x9"], 1),
        (ms.fdr.ignoring("x2", "x3"), 2 / 3),
        (ms.type1.ignoring("a", "x9"), 2 / 4),
        (ms.type2.ignoring(["x1"]), 1 / 2),
        (ms.true_model.ignoring("a", "b").ignoring("c"), 1),
        (ms.fwer.by_group().ignoring("c"), 0),
        (ms.fwer.by_group().ignoring("x6"), 1),
        (ms.type2.by_group().ignoring("x2", "x3"), 2 / 3),
        (ms.type2.by_group().ignoring("x4"), 0),
    ],
    ids=str,
)
def test_counts_by_group_and_with_variables_ignored(measure, expected):
    assert value(measure, selected=["x2", "x3", "x6", "x7", "x8"]) == pytest.approx(expected)
    assert eval(measure.source) == measure


def test_a_forced_member_does_not_select_its_group():
    design = GROUPED.replace(forced=["x2", "x6"])
    assert value(ms.type1.by_group(), design, selected=["x2", "x6"]) == 0
    assert value(ms.power.by_group(), design, selected=["x2", "x6"]) == 0


def test_a_method_may_return_the_names_of_groups():
    study = ms.Study(lambda X, y: ["a", "b", "x8"], GROUPED, reps=2)
    assert study.estimate(ms.true_model.by_group()).value == 1
    assert study.estimate(ms.fdr).value == 1 / 2


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        (ms.type1_interaction, 2 / 8),
        (ms.type1_interaction["x1"], 1 / 2),
        (ms.type1_interaction["x2", "x3"], 0),
        (ms.type1_interaction.ignoring("x1"), 1 / 6),
        (ms.type2_interaction, 1 / 2),
        (ms.type2_interaction["x3"], 1),
        (ms.type2, 1 / 4),
        (ms.type1_shape, 0),
    ],
    ids=str,
)
def test_counts_of_pairs(measure, expected):
    pairs = [("x2", "x1"), ("x1", "x5"), ("x4", "x5")]
    stated = {"selected": ["x1", "x2", "x4", "x5"], "nonlinear": ["x1"], "interactions": pairs}
    assert value(measure, PAIRED, **stated) == pytest.approx(expected)


def test_measures_of_curves_leave_out_a_variable_that_interacts():
    def truth(X):
        return X.x1 * (X.x2 + X.x3) + X.x4

    for measure in (ms.ped0, ms.ped1, ms.squared_error, ms.type2_shape):
        assert value(measure, PAIRED, predict=truth) == pytest.approx(0, abs=1e-12)
    assert value(ms.kappa, PAIRED, predict=truth) == 1


def test_auc_is_the_roc_area_of_the_scores():
    scores = np.random.default_rng(1).integers(4, size=10)
    is_true = np.isin(GROUPED.variables, GROUPED.active)
    assert value(ms.auc, scores=scores) == pytest.approx(roc_auc_score(is_true, scores))


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        (ms.top(), (1 + 1 / 3) / 3),
        (ms.top(1), 0),
        (ms.top(5), 2 / 3),
        (ms.top(9), 2 / 3),
        (ms.top(3)["x4"], 1 / 3),
        (ms.top(1)["x2"], 1),
        (ms.top().ignoring("x2"), (1 + 2 / 3) / 3),
        (ms.top(2).by_group(), (1 + 1 / 3) / 3),
        (ms.auc["x1"], 6 / 7),
        (ms.auc["x1", "x2"], 0),
        (ms.auc["x6"], (1 + 1 / 2) / 3),
        (ms.auc.by_group(), (3 + 2) / 9),
    ],
    ids=str,
)
def test_tied_scores_share_their_places(measure, expected):
    scores = [5, 9, 0, 3, 0, 3, 0, -np.inf, 3, 0]
    assert value(measure, scores=scores) == pytest.approx(expected)


def test_equal_scores_are_at_chance_level():
    assert value(ms.auc, scores=np.ones(10)) == 1 / 2
    assert value(ms.top(), scores=np.ones(10)) == pytest.approx(3 / 10)


def test_stability_of_one_random_choice_among_ten():
    def method(X, y, rng):
        return ["x1", rng.choice(["x2", "x3", "x4"])]

    study = ms.Study(method, GROUPED, reps=400)
    assert set(study.values(ms.stability)) == {1 / 3, 1}
    assert study.estimate(ms.stability).value == pytest.approx(1 / 3 + 2 / 9, abs=0.07)
    assert value(ms.stability, selected=[]) == 1


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda: ms.pmse.by_group(), "cannot be counted by group"),
        (lambda: ms.cost.by_group(), "cannot be counted by group"),
        (lambda: ms.pmse.ignoring("x1"), "whole fit"),
        (lambda: ms.fdr.ignoring(), "names no variable"),
        (lambda: ms.fdr.ignoring("x11").scorer(GROUPED), "no variable 'x11'"),
        (lambda: ms.type2.ignoring("a", "b", "x8").scorer(GROUPED), "none left"),
        (lambda: ms.type1.by_group()["x2"].scorer(GROUPED), "noise groups, and x2 is not"),
        (lambda: ms.type2_interaction.scorer(GROUPED), "true interactions"),
        (lambda: ms.bias["x1"].scorer(PAIRED), "outside interactions"),
        (lambda: ms.ped0["x2"].scorer(PAIRED), "outside interactions"),
        (lambda: ms.auc.scorer(ms.designs.null()), "lacks one of the two"),
        (lambda: ms.top(10).scorer(GROUPED), "always 1"),
        (lambda: ms.top(0), "cannot be 0"),
    ],
)
def test_a_measure_that_makes_no_sense_is_refused(write, cause):
    with pytest.raises(ClaimError, match=cause):
        write()

import math
import subprocess
import sys

import numpy as np
import pytest
from sklearn.linear_model import LassoCV

import pytest_modelsel as ms
from pytest_modelsel.errors import ClaimError


@pytest.mark.parametrize(
    ("claim", "text"),
    [
        (ms.type1 <= 0.10, "type1 <= 0.1"),
        (np.float64(0.1) >= ms.type1, "type1 <= 0.1"),
        (ms.power["x5", "x6"] >= 0.9, "power[x5, x6] >= 0.9"),
        (ms.type1.between(0.03, 0.07), "type1 between 0.03 and 0.07"),
        (ms.pmse.median() <= 1.0, "median pmse <= 1"),
        (ms.pmse.quantile(0.9) <= 2, "pmse.quantile(0.9) <= 2"),
        (ms.pmse.capped(3.0) <= 1.25, "pmse.capped(3) <= 1.25"),
        (ms.type2_shape["x1"].feature("extrema") <= 0.5, "type2_shape[x1].feature(extrema) <= 0.5"),
        (ms.type1 <= ms.type1.of(LassoCV()) + 0.02, "type1 <= type1.of(LassoCV()) + 0.02"),
        (ms.pmse <= 1.05 * ms.pmse.of(LassoCV()), "pmse <= pmse.of(LassoCV()) * 1.05"),
        (ms.power.saved() - 0.02 <= ms.power, "power >= power.saved() - 0.02"),
        (ms.power["x5"] >= ms.power["x1"] - 0.1, "power[x5] >= power[x1] - 0.1"),
        (ms.power["x5"] + 0.1 >= ms.power["x1"], "power[x1] <= power[x5] + 0.1"),
        (ms.size - ms.size.of(LassoCV()) <= 1, "size - size.of(LassoCV()) <= 1"),
        ((ms.type1 - ms.type2).median() <= 0, "median (type1 - type2) <= 0"),
        (ms.nominal(0.1) >= ms.fdr, "fdr <= nominal(0.1, slack=0.05)"),
    ],
    ids=str,
)
def test_a_claim_prints_as_it_was_written(claim, text):
    assert str(claim) == text


@pytest.mark.parametrize(
    "measure",
    [
        ms.type1['a "b"', "c\\d"],
        ms.pmse.capped(3).quantile(0.9),
        ms.rejection(0.1)["x1"].median(),
        ms.coverage.given_selected()["x1"],
        (ms.power["x5"] - 2 * ms.power["x1"]).capped(0.5),
        ms.size - (ms.type1 - ms.type2),
        ms.type2_shape["x3"].feature("slope"),
        ms.type2_shape.feature(ms.shapes.increasing(strict=False, above=2)),
    ],
    ids=str,
)
def test_a_measures_source_makes_it_again(measure):
    assert eval(measure.source, {"ms": ms}) == measure


@pytest.mark.parametrize(
    ("write", "remedy"),
    [
        (lambda: bool(ms.type1 <= 0.1), r"assert study.shows"),
        (lambda: 0.03 <= ms.type1 <= 0.07, r"ms.type1.between\(low, high\)"),
        (lambda: bool(ms.type1), r"study.shows"),
        (lambda: ms.type1 < 0.1, "ms.type1 <= 0.1"),
        (lambda: ms.power > 0.9, "ms.power >= 0.9"),
        (lambda: ms.type1 == 0.05, "between"),
        (lambda: ms.type1 != 0, "between"),
        (lambda: ms.type1 <= math.nan, "cannot be nan"),
        (lambda: ms.type1 <= "0.1", "finite number"),
        (lambda: ms.type1 <= 1, "cannot fail"),
        (lambda: ms.type1 <= 5, "cannot fail"),
        (lambda: ms.pmse >= 0, "cannot fail"),
        (lambda: ms.pmse.capped(2) <= 2, "cannot fail"),
        (lambda: ms.type1.between(0, 1), "cannot fail"),
        (lambda: ms.type1 <= ms.type1.saved() + 1, "cannot fail"),
        (lambda: ms.type1 <= -0.1, "out of range"),
        (lambda: ms.power >= 90, "out of range"),
        (lambda: ms.type1.between(0.2, 0.1), "lower limit first"),
        (lambda: ms.type1 <= ms.type1 + 0.1, "held against itself|Add .of"),
        (lambda: ms.type1.saved() - ms.type1.of(LassoCV()), "Leave .of"),
        (lambda: ms.pmse / ms.pmse.of(LassoCV()), r"\* 1.05"),
        (lambda: ms.type1.on(ms.designs.binder), "takes one design"),
        (lambda: ms.type1.given_selected(), "such as rejection"),
        (lambda: ms.coverage.unconditional().given_selected(), "already"),
        (lambda: ms.nominal(5), "without slack"),
        (lambda: ms.nominal(0.1, slack=0), "slack cannot be 0"),
        (lambda: ms.fdr <= ms.nominal(0.9, slack=0.1), "smaller slack"),
        (lambda: ms.fdr == ms.nominal(0.1), "equality"),
        (lambda: ms.type1 <= ms.type2.saved(), "both sides"),
        (lambda: ms.type1.saved() <= 0.1, "claims nothing"),
        (lambda: ms.pmse.median().of(LassoCV()), "Pair the means"),
        (lambda: ms.pmse.median() <= ms.pmse.of(LassoCV()), "cannot be paired"),
        (lambda: ms.pmse["x1"], "whole fit"),
        (lambda: ms.type1["x2"]["x7"], "already names"),
        (lambda: ms.type1.feature("slope"), "type2_shape"),
        (lambda: ms.type2_shape.feature("extremum"), "Did you mean 'extrema'"),
        (lambda: ms.pmse.quantile(90), "below 1"),
        (lambda: ms.pmse.capped(0), "above 0"),
        (lambda: ms.rejection(5), "below 1"),
        (lambda: ms.measure(bounds=(1, 0)), "low < high"),
    ],
)
def test_a_slip_is_an_error_that_shows_what_to_write(write, remedy):
    with pytest.raises(ClaimError, match=remedy):
        write()


BINDER = ms.designs.binder()


@pytest.mark.parametrize(
    ("claim", "design", "cause"),
    [
        (ms.type2["x99"] <= 0.1, BINDER, "no variable 'x99'"),
        (ms.type1["x1"] <= 0.1, BINDER, "x1 is not one of them"),
        (ms.type2["x2"] <= 0.1, BINDER, "x2 is not one of them"),
        (ms.type2_shape["x4a"] <= 0.1, BINDER, "x4a is not one of them"),
        (ms.type2_shape["x6"].feature("extrema") <= 0.1, BINDER, "x6 is not one of them"),
        (ms.type2_shape["x1"].feature(ms.shapes.increasing()) <= 0.1, BINDER, "true curve"),
        (ms.type1_shape["x2"] <= 0.1, BINDER, "cannot be nonlinear"),
        (ms.ped1["x8"] <= 0.1, BINDER, "continuous"),
        (ms.bias["x5"] <= 0.1, BINDER, "noise or linear"),
        (ms.bias <= 0.1, BINDER, "needs a name"),
        (ms.size <= 17, BINDER, "cannot fail"),
        (ms.type1_shape <= 0.4, BINDER, "cannot fail"),
        (ms.pmse >= 0.8, BINDER, "cannot fail"),
        (ms.pmse.median() <= 0.8, BINDER, "out of range"),
        (ms.pmse.capped(0.868) <= 0.5, BINDER, "larger cap"),
        (ms.pmse.capped(0.1) <= 0.05, ms.designs.binder(family="binomial"), "larger cap"),
        (ms.variability - ms.ped0 <= 1, BINDER, "each pair"),
        (ms.type1 <= ms.nominal(0.5, slack=0.001), BINDER, "larger slack"),
        (ms.type1 <= 0, BINDER, "No number of replications"),
        (ms.power >= 1, BINDER, "No number of replications"),
        (ms.type1 <= 0.1, ms.designs.tibshirani(example=2), "has none"),
        (ms.fdr <= 0.1, ms.designs.tibshirani(example=2), "none to select"),
        (ms.type2 <= 0.1, ms.designs.null(), "has none"),
        (ms.cost <= 0.1, ms.designs.null(), "has none"),
        (ms.kappa >= 0.1, ms.designs.null(), "two or more"),
        (ms.pmse <= 1, ms.designs.binder(family="cox"), "ped0"),
        (ms.type1, BINDER, "has no limit"),
        ([ms.type1 <= 0.1], BINDER, "not a claim"),
        (True, BINDER, "not a claim"),
    ],
    ids=lambda given: str(given)[:30],
)
def test_a_claim_that_the_design_cannot_answer_is_refused_before_any_fit(claim, design, cause):
    with pytest.raises(ClaimError, match=cause):
        ms.Study(lambda X, y: pytest.fail("fitted"), design).shows(ms.failures <= 0.5, claim)


def test_a_measure_without_its_parentheses_is_named():
    with pytest.raises(ms.ClaimError, match=r"Call it, as in rejection\(\)"):
        _ = ms.rejection <= ms.nominal(0.05)
    assert repr(ms.nominal(0.1) >= ms.fdr) == repr(ms.fdr <= ms.nominal(0.1))


def test_a_claim_that_outlives_the_package_ends_quietly():
    code = (
        "import os, sys, pytest_modelsel as ms; os.kept = ms.type1 <= 0.5;"
        "sys.held = os, sys.modules[ms.Claim.__module__]"  # so they are cleared, ours first
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stderr == b""

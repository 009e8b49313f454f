"""What the reports say of whole runs: cut short, with reruns, or under xdist."""

import json

import pytest

PREAMBLE = """
import pytest
import pytest_modelsel as ms

TINY = ms.Design(ms.covariates.normal(10), {"x1": 1.0}, n=5, error_variance=1)

def right(X, y):
    return ["x1"] if len(X) > 4 else 1 / 0

@pytest.mark.modelsel(ms.type1 <= 0.5, method=right, design=TINY)
def test_first(): pass
"""

BROKEN_HOOK = """
def pytest_runtest_logstart(nodeid):
    assert "first" in nodeid
"""


@pytest.fixture
def report(pytester):
    def run(source, *options):
        pytester.makepyfile(test_it=PREAMBLE + source)
        pytester.runpytest("--modelsel-json=r.json", *options)
        return json.loads((pytester.path / "r.json").read_text())

    return run


@pytest.mark.parametrize(
    ("body", "conftest", "options", "finished"),
    [
        ("assert 0", "", [], True),
        ("assert 0", "", ["-x"], False),
        ("pytest.exit('enough', returncode=0)", "", [], False),
        ("pass", BROKEN_HOOK, [], False),
        ("pass", "", ["test_misspelt.py"], False),
    ],
    ids=["failure", "-x", "exit", "internal error", "usage error"],
)
def test_a_run_that_left_tests_out_has_not_finished(
    pytester, report, body, conftest, options, finished
):
    pytester.makeconftest(conftest)
    source = f"def test_second(): {body}\ndef test_third(): pass"
    assert report(source, *options)["finished"] is finished


def test_the_verdicts_of_subtests_survive_a_rerun(report):
    pytest.importorskip("pytest", minversion="9")
    source = """
def test_parts(modelsel, subtests):
    with subtests.test():
        assert modelsel(right, TINY).shows(ms.type1 >= 0.5)
"""
    found = report(source, "--reruns=1")
    assert [study["passed"] for study in found["studies"]] == [True, False]
    assert "type1 >= 0.5: FAIL" in found["failed_tests"][0]["error"]


def test_a_design_that_leaves_nothing_to_suggest_is_named(report):
    source = """
@pytest.mark.modelsel(ms.failures <= 0.5, method=right, design=ms.Grid(TINY, n=[5, 4]), reps=20)
def test_grid(): pass
"""
    (study,) = report(source, "--modelsel-suggest", "-k", "grid")["studies"]
    note = study["notes"][-1]
    assert "failed in all 20 replications of ms.Design(" in note
    assert "n=4" in note
    assert "ZeroDivisionError" in note


def test_an_error_without_an_exception_reads_the_same_under_xdist(report):
    source = "@pytest.mark.xfail(reason='known', strict=True)\ndef test_it(modelsel): pass"
    (failure,) = report(source, "-n1", "-k", "not first")["failed_tests"]
    assert failure["error"] == "[XPASS(strict)] known"

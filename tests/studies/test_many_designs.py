"""Claims on grids, and on the worst design that a search finds."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import strategies as st

import pytest_modelsel as ms

BASE = ms.Design(ms.covariates.normal(6), {"x1": 1.0}, n=2, error_variance=1)


class Rates:
    """Keeps each of five noise variables with a chance that depends on the number of rows."""

    def __init__(self, bad=None, usual=0.1):
        self.bad, self.usual, self.sizes = bad or {}, usual, []

    def __call__(self, X, y, rng):
        self.sizes.append(len(X))
        return rng.random(6) < [1, *[self.bad.get(len(X), self.usual)] * 5]


def grid(size):
    return ms.Grid(BASE, n=range(2, 2 + size))


def test_a_grid_fails_soon_on_its_one_bad_design_and_prints_it_as_code():
    fits = []
    for seed in range(9):
        method = Rates({2 + 3 * seed % 24: 0.4})
        study = ms.Study(method, grid(24), seed=seed)
        (verdict,) = study.shows(ms.type1 <= 0.2).verdicts
        fits.append(len(method.sizes))
        assert verdict.outcome == "fail"
        assert {eval(verdict.design, {"ms": ms}).n} == set(method.bad)
    assert np.median(fits) <= 130
    for design in (verdict.position, verdict.design):
        data, fit = study.replay(verdict.replay, design=design)
        assert ms.type1(fit, data) > 0.4


def test_a_claim_that_holds_on_every_design_is_one_row_with_its_closest_call():
    method = Rates({5: 0.3}, usual=0.02)
    report = ms.Study(method, grid(6)).shows(ms.type1 <= 0.5, ms.type2 <= 0.5)
    type1, _ = report.verdicts
    assert (bool(report), type1.position) == (True, 3)
    assert type1.notes == ["holds on 6 designs; this is the closest call"]
    assert len(method.sizes) == report.record.replications  # the second claim refitted nothing
    alone = ms.Study(method, grid(6)[3]).shows(ms.type1 <= 0.5).verdicts[0]
    assert (type1.reps, type1.upper) == (alone.reps, alone.upper)  # a PASS needs no correction


def test_the_designs_share_the_risk_of_a_false_fail():
    method, claim = Rates({3: 0.6}), ms.type1 <= 0.2
    (verdict,) = ms.Study(method, grid(5), reps=30).shows(claim).verdicts
    (alone,) = ms.Study(method, grid(5)[1], reps=30, risk=0.002).shows(claim).verdicts
    assert verdict.lower == pytest.approx(alone.lower)


def test_one_unsettled_design_leaves_the_claim_undecided():
    report = ms.Study(Rates({4: 0.2}, usual=0), grid(3), max_reps=60).shows(ms.type1 <= 0.2)
    assert [(v.outcome, v.position) for v in report.verdicts] == [("undecided", 2)]


def test_a_design_with_nothing_to_count_is_passed_over_and_named():
    designs = ms.Grid({"no effect": ms.designs.null(BASE.covariates), "one": BASE})
    (verdict,) = ms.Study(Rates(), designs).shows(ms.type2 <= 0.5).verdicts
    assert verdict.outcome == "pass"
    assert verdict.notes[1].startswith("passed over 'no effect': type2 counts true variables")
    with pytest.raises(ms.ClaimError, match=r"none of the designs.*no variable 'x0'"):
        ms.Study(Rates(), designs).shows(ms.type2["x0"] <= 0.5)


def test_a_design_on_which_the_rival_raises_is_passed_over_but_not_one_where_only_the_method_does():
    def fragile(X, y):
        return [0 // (len(X) - 3)]

    for method in (fragile, lambda X, y: [0]):
        claim = ms.type2 <= ms.type2.of(fragile) + 0.3
        (verdict,) = ms.Study(method, grid(3)).shows(claim).verdicts
        assert (verdict.outcome, "ZeroDivisionError" in verdict.notes[1]) == ("pass", True)
    with pytest.raises(ms.MethodError, match=r"(?s)n=3.*study.replay\(0, design=1\)"):
        ms.Study(fragile, grid(3)).shows(ms.type2 <= ms.type2.of(Rates()) + 0.3)


def test_designs_are_made_when_they_are_first_needed():
    made = []

    def make(n):
        made.append(n)
        return BASE.replace(n=n)

    assert not ms.Study(Rates(usual=0.9), ms.Grid(make, n=range(2, 90_000))).shows(ms.type1 <= 0.2)
    assert len(made) < 10


def test_a_grid_is_undecided_if_time_runs_out_before_every_design_is_tried():
    report = ms.Study(Rates(usual=0), grid(9), max_seconds=1e-9).shows(ms.type1 <= 0.5)
    assert report.verdicts[0].outcome == "undecided"


def test_a_grid_has_tables_but_no_single_estimate():
    study = ms.Study(Rates({3: 1}, usual=0), grid(2), reps=3)
    assert study.summary().estimate.xs("type1", level="measure").tolist() == [0, 1]
    with pytest.raises(ms.InputError, match=r"ms.compare"):
        study.estimate(ms.type1)
    with pytest.raises(ms.InputError, match="Say which"):
        study.replay(0)


def test_a_search_finds_the_bad_design_among_a_hundred_within_its_fits():
    found = 0
    for seed in range(10):
        method = Rates({2 + 37 * seed % 100: 0.4})
        study = ms.Study(method, ms.worst(grid(100), fits=500), seed=seed)
        (verdict,) = study.shows(ms.type1 <= 0.2).verdicts
        found += verdict.outcome == "fail" and {verdict.position + 2} == set(method.bad)
        assert len(method.sizes) <= 500 + verdict.reps
    assert found >= 9


def test_the_worst_design_is_judged_on_fresh_replications_and_a_pass_speaks_of_it_alone():
    claim = ms.type1 <= 0.3
    (verdict,) = ms.Study(Rates(), ms.worst(grid(8), fits=80)).shows(claim).verdicts
    (alone,) = ms.Study(Rates(), grid(8)[verdict.position]).shows(claim).verdicts
    assert (verdict.outcome, verdict.reps, verdict.upper) == ("pass", alone.reps, alone.upper)
    assert "the worst of 8 designs tried in 80 fits" in verdict.notes[0]
    assert "says nothing of the other designs" in verdict.notes[0]


def test_a_search_replaces_the_designs_that_it_passes_over(tiny):
    grid = ms.Grid([*(tiny.replace(effects={}, n=n) for n in range(2, 30)), tiny])
    (verdict,) = ms.Study(lambda X, y: [], ms.worst(grid, fits=6)).shows(ms.type2 <= 0.5).verdicts
    assert (verdict.outcome, verdict.position) == ("fail", 28)


def test_a_paired_search_with_a_cap_keeps_to_its_fits():
    fits = []

    def line(slope):
        return lambda X, y: fits.append(1) or ms.Fit(predict=lambda X: slope(len(y)) * X["x1"])

    claim = ms.pmse <= ms.pmse.of(line(lambda n: 1)) + 0.1
    study = ms.Study(line(lambda n: 1 + (n == 6)), ms.worst(grid(9), fits=200))
    (verdict,) = study.shows(claim).verdicts
    assert (verdict.outcome, verdict.position) == ("fail", 4)
    assert len(fits) <= 200 + 2 * (verdict.reps + 20)


def test_a_strategy_gives_designs_that_depend_on_the_seed_alone():
    def correlated(X, y):
        return X.corrwith(y).abs() > 0.3

    space = st.builds(ms.designs.sparse_linear, rho=st.floats(0, 0.95))
    first, again, other = (ms.worst(space, 300).candidates(seed) for seed in (0, 0, 1))
    assert list(map(repr, first)) == list(map(repr, again)) != list(map(repr, other))
    (verdict,) = ms.Study(correlated, ms.worst(space, fits=200)).shows(ms.type1 <= 0.2).verdicts
    assert verdict.outcome == "fail"
    assert eval(verdict.design, {"ms": ms}).draw().X.corr().iloc[0, 1] > 0.6


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ms.worst([BASE]), "neither"),
        (lambda: ms.worst(grid(2), fits=0), "fits cannot be 0"),
        (lambda: ms.Study(Rates(), [BASE]), "ms.Grid"),
        (lambda: ms.worst(st.integers()).candidates(0), "not a design"),
        (lambda: ms.worst(st.just(BASE).filter(lambda _: False)).candidates(0), "no design"),
    ],
)
def test_a_bad_space_is_refused(make, cause):
    with pytest.raises(ms.InputError, match=cause):
        make()


@pytest.fixture
def second_per_fit(monkeypatch):
    """Stops the clock, except that it goes on by a second with each fit of these Rates."""

    def install(method):
        clock = SimpleNamespace(monotonic=lambda: len(method.sizes))
        monkeypatch.setattr("pytest_modelsel.studies.feeding.time", clock)
        return method

    return install


def test_designs_that_time_left_untried_do_not_pass_as_not_refuted(second_per_fit):
    def flags_the_first_design_once(fit, data):
        return data.replication == 0 or len(data.X) > 2

    claim = ms.measure(bounds=(0, 1))(flags_the_first_design_once) <= 0.001
    study = ms.Study(second_per_fit(Rates()), grid(3), rule="not_refuted", max_seconds=2.5)
    with pytest.raises(ms.ClaimError, match="designs that never ran"):
        study.shows(claim)


def test_an_error_that_one_design_causes_names_it():
    with pytest.raises(ms.ClaimError, match=r"On .*error_variance=5"):
        ms.Study(Rates(), ms.Grid(BASE, error_variance=[5, 1])).shows(ms.pmse.capped(3) <= 2)


def test_a_search_tries_the_simplest_design_of_a_strategy():
    def fails_on_the_fewest_rows(X, y):
        return list(X) if len(X) == 20 else []

    space = st.builds(ms.designs.davey, n=st.integers(20, 10_000))
    report = ms.Study(fails_on_the_fewest_rows, ms.worst(space, fits=30)).shows(ms.type1 <= 0.5)
    assert report.verdicts[0].design == "ms.designs.davey(n=20)"

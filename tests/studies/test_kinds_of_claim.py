"""Means of unbounded values, differences, nominal levels and denominators."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

import pytest_modelsel as ms
from pytest_modelsel.studies.judging import judge
from pytest_modelsel.studies.study import experiment_of
from pytest_modelsel.verdicts.betting import shows_share

ONE = ms.Design(ms.covariates.normal(1), {"x1": 1.0}, n=5, error_variance=1)


def erring(excess):
    """A method whose pmse is 1 + excess(rng, y)."""

    def err(X, y, rng):
        offset = math.sqrt(excess(rng, y))
        return ms.Fit(predict=lambda X: X["x1"] + offset)

    return err


def test_an_upper_limit_gets_a_cap_ten_times_as_far_from_the_best_value():
    fits = []
    study = ms.Study(erring(lambda rng, y: fits.append(1) or 0.1), ONE)
    (verdict,) = study.shows(ms.pmse <= 1.5).verdicts
    assert (verdict.claim, verdict.cap) == ("pmse (cap 6) <= 1.5", [1, 6])
    assert (verdict.outcome, verdict.approximate, len(fits)) == ("pass", False, verdict.reps)


def test_no_pass_while_the_uncapped_mean_is_beyond_the_limit():
    wild = ONE.draw(0, 17).y[0]
    study = ms.Study(erring(lambda rng, y: 1e4 if y[0] == wild else 0.1), ONE, max_reps=300)
    (verdict,) = study.shows(ms.pmse <= 1.5).verdicts
    assert (verdict.outcome, verdict.reps, verdict.replay) == ("undecided", 300, 17)
    assert verdict.upper < 1.5
    assert verdict.notes[0].startswith("above the cap: replication 17 (1.0e+04); the uncapped")
    assert study.values(ms.pmse)[17] == pytest.approx(10_001)
    assert not ms.Study(erring(lambda rng, y: 1e4 * (y[0] == wild)), ONE, rule="estimate").shows(
        ms.pmse <= 1.5
    )


def test_other_caps_come_from_replications_that_are_not_judged():
    seen = []

    @ms.measure
    def level(fit, data):
        seen.append(data.replication)
        return 1000 + data.y[0]

    (verdict,) = ms.Study(lambda X, y: [], ONE).shows(level.between(999, 1001)).verdicts
    assert verdict.outcome == "pass"
    assert 950 < verdict.cap[0] < 995 < 1005 < verdict.cap[1] < 1050
    assert f"cap {verdict.cap[0]:g} to {verdict.cap[1]:g}" in verdict.claim
    assert (len(seen), len(set(seen))) == (verdict.reps + 20,) * 2


def test_a_paired_claim_clips_the_difference_and_not_each_side():
    worse, better = (erring(lambda rng, y, d=d: 1e3 * rng.random() + d) for d in (5, 0))
    too_tight, loose = ms.Study(worse, ONE).shows(
        ms.pmse <= ms.pmse.of(better) + 1, ms.pmse <= ms.pmse.of(better) + 10
    ).verdicts  # fmt: skip
    assert (too_tight.outcome, loose.outcome) == ("fail", "pass")
    assert loose.estimate == pytest.approx(5)


def test_a_difference_in_the_seventh_digit_counts_against_a_margin_that_is_smaller():
    rival = erring(lambda rng, y: 1)
    study = ms.Study(erring(lambda rng, y: 1 + 5e-7), ONE, reps=100)
    report = study.shows(ms.pmse <= ms.pmse.of(rival) + 1e-8, ms.pmse <= ms.pmse.of(rival))
    assert [verdict.outcome for verdict in report.verdicts] == ["fail", "undecided"]
    assert study.estimate(ms.pmse - ms.pmse.of(rival)).value == pytest.approx(5e-7)


def test_differences_are_measures(coin, tiny):
    study, other = ms.Study(coin(0.3), tiny, reps=40), coin(0.6)
    wider = ms.Design(ms.covariates.normal(20), {"x1": 1.0}, n=5)
    own = study.values(ms.size)
    expected = {
        ms.size - ms.size.of(other): own - ms.Study(other, tiny, reps=40).values(ms.size),
        ms.size.on(wider) - 2 * ms.size: ms.Study(coin(0.3), wider, reps=40).values(ms.size)
        - 2 * own,
        ms.size - ms.size["x1"]: own - 1,
    }
    for difference, values in expected.items():
        assert study.values(difference).tolist() == values.tolist()
        found = study.estimate(difference)
        assert (found.value, found.mcse) == pytest.approx((values.mean(), stats.sem(values)))


def test_two_measures_of_one_method_can_be_compared(coin, tiny):
    first, second = ms.inclusion["x1"], ms.inclusion["x2"]
    report = ms.Study(coin(0.3), tiny).shows(
        first >= second - 0.1, second >= first - 0.1, (first - second).between(0.4, 0.95)
    )
    assert [verdict.outcome for verdict in report.verdicts] == ["pass", "fail", "pass"]
    assert "for inclusion[x2]; the row shows the difference" in report.verdicts[0].notes[0]


def benjamini_hochberg(level):
    def select(X, y, rng):
        """Twenty independent tests, of which the first five are far from their null."""
        p = stats.norm.sf(rng.standard_normal(20) + 4 * (np.arange(20) < 5))
        return stats.false_discovery_control(p) <= level * 20 / 15

    return select


FIVE = ms.Design(ms.covariates.normal(20), {f"x{j}": 1.0 for j in range(1, 6)}, n=2)


def test_a_method_at_its_level_passes_a_nominal_claim_soon():
    claim = ms.fdr <= ms.nominal(0.1)
    found = [ms.Study(benjamini_hochberg(0.1), FIVE, seed=s).shows(claim) for s in range(15)]
    assert all(found)
    assert np.median([report.verdicts[0].reps for report in found]) <= 150
    assert ms.Study(benjamini_hochberg(0.2), FIVE).shows(claim).verdicts[0].outcome == "fail"


def test_a_nominal_claim_is_allowed_the_replications_that_it_needs():
    @ms.measure(bounds=(0, 1))
    def every_fiftieth(fit, data):
        return data.replication % 50 == 49

    claim = every_fiftieth <= ms.nominal(0.02)
    (verdict,) = ms.Study(lambda X, y: [], ONE).shows(claim).verdicts
    assert (verdict.outcome, verdict.reps > 2000) == ("pass", True)
    (verdict,) = ms.Study(lambda X, y: [], ONE, max_reps=100).shows(claim).verdicts
    assert (verdict.outcome, verdict.reps) == ("undecided", 100)


def test_nominal_claims_and_designs_share_the_chance_of_running_out_of_replications(tiny):
    def allowance(design, others=0):
        study = ms.Study(lambda X, y: list(X), design)
        claims = [ms.fwer <= ms.nominal(0.02)] * (1 + others)
        return judge(experiment_of(study), claims).trials[0].most

    def chance_undecided(n):
        """Of yes/no values with mean 0.02, when it is to be shown that this is below 0.03."""
        misses = np.arange(n + 1.0)
        return stats.binom.pmf(misses, n, 0.02) @ ~shows_share(n - misses, n, 0.97, 0.01)

    alone, among_twenty = allowance(tiny), allowance(ms.Grid(tiny, n=range(5, 15)), others=1)
    assert chance_undecided(among_twenty) <= 0.001 / 20 < chance_undecided(alone) <= 0.001


def test_a_tests_claims_share_the_risk_of_a_false_fail(coin, tiny):
    def lower(*others, risk=0.01):
        study = ms.Study(coin(0.5), tiny, reps=30, risk=risk)
        return study.shows(ms.type1 <= 0.2, *others).verdicts[0].lower

    assert lower(ms.type2 <= 0.5, ms.size <= 9, ms.fdr <= 0.9) == lower(risk=0.0025) < lower()


WEAK = ms.Design(ms.covariates.normal(3), {"x1": 1, "x2": 0.15}, n=100, error_variance=1)


def refitted(X, y):
    full = sm.OLS(y, sm.add_constant(X)).fit()
    return sm.OLS(y, sm.add_constant(X.loc[:, full.pvalues[X.columns] < 0.05])).fit()


@pytest.fixture(scope="module")
def selecting():
    return ms.Study(refitted, WEAK, reps=40)


def test_each_denominator_counts_what_it_says(selecting):
    fits = [refitted(data.X, data.y) for data in (WEAK.draw(0, r) for r in range(40))]
    kept = np.array(["x2" in fit.params for fit in fits])
    by_hand = {
        ms.rejection(0.01): (lambda fit: fit.pvalues["x2"] <= 0.01, 0),
        ms.coverage: (lambda fit: np.prod(fit.conf_int().loc["x2"] - 0.15) <= 0, 0),
        ms.bias: (lambda fit: fit.params["x2"] - 0.15, -0.15),
    }
    assert 0 < kept.sum() < 40
    for measure, (value, dropped) in by_hand.items():
        given = [float(value(fit)) if k else np.nan for fit, k in zip(fits, kept, strict=True)]
        found = selecting.values(measure["x2"].given_selected())
        assert found == pytest.approx(given, nan_ok=True)
        found = selecting.values(measure["x2"].unconditional())
        assert found == pytest.approx(np.where(kept, given, dropped))
    assert selecting.values(ms.bias["x2"]) == pytest.approx(found)
    assert selecting.estimate(ms.coverage["x3"].unconditional()).value > 0.8  # [0, 0] holds 0


@pytest.mark.parametrize("measure", [ms.rejection(0.05), ms.coverage], ids=str)
def test_without_a_denominator_a_dropped_variable_is_an_error(selecting, measure):
    assert selecting.estimate(measure["x1"]).reps == 40
    with pytest.raises(ms.FitError, match=r"(?s)none for x2.*given_selected.*unconditional"):
        selecting.shows(measure["x1", "x2"] >= 0.7)


def test_a_table_says_what_each_figure_rests_on(selecting):
    summary, each = selecting.summary(), selecting.by_variable()
    assert "given_selected()" in summary.note["coverage"]
    assert summary.reps["coverage.unconditional()"] == 40
    assert each["bias.given_selected()_reps"]["x2"] == 40 * each.inclusion["x2"]
    assert each["bias.unconditional()_reps"]["x2"] == 40


def test_a_measure_that_returns_none_leaves_the_replication_out_and_counts_it():
    @dataclass
    class EverySecond:  # it compares by value, and so has no hash
        value: float

        def __call__(self, fit, data):
            return self.value if data.replication % 2 else None

    measure = ms.measure(bounds=(0, 1))(EverySecond(0.25))
    (verdict,) = ms.Study(lambda X, y: [], ONE, reps=40).shows(measure <= 0.9).verdicts
    assert (verdict.outcome, verdict.estimate, verdict.reps) == ("pass", 0.25, 20)
    assert verdict.notes == ["lacks 20 of 40 replications run, in which there was no value"]


def test_rows_in_a_point_mass_at_the_end_of_the_range_do_not_decide_ped1():
    design = ms.designs.binder()
    x = design.draw().X_test["x6"]
    inside = x[(x > 0) & (x < design.truth.grid("x6")[-1])]
    flat = ms.Study(lambda X, y: ms.Fit(coefficients={}), design, reps=1)
    assert flat.values(ms.ped1["x6"]) == pytest.approx(np.mean((0.25 / (inside + 1)) ** 2), 1e-3)


def test_replications_without_a_value_do_not_use_up_a_nominal_claims_allowance():
    @ms.measure(bounds=(0, 1))
    def in_every_twentieth(fit, data):
        return None if data.replication % 20 else data.replication % 200 == 180

    (verdict,) = (
        ms.Study(lambda X, y: [], ONE).shows(in_every_twentieth <= ms.nominal(0.1, 0.1)).verdicts
    )
    assert (verdict.outcome, verdict.reps > 2000 / 20) == ("pass", True)


def test_a_quantile_may_have_a_nominal_limit(coin, tiny):
    study = ms.Study(coin(0.5), tiny)  # the size is 1 + binomial(9, 0.5), with a median of 5.5
    claims = (ms.size.median() <= ms.nominal(level, slack=1) for level in (6, 2))
    assert [verdict.outcome for verdict in study.shows(*claims).verdicts] == ["pass", "fail"]


def test_a_margin_that_no_brier_score_could_exceed_is_an_error():
    def half(X, y):
        return ms.Fit(selected=[], predict=lambda X: np.full(len(X), 0.5))

    # With no effect the score lies between 0.25 and 1, so a gap is at most 0.75.
    design = ms.Design(ms.covariates.normal(2), {}, n=20, family="binomial")
    study = ms.Study(half, design)
    assert study.shows(ms.pmse <= ms.pmse.of(half) + 0.7)
    with pytest.raises(ms.ClaimError, match="cannot fail"):
        study.shows(ms.pmse <= ms.pmse.of(half) + 0.8)


def test_an_option_given_to_shows_is_refused_and_uses_the_claim(coin, tiny):
    with pytest.raises(ms.InputError, match="Give options to the study"):
        ms.Study(coin(0), tiny).shows(ms.type1 <= 0.5, reps=10)


def test_a_value_that_misses_its_limit_by_rounding_ties_with_it():
    def keeping(count):
        return lambda X, y: list(X.columns[1 : count + 1])

    design = ms.Design(ms.covariates.normal(11), {"x1": 1.0}, n=5)
    gap = ms.type1 - ms.type1.of(keeping(3))  # 0.4 - 0.3 is a little more than 0.1
    assert ms.Study(keeping(4), design).shows(gap.median() <= 0.1)
    assert not ms.Study(keeping(4), design).shows(gap.median() <= 0.09999)


@pytest.mark.parametrize(
    ("shift", "margin", "outcome"),
    [(0, 0.2, "undecided"), (0, 0.9, "pass"), (-0.5, -0.3, "undecided"), (0.5, 0.2, "fail")],
)
def test_pairs_settle_nothing_that_the_sides_own_means_contradict(shift, margin, outcome):
    def thresholding(least, shift):
        def estimate(X, y, rng):
            value = rng.uniform(0, 2)
            return ms.Fit(coefficients={"x1": value + shift} if value > least else {})

        return estimate

    # The pairs differ by the shift, and the own means by 0.5 more.
    bias, study = ms.bias["x1"].given_selected(), ms.Study(thresholding(1, shift), ONE, reps=300)
    (verdict,) = study.shows(bias <= bias.of(thresholding(0, 0)) + margin).verdicts
    assert (verdict.outcome, verdict.estimate) == (outcome, pytest.approx(shift))
    assert "over all of its own values" in verdict.notes[1]


def test_pairs_refute_nothing_that_the_sides_own_means_meet():
    def estimating(least):
        return lambda X, y: ms.Fit(coefficients={"x1": y[0] + 9} if y[0] > least else {})

    bias = ms.bias["x1"].given_selected()  # equal in the pairs; the own means differ by 1.1
    study = ms.Study(estimating(0), ONE, reps=300)
    (verdict,) = study.shows(bias >= bias.of(estimating(-8)) + 0.5).verdicts
    assert (verdict.outcome, verdict.upper < 0.5) == ("undecided", True)


def test_under_the_rule_estimate_the_error_is_that_of_the_uncapped_mean():
    study = ms.Study(erring(lambda rng, y: 1e4 * (y[0] > 1)), ONE, rule="estimate", reps=30)
    (verdict,) = study.shows(ms.pmse <= 1.5).verdicts
    assert verdict.mcse == pytest.approx(stats.sem(study.values(ms.pmse)))


@pytest.mark.parametrize(
    ("slip", "remedy"),
    [
        (lambda: ms.type1 + 0.1 <= 0.3, r"limit: ms.type1 <= 0.2\."),
        (lambda: 2 * ms.power >= 0.3, r"limit: ms.power >= 0.15\."),
        (lambda: ms.type1 - 0.1 <= ms.nominal(0.1), r"limit: ms.type1 <= limit\."),
        (lambda: 1 - ms.type2, "write ms.type2 <= 0.1"),
        (lambda: -ms.type2, "Turn the claim round"),
        (lambda: 1 - ms.type2.saved(), "Turn the claim round"),
        (lambda: abs(ms.bias["x1"]), r'ms.bias\["x1"\].between\(-limit, limit\)'),
        (lambda: abs(ms.size - ms.size.saved()), r"\(ms.size - ms.size.saved\(\)\).between"),
        (lambda: ms.pmse.saved().median(), "of the difference"),
        (lambda: ms.type1.saved()["x2"], "Narrow the measure first"),
        (lambda: 1 / ms.pmse, "Multiply the other side"),
        (lambda: ms.pmse.saved() / 2, "Multiply the other side"),
    ],
)
def test_arithmetic_that_makes_no_claim_says_what_to_write(slip, remedy):
    with pytest.raises(ms.ClaimError, match=remedy):
        slip()

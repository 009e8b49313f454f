import random
import warnings
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Lasso, LinearRegression, SGDRegressor
from threadpoolctl import threadpool_info

import pytest_modelsel as ms
from pytest_modelsel.errors import BaselineError, ClaimError, FitError, InputError, MethodError
from pytest_modelsel.studies import feeding


def outcomes(report):
    return [verdict.outcome for verdict in report.verdicts]


class Counting:
    def __init__(self, method):
        self.method, self.calls = method, 0

    def __call__(self, X, y):
        self.calls += 1
        return self.method(X, y)


def test_each_claim_stops_where_it_is_settled_and_no_fit_is_wasted(tiny):
    method = Counting(lambda X, y: ["x1"])
    report = ms.Study(method, tiny).shows(ms.type1 <= 0.9, ms.type1 <= 0.1, ms.type2 >= 0.5)
    assert outcomes(report) == ["pass", "pass", "fail"]
    assert not report
    first, second, _ = (verdict.reps for verdict in report.verdicts)
    assert first == 10
    assert method.calls == second > np.log(100) / -np.log(0.9)  # which no valid test can beat


def test_a_row_shows_the_estimate_at_its_own_stop(coin, tiny):
    study = ms.Study(coin(0.2), tiny)
    early, late = study.shows(ms.type1 <= 0.5, ms.type1 <= 0.28).verdicts
    values = study.values(ms.type1)
    assert early.reps < late.reps
    assert (early.estimate, late.estimate) == pytest.approx(
        (values[: early.reps].mean(), values[: late.reps].mean())
    )
    assert late.lower < late.estimate < late.upper <= 0.28


def test_reps_runs_exactly_that_many(tiny):
    method = Counting(lambda X, y: ["x1"])
    (verdict,) = ms.Study(method, tiny, reps=7).shows(ms.type1 <= 0.9).verdicts
    assert (verdict.outcome, verdict.reps, method.calls) == ("pass", 7, 7)


@pytest.mark.parametrize(
    ("rule", "outcome", "passes"),
    [("shown", "undecided", False), ("not_refuted", "undecided", True), ("estimate", "pass", True)],
)
def test_the_rule_decides_a_method_that_sits_at_its_limit(tiny, rule, outcome, passes):
    study = ms.Study(lambda X, y: ["x1", "x2"], tiny, rule=rule, max_reps=50)
    report = study.shows(ms.type1 <= 1 / 9)
    assert (outcomes(report), bool(report)) == ([outcome], passes)
    assert not study.shows(ms.type1 <= 0.01)


def test_a_limit_of_zero_is_refuted_by_one_exception(coin, tiny):
    assert ms.Study(coin(0), tiny, rule="not_refuted", max_reps=20).shows(ms.type1 <= 0)
    assert not ms.Study(coin(0.005), tiny, rule="not_refuted").shows(ms.type1 <= 0)


def test_an_undecided_row_says_what_is_shown_and_what_it_would_take(tiny):
    def study(**options):
        return ms.Study(lambda X, y: ["x1"], tiny, **options)

    (note,) = study(max_reps=20).shows(ms.type1 <= 0.1).verdicts[0].notes[:1]
    supported, needed = note.split()[5].rstrip(";"), note.split()[7]
    assert study(max_reps=20).shows(ms.type1 <= float(supported))
    assert study(reps=int(needed)).shows(ms.type1 <= 0.1)
    assert not study(reps=int(needed) - 5).shows(ms.type1 <= 0.1)


def test_a_failing_row_names_the_variables_and_an_offending_replication(additive):
    study = ms.Study(additive(x6=lambda x: x, x7=lambda x: x), ms.designs.binder(), reps=20)
    shape, noise = study.shows(ms.type2_shape["x1", "x6"] <= 0.1, ms.type1 <= 0.01).verdicts
    assert shape.notes == ["x1: not selected in 20 of 20", "x6: slope not decreasing in 20 of 20"]
    assert noise.notes == ["x7: selected in 20 of 20"]


def test_the_replication_to_replay_is_the_worst(coin, tiny):
    study = ms.Study(coin(0.3), tiny, reps=40)
    high, low = study.shows(ms.type1 <= 0.1, ms.type1 >= 0.7).verdicts
    values = study.values(ms.type1)
    for verdict, worst in ((high, values.max()), (low, values.min())):
        data, fit = study.replay(verdict.replay)
        assert ms.type1(fit, data) == worst


def test_a_second_question_reuses_the_fits_of_the_first(full_model):
    method = Counting(full_model)
    study = ms.Study(method, ms.designs.binder(), reps=12)
    study.estimate(ms.type1)
    for measure in (ms.pmse, ms.kappa, ms.type2_shape["x6"].feature(ms.shapes.increasing(False))):
        study.estimate(measure)
    assert method.calls == 12


def test_results_do_not_depend_on_the_order_of_questions(coin, tiny):
    first, second = ms.Study(coin(0.3), tiny), ms.Study(coin(0.3), tiny)
    second.values(ms.size)
    assert first.shows(ms.type1 <= 0.4).verdicts == second.shows(ms.type1 <= 0.4).verdicts
    assert not np.array_equal(
        ms.Study(coin(0.3), tiny, seed=1).values(ms.size), first.values(ms.size)
    )


def test_the_global_generators_are_seeded_and_then_restored(tiny):
    def method(X, y):
        return [np.random.randint(5), random.randrange(5, 10)]  # noqa: NPY002

    def states():
        return np.random.get_state()[1].tolist(), random.getstate()  # noqa: NPY002

    before = states()
    picks = [ms.Study(method, tiny).values(ms.inclusion["x1", "x6"]) for _ in range(2)]
    assert states() == before
    assert np.array_equal(*picks)
    assert set(picks[0]) == {0, 0.5, 1}


def test_an_estimator_is_copied_and_stays_unfitted():
    estimator = SGDRegressor(max_iter=5, tol=None)
    study = ms.Study(estimator, ms.designs.davey(50), reps=3)
    expected = ms.Study(estimator, ms.designs.davey(50), reps=3).values(ms.pmse)
    estimator.set_params(alpha=100)
    assert np.array_equal(study.values(ms.pmse), expected)
    assert not hasattr(estimator, "coef_")


def test_a_method_may_overwrite_its_data():
    def careless(X, y):
        model = Lasso(0.1, copy_X=False).fit(X.copy(), y)
        X.iloc[:], y.iloc[:] = 0, 0
        return model

    design = ms.designs.binder()
    safe = ms.Study(Lasso(0.1), design, reps=3).values(ms.pmse)
    assert ms.Study(careless, design, reps=3).values(ms.pmse) == pytest.approx(safe)


def test_native_libraries_run_on_one_thread(tiny):
    threads = set()
    ms.Study(
        lambda X, y: threads.update(i["num_threads"] for i in threadpool_info()) or [], tiny, reps=1
    ).values(ms.size)
    assert threads == {1}


@pytest.mark.filterwarnings("default")
def test_each_kind_of_warning_is_shown_once_with_its_count(tiny):
    def method(X, y):
        warnings.warn(f"gap is {y[0]:.3e}", RuntimeWarning, stacklevel=1)
        return ["x1"]

    text = str(ms.Study(method, tiny, reps=12).shows(ms.type1 <= 0.9))
    assert text.count("gap is") == 1
    assert "warned 12 times in 12 replications: RuntimeWarning" in text


def test_only_the_users_own_warnings_can_become_errors(tiny):
    def on_arrays(X, y):  # warns about feature names when it is probed
        return LinearRegression().fit(X.to_numpy(), y)

    assert "warned" not in str(ms.Study(on_arrays, tiny, reps=5).shows(ms.type2 <= 0.9))
    unsettled = ms.Study(ms.methods.MFP(), ms.designs.binder(n=500), reps=20)
    assert "ConvergenceWarning" in str(unsettled.shows(ms.type1 <= 0.9))
    with pytest.raises(MethodError, match="raised UserWarning"):
        ms.Study(lambda X, y: warnings.warn("mine", stacklevel=1), tiny).values(ms.size)


def flaky(X, y):
    if y[0] > 1.5:
        raise ArithmeticError("too large")
    return ms.Fit(predict=lambda X: X["x1"] * (np.nan if y[0] < -2 else 1))


def test_a_method_that_raises_ends_the_study_with_its_traceback(tiny):
    first = next(r for r in range(99) if not -2 <= tiny.draw(0, r).y[0] <= 1.5)
    with pytest.raises(MethodError, match=rf"(?s)replay: study.replay\({first}\)$"):
        ms.Study(flaky, tiny).shows(ms.type1 <= 0.01)
    with pytest.raises(MethodError, match=r"(?s)ZeroDivisionError.*Traceback.*1 / 0"):
        ms.Study(lambda X, y: 1 / 0, tiny).shows(ms.type1 <= 0.1)


def test_with_a_claim_on_failures_the_study_goes_on_and_redraws_nothing(tiny):
    bad = [not -2 <= tiny.draw(0, r).y[0] <= 1.5 for r in range(100)]
    study = ms.Study(flaky, tiny, reps=100)
    failures, type1 = study.shows(ms.failures <= 0.6, ms.type1 <= 0.2).verdicts
    assert (failures.estimate, type1.reps) == (np.mean(bad), 100 - sum(bad))
    assert type1.notes == [f"lacks {sum(bad)} of 100 replications run, in which the method failed"]
    assert study.values(ms.failures).tolist() == bad


def test_whether_an_estimate_raises_does_not_depend_on_earlier_questions(tiny):
    study = ms.Study(flaky, tiny, reps=100)
    assert study.shows(ms.failures <= 0.6)
    with pytest.raises(MethodError):
        study.estimate(ms.type1)
    type1, failures = study.estimate(ms.type1, ms.failures)
    assert type1.reps == round(100 * (1 - failures.value)) < failures.reps == 100


def test_a_study_shows_only_its_public_members(tiny):
    members = {name for name in dir(ms.Study(flaky, tiny)) if not name.startswith("_")}
    tables = {"summary", "by_variable", "complexity_table"}
    assert members == {"design", "shows", "estimate", "values", "replay"} | tables


@pytest.fixture
def clock(monkeypatch):
    """A method that keeps x1 and x2, and takes a second by the study's clock."""
    now = [0.0]
    monkeypatch.setattr(feeding, "time", SimpleNamespace(monotonic=lambda: now[0]))

    def slow(X, y):
        now[0] += 1
        return ["x1", "x2"]

    return slow


@pytest.mark.parametrize("options", [{}, {"reps": 500}, {"rule": "estimate"}], ids=str)
def test_a_claim_that_is_unsettled_at_max_seconds_is_undecided(clock, tiny, options):
    study = ms.Study(clock, tiny, max_seconds=19.5, **options)
    easy, hard = study.shows(ms.type1 <= 0.9, ms.type1 <= 0.12).verdicts
    assert (easy.outcome, hard.outcome, hard.reps) == ("pass", "undecided", 20)
    assert "max_seconds was up after 20 replications" in hard.notes


@pytest.mark.parametrize("rule", ["shown", "estimate"])
def test_a_claim_without_any_value_does_not_pass(tiny, rule):
    report = ms.Study(lambda X, y: 1 / 0, tiny, rule=rule, reps=20).shows(
        ms.failures >= 0.5, ms.type1 <= 0.5
    )
    assert outcomes(report) == ["pass", "undecided"]


@pytest.mark.parametrize(
    "error",
    [KeyboardInterrupt(), pytest.skip.Exception("no"), pytest.exit.Exception("no")],
    ids=type,
)
@pytest.mark.parametrize("when", ["fit", "predict"])
def test_interruptions_pass_through(tiny, error, when):
    def interrupt(*_):
        raise error

    method = interrupt if when == "fit" else lambda X, y: ms.Fit(predict=interrupt)
    with pytest.raises(type(error)):
        ms.Study(method, tiny).shows(ms.failures <= 0.5)


def test_a_test_that_cannot_fail_is_an_error(coin, tiny):
    with pytest.raises(ClaimError, match="no claim"):
        ms.Study(coin(0), tiny).shows()
    with pytest.raises(ClaimError, match="no truth value"):
        assert ms.Study(coin(0), tiny)
    for claim in (ms.type1 <= 0.5, ms.pmse.capped(2) <= 1.9, ms.size.median() <= 3):
        with pytest.raises(ClaimError, match="cannot fail"):
            ms.Study(coin(0), tiny, rule="not_refuted", reps=4).shows(claim)
    silent = ms.Study(lambda X, y: ms.Fit([], pvalues={}), tiny, rule="not_refuted", reps=50)
    with pytest.raises(ClaimError, match="0 usable replications"):
        silent.shows(ms.rejection(0.05).given_selected() <= 0.05)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": 3}, "not callable"),
        ({"method": Lasso}, r"Give an instance: Lasso\(\)"),
        ({"method": lambda X: X}, "cannot be called on X and y"),
        ({"design": ms.designs.binder}, "with the parentheses"),
        ({"alpha": 0.05}, "called risk"),
        ({"rep": 10}, "Did you mean 'reps'"),
        ({"reps": 0}, "reps cannot be 0"),
        ({"reps": 10**12}, "GB of memory"),
        ({"seed": -1}, "seed cannot"),
        ({"risk": 0.95}, "risk cannot"),
        ({"rule": "refuted"}, "not_refuted"),
        ({"jobs": 0}, "jobs"),
    ],
)
def test_bad_arguments_are_refused_at_once(tiny, options, cause):
    with pytest.raises(InputError, match=cause):
        ms.Study(**{"method": Lasso(), "design": tiny} | options)


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        (None, "returned None"),
        (ms.Fit(predict=lambda X: [1, 2]), "shape"),
        (["x1"], "pmse needs predictions, but .* returned only a list of names"),
    ],
)
def test_a_fit_that_cannot_answer_stops_the_study_at_the_first_replication(tiny, returned, cause):
    method = Counting(lambda X, y: returned)
    with pytest.raises(FitError, match=cause):
        ms.Study(method, tiny).shows(ms.pmse.median() <= 2, ms.failures <= 0.5)
    assert method.calls == 1


def test_the_tables_hold_what_the_fit_can_answer(coin, tiny):
    study = ms.Study(coin(0.3), tiny, reps=50)
    summary, each = study.summary(), study.by_variable()
    values = study.values(ms.type1)
    assert summary.loc["type1"].tolist()[:3] == pytest.approx(
        [values.mean(), values.std(ddof=1) / 50**0.5, 50]
    )
    assert np.isnan(summary.estimate["pmse"])
    assert "needs predictions" in summary.note["pmse"]
    assert list(each) == ["truth", "inclusion", "inclusion_mcse"]
    assert each.inclusion[each.truth == "noise"].mean() == pytest.approx(values.mean())


def test_paired_methods_see_identical_data_and_random_streams(coin, tiny):
    study = ms.Study(coin(0.3), tiny, max_reps=200)
    tied, with_margin = study.shows(
        ms.type1 <= ms.type1.of(coin(0.3)), ms.type1 <= ms.type1.of(coin(0.3)) + 0.05
    ).verdicts
    assert (tied.outcome, tied.estimate, with_margin.outcome) == ("undecided", 0, "pass")
    margin = float(tied.notes[1].rpartition("+")[2])
    assert "agree exactly" in tied.notes[1]
    assert study.shows(ms.type1 <= ms.type1.of(coin(0.3)) + margin)


def test_a_paired_row_shows_both_estimates_and_judges_the_difference(tiny):
    study = ms.Study(lambda X, y: ["x1", "x2", "x3"], tiny)
    fewer = ms.size.of(lambda X, y: ["x1", "x2"])
    loose, tight = study.shows(ms.size <= fewer * 2, ms.size <= fewer * 1.2 + 0.1).verdicts
    assert [(v.outcome, v.estimate) for v in (loose, tight)] == [
        ("pass", -1),
        ("fail", pytest.approx(0.6)),
    ]
    assert tight.notes[0].startswith("3.000 against 2.000 for <lambda>")
    assert tight.notes[1].startswith("x3: selected")


def test_two_close_lassos_are_told_apart():
    study = ms.Study(ms.methods.Lasso(0.06), ms.designs.binder(), max_reps=399)
    assert study.shows(ms.type1 <= ms.type1.of(ms.methods.Lasso(0.05)))


def test_a_saved_claim_needs_a_test(coin, tiny):
    with pytest.raises(BaselineError, match="belong to tests"):
        ms.Study(coin(0), tiny).shows(ms.type1 <= ms.type1.saved() + 0.1)


def test_a_limit_at_the_edge_costs_a_between_claim_nothing(coin, tiny):
    one, both = ms.Study(coin(0), tiny).shows(ms.type1 <= 0.1, ms.type1.between(0, 0.1)).verdicts
    assert (both.outcome, both.reps) == ("pass", one.reps)


def test_a_rival_that_fails_is_named(coin, tiny):
    claim = ms.size <= ms.size.of(flaky) + 2
    report = ms.Study(coin(0), tiny, reps=50).shows(claim, ms.failures <= 0.5)
    assert "in which flaky failed (first in replication" in report.verdicts[0].notes[1]


def test_measures_from_one_factory_cannot_be_paired(coin):
    first, second = (ms.measure(lambda fit, data, k=k: k) for k in range(2))
    with pytest.raises(ClaimError, match="two different measures"):
        _ = first <= second.of(coin(0))


def test_a_method_that_trips_on_text_is_told_which_column():
    design = ms.designs.null(ms.covariates.resample(pd.DataFrame({"site": ["Lyon", "Oslo"]})))
    with pytest.raises(MethodError, match="categorical columns: site"):
        ms.Study(Lasso(), design).values(ms.size)

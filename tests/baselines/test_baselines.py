import re
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import pytest_modelsel as ms
from pytest_modelsel.baselines import comparison as baselines
from pytest_modelsel.baselines import files as baseline_files
from pytest_modelsel.baselines.drift import drifts as drifts_of
from pytest_modelsel.errors import BaselineError
from pytest_modelsel.studies.study import experiment_of
from pytest_modelsel.verdicts.betting import lower_bound
from pytest_modelsel.writing import replace_file

DAVEY = ms.designs.davey(n=100)
STORED = Path(__file__).parents[1] / "data" / "baseline_format_1.json"


def simulation(*arguments, **options):
    return experiment_of(ms.Study(*arguments, **options)).at(0)


def drifts(before, after, *claims, design=DAVEY, **options):
    baseline = baselines.take(simulation(before, design, **options), claims)
    return drifts_of(simulation(after, design, **options | {"seed": 5}), claims, baseline, 0.01)


def test_a_level_that_drifts_under_a_loose_limit_is_caught(t_tests):
    assert ms.Study(t_tests(0.10), DAVEY).shows(ms.type1 <= 0.3)
    type1, type2 = drifts(t_tests(0.05), t_tests(0.10), ms.type1 <= 0.3, ms.type2 <= 0.9, reps=500)
    assert (type1.outcome, type1.reps, type1.seed) == ("drifted", 500, 0)
    assert type1.lower < 0.05 < type1.upper
    assert type2.outcome == "not shown"  # it moved, but to the side that its claim allows
    assert type2.now < type2.saved


def test_reordered_sums_are_no_drift(full_model):
    def reordered(X, y):
        return full_model(X.iloc[::-1], y.iloc[::-1])

    claims = ms.pmse <= 50, ms.pmse.median() <= 50, ms.variability <= 5
    assert {d.outcome for d in drifts(full_model, reordered, *claims, reps=60)} == {"identical"}


def test_a_quantile_that_moves_is_caught(full_model):
    def shrunk(X, y):
        return full_model(X[:60], y[:60])

    (drift,) = drifts(full_model, shrunk, ms.pmse.median() <= 50, reps=100)
    assert (drift.outcome, drift.of_share) == ("drifted", True)


def test_both_sides_of_a_between_claim_are_watched(coin, tiny):
    (drift,) = drifts(coin(0.3), coin(0.2), ms.type1.between(0.1, 0.5), design=tiny, reps=200)
    assert (drift.outcome, drift.upper < 0) == ("drifted", True)


@pytest.mark.parametrize(
    ("design", "cause"),
    [
        (ms.designs.binder(n=201), "another design"),
        (ms.designs.binder(snr=1.001), "another design"),
        (ms.designs.binder(shape_range=(0.04, 0.95)), "another design"),
    ],
)
def test_another_design_does_not_match(design, cause):
    baseline = baselines.take(
        simulation(lambda X, y: [], ms.designs.binder(), reps=2), [ms.type1 <= 0.1]
    )
    baselines.matching([baseline], ms.designs.binder())
    with pytest.raises(BaselineError, match=cause):
        baselines.matching([baseline], design)


def test_a_design_that_prints_alike_but_draws_differently_does_not_match():
    before, after = (
        ms.Design(ms.covariates.normal(2), {"x1": lambda x, k=k: k * x}) for k in (1, 1.001)
    )
    baseline = baselines.take(simulation(lambda X, y: [], before, reps=2), [ms.type1 <= 0.1])
    with pytest.raises(BaselineError, match="no longer draws"):
        baselines.matching([baseline], after)


def test_a_file_of_format_1_opens_whole_and_still_matches_its_design():
    ((baseline,),) = baseline_files.load(STORED)
    assert (baseline.method, baseline.seed, baseline.reps) == ("Stepwise()", 3, 12)
    baselines.matching([baseline], ms.designs.binder())
    study = ms.Study(ms.methods.Stepwise(), ms.designs.binder(), seed=3, reps=12)
    assert baseline.values["type1"] == pytest.approx(study.values(ms.type1))
    assert baseline.values["pmse"] == pytest.approx(study.values(ms.pmse))


def test_values_survive_the_file(tmp_path):
    values = {"a b": [1 / 3, np.nan, -1e-300, 1e100] * 7}
    baseline = replace(baseline_files.load(STORED)[0][0], values=values)
    replace_file(tmp_path / "new" / "b.json", baseline_files.dumps("t", [[baseline]]))
    ((loaded,),) = baseline_files.load(tmp_path / "new" / "b.json")
    assert loaded.values["a b"] == pytest.approx(values["a b"], rel=1e-10, abs=0, nan_ok=True)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:300], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: "<<<<<<< HEAD\n" + text, "damaged"),
        (lambda text: text.replace("0.22222222222", "0.9", 1), "checksum"),
        (lambda text: text.replace('"version": 1', '"version": 3'), "newer format 3"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(tmp_path, damage, cause):
    (tmp_path / "b.json").write_text(damage(STORED.read_text()))
    with pytest.raises(BaselineError, match=cause):
        baseline_files.load(tmp_path / "b.json")


def test_an_interrupted_write_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def interrupted(path, text, **_):
        path.write_bytes(text[:1].encode())
        raise KeyboardInterrupt

    replace_file(tmp_path / "b.json", "old")
    monkeypatch.setattr(Path, "write_text", interrupted)
    with pytest.raises(KeyboardInterrupt):
        replace_file(tmp_path / "b.json", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_any_test_id_gives_a_safe_and_distinct_file_name():
    ids = [
        "t[a/b]",
        "t[a\\b]",
        "t[A/b]",
        "t[../..]",
        "CON",
        "试验",
        "测试",
        "t" * 300,
        "t" * 301,
        "t[\0]",
    ]
    paths = [baseline_files.location(Path("tests", "test_m.py"), test) for test in ids]
    assert {path.parent for path in paths} == {Path("tests", "modelsel_baselines", "test_m")}
    assert len({path.name.lower() for path in paths}) == len(ids)
    assert all(re.fullmatch(r"[\w-]{17,80}\.json", path.name, re.ASCII) for path in paths)


def test_a_comparison_that_could_not_fail_is_refused(full_model):
    with pytest.raises(BaselineError, match="too few"):
        drifts(full_model, lambda X, y: full_model(X[:60], y[:60]), ms.pmse <= 50, reps=5)


@pytest.mark.parametrize("size", [1e-7, 1e-3])
def test_rounding_is_neither_a_drift_nor_an_error_in_few_replications(full_model, size):
    """A solver that stops early magnifies another BLAS kernel's rounding to about 1e-3."""

    def rounded(X, y):
        return full_model(X, y * (1 + size))

    claims = ms.pmse <= 50, ms.ped0 <= 1, ms.pmse.median() <= 50
    assert "drifted" not in {d.outcome for d in drifts(full_model, rounded, *claims, reps=20)}


def erring(excess):
    def err(X, y, rng):
        offset = excess(rng) ** 0.5
        return ms.Fit(predict=lambda X: X["x1"] + offset)

    return err


def test_removing_a_blow_up_at_a_small_price_is_no_drift(tiny):
    wild = erring(lambda rng: rng.exponential() + 1e4 * (rng.random() < 0.05))
    tame = erring(lambda rng: rng.exponential() + 0.5)
    (drift,) = drifts(wild, tame, ms.pmse <= 5, design=tiny, reps=200)
    assert (drift.outcome, drift.now < drift.saved) == ("not shown", True)
    (drift,) = drifts(erring(lambda rng: rng.exponential()), tame, ms.pmse <= 5, design=tiny)
    assert (drift.outcome, drift.cap[0]) == ("drifted", -drift.cap[1])
    assert drift.lower < 0.5 < drift.upper


def test_a_comparison_stops_at_a_drift_or_when_100_replications_are_identical(coin, tiny):
    (same,) = drifts(coin(0.1), coin(0.1), ms.type1 <= 0.9, design=tiny)
    assert (same.outcome, same.reps) == ("identical", 100)
    assert (1 - same.unseen) ** 100 == pytest.approx(0.01)
    (clear,) = drifts(coin(0.1), coin(0.4), ms.type1 <= 0.9, design=tiny)
    assert (clear.outcome, clear.reps < 50) == ("drifted", True)
    (slight,) = drifts(coin(0.1), coin(0.105), ms.type1 <= 0.9, design=tiny)
    assert (slight.outcome, slight.reps) == ("not shown", 500)
    (fixed,) = drifts(coin(0.1), coin(0.1), ms.type1 <= 0.9, design=tiny, reps=150)
    assert (fixed.reps, fixed.unseen) == (150, None)


def test_a_baselines_measures_share_the_risk(coin, tiny):
    def bound(*others):
        found = drifts(coin(0.1), coin(0.3), ms.type1 <= 0.9, *others, design=tiny, reps=60)
        return found[0].lower

    moves = np.subtract(*(ms.Study(coin(p), tiny, reps=60).values(ms.type1) for p in (0.3, 0.1)))
    for others in ([], [ms.size <= 9, ms.fwer <= 0.9]):
        share = lower_bound((moves + 1) / 2, np.ones(60), 0.01 / (1 + len(others)))
        assert bound(*others) == pytest.approx(2 * share - 1)


def test_saving_and_comparing_need_no_pytest(coin, tiny, tmp_path):
    path, claims = tmp_path / "b.json", [ms.type1 <= 0.6, ms.type1 <= ms.type1.saved() + 0.2]
    with pytest.raises(BaselineError, match=r"ms.baselines.save\(study"):
        ms.baselines.compare(ms.Study(coin(0.1), tiny), path, *claims)
    assert not ms.baselines.save(ms.Study(coin(0.9), tiny, reps=60), path, *claims)
    assert not path.exists()
    assert ms.baselines.save(ms.Study(coin(0.1), tiny, reps=100), path, *claims)
    assert ms.baselines.compare(ms.Study(coin(0.1), tiny, seed=1), path, *claims)
    report = ms.baselines.compare(ms.Study(coin(0.2), tiny), path, *claims)
    assert (bool(report), all(report.verdicts)) == (False, True)
    assert "type1: DRIFT" in str(report)


def test_a_grid_keeps_a_baseline_for_each_design_wherever_it_stands(tiny, tmp_path):
    def study(sizes, worse=0):
        def method(X, y, rng):
            return rng.random(10) < 0.02 * len(X) + 0.3 * (len(X) == worse)

        return ms.Study(method, ms.Grid(tiny, n=sizes), reps=60)

    path, claim = tmp_path / "b.json", ms.type1 <= 0.8
    assert ms.baselines.save(study([3, 5, 7]), path, claim)
    assert '"version": 2' in path.read_text()
    assert "identical in 60 replications on each of 2 designs" in " ".join(
        str(ms.baselines.compare(study([7, 3]), path, claim)).split()
    )
    report = ms.baselines.compare(study([5, 7, 3], worse=7), path, claim)
    assert not report
    assert report.record.drifts[0].position == 1
    with pytest.raises(BaselineError, match="other designs"):
        ms.baselines.compare(study([3, 4]), path, claim)


def test_a_search_keeps_the_baseline_of_the_design_that_it_found(tiny, tmp_path):
    def study(rate):
        def method(X, y, rng):
            return rng.random(10) < rate * len(X)

        return ms.Study(method, ms.worst(ms.Grid(tiny, n=[2, 20, 3]), fits=40), reps=60)

    path, claim = tmp_path / "b.json", ms.type1 <= 0.9
    assert ms.baselines.save(study(0.01), path, claim)
    assert ms.baselines.compare(study(0.01), path, claim)
    report = ms.baselines.compare(study(0.025), path, claim)
    assert (bool(report), report.record.drifts[0].position) == (False, 1)


def scaled(size):
    """Designs from this function print alike."""

    def effect(x):
        return size * x

    return ms.Design(ms.covariates.normal(10), {"x1": effect}, n=5, error_variance=1)


def test_a_search_among_designs_that_print_alike_compares_the_one_that_it_found(coin, tmp_path):
    space, path = ms.worst(ms.Grid(scaled, size=[1, 2, 3]), fits=9), tmp_path / "b.json"
    assert ms.baselines.save(ms.Study(coin(0), space, reps=12), path, ms.type1 <= 0.5)
    report = ms.baselines.compare(ms.Study(coin(0), space, reps=12), path, ms.type1 <= 0.5)
    assert [(drift.outcome, drift.designs) for drift in report.record.drifts] == [("identical", 1)]


def test_a_design_that_only_one_claim_passes_over_needs_its_baseline(coin, tiny, tmp_path):
    path, claims = tmp_path / "b.json", (ms.type2 <= 0.5, ms.type1 <= 0.9)
    assert ms.baselines.save(ms.Study(coin(0), ms.Grid([tiny]), reps=12), path, *claims)
    grown = ms.Study(coin(0), ms.Grid([tiny, tiny.replace(effects={})]), reps=12)
    with pytest.raises(ms.BaselineError, match="another design"):
        ms.baselines.compare(grown, path, *claims)


def test_designs_that_differ_in_a_few_replications_never_share_a_baseline(tiny, tmp_path):
    def rarely_shifted(chance):
        def observe(rng, X, y):
            return X, y + 100 * (rng.random() < chance)

        return observe

    def sees_shift(X, y):
        return list(X) if y.mean() > 50 else ["x1"]

    grid = ms.Grid(tiny, observe=[rarely_shifted(0), rarely_shifted(0.1)])
    assert [r for r in range(12) if grid[1].draw(0, r).y.mean() > 50] == [10]
    with pytest.raises(ms.BaselineError, match="cannot tell them apart"):
        ms.baselines.save(ms.Study(sees_shift, grid, reps=12), tmp_path / "b.json", ms.type1 <= 0.9)


def test_a_change_shown_to_be_for_the_better_is_not_called_a_possible_drift(coin, tiny, tmp_path):
    path, claim = tmp_path / "b.json", ms.type1 <= 0.9
    assert ms.baselines.save(ms.Study(coin(0.6), tiny, reps=30), path, claim)
    report = ms.baselines.compare(ms.Study(coin(0), tiny, reps=30), path, claim)
    assert report
    assert "moved the way that the claims allow" in " ".join(str(report).split())


@pytest.fixture
def timed(monkeypatch, coin, tiny):
    """timed(rate, seconds): a study under a clock that goes on by a second with each fit."""
    fits = []
    clock = SimpleNamespace(monotonic=lambda: len(fits))
    monkeypatch.setattr("pytest_modelsel.studies.feeding.time", clock)

    def study(rate, seconds=None):
        def method(X, y, rng):
            fits.append(1)
            return coin(rate)(X, y, rng)

        fits.clear()
        return ms.Study(method, ms.Grid(tiny, n=[5, 6]), max_seconds=seconds)

    study.fits = fits
    return study


def test_a_baseline_that_max_seconds_cuts_short_is_not_saved(timed, tmp_path):
    path = tmp_path / "b.json"
    with pytest.raises(BaselineError, match="max_seconds was up after 101 of a baseline's 500"):
        ms.baselines.save(timed(0.1, 600), path, ms.type1 <= 0.6)
    assert len(timed.fits) == 601
    report = ms.baselines.save(timed(0.1, 5), path, ms.type1 <= 0.6)
    assert (report.verdicts[0].outcome, len(timed.fits)) == ("undecided", 6)
    assert not path.exists()


def test_a_comparison_that_max_seconds_cuts_short_never_passes(timed, tmp_path):
    path, claim = tmp_path / "b.json", ms.type1 <= 0.9
    assert ms.baselines.save(timed(0.1), path, claim)
    assert ms.baselines.compare(timed(0.1, 200), path, claim)
    with pytest.raises(BaselineError, match=r"after 51 of .* cannot exclude a drift"):
        ms.baselines.compare(timed(0.1, 150), path, claim)
    assert len(timed.fits) == 151
    report = ms.baselines.compare(timed(0.1, 5), path, claim)
    assert (bool(report), report.record.drifts) == (False, [])
    assert "cannot exclude a drift" in report.record.notes[-1]
    report = ms.baselines.compare(timed(0.6, 150), path, claim)
    assert (bool(report), report.record.drifted) == (False, True)


def test_identical_quantiles_are_bounded_once_and_not_at_every_look(coin, tiny, monkeypatch):
    sizes = set()
    monkeypatch.setattr(
        "pytest_modelsel.baselines.drift.least_rise", lambda now, *_: sizes.add(len(now)) or -1
    )
    (drift,) = drifts(coin(0.1), coin(0.1), ms.size.median() <= 5, design=tiny)
    assert (drift.outcome, sizes) == ("identical", {100})


@pytest.mark.parametrize("seed", range(3))
def test_values_that_tie_with_a_stored_quantile_are_not_above_it(coin, tiny, tmp_path, seed):
    def redrawn(X, y, rng):
        return coin(0.15)(X, y, rng.spawn(1)[0])

    path, claim = tmp_path / "b.json", ms.type1.median() <= 0.5  # it is 1/9, which a file rounds
    assert ms.baselines.save(ms.Study(coin(0.15), tiny, seed=seed, reps=300), path, claim)
    assert ms.baselines.compare(ms.Study(redrawn, tiny, reps=300), path, claim)


def test_a_comparison_does_not_stop_before_the_blow_ups_that_were_removed(tiny):
    late = tiny.draw(0, 90).y[0]

    def wild(X, y, rng):
        return erring(lambda rng: rng.random() + 1e4 * (y[0] == late))(X, y, rng)

    def run(before):
        baseline = baselines.take(simulation(before, tiny, reps=120), [claim])
        after = simulation(erring(lambda rng: rng.random() + 1), tiny)
        return drifts_of(after, [claim], baseline, 0.01)[0]

    claim = ms.pmse <= 5
    assert (run(wild).outcome, run(wild).reps) == ("not shown", 120)
    plain = run(erring(lambda rng: rng.random()))
    assert (plain.outcome, plain.reps < 30) == ("drifted", True)


def thresholding(least):
    def estimate(X, y, rng):
        value = 1 + rng.uniform(-1, 1)
        return ms.Fit(coefficients={"x1": value} if value > least else {})

    return estimate


def test_a_change_in_which_replications_give_a_value_is_not_excluded(tiny):
    claim = ms.bias["x1"].given_selected() <= 2
    (drift,) = drifts(thresholding(0), thresholding(1), claim, design=tiny, reps=200)
    assert (drift.saved, drift.now) == pytest.approx((0, 0.5), abs=0.15)
    assert drift.unexcluded > drift.now - drift.saved


def test_an_early_stop_excludes_only_what_its_number_of_values_can(tiny):
    claim = ms.bias["x1"].given_selected() <= 2
    (drift,) = drifts(thresholding(1.5), thresholding(1.5), claim, design=tiny)
    assert (drift.outcome, drift.reps < 50) == ("identical", True)
    assert (1 - drift.unseen) ** drift.reps == pytest.approx(0.01)

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pytest_modelsel as ms
from pytest_modelsel.baselines import comparison as baselines
from pytest_modelsel.baselines import files as baseline_files
from pytest_modelsel.errors import BaselineError

DAVEY = ms.designs.davey(n=100)
STORED = Path(__file__).parents[1] / "data" / "baseline_format_1.json"


def drifts(before, after, *claims, design=DAVEY, **options):
    baseline = baselines.take(ms.Study(before, design, **options), claims)
    return baselines.drifts(ms.Study(after, design, seed=5, **options), claims, baseline, 0.01)


def test_a_level_that_drifts_under_a_loose_limit_is_caught(t_tests):
    assert ms.Study(t_tests(0.10), DAVEY).shows(ms.type1 <= 0.3)
    type1, type2 = drifts(t_tests(0.05), t_tests(0.10), ms.type1 <= 0.3, ms.type2 <= 0.9)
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
        ms.Study(lambda X, y: [], ms.designs.binder(), reps=2), [ms.type1 <= 0.1]
    )
    baselines.require_match(baseline, ms.designs.binder())
    with pytest.raises(BaselineError, match=cause):
        baselines.require_match(baseline, design)


def test_a_design_that_prints_alike_but_draws_differently_does_not_match():
    before, after = (
        ms.Design(ms.covariates.normal(2), {"x1": lambda x, k=k: k * x}) for k in (1, 1.001)
    )
    baseline = baselines.take(ms.Study(lambda X, y: [], before, reps=2), [ms.type1 <= 0.1])
    with pytest.raises(BaselineError, match="no longer draws"):
        baselines.require_match(baseline, after)


def test_a_file_of_format_1_opens_whole_and_still_matches_its_design():
    (baseline,) = baseline_files.load(STORED)
    assert (baseline.method, baseline.seed, baseline.reps) == ("Stepwise()", 3, 12)
    baselines.require_match(baseline, ms.designs.binder())
    study = ms.Study(ms.methods.Stepwise(), ms.designs.binder(), seed=3, reps=12)
    assert baseline.values["type1"] == pytest.approx(study.values(ms.type1))
    assert baseline.values["pmse"] == pytest.approx(study.values(ms.pmse))


def test_values_survive_the_file(tmp_path):
    values = {"a b": [1 / 3, np.nan, -1e-300, 1e100] * 7}
    baseline = replace(baseline_files.load(STORED)[0], values=values)
    baseline_files.write(tmp_path / "new" / "b.json", baseline_files.dumps("t", [baseline]))
    (loaded,) = baseline_files.load(tmp_path / "new" / "b.json")
    assert loaded.values["a b"] == pytest.approx(values["a b"], rel=1e-10, abs=0, nan_ok=True)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:300], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[]", "damaged"),
        (lambda text: "<<<<<<< HEAD\n" + text, "damaged"),
        (lambda text: text.replace("0.22222222222", "0.9", 1), "checksum"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer format 2"),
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

    baseline_files.write(tmp_path / "b.json", "old")
    monkeypatch.setattr(Path, "write_text", interrupted)
    with pytest.raises(KeyboardInterrupt):
        baseline_files.write(tmp_path / "b.json", "new")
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
        drifts(full_model, lambda X, y: full_model(X[:60], y[:60]), ms.pmse <= 50, reps=20)

"""A quick, seeded version of benchmarks/calibration.py."""

import math
from importlib import import_module
from pathlib import Path

import pytest
from scipy import stats

import pytest_modelsel as ms

with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(Path(__file__).parents[1])
    calibration = import_module("benchmarks.calibration")

KINDS = calibration.KINDS
EXACT = [name for name in KINDS if not name.startswith(("mean", "variability"))]
WITH_DISTANCES = [name for name, kind in KINDS.items() if kind.distances]

# So large a risk shows in few studies. Judging the bare estimate would pass half of them.
RISK, STUDIES = 0.2, 100


def allowed(studies):
    """The count that wrong verdicts at exactly the risk exceed once in a thousand times."""
    return stats.binom.isf(0.001, studies, RISK)


@pytest.fixture(scope="module")
def outcomes():
    return calibration.at_the_limit(EXACT, STUDIES, [RISK], max_reps=60)


@pytest.mark.parametrize("name", EXACT)
def test_an_exact_claim_at_its_limit_is_settled_wrongly_within_the_risk(outcomes, name):
    passed, failed = outcomes[name, RISK, "pass"], outcomes[name, RISK, "fail"]
    assert max(passed, failed) <= allowed(STUDIES)
    assert passed + failed > 0


def test_a_plain_mean_keeps_the_risk_on_light_tails_and_not_on_rare_blow_ups():
    light, wild = "mean, light tail", "mean, rare blow-up"
    outcomes = calibration.at_the_limit([light, wild], 30, [RISK], max_reps=150)
    assert max(outcomes[light, RISK, "pass"], outcomes[light, RISK, "fail"]) <= allowed(30)
    assert outcomes[wild, RISK, "pass"] > allowed(30)


@pytest.mark.parametrize("name", WITH_DISTANCES)
def test_a_claim_far_from_its_limit_gets_the_right_verdict(name):
    far = max(KINDS[name].distances)
    for reps in calibration.stops([(name, far), (name, -far)], studies=2).values():
        assert all(map(math.isfinite, reps))


@pytest.mark.parametrize(
    "name", [name for name in WITH_DISTANCES if name not in ("saved", "paired")]
)
def test_the_closed_form_is_what_a_study_estimates(name):
    subject, claim = KINDS[name].subject, KINDS[name].claim(0)
    truth = claim.low if math.isfinite(claim.low) else claim.high
    estimate = ms.Study(subject.method, subject.design, reps=1000, jobs=1).estimate(claim.measure)
    assert estimate.value == pytest.approx(truth, abs=4 * estimate.mcse)


def test_a_method_that_only_draws_anew_drifts_within_the_risk():
    redrawn = {name: change for name, change in calibration.HARMLESS.items() if "redrawn" in name}
    counts = calibration.drifted(redrawn, 40, [RISK], reps=60)
    assert max(counts[name, RISK] for name in redrawn) <= allowed(40)


def test_a_doubled_rate_drifts():
    doubled = calibration.keeping(2 * calibration.RATE)
    change = calibration.Change(calibration.OTHER_COIN, doubled, ms.type1 <= 0.5)
    assert calibration.drifted({"doubled": change}, 2, [0.01])["doubled", 0.01] == 2


def test_the_table_has_a_row_for_every_kind(monkeypatch):
    monkeypatch.setattr(calibration, "LIMIT_REPS", 20)
    rows = [line.split(" | ") for line in calibration.limit_table(2) if line.startswith("|")]
    assert [row[0].removeprefix("| ") for row in rows[2:]] == list(KINDS)
    assert {len(row) for row in rows} == {1 + 2 * len(calibration.RISKS)}

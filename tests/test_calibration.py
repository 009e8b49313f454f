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
WITH_DISTANCES = [name for name, kind in KINDS.items() if kind.distances]

# So large a risk shows in few studies. Judging the bare estimate would pass half of them.
RISK, STUDIES = 0.2, 30


def allowed(studies):
    """The count that wrong verdicts at exactly the risk exceed once in a thousand times."""
    return stats.binom.isf(0.001, studies, RISK)


def test_claims_at_their_limits_are_settled_wrongly_within_the_risk():
    wrong = calibration.at_the_limit(list(KINDS), STUDIES, [RISK], max_reps=25)
    assert {case: n for case, n in wrong.items() if n > allowed(STUDIES)} == {}
    assert wrong.total() > 0


@pytest.mark.parametrize("name", WITH_DISTANCES)
def test_a_claim_far_from_its_limit_gets_the_right_verdict(name):
    far = max(KINDS[name].distances)
    for reps in calibration.stops([(name, far), (name, -far)], studies=1).values():
        assert all(map(math.isfinite, reps))


@pytest.mark.parametrize(
    "name", [name for name in KINDS if not name.startswith(("saved", "nominal", "grid", "worst"))]
)
def test_the_closed_form_is_what_a_study_estimates(name):
    kind = KINDS[name]
    claim, study = kind.claim(0), ms.Study(kind.subject.method, kind.subject.design, reps=300)
    measure, truth = claim.measure, claim.low if math.isfinite(claim.low) else claim.high
    if kind.capped_mean:
        measure, truth = measure.capped(3), kind.capped_mean(-3, 3)
    estimate = study.estimate(measure)
    assert estimate.value == pytest.approx(truth, abs=4 * estimate.mcse)


def test_a_method_that_only_draws_anew_drifts_within_the_risk():
    redrawn = {name: change for name, change in calibration.HARMLESS.items() if "redrawn" in name}
    counts = calibration.drifted(redrawn, 12, [RISK], reps=40)
    assert max(counts[name, RISK] for name in redrawn) <= allowed(12)


def test_a_doubled_rate_drifts():
    doubled = calibration.keeping(2 * calibration.RATE)
    change = calibration.Change(calibration.OTHER_COIN, doubled, ms.type1 <= 0.5)
    assert calibration.drifted({"doubled": change}, 2, [0.01])["doubled", 0.01] == 2


def test_the_table_has_a_row_for_every_kind(monkeypatch):
    monkeypatch.setattr(calibration, "LIMIT_REPS", 20)
    rows = [line.split(" | ") for line in calibration.limit_table(2) if line.startswith("|")]
    assert [row[0].removeprefix("| ") for row in rows[2:]] == list(KINDS)
    assert {len(row) for row in rows} == {1 + 2 * len(calibration.RISKS)}

import os
import time

import numpy as np
import pytest

import pytest_modelsel as ms
from pytest_modelsel.engine import placement, workers


@pytest.fixture(autouse=True)
def _two_free_cores(monkeypatch):
    monkeypatch.delenv("PYTEST_XDIST_WORKER", raising=False)
    monkeypatch.setattr(workers, "affordable", lambda: 2)


@pytest.fixture
def slow_here(log):
    """Makes a method slow in the test process alone, so that it outlasts a worker's start."""
    here = os.getpid()

    def slowed(method):
        def slow(X, y, rng):
            log.note()
            time.sleep(0.15 if os.getpid() == here and not log.workers() else 0.002)
            return method(X, y, rng)

        return slow

    return slowed


def test_a_short_study_stays_in_process(design, log):
    ms.Study(lambda X, y: log.note() or [], design, reps=20).values(ms.type1)
    assert log.calls() == {os.getpid(): 20}


def test_a_slow_first_replication_is_not_taken_for_a_slow_method(design, at, monkeypatch):
    monkeypatch.setattr(workers, "Workers", lambda: pytest.fail("workers were started"))
    values = ms.Study(at(0, lambda: time.sleep(0.4)), design, reps=30).values(ms.type1)
    assert len(values) == 30


@pytest.mark.filterwarnings("default")
def test_a_long_study_moves_to_workers_and_gives_the_same(design, log, slow_here, restless):
    def run(method, jobs):
        study = ms.Study(method, design, reps=200, jobs=jobs)
        report = study.shows(ms.failures <= 0.3, ms.pmse.median() <= 2)
        warned = [line for line in str(report).splitlines() if "warned" in line]
        return study.values(ms.pmse).tobytes(), warned, study.runs().notes

    assert run(slow_here(restless), "auto") == run(restless, 1)
    assert sum(log.calls()[pid] for pid in log.workers()) > placement._MOST_REPEATED


def test_state_that_a_worker_lacks_keeps_the_study_in_process(design, slow_here, monkeypatch):
    monkeypatch.setattr(np, "set_by_a_test", True, raising=False)
    study = ms.Study(slow_here(lambda *_: ["x1"] * hasattr(np, "set_by_a_test")), design)
    assert set(study.values(ms.size)) == {1}
    [note] = study.runs().notes
    assert note.startswith("ran serially because a worker got another result for replication")


@pytest.mark.parametrize("where", ["under xdist", "in a worker"])
def test_a_process_that_is_one_of_many_starts_no_workers(design, monkeypatch, where):
    def nested_study_is_serial(fit=None, data=None):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(placement, "_TIMED", 1e-9)
            patch.setattr(placement, "_WORTH_A_WORKER", 1e-9)
            patch.setattr(workers, "Workers", lambda: pytest.fail("workers were started"))
            return len(ms.Study(lambda X, y: [], design, reps=20).values(ms.size)) == 20

    with pytest.raises(pytest.fail.Exception, match="workers were started"):
        nested_study_is_serial()
    if where == "under xdist":
        monkeypatch.setenv("PYTEST_XDIST_WORKER", "gw0")
        assert nested_study_is_serial()
    else:
        study = ms.Study(lambda X, y: [], design, reps=1, jobs=2)
        assert study.values(ms.measure(nested_study_is_serial)).all()

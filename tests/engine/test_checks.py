"""Workers are used only while they give what this process would."""

import os
from functools import partial
from unittest import mock

import numpy as np
import pytest

import pytest_modelsel as ms
from pytest_modelsel.engine.control import controlled
from pytest_modelsel.engine.executor.pool import free_cores
from pytest_modelsel.engine.patches import patches
from pytest_modelsel.engine.replication import Task
from pytest_modelsel.engine.runs import AskAgain, Runs, get_together
from pytest_modelsel.fits.method import Method
from pytest_modelsel.measures.selection import SELECTED

OPTIONS = {"limit": 1}


def monkeypatched(act):
    class Patch:
        def __enter__(self):
            act(self.__dict__.setdefault("patch", pytest.MonkeyPatch()))

        def __exit__(self, *_):
            self.patch.undo()

    return Patch


PATCHES = {
    "setattr": (monkeypatched(lambda patch: patch.setattr(np, "euler_gamma", 1)), "numpy.euler"),
    "delattr": (monkeypatched(lambda patch: patch.delattr(np, "euler_gamma")), "numpy.euler"),
    "setitem": (monkeypatched(lambda patch: patch.setitem(OPTIONS, "limit", 2)), "dict['limit']"),
    "patch": (partial(mock.patch, "numpy.euler_gamma", 1), "numpy.euler"),
    "patch.object": (partial(mock.patch.object, np, "euler_gamma"), "numpy.euler"),
    "patch.multiple": (partial(mock.patch.multiple, np, euler_gamma=1), "numpy.euler"),
    "patch.dict": (partial(mock.patch.dict, OPTIONS, limit=2), "dict['limit']"),
    "clear": (partial(mock.patch.dict, OPTIONS, clear=True), "dict["),
}


@pytest.mark.parametrize(("make", "name"), PATCHES.values(), ids=PATCHES)
def test_a_patch_is_seen_only_while_it_is_in_force(make, name):
    patch = make()
    assert patches(environment=False) == []
    with patch:
        assert patches(environment=False)[0][0].startswith(name)
    assert patches(environment=False) == []


@mock.patch("numpy.euler_gamma", 1)
def test_a_study_under_a_patch_stays_in_process_and_says_why(design, log):
    report = ms.Study(lambda X, y: log.note() or [], design, jobs=2).shows(ms.type1 <= 0.5)
    assert not log.workers()
    assert "ran serially because numpy.euler_gamma is patched" in str(report)


def get(runs, replications):
    with controlled() as control:
        ahead = partial(len, replications)
        return [
            get_together({runs: [SELECTED]}, r, control, ahead)[runs].facts[SELECTED]
            for r in replications
        ]


@pytest.mark.parametrize("there", [lambda: ["x2"], lambda: 1 / 0, pytest.skip])
def test_state_that_a_worker_lacks_keeps_the_study_in_process(design, there):
    here = os.getpid()
    method = Method(lambda X, y: ["x1"] if os.getpid() == here else there())
    runs = Runs(Task(method, design, 0), jobs=2)
    assert get(runs, range(4)) == get(Runs(runs.task), range(4))
    assert runs.notes[0].startswith("ran serially because a worker got another result for")


def test_a_difference_that_shows_late_voids_what_was_counted(design):
    here, early = os.getpid(), {design.draw(0, r).y[0] for r in range(10)}
    method = Method(lambda X, y: ["x1"] * (os.getpid() == here or y[0] in early))
    runs = Runs(Task(method, design, 0), jobs=2)
    with pytest.raises(AskAgain, match="replication 32"):
        get(runs, range(40))
    assert get(runs, range(40)) == get(Runs(runs.task), range(40))


def test_a_design_that_a_worker_draws_otherwise_keeps_the_study_in_process():
    here = os.getpid()
    design = ms.Design(ms.covariates.normal(2), {"x1": lambda x: x * (1 + (os.getpid() == here))})
    runs = Runs(Task(Method(lambda X, y: []), design, 0), jobs=2)
    get(runs, range(3))
    assert "another result" in runs.notes[0]


def test_many_designs_share_one_check_and_waste_no_fit(design, log):
    method = Method(lambda X, y: log.note() or X.corrwith(y).abs() > 0.2)
    grid = [Runs(Task(method, design.replace(n=n), 0), jobs=2) for n in range(20, 25)]
    with controlled() as control:
        for first in (10**9, 10**9 + 3):
            for runs in grid:
                for r in range(first, first + 3):
                    get_together({runs: [SELECTED]}, r, control, partial(len, range(r, first + 3)))
    assert log.calls()[os.getpid()] == 2
    assert sum(log.calls().values()) == 5 * 6 + 2
    for runs in grid:
        assert get(runs, runs.kept) == get(Runs(runs.task), runs.kept)


@pytest.mark.parametrize(("jobs", "for_checks"), [(None, 0), (2, 3)])
def test_several_methods_share_a_draw(log, jobs, for_checks):
    def covariates(rng, n):
        if n == 33:
            log.note()
        return ms.covariates.normal(2)(rng, n)

    design = ms.Design(covariates, n=33)
    methods = Method(lambda X, y: []), Method(lambda X, y: ["x1"])
    wanted = {Runs(Task(m, design, 0), jobs): [SELECTED] for m in methods}
    with controlled() as control:
        for r in range(10):
            done = get_together(wanted, r, control, partial(len, range(r, 10)))
            assert [bool(done[runs].facts[SELECTED]) for runs in wanted] == [False, True]
    assert sum(log.calls().values()) == 10 + for_checks


def test_auto_starts_no_workers_where_this_process_is_one_of_many(monkeypatch):
    monkeypatch.setenv("PYTEST_XDIST_WORKER", "gw0")
    assert free_cores() == 1

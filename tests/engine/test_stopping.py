import ctypes
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import pytest_modelsel as ms
from pytest_modelsel.errors import WorkerError

HANGS = """
import os, pathlib, re
import pytest
import pytest_modelsel as ms

def hangs(X, y):
    pathlib.Path({folder!r}, f"{{os.getpid()}}.calls").touch()
    re.match("(a+)+b", "a" * 60)  # never ends, and never lets another thread run

def warm_up():
    ms.Study(lambda X, y: [], ms.designs.davey(), jobs=2, reps=2).values(ms.type1)

@pytest.fixture
def warm():
    warm_up()

def hang(jobs):
    ms.Study(hangs, ms.designs.davey(), jobs=jobs).values(ms.type1)
"""


@pytest.fixture
def hanging(pytester, log):
    """Writes a test module around a method that hangs."""

    def write(*tests):
        return pytester.makepyfile("\n".join([HANGS.format(folder=str(log.folder)), *tests]))

    return write


@pytest.mark.skipif(sys.platform == "win32", reason="ctypes survives a bad address there")
def test_a_dead_worker_names_its_replication_and_the_next_study_runs(design, at):
    method = at(57, lambda: ctypes.string_at(0))
    with pytest.raises(WorkerError, match=r"A worker exited with code -\d+") as caught:
        ms.Study(method, design, jobs=2).values(ms.type1)
    assert caught.value.where[:2] == (0, 57)
    assert ms.Study(method, design, jobs=2, reps=57).shows(ms.type1 <= 0.2)


def test_a_method_that_always_kills_its_process_spares_this_one(design):
    with pytest.raises(WorkerError, match=r"(?s)code 1 .*replication 0 of seed 4"):
        ms.Study(lambda X, y: os._exit(1), design, jobs=2, seed=4).values(ms.type1)


@pytest.mark.parametrize(
    "act",
    [lambda: 1 / 0, lambda: pytest.exit("no"), lambda: os._exit(1), lambda: time.sleep(600)],
    ids=["error", "pytest.exit", "death", "hang"],
)
def test_a_replication_that_no_claim_reaches_changes_nothing(design, at, log, act):
    claim = ms.type1 <= 0.2
    [serial] = ms.Study(lambda X, y: ["x1"], design, jobs=1).shows(claim).verdicts
    beyond = at(serial.reps, lambda: log.note() or act())
    assert ms.Study(beyond, design, jobs=2).shows(claim).verdicts == [serial]
    if "sleep" in act.__code__.co_names:
        assert not log.survivors()


def test_a_measure_is_not_held_to_replications_after_its_claim_has_ended(design):
    def verdicts(jobs, last):
        @ms.measure(bounds=(0, 1))
        def brief(fit, data):
            return 0 if data.replication < last else pytest.exit("too far")

        study = ms.Study(lambda X, y: ["x1"], design, jobs=jobs)
        return [v.reps for v in study.shows(brief <= 0.5, ms.type1 <= 0.05).verdicts]

    short, long = verdicts(1, 2000)
    assert short < long
    assert verdicts(2, short) == [short, long]


@pytest.mark.skipif(not hasattr(signal, "SIGALRM"), reason="the signal method needs SIGALRM")
def test_a_timeout_fails_one_test_leaves_no_worker_and_the_run_goes_on(pytester, hanging, log):
    hanging(
        "@pytest.mark.timeout(1, func_only=True)\ndef test_workers(warm): hang(2)",
        "def test_none_is_left():\n"
        "    import multiprocessing\n"
        "    assert not multiprocessing.active_children()",
        "@pytest.mark.timeout(0.3)\ndef test_in_process(): hang(1)",
        "def test_goes_on(): warm_up()",
    )
    result = pytester.runpytest_subprocess("-W", "error", timeout=120)
    result.assert_outcomes(failed=2, passed=2)
    result.stdout.fnmatch_lines(["E*Timeout*>1.0s*", "E*Timeout*>0.3s*"])
    assert len(log.workers()) >= 2  # the inner run's own process is one
    assert not log.survivors(0)


def test_a_timeout_that_ends_the_process_leaves_no_worker(pytester, hanging, log):
    hanging("@pytest.mark.timeout(1, 'thread', func_only=True)\ndef test_it(warm): hang(2)")
    pytester.runpytest_subprocess(timeout=120).stdout.fnmatch_lines(["*+ Timeout +*"])
    assert log.workers()
    assert not log.survivors()


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C as a terminal on POSIX does")
def test_ctrl_c_stops_the_run_and_leaves_no_process(hanging, log):
    command = [sys.executable, "-m", "pytest", "-s", hanging("def test_it(): hang(2)")]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(
            signal.SIGINT, signal.SIG_DFL
        ),  # a background job ignores it
    ) as run:
        while len(log.workers()) < 2 and run.poll() is None:
            time.sleep(0.05)
        family = psutil.Process(run.pid).children(recursive=True)
        os.killpg(run.pid, signal.SIGINT)
        output, _ = run.communicate(timeout=60)
    assert run.returncode == pytest.ExitCode.INTERRUPTED
    assert "Traceback" not in output
    for process in family:
        (log.folder / f"{process.pid}.calls").touch()
    assert not log.survivors()


def test_the_run_does_not_wait_for_idle_processes_that_a_method_started(pytester, hanging, log):
    hanging(
        "import joblib, multiprocessing",
        "def nests(X, y):  # as an estimator with n_jobs=2 does\n"
        "    if multiprocessing.parent_process():\n"
        "        [pid] = joblib.Parallel(2)([joblib.delayed(os.getpid)()])\n"
        f"        pathlib.Path({str(log.folder)!r}, f'{{pid}}.calls').touch()\n"
        "    return []",
        "def test_it(): ms.Study(nests, ms.designs.davey(), jobs=2, reps=2).values(ms.type1)",
    )
    pytester.runpytest_subprocess(timeout=60).assert_outcomes(passed=1)
    assert log.workers()
    assert not log.survivors()

import os
import subprocess
import sys
import time
import warnings

import pytest
from threadpoolctl import threadpool_info

import pytest_modelsel as ms
from pytest_modelsel.errors import MethodError


@pytest.mark.filterwarnings("default")
def test_workers_give_the_same_bits_and_the_same_warnings(everything, restless):
    serial = everything(restless, 1)
    assert "jitter of" in serial[0]
    assert everything(restless, 2) == serial


def test_a_number_of_jobs_runs_each_replication_once_and_repeats_a_few(design, log):
    ms.Study(lambda X, y: log.note() or [], design, jobs=2, reps=70).values(ms.type1)
    assert log.calls()[os.getpid()] == len([0, 1, 32, 64])
    assert sum(log.calls()[pid] for pid in log.workers()) == 70
    assert len(log.workers()) <= 2


def test_two_workers_run_at_the_same_time(design, log):
    def waits_for_company(X, y):
        log.note()
        deadline = time.monotonic() + 60
        while len(log.calls()) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        return []

    ms.Study(waits_for_company, design, jobs=2, reps=2).values(ms.type1)
    assert len(log.workers()) == 2


def test_a_second_question_reuses_the_fits(design, log):
    study = ms.Study(lambda X, y: log.note() or [], design, jobs=2, reps=10)
    study.values(ms.type1), study.values(ms.type2)
    assert sum(log.calls().values()) == 10 + 2


def test_paired_methods_share_the_workers(design, log):
    def above(limit):
        return lambda X, y: log.note() or X.corrwith(y).abs() > limit

    claim = ms.type1 <= ms.type1.of(above(0.1))
    parallel = ms.Study(above(0.3), design, jobs=2).shows(claim).verdicts
    assert 1 <= len(log.workers()) <= 2
    assert parallel == ms.Study(above(0.3), design, jobs=1).shows(claim).verdicts


@pytest.mark.parametrize("jobs", [1, 2])
def test_native_libraries_have_one_thread(design, jobs):
    threads = ms.measure(lambda fit, data: max(p["num_threads"] for p in threadpool_info()))
    assert set(ms.Study(lambda X, y: [], design, jobs=jobs, reps=4).values(threads)) == {1}


class Doubt(UserWarning):
    pass


class GraveDoubt(Doubt):
    pass


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_users_warning_filters_hold(design, jobs):
    def doubts(X, y):
        warnings.warn("grave", GraveDoubt, stacklevel=1)
        return []

    def report():
        return str(ms.Study(doubts, design, jobs=jobs, reps=6).shows(ms.type1 <= 0.9))

    with warnings.catch_warnings(action="once"):
        assert "warned 6 times in 6 replications: GraveDoubt: grave" in report()
        warnings.filterwarnings("error", "another text")
        warnings.simplefilter("error", RuntimeWarning)
        warnings.simplefilter("ignore", Doubt)
        assert "warned" not in report()
        warnings.filterwarnings("error", "gra.e", Doubt, module=__name__)
        with pytest.raises(MethodError, match="raised GraveDoubt"):
            report()


def test_a_methods_error_reads_the_same(design, at):
    def message(jobs):
        with pytest.raises(MethodError) as caught:
            ms.Study(at(5, lambda: 1 / 0), design, jobs=jobs).values(ms.type1)
        return str(caught.value)

    assert "replication 5" in message(2)
    assert message(2) == message(1)


@pytest.mark.parametrize(
    ("act", "kind"),
    [
        (lambda: pytest.skip("enough"), pytest.skip.Exception),
        (lambda: pytest.exit("enough", 7), pytest.exit.Exception),
    ],
    ids=["skip", "exit"],
)
def test_outcomes_pass_through_as_in_process(design, at, act, kind):
    def caught(jobs):
        with pytest.raises(kind) as caught:
            ms.Study(at(3, act), design, jobs=jobs, reps=4).values(ms.type1)
        state = {k: v for k, v in vars(caught.value).items() if k != "__notes__"}
        return caught.type, str(caught.value), state

    assert caught(2) == caught(1)


class Awkward(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} and {second}")


def test_an_error_of_the_design_is_raised_as_itself():
    def covariates(rng, n):
        if rng.bit_generator.seed_seq.spawn_key[:1] == (5,):
            raise Awkward("this", "that")
        return ms.covariates.normal(2)(rng, n)

    with pytest.raises(Awkward, match="this and that"):
        ms.Study(lambda X, y: [], ms.Design(covariates, n=33), jobs=2).values(ms.type1)


def test_a_worker_draws_the_population_once(log):
    def covariates(rng, n):
        if n > 100_000:
            log.note()
        return ms.covariates.normal(2)(rng, n)

    needs_it = ms.measure(lambda fit, data: data.design.truth.column("x2")[0])
    design = ms.Design(covariates, effects={"x1": 1.0}, n=20, error_variance=1)
    ms.Study(lambda X, y: [], design, jobs=2, reps=60).values(needs_it)
    assert {log.calls()[pid] for pid in log.workers()} == {1}


def test_a_script_needs_no_main_guard_and_imports_loky_only_for_workers(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import sys\n"
        "import pytest_modelsel as ms\n"
        "for jobs in (1, 2):\n"
        "    ms.Study(lambda X, y: [], ms.designs.davey(), jobs=jobs, reps=4).values(ms.type1)\n"
        "    print('loky' in sys.modules, 'pytest' in sys.modules)\n"
    )
    command = [sys.executable, "-W", "error", "-X", "dev", script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True)
    assert (done.stdout.splitlines(), done.stderr) == (["False False", "True False"], "")

import _thread
import os
import random
import re
import signal
import threading
import time
from functools import partial

import joblib
import pytest

import pytest_modelsel as ms
from pytest_modelsel.errors import WorkerError
from pytest_modelsel.studies.study import experiment_of

distributed = pytest.importorskip("distributed")


def loopback(**options):
    return distributed.LocalCluster(
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        **options,
    )


@pytest.fixture(scope="module")
def client():
    # With no second chances, a task that kills its worker costs one restart and not four.
    with loopback(n_workers=2, threads_per_worker=2) as cluster:
        cluster.scheduler.allowed_failures = 0
        with distributed.Client(cluster, set_as_default=False) as client:
            yield client


@pytest.fixture
def pids(client):
    """Makes the cluster joblib's back end, and gives its workers' process ids."""
    client.wait_for_workers(2)
    with joblib.parallel_config(backend="dask", client=client):
        yield set(client.run(os.getpid, on_error="ignore").values())


@pytest.mark.filterwarnings("default")
def test_a_cluster_gives_the_same_bits_and_warnings(everything, restless, pids, log):
    assert everything(lambda X, y, rng: log.note() or restless(X, y, rng), None) == everything(
        restless, 1
    )
    assert log.workers()
    assert log.workers() <= pids


def test_dask_does_not_draw_from_the_methods_generator(design, pids):
    def notices_a_draw(X, y):
        state = random.getstate()
        time.sleep(0.01)
        return ["x1"] * (random.getstate() != state)

    assert not ms.Study(notices_a_draw, design, jobs=2, reps=160).values(ms.size).any()


def test_the_environment_stays_on_this_machine(design, client, pids, monkeypatch):
    monkeypatch.setenv("ONLY_HERE", "1")
    study = ms.Study(lambda X, y: ["x1"] * ("ONLY_HERE" in os.environ), design, jobs=2, reps=2)
    assert study.values(ms.size).all()
    assert not any(client.run(os.getenv, "ONLY_HERE").values())
    assert (
        experiment_of(study)
        .at(0)
        .runs()
        .notes[0]
        .startswith("ran serially because os.environ['ONLY_HERE'] is")
    )


def test_a_skip_comes_back_from_a_cluster(design, at, pids):
    with pytest.raises(pytest.skip.Exception, match="enough"):
        ms.Study(at(1, lambda: pytest.skip("enough")), design, jobs=2, reps=2).values(ms.size)


def test_a_killed_worker_names_its_replication(design, at, pids):
    with pytest.raises(WorkerError) as caught:
        ms.Study(at(2, lambda: os._exit(1)), design, jobs=2, reps=4).values(ms.size)
    assert caught.value.where[:2] == (0, 2)


@pytest.mark.parametrize(
    "hang",
    [lambda: time.sleep(600), lambda: re.match("(a+)+b", "a" * 60)],
    ids=["asleep", "compiled"],
)
def test_an_interruption_restarts_the_worker_that_hangs(design, log, pids, hang, request):
    def interrupt():
        while not log.workers():
            time.sleep(0.02)
        _thread.interrupt_main(signal.SIGTERM)

    # Not SIGINT, which a background job ignores.
    request.addfinalizer(partial(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM)))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        ms.Study(lambda X, y: log.note() or hang(), design, jobs=2, reps=1).values(ms.size)
    assert not log.survivors()


def test_a_cluster_of_threads_in_this_process_is_not_used(design):
    with (
        loopback(processes=False, n_workers=1, protocol="tcp") as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
        joblib.parallel_config(backend="dask", client=client),
    ):
        report = ms.Study(lambda X, y: ["x1"], design, jobs=2).shows(ms.type1 <= 0.2)
    assert report
    assert "ran serially because the cluster's workers are threads" in str(report)

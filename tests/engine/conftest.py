import os
import time
from pathlib import Path

import psutil
import pytest

import pytest_modelsel as ms
from pytest_modelsel.studies.study import experiment_of


class Log:
    """Where each call of a method ran, which a worker can only tell through a file."""

    def __init__(self, folder):
        self.folder = Path(folder)

    def note(self):
        with (self.folder / f"{os.getpid()}.calls").open("a") as file:
            file.write(".")

    def calls(self):
        return {int(file.stem): file.stat().st_size for file in self.folder.glob("*.calls")}

    def workers(self):
        return self.calls().keys() - {os.getpid()}

    def survivors(self, seconds=10):
        def alive(pid):
            try:
                return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return False

        deadline = time.monotonic() + seconds
        while (left := list(filter(alive, self.workers()))) and time.monotonic() < deadline:
            time.sleep(0.05)
        return left


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path)


@pytest.fixture(scope="session")
def design():
    return ms.Design(ms.covariates.normal(4), effects={"x1": 1.0}, n=30, error_variance=1)


@pytest.fixture(scope="session")
def at(design):
    """Makes a method that selects x1, and first does something in one replication."""

    def make(r, act):
        mark = design.draw(0, r).y[0]

        def method(X, y):
            if y[0] == mark:
                act()
            return ["x1"]

        return method

    return make


@pytest.fixture(scope="session")
def restless():
    """A method that draws on every source of randomness, warns, bends, and sometimes fails."""

    def method(X, y, rng):
        import random
        import warnings

        import numpy as np

        jitter = rng.normal() + np.random.normal() + random.random()  # noqa: NPY002
        if jitter > 0:
            warnings.warn(f"jitter of {jitter}", stacklevel=1)
        if jitter < -1.5:
            raise ArithmeticError("too little jitter")
        beta = np.linalg.lstsq(X.to_numpy(), y.to_numpy(), rcond=None)[0] * [1, jitter > 1, 0, 0]
        return ms.Fit(predict=lambda X: X.to_numpy() @ beta + 0.01 * jitter * X["x1"] ** 2)

    return method


@pytest.fixture(scope="session")
def everything(design):
    """All that a study of a method says, to the last bit, and its notes on where it ran."""

    def ask(method, jobs):
        study = ms.Study(method, design, jobs=jobs, max_reps=120)
        report = study.shows(ms.type1 <= 0.4, ms.failures <= 0.3, ms.pmse.median() <= 2)
        table = str(report).splitlines()
        verdicts = [(v.outcome, v.estimate, v.lower, v.upper, v.reps) for v in report.verdicts]
        simulation = experiment_of(study).at(0)

        def values_of(measure):
            return simulation.survey([measure])[0].array()

        values = [value.hex() for m in (ms.pmse, ms.ped0) for value in values_of(m)]
        return (
            [line for line in table if "warned" in line]
            + verdicts
            + values
            + simulation.runs().notes
        )

    return ask

from dataclasses import replace
from html.parser import HTMLParser
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import pytest_modelsel as ms
from pytest_modelsel.records import Failure, Record, Run
from pytest_modelsel.reports.data.detail import detail_of_claims, detail_of_estimates
from pytest_modelsel.reports.data.facts import page_facts
from pytest_modelsel.reports.page import Page
from pytest_modelsel.studies.experiment import Experiment
from pytest_modelsel.studies.judging import judge
from pytest_modelsel.studies.study import experiment_of

_FOR_PAGE = {}

NAMES = "<script>", "a&b", "$x_$", '_"体重"'


class Parsed(HTMLParser):
    """A page's tags, and its text inside and outside of drawings."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.drawn, self.written, self._depth = [], [], [], 0
        self.feed(html)
        self.text = " ".join("".join(self.written).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        self._depth += tag == "svg"

    def handle_endtag(self, tag):
        self._depth -= tag == "svg"

    def handle_data(self, data):
        (self.drawn if self._depth else self.written).append(data)

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.tags if attribute in attrs]


def recorded(study, *claims, test="test_a.py::test_a"):
    """The record that the plugin would make with --modelsel-html."""
    plain = experiment_of(study)
    experiment = _FOR_PAGE.setdefault(
        study, Experiment(replace(plain.setup, noted=page_facts, asks_again=False), plain.designs)
    )
    if claims:
        record, trials, _ = judge(experiment, claims, trace=True)
        detail = detail_of_claims(experiment, record, trials)
    else:
        experiment.at(0).survey([ms.failures])
        record = experiment.record(experiment.settings.reps)
        detail = detail_of_estimates(experiment, experiment.at(0))
    record = replace(record, test=test, command=f"pytest {test}", detail=detail)
    return Record.from_dict(record.to_dict())


@pytest.fixture(scope="session")
def page():
    """page(records): the page of a run in which a test fails if its record does not pass."""
    shared = Page()

    def page(records, failures=(), **run):
        missed = [record for record in records if not (record.passed or record.expected)]
        own = [Failure(record.test, "; ".join(record.complaints)) for record in missed]
        return shared.html(Run(list(records), [*own, *failures], **run))

    return page


@pytest.fixture(scope="session", name="recorded")
def recorded_fixture():
    return recorded


@pytest.fixture(scope="session")
def parsed():
    return Parsed


@pytest.fixture(scope="session")
def small():
    """x1 is a parabola, x2 a line, and x3 noise."""
    effects = {"x1": np.square, "x2": 1.0}
    return ms.Design(ms.covariates.uniform(3, -1, 1), effects, n=40, error_variance=1)


@pytest.fixture(scope="session")
def awkward():
    """A study whose every name needs escaping, with a category among its variables."""
    script, both, dollars, quoted = NAMES

    def covariates(rng, n):
        columns = {name: rng.uniform(-1, 1, n) for name in (script, dollars, quoted)}
        return pd.DataFrame(columns | {both: pd.Categorical(rng.choice(NAMES[:3], n), NAMES[:3])})

    def method(X, y):
        def predict(X):
            return X[script] + X[dollars] + X[quoted] + (X[both] == dollars)

        return ms.Fit(predict=predict)

    method.__name__ = method.__qualname__ = "</title><script>$m_$"
    effects = {script: np.square, dollars: 1.0, quoted: 1.0, both: {dollars: 1.0}}
    study = ms.Study(method, ms.Design(covariates, effects, n=40), reps=12, jobs=1)
    claims = ms.type2_shape[script] <= 0.2, ms.type2[dollars, both] <= 0.9
    record = recorded(study, *claims, test="test_a.py::test_a[<script>]")
    return SimpleNamespace(study=study, claims=claims, record=record, names=NAMES)

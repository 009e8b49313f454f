"""What the HTML report costs: for 20 studies, and for one design of 1,000 variables."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import pytest_modelsel as ms
from benchmarks.timing import Row
from pytest_modelsel.methods import MFP, Lasso, Splines, Stepwise
from pytest_modelsel.records import Record, Run
from pytest_modelsel.reports.data.detail import detail_of_claims
from pytest_modelsel.reports.data.facts import page_facts
from pytest_modelsel.reports.page import Page
from pytest_modelsel.studies.experiment import Experiment
from pytest_modelsel.studies.judging import judge
from pytest_modelsel.studies.settings import Settings
from pytest_modelsel.studies.simulation import Setup, as_method

REPS = 100
CLAIMS = ms.type1 <= 0.1, ms.type2 <= 0.1, ms.type2_shape <= 0.5, ms.pmse.median() <= 10


def _experiment(method: object, design: ms.Design, noted: Callable) -> Experiment:
    """A study as the marker makes it, which notes these facts about each fit."""
    settings = Settings(reps=REPS)
    return Experiment(Setup(as_method(method, settings), settings, noted, False), design)


def costs(what: str, cases: Sequence[tuple], seconds: str = "", size: str = "") -> Iterator[Row]:
    records, plain, noting = [], 0.0, 0.0
    for method, design in cases:
        ms.Study(method, design, reps=2).shows(*CLAIMS)  # the design's own start-up
        start = time.process_time()
        judge(_experiment(method, design, lambda _: ()), CLAIMS)
        middle = time.process_time()
        experiment = _experiment(method, design, page_facts)
        record, trials, _ = judge(experiment, CLAIMS, trace=True)
        record = replace(record, detail=detail_of_claims(experiment, record, trials))
        records.append(Record.from_dict(record.to_dict()))
        plain, noting = plain + middle - start, noting + time.process_time() - middle
    start, page = time.process_time(), Page()
    for count in range(len(records) + 1):  # as under pytest, after every test
        text = page.html(Run(records[:count]))
    drawing = time.process_time() - start
    yield f"{what}: CPU seconds without a page", "", plain, ""
    yield f"{what}: CPU seconds that the page adds", "", noting - plain + drawing, seconds
    yield f"{what}: CPU seconds of drawing alone", "", drawing, ""
    yield f"{what}: megabytes", "", len(text.encode()) / 1e6, size


def run() -> Iterator[Row]:
    methods = MFP(), Splines(), Stepwise(), Stepwise(criterion="bic"), Lasso(penalty=0.05)
    designs = [ms.designs.binder(n=n, snr=snr) for n in (200, 500) for snr in (1, 4)]
    twenty = [(method, design) for design in designs for method in methods]
    with warnings.catch_warnings(action="ignore"):
        yield from costs(f"20 studies of {REPS} replications", twenty, "under 15", "under 5")
        yield from costs("1,000 variables", [(Lasso(1.0), ms.designs.sparse_linear(p=1000))])

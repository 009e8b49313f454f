"""The study that a test's markers describe, and judging it."""

from collections.abc import Callable, Sequence
from typing import Any, overload

import pytest

from pytest_modelsel.designs.dataset import Dataset
from pytest_modelsel.designs.design import Design
from pytest_modelsel.display.text import printable
from pytest_modelsel.errors import ClaimError, InputError
from pytest_modelsel.plugin.current import Current
from pytest_modelsel.plugin.failure import ClaimFailure
from pytest_modelsel.plugin.hosted import HostedStudy
from pytest_modelsel.studies.settings import Settings
from pytest_modelsel.studies.study import (
    ESTIMATE_REPS,
    check_claims,
    check_options,
    checked_design,
)

_DATA_FIXTURES = {"modelsel", "modelsel_design", "modelsel_data", "modelsel_datasets"}


class Datasets(Sequence[Dataset]):
    """A design's replications, each drawn when it is asked for."""

    def __init__(self, design: Design, seed: int, replications: range) -> None:
        self._design, self._seed, self._replications = design, seed, replications

    def __len__(self) -> int:
        return len(self._replications)

    @overload
    def __getitem__(self, index: int) -> Dataset: ...
    @overload
    def __getitem__(self, index: slice) -> "Datasets": ...
    def __getitem__(self, index: int | slice) -> "Dataset | Datasets":
        chosen = self._replications[index]
        if isinstance(chosen, range):
            return Datasets(self._design, self._seed, chosen)
        return self._design.draw(self._seed, chosen)


def design_of(current: Current) -> Design:
    """The marker's design, else the test's `design` argument, else `modelsel_design`."""
    given = _given(current, "design")
    if given is None or not (current.marked or isinstance(given, Design)):
        given = current.item._request.getfixturevalue("modelsel_design")
    return checked_design(given)


def shared_design(current: Current) -> Design:
    """The default for a study that outlives the test, and so must not follow its marker."""
    design = current.item._request.getfixturevalue("modelsel_design")
    if current.marked and design is current.marked.keywords.get("design"):
        raise InputError(
            "A study that tests share cannot take its design from the marker of the first of them.",
            "Give it one: modelsel(method, design).",
        )
    return checked_design(design)


def datasets_of(current: Current) -> Datasets:
    """The data sets that the test's study would be run on."""
    settings = Settings(**current.options.settings(_own_options(current)))
    return Datasets(design_of(current), settings.seed, range(settings.reps or ESTIMATE_REPS))


def study_of(running: Callable[[], Current], shared: bool) -> HostedStudy:
    """The test's own study. One that is not `shared` with the body notes only what it must."""
    current = running()
    if current.study is None:
        if (method := _given(current, "method")) is None:
            raise InputError(
                "The test has no method to study.",
                "Give method=... to the modelsel marker, or give the test an argument named "
                "method, from parametrize or a fixture.",
            )
        current.study = HostedStudy(running, method, design_of(current), _own_options(current))
        options = current.options
        asks_again = options.save or options.compare or options.suggest or options.html
        current.study.provident = bool(shared or asks_again)
    study: HostedStudy = current.study
    return study


def check(running: Callable[[], Current]) -> None:
    """Refuse a badly written marker, before the test's body runs."""
    current = running()
    assert current.marked
    check_claims(current.marked.claims)
    Settings(**current.options.settings(_own_options(current)))


def conclude(running: Callable[[], Current]) -> None:
    """After the test's body: judge the marker's claims, and let nothing pass unjudged."""
    current = running()
    current.body_ended = True
    if current.marked:
        _judge(running)
    if current.postponed:
        raise current.postponed
    if current.replayed:
        pytest.skip(f"replayed replication {current.options.replay} alone")
    current.shelf.require_all_used()
    current.require_heeded()


def _judge(running: Callable[[], Current]) -> None:
    current = running()
    assert current.marked
    claims, keywords = current.marked
    if claims:
        report = study_of(running, shared=False).shows(*claims)
        if not report:
            raise ClaimFailure(f"{printable('; '.join(report.record.complaints))}\n{report}")
        return
    has_method = _given(current, "method") is not None
    wants_study = "method" in keywords or current.study is not None
    wants_study |= has_method and current.options.suggest
    for_data = not wants_study and _DATA_FIXTURES & set(current.item.fixturenames)
    if (current.study is not None and current.study.asked) or for_data:
        return
    if has_method and current.options.suggest:
        study_of(running, shared=False).suggest()
        pytest.skip("no claims yet: paste the suggested ones into the marker")
    if has_method and current.options.replay is not None:
        study_of(running, shared=False).survey([])
        return
    raise ClaimError(
        "The modelsel marker has no claim, and the test asks its study nothing, so it cannot fail.",
        "Add claims such as ms.type1 <= 0.1, or run with --modelsel-suggest to be offered some.",
    )


def _given(current: Current, name: str) -> Any:
    """A marker's keyword, else the test's argument of that name."""
    given = current.marked.keywords.get(name) if current.marked else None
    if given is None and name in current.item.fixturenames:
        return current.item._request.getfixturevalue(name)
    return given


def _own_options(current: Current) -> dict[str, Any]:
    keywords = current.marked.keywords if current.marked else {}
    check_options(keywords, also=("method", "design"))
    return {key: value for key, value in keywords.items() if key not in ("method", "design")}

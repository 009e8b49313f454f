"""The study that a test's markers describe, and judging it."""

from collections.abc import Callable, Sequence
from typing import Any, overload

import pytest

from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.designs.grid import Grid
from pytest_modelsel.display.text import printable
from pytest_modelsel.engine.reuse.fingerprint import fingerprint
from pytest_modelsel.errors import ClaimError, InputError
from pytest_modelsel.fits.method import label
from pytest_modelsel.measures.claims import check_claims
from pytest_modelsel.plugin.failure import failure
from pytest_modelsel.plugin.host import PytestHost
from pytest_modelsel.plugin.private import fixture_value
from pytest_modelsel.plugin.running_test import RunningTest
from pytest_modelsel.studies.experiment import Designs, checked_designs
from pytest_modelsel.studies.settings import Settings, check_options
from pytest_modelsel.studies.worst import Worst
from pytest_modelsel.usage import MARKER

_DATA_FIXTURES = {"modelsel", "modelsel_design", "modelsel_data", "modelsel_datasets"}


class Datasets(Sequence[Dataset]):
    """Replications, each drawn when it is asked for. The designs of a grid take turns."""

    def __init__(self, designs: Sequence[Design], seed: int, numbers: range) -> None:
        self._designs, self._seed, self._numbers = designs, seed, numbers

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> Dataset: ...
    @overload
    def __getitem__(self, index: slice) -> "Datasets": ...
    def __getitem__(self, index: int | slice) -> "Dataset | Datasets":
        chosen = self._numbers[index]
        if isinstance(chosen, range):
            return Datasets(self._designs, self._seed, chosen)
        replication, position = divmod(chosen, len(self._designs))
        return self._designs[position].draw(self._seed, replication)


def design_of(test: RunningTest) -> Designs:
    """The marker's design, else the test's `design` argument, else `modelsel_design`."""
    given = _given(test, "design")
    return checked_designs(fixture_value(test.item, "modelsel_design") if given is None else given)


def shared_design(test: RunningTest) -> Designs:
    """The default for a study that outlives the test, and so must not follow its marker."""
    design = fixture_value(test.item, "modelsel_design")
    if test.marked and design is test.marked.keywords.get("design"):
        raise InputError(
            "A study that tests share cannot take its design from the marker of the first of them.",
            "Give it one: modelsel(method, design).",
        )
    return checked_designs(design)


def datasets_of(test: RunningTest) -> Datasets:
    """The data sets that the test's study would be run on."""
    settings, given = Settings(**test.options.settings(_own_options(test))), design_of(test)
    designs = given.candidates(settings.seed) if isinstance(given, Worst) else given
    listed = designs if isinstance(designs, Grid) else [designs]
    return Datasets(listed, settings.seed, range(settings.estimate_reps * len(listed)))


def host_of(running: Callable[[], RunningTest], shared: bool) -> PytestHost:
    """The host of the test's own study, which may be `shared` with its body."""
    test = running()
    if test.host is None:
        if (method := _given(test, "method")) is None:
            raise InputError(
                "The test has no method to study.",
                "Give method=... to the modelsel marker, or give the test an argument named "
                "method, from parametrize or a fixture.",
            )
        test.host = PytestHost(running, method, design_of(test), _own_options(test), shared)
    host: PytestHost = test.host
    return host


def check(running: Callable[[], RunningTest]) -> None:
    """Refuse a badly written marker, before the test's body runs."""
    test = running()
    assert test.marked
    check_claims(test.marked.claims)
    Settings(**test.options.settings(_own_options(test)))
    for name in ("method", "design"):
        _require_one(name, test)
        marked = test.marked.keywords.get(name)
        if marked is not None and name in test.item.fixturenames:
            _require_same(name, marked, fixture_value(test.item, name))
    parameters = getattr(getattr(test.item, "callspec", None), "params", {})
    if "modelsel_design" in parameters and (marked := test.marked.keywords.get("design")):
        _require_same("design", marked, fixture_value(test.item, "modelsel_design"))


def conclude(running: Callable[[], RunningTest]) -> None:
    """After the test's body: judge the marker's claims, and let nothing pass unjudged."""
    test = running()
    test.body_ended = True
    if test.marked:
        _judge(running)
    if test.postponed:
        raise test.postponed
    if test.replayed:
        pytest.skip(f"replayed replication {test.options.replay} alone")
    test.store.require_all_used()
    test.require_no_drift()


def _judge(running: Callable[[], RunningTest]) -> None:
    test = running()
    assert test.marked
    claims, keywords = test.marked
    if claims:
        report = host_of(running, shared=False).shows(claims)
        if not report:
            complaints = printable("; ".join(report.record.complaints))
            raise failure(f"{complaints}\n{report}", [report.record])
        return
    has_method = _given(test, "method") is not None
    wants_study = "method" in keywords or test.host is not None
    wants_study |= has_method and test.options.suggest
    for_data = not wants_study and _DATA_FIXTURES & set(test.item.fixturenames)
    if (test.host is not None and test.host.asked) or for_data:
        return
    if has_method and test.options.suggest:
        host_of(running, shared=False).suggest()
        pytest.skip("no claims yet: paste the suggested ones into the marker")
    if has_method and test.options.replay is not None:
        host_of(running, shared=False).replay_alone()
        return
    raise ClaimError(
        "The modelsel marker has no claim, and the test asks its study nothing, so it cannot fail.",
        "Add claims such as ms.type1 <= 0.1, or run with --modelsel-suggest to be offered some.",
    )


def _given(test: RunningTest, name: str) -> Any:
    """A marker's keyword, else the test's argument of that name."""
    given = test.marked.keywords.get(name) if test.marked else None
    if given is None and name in test.item.fixturenames:
        return fixture_value(test.item, name)
    return given


def _require_one(name: str, test: RunningTest) -> None:
    """Refuse markers on one function that each seem to describe a study of their own."""
    stacked = getattr(getattr(test.item, "function", None), "pytestmark", ())
    given = [m.kwargs[name] for m in stacked if m.name == MARKER and m.args and name in m.kwargs]
    for hidden in given[1:]:
        if not _alike(given[0], hidden):
            raise InputError(
                f"A test's markers make one study, of {name}={label(given[0])}, so "
                f"{name}={label(hidden)} would never be studied.",
                f"Write two tests, or parametrize an argument named {name}.",
            )


def _require_same(name: str, marked: object, argument: object) -> None:
    """Refuse an argument that the marker would hide. Plain values are the body's own business."""
    is_plain = isinstance(argument, str | int | float | None)
    if not (is_plain or _alike(marked, argument)):
        raise InputError(
            f"The marker gives {name}={label(marked)}, and the test's argument gives "
            f"{label(argument)}, which would never be studied.",
            f"Leave {name}= out of the marker, or give the argument another name.",
        )


def _alike(first: object, second: object) -> bool:
    """Whether two methods or designs are the same. They may print alike and still differ."""
    if first is second:
        return True
    if isinstance(first, Grid) and isinstance(second, Grid):
        return len(first) == len(second) and all(map(_alike, first, second))
    one, other = fingerprint(_substance(first)), fingerprint(_substance(second))
    return one.digest == other.digest and not one.doubt


def _substance(given: object) -> object:
    """Of a design, what decides its data and its truth, however the call was written."""
    if not isinstance(given, Design):
        return given
    values = (float(v) if isinstance(v, int | float) else v for v in given.arguments.values())
    return given.truth.stated_variance, *values


def _own_options(test: RunningTest) -> dict[str, Any]:
    keywords = test.marked.keywords if test.marked else {}
    check_options(keywords, also=("method", "design"))
    return {key: value for key, value in keywords.items() if key not in ("method", "design")}

"""The errors that the package raises. Each states a cause and a remedy."""

import difflib
from collections.abc import Iterable
from typing import NamedTuple, Self

_refusals = 0


class Place(NamedTuple):
    """One replication of a study. In a study of many designs, also the design and its position."""

    seed: int
    replication: int
    design: str = ""
    position: int | None = None

    @property
    def call(self) -> str:
        """The Python code that replays it."""
        design = "" if self.position is None else f", design={self.position}"
        return f"study.replay({self.replication}{design})"


class ModelselError(Exception):
    """The base of the package's errors. It prints as its cause, and then its remedy.

    Parameters
    ----------
    cause : str
        What is wrong. It is also an attribute.
    remedy : str
        What to do or write instead. It is also an attribute.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> try:
    ...     ms.Design(ms.covariates.normal(2), {"x1": 1}, family="binomal")
    ... except ms.ModelselError as error:
    ...     print(error.remedy)
    Did you mean 'binomial'? ...
    """

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy
        self.where: Place | None = None
        self.replay = ""

    def __str__(self) -> str:
        if (where := self.where) is None:
            return f"{self.cause}\n{self.remedy}"
        design = f", on {where.design}" if where.design else ""
        return (
            f"{self.cause}\n{self.remedy}\n"
            f"This was in replication {where.replication} of seed {where.seed}{design}.\n"
            f"replay: {self.replay or where.call}"
        )

    def arose_in(
        self, seed: int, replication: int, design: str = "", position: int | None = None
    ) -> Self:
        """Mark the error with its replication, so that it says how to replay that."""
        self.where = Place(seed, replication, design, position)
        return self


class InputError(ModelselError, ValueError):
    """An argument, an option or a data set that cannot be used.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> ms.Study(ms.methods.Stepwise(), ms.designs.davey(), risk=5)
    Traceback (most recent call last):
    pytest_modelsel.errors.InputError: risk ...
    """

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        global _refusals
        _refusals += 1


class DesignError(InputError):
    """A design that cannot be simulated as it was described.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> ms.Design(ms.covariates.normal(2), effects={"x3": 1.0})
    Traceback (most recent call last):
    pytest_modelsel.errors.DesignError: ...x3...
    """


class ClaimError(InputError, TypeError):
    """A claim or a measure that cannot be judged as it was written.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> ms.type1 == 0.05
    Traceback (most recent call last):
    pytest_modelsel.errors.ClaimError: ...
    """


class NothingToCountError(ClaimError):
    """A measure does not apply to a design, as `type2` does not where nothing has an effect.

    A claim on a grid passes over such a design.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> ms.Study(ms.methods.Stepwise(), ms.designs.null()).estimate(ms.type2)
    Traceback (most recent call last):
    pytest_modelsel.errors.NothingToCountError: ...
    """


class FitError(ModelselError):
    """What the method returned cannot be read, or cannot answer a measure.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> ms.Study(lambda X, y: ["age"], ms.designs.davey()).estimate(ms.size)
    Traceback (most recent call last):
    pytest_modelsel.errors.FitError: ...age...
    """


class UnanswerableError(FitError):
    """A sound fit cannot answer this kind of question, as a list of names cannot predict.

    Parameters
    ----------
    need : str
        What the fit lacks.
    remedy : str
        What to return instead.
    subject : str
        The measure or the figure that asked.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> ms.Study(lambda X, y: ["x1"], ms.designs.davey()).estimate(ms.pmse)
    Traceback (most recent call last):
    pytest_modelsel.errors.UnanswerableError: pmse needs predictions...
    """

    def __init__(self, need: str, remedy: str, subject: str = "This measure") -> None:
        super().__init__(f"{subject} needs {need}", remedy)
        self.args = need, remedy, subject
        self.need = need

    def asked_by(self, subject: str) -> Self:
        """The same error, naming the measure or the figure that asked."""
        return type(self)(self.need, self.remedy, subject)


class MethodError(ModelselError):
    """The method under test raised, or predicted something that is not a number.

    With a claim on `failures`, the study counts such replications and goes on.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> ms.Study(lambda X, y: 1 / 0, ms.designs.davey()).estimate(ms.size)
    Traceback (most recent call last):
    pytest_modelsel.errors.MethodError: ...ZeroDivisionError...
    """


class RivalError(MethodError):
    """The other method of a paired claim has failed.

    A claim on a grid passes over a design on which that happens.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(lambda X, y: ["x1"], ms.designs.davey())
    >>> study.estimate(ms.size - ms.size.of(lambda X, y: 1 / 0))
    Traceback (most recent call last):
    pytest_modelsel.errors.RivalError: ...ZeroDivisionError...
    """


class WorkerError(ModelselError):
    """A worker process died, as after a segmentation fault or a lack of memory.

    It names the replication, and the rest of the run goes on.

    Examples
    --------
    >>> import pytest
    >>> known_crash = pytest.mark.xfail(raises=WorkerError, reason="the solver crashes if p > n")
    """


class BaselineError(ModelselError):
    """A saved baseline is missing, damaged, or belongs to another study.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(lambda X, y: ["x1"], ms.designs.davey())
    >>> ms.baselines.compare(study, "never_saved.json", ms.type1 <= 0.1)
    Traceback (most recent call last):
    pytest_modelsel.errors.BaselineError: ...never_saved.json is missing...
    """


class ReferenceMethodWarning(UserWarning):
    """From a reference method. It is not the user's to fix, so a study only ever counts it."""


def refusals() -> int:
    """How many inputs have been refused so far. Each may have kept a claim from its study."""
    return _refusals


def listing(names: Iterable[object], most: int = 12) -> str:
    """Join names for a message, cutting a long list short."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def choose_from(wrong: object, choices: Iterable[object]) -> str:
    """The remedy for an unknown name: the nearest choice, and the list of them."""
    texts = [str(choice) for choice in choices]
    nearest = difflib.get_close_matches(str(wrong), texts, n=1)
    guess = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{guess}Choose from: {listing(texts, most=20)}."


def interrupts(error: Exception) -> bool:
    """Whether an exception is meant to end the test or the run, and so must not be caught."""
    meant = {"_pytest.outcomes.Exit", "bdb.BdbQuit", "unittest.case.SkipTest"}
    return any(f"{kind.__module__}.{kind.__name__}" in meant for kind in type(error).__mro__)

"""The method under test: calling it on a data set, and reading what it returns."""

import inspect
import re
import warnings
import weakref
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.designs.streams import Stream
from pytest_modelsel.errors import (
    FitError,
    InputError,
    MethodError,
    ModelselError,
    interrupts,
    listing,
)
from pytest_modelsel.fits import adapters
from pytest_modelsel.fits.adapters import estimators
from pytest_modelsel.fits.adapters.result import Result
from pytest_modelsel.fits.fresh import copied, is_estimator, pipeline_steps, unfitted
from pytest_modelsel.fits.probing.surface import Settings
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.fits.seeding import seed_globals
from pytest_modelsel.fits.watching import FITTING, mentioned_classes, watching
from pytest_modelsel.shapes.curve import BEND

_FORMS = "Give an unfitted estimator such as LassoCV(), a function f(X, y), or f(X, y, rng)."

#: The classes of the models that functions have returned in this process.
_returned_before: weakref.WeakSet[type] = weakref.WeakSet()


class DatasetMethod(ABC):
    """A method of ours that takes the whole data set. An adapter must know what it returns."""

    @abstractmethod
    def run(self, data: Dataset) -> Any:
        """Fit this replication."""

    @abstractmethod
    def in_own_terms(self, remedy: str) -> str:
        """A remedy for the user of this method, who cannot return an `ms.Fit`."""


class Outcome(NamedTuple):
    """A fit, or else the error that stands for it; what the method warned of, and returned."""

    fit: ReadFit | None
    error: ModelselError | None
    warnings: list[warnings.WarningMessage]
    result: Result | None = None


class Method:
    """An estimator or a function, with the settings by which its fits are read."""

    def __init__(
        self,
        given: Any,
        tolerance: float = 1e-5,
        clip: bool = False,
        bend_tolerance: float | None = None,
    ) -> None:
        if isinstance(given, type) and hasattr(given, "fit"):
            name = given.__name__
            raise InputError(f"The method is the class {name}.", f"Give an instance: {name}().")
        self._is_estimator = is_estimator(given)
        is_function = not self._is_estimator and not isinstance(given, DatasetMethod)
        if is_function and not callable(given):
            raise InputError(f"The method is not callable and has no fit: {given!r:.60}.", _FORMS)
        # The copy also keeps later changes to the user's object from reaching a study.
        self.given = unfitted(given) if self._is_estimator else given
        self.label = label(given)
        self.settings = Settings(
            tolerance, BEND if bend_tolerance is None else bend_tolerance, clip
        )
        self._keywords = _keywords(given, self.label) if is_function else ()
        self._package = _package(given)
        self._returns: set[type] | None = None

    def __getstate__(self) -> dict[str, Any]:
        # What has been learned only saves time, and must not change the pickle.
        return vars(self) | {"_returns": None}

    def attempt(self, data: Dataset, shift: int = 0) -> Outcome:
        """Seed, call and read. An error has what was first raised as its `__cause__`."""
        caught: list[warnings.WarningMessage] = []
        try:
            with warnings.catch_warnings(record=True) as caught:
                result = self.call(data, shift)
        except Exception as error:
            return Outcome(None, self._failure(error, data), caught)
        try:
            # Whatever warns from here on was caused by reading the fit, and is not the method's.
            with warnings.catch_warnings(action="ignore"):
                return Outcome(self.read(result, data), None, caught, result)
        except Exception as error:
            return Outcome(None, self.unreadable(error), caught)

    def call(self, data: Dataset, shift: int = 0) -> Result:
        """Run the method on its own copy of the data, and let whatever it raises through.

        The global generators are seeded first; with a `shift`, differently.
        """
        if isinstance(self.given, DatasetMethod):
            seed_globals(data, shift)
            return Result(self.given.run(data))
        if self._is_estimator:
            seed_globals(data, shift)
            return estimators.fit(copied(self.given), data)
        watched = self._returns
        if watched is None:
            watched = {*_returned_before, *mentioned_classes(self.given)}
        result = self._call_function(data, shift, watched)
        kind, needed = type(result.model), adapters.needs_evidence(result.model)
        if needed and kind not in watched:
            with warnings.catch_warnings(record=True):  # they have been raised once already
                result = self._call_function(data, shift, {kind})
            needed = type(result.model) is kind  # else it makes a new class in every call
        self._returns = (self._returns or set()) | ({kind} if needed else set())
        if needed:
            _returned_before.add(kind)
        return result

    def read(self, called: Result, data: Dataset) -> ReadFit:
        """Make a `Fit` of what `call` gave."""
        if called.model is None:
            raise FitError(
                f"{self.label} returned None.",
                "Return the fitted model, the selected names, or an ms.Fit.",
            )
        return ReadFit(
            adapters.adapter_for(called.model).read(called, data),
            called.model,
            data,
            self.label,
            self.settings,
        )

    def unreadable(self, error: Exception) -> ModelselError:
        """The error to report for one that arose in reading a fit or in measuring it."""
        if not isinstance(error, ModelselError):
            found = FitError(
                f"Reading what {self.label} returned raised {type(error).__name__}: {error}",
                "Make sure that the model is fitted, or return ms.Fit(selected=..., predict=...).",
            )
            error = _caused_by(found, error)
        if isinstance(self.given, DatasetMethod):
            error.remedy = self.given.in_own_terms(error.remedy)
        return error

    def _call_function(self, data: Dataset, shift: int, watched: set[type]) -> Result:
        seed_globals(data, shift)
        keywords: dict[str, Any] = {}
        if "rng" in self._keywords:
            keywords["rng"] = np.random.default_rng(Stream.METHOD.of(data.seed, data.replication))
        if "design" in self._keywords:
            keywords["design"] = data.design_for_method
        X, y = data.new_X(), data.new_y()
        with watching(watched, data) if watched else nullcontext() as watch:
            model = _looked_up_again(self.given)(X, y, **keywords)
            if isinstance(model, Iterator):  # the code of a generator is a part of the method
                model = list(model)
        training = watch.finish(model) if watch else None
        return Result(model, training, self._package)

    def _failure(self, error: Exception, data: Dataset) -> ModelselError:
        if isinstance(self.given, DatasetMethod) and isinstance(error, ModelselError):
            return error  # it has its own cause and remedy
        remedy = (
            "Fix the method. To go on past failures, claim a limit for ms.failures, or ask for it "
            "too, as in study.estimate(measure, ms.failures)."
        )
        if names := listing(data.design.schema.levels):
            remedy = (
                f"X has categorical columns: {names}. A method that needs numbers must code them "
                f"itself, in a formula or in a Pipeline that starts with a OneHotEncoder.\n{remedy}"
            )
        cause = f"{self.label} raised {type(error).__name__}: {error}"
        return _caused_by(MethodError(cause, remedy), error)


def label(method: Any) -> str:
    """A method's name on one line, the same in every process."""
    if isinstance(method, partial):
        given = [*map(repr, method.args), *(f"{k}={v!r}" for k, v in method.keywords.items())]
        text = f"{label(method.func)}({', '.join(given)})"
    elif inspect.isroutine(method) or isinstance(method, type):
        text = method.__name__
    elif steps := pipeline_steps(method):
        text = f"{type(method).__name__}({', '.join(label(step) for _, step in steps)})"
    elif inspect.getattr_static(method, "__repr__") is object.__repr__:
        text = f"{type(method).__name__}()"
    else:
        text = repr(method)
    text = re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(text.split()))
    return text if len(text) <= 200 else f"{text[:197]}..."


def _caused_by(error: ModelselError, origin: Exception) -> ModelselError:
    if interrupts(origin):
        raise origin
    error.__cause__ = origin
    return error


def _looked_up_again(function: Any) -> Any:
    """A method such as `model.fit` was bound before its class was watched."""
    if isinstance(function, partial):
        return partial(_looked_up_again(function.func), *function.args, **function.keywords)
    if inspect.ismethod(function) and function.__name__ in FITTING:
        return getattr(function.__self__, function.__name__)
    return function


def _package(function: Any) -> str:
    if isinstance(function, partial):
        return _package(function.func)
    return str(getattr(function, "__module__", "")).partition(".")[0]


def _keywords(function: Any, name: str) -> tuple[str, ...]:
    """Which of `rng` and `design` a function takes. Refuses one that cannot take X and y."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # a compiled function may not say
        return ()
    keywords = ["rng"] if "rng" in signature.parameters else []
    # A default such as design=design, or a partial, says which design is meant.
    design = signature.parameters.get("design")
    if design and (design.default is design.empty or design.default is None):
        keywords.append("design")
    try:
        signature.bind(None, None, **dict.fromkeys(keywords))
    except TypeError as error:
        raise InputError(
            f"{name}{signature} cannot be called on X and y: {error}.", _FORMS
        ) from None
    return tuple(keywords)

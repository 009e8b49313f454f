"""The method under test: calling it on a data set, and reading what it returns."""

import copy
import inspect
import re
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

import numpy as np

from pytest_modelsel.designs.dataset import Dataset, Stream
from pytest_modelsel.errors import FitError, InputError
from pytest_modelsel.fits.account import Account
from pytest_modelsel.fits.fit import Fit
from pytest_modelsel.fits.models import read_model
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.fits.results import is_results, read_results
from pytest_modelsel.fits.selections import is_selection, read_selection
from pytest_modelsel.fits.statements import read_statements
from pytest_modelsel.fits.survival import fit_survival
from pytest_modelsel.fits.watching import WATCHED, watching

_FORMS = "Give an unfitted estimator such as LassoCV(), a function f(X, y), or f(X, y, rng)."


class Method:
    """An estimator or a function, with the settings by which its fits are read."""

    def __init__(self, given: Any, tolerance: float = 1e-5, clip: bool = False) -> None:
        self.given, self.tolerance, self.clip = given, tolerance, clip
        self._is_estimator = callable(getattr(given, "fit", None))
        if isinstance(given, type) and self._is_estimator:
            name = given.__name__
            raise InputError(f"The method is the class {name}.", f"Give an instance: {name}().")
        if not self._is_estimator and not callable(given):
            raise InputError(f"The method is not callable and has no fit: {given!r:.60}.", _FORMS)
        if self._is_estimator:  # later changes to the user's object must not reach a study
            self.given = _copied(given)
        self.label = label(given)
        self._takes_rng = not self._is_estimator and _check_signature(given, self.label)

    def call(self, data: Dataset) -> Any:
        """Run the method on its own copy of the data."""
        X, y = data.new_X(), data.new_y()
        if not self._is_estimator:
            keywords = {}
            if self._takes_rng:
                seed = Stream.METHOD.of(data.seed, data.replication)
                keywords["rng"] = np.random.default_rng(seed)
            with watching(data) if data.replication < WATCHED else nullcontext():
                return self.given(X, y, **keywords)
        estimator = _copied(self.given)
        cox = data.design.family == "cox"
        fitted = fit_survival(estimator, X, y) if cox else estimator.fit(X, y)
        return fitted if isinstance(fitted, Fit) or hasattr(fitted, "predict") else estimator

    def read(self, returned: Any, data: Dataset) -> ReadFit:
        """Make a `Fit` of whatever the method returned."""
        schema = data.design.schema
        if returned is None:
            raise FitError(
                f"{self.label} returned None.",
                "Return the fitted model, the selected names, or an ms.Fit.",
            )
        if isinstance(returned, Fit):
            account = read_statements(returned, schema)
        elif is_selection(returned):
            account = Account("a list of names", read_selection(returned, schema.names))
        elif is_results(returned):
            account = read_results(returned, data)
        else:
            account = read_model(returned, data, guessed=not self._is_estimator)
        return ReadFit(account, data, self.label, self.tolerance, self.clip)


def label(method: Any) -> str:
    """A method's name on one line, the same in every process."""
    if isinstance(method, partial):
        given = [*map(repr, method.args), *(f"{k}={v!r}" for k, v in method.keywords.items())]
        text = f"{label(method.func)}({', '.join(given)})"
    elif inspect.isroutine(method) or isinstance(method, type):
        text = method.__name__
    elif isinstance(getattr(method, "steps", None), list):
        text = f"{type(method).__name__}({', '.join(label(step) for _, step in method.steps)})"
    elif inspect.getattr_static(method, "__repr__") is object.__repr__:
        text = f"{type(method).__name__}()"
    else:
        text = repr(method)
    text = re.sub(r" at 0x[0-9a-fA-F]+", "", " ".join(text.split()))
    return text if len(text) <= 200 else f"{text[:197]}..."


def _copied(estimator: Any) -> Any:
    """A deep copy, since sklearn.clone empties some packages' models."""
    memo: dict[int, Any] = {}
    twin = copy.deepcopy(estimator, memo)
    # Copying leaves a cache on each class, and Numba refuses to compile a class that has it.
    for kind in set(map(type, memo.values())):
        if "__slotnames__" in vars(kind):
            with suppress(AttributeError):  # another thread was first
                delattr(kind, "__slotnames__")
    return twin


def _check_signature(function: Any, name: str) -> bool:
    """Refuse a function that cannot take X and y. Returns whether it takes `rng` too."""
    try:
        signature = inspect.signature(function)
    except ValueError:  # a compiled function may not say
        return False
    keywords = {"rng": None} if "rng" in signature.parameters else {}
    try:
        signature.bind(None, None, **keywords)
    except TypeError as error:
        raise InputError(
            f"{name}{signature} cannot be called on X and y: {error}.", _FORMS
        ) from None
    return bool(keywords)

"""Fitting a method to an example, and noting all that can be compared."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.errors import MethodError, ModelselError, UnanswerableError
from pytest_modelsel.fits.fresh import is_estimator
from pytest_modelsel.fits.method import Method
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.properties.changes import Call
from pytest_modelsel.properties.examples import Example
from pytest_modelsel.properties.handing import Handed

T = TypeVar("T")

_UNSETTLED = re.compile("Convergence|Separation")

#: What a fit may offer for the test rows. The first that it does is compared.
SCALES = ("mean", "link", "effects")


@dataclass(frozen=True, eq=False)
class Answer:
    """What one fit says, in the names and units from before the change. None is "does not say".

    Attributes
    ----------
    scale, predictions
        One of `SCALES`, and the values for the example's test rows.
    numbers : mapping
        The "scores", "p-values" or "intervals" of the variables, where they are to be compared.
    unsettled : str
        The fit's own warning that it did not converge.
    fit, data
        None if the fit was made in another process.
    """

    call: Call
    selected: frozenset[str] | None
    nonlinear: frozenset[str] | None = None
    scale: str | None = None
    predictions: Floats | None = None
    numbers: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    unsettled: str = ""
    fit: ReadFit | None = None
    data: Handed | None = None

    @property
    def only_numbers(self) -> bool:
        """Whether the fit has neither predictions nor a selection that tells anything."""
        return self.scale is None and _tells_nothing(self.selected, self.call.example)

    def harm(self) -> list[str]:
        """What the fit did to the X and y that it was handed."""
        return self.data.harm() if self.data else []

    def predict(self, block: Floats) -> Floats:
        """Like `predictions`, for any block."""
        assert self.fit is not None
        assert self.scale is not None
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return _predict(self.fit, self.call.example, self.scale, block)

    def on_scale(self, scale: str) -> "Answer":
        """The same answer, with its predictions on this scale if it offers that."""
        other = replace(self, scale=scale)
        found = _if_offered(partial(other.predict, self.call.example.test_block))
        return replace(other, predictions=found)


def answer(method: Method, call: Call, curves: bool, inference: bool) -> Answer:
    """Fit the method. Whatever goes wrong is raised as a `ModelselError`.

    Predictions show a nonlinear effect already, so it is probed for only if `curves` is set.
    P-values and intervals are noted if `inference` is.
    """
    example, data = call.example, Handed.of(call.example)
    with warnings.catch_warnings(action="always"), np.errstate(all="ignore"):
        fit, error, caught, result = method.attempt(data, shift=int(call.other_globals))
    if fit is None or result is None:
        assert error is not None
        if isinstance(error, MethodError) and error.__cause__:
            remedy = "Fix the method, or give the family= or design= that it is meant for."
            raise MethodError(error.cause, remedy) from error.__cause__
        raise error

    def names(attribute: str) -> frozenset[str] | None:
        found = _if_offered(lambda: getattr(fit, attribute))
        return None if found is None else frozenset(map(example.old_name, found))

    with _reading(method):
        if example.sparse and result.training and is_estimator(method.given):
            training = replace(result.training, feed=example.as_sparse)
            fit = method.read(result._replace(training=training), data)
        selected = names("selected")
        scale, predictions = _predictions(fit, example)
        numbers = _inference(fit) if inference else {}
        if selected is None or (scale is None and _tells_nothing(selected, example)):
            numbers |= _scores(fit, example)
        if selected is None and "scores" not in numbers:
            _ = fit.selected  # raises the error that says what to return
        nonlinear = names("nonlinear") if curves or predictions is None else None
    unsettled = next((str(w.message) for w in caught if _UNSETTLED.search(w.category.__name__)), "")
    return Answer(call, selected, nonlinear, scale, predictions, numbers, unsettled, fit, data)


@contextmanager
def _reading(method: Method) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
    except ModelselError:
        raise
    except Exception as error:
        raise method.unreadable(error) from error


def _predictions(fit: ReadFit, example: Example) -> tuple[str | None, Floats | None]:
    scales = SCALES[1:] if example.family.survival else SCALES
    for scale in scales if example.test_block.size else ():
        values = _if_offered(partial(_predict, fit, example, scale, example.test_block))
        if values is not None:
            return scale, values
    return None, None


def _predict(fit: ReadFit, example: Example, scale: str, block: Floats) -> Floats:
    """Values on the scale of y are in its standard deviations, and free of any change of units."""
    family, spread = example.family, float(example.source.response.std()) or 1.0
    if scale == "mean":
        return (fit.mean(block) - example.y_offset) / example.y_factor / spread
    if scale == "link":
        values = fit.link(block)
    else:
        points = {name: block[example.schema.position[name]] for name in example.numeric}
        values = sum(fit.effects(points).values(), np.zeros(block.shape[1]))
    if family.identity_link:
        values = values / example.y_factor / spread
    elif family.probabilities and example.y_factor < 0:  # the classes have changed places
        values = -values
    # A log hazard, like a sum of coefficients' effects, is defined only up to a constant.
    return np.asarray(values - values.mean(axis=0))


def _tells_nothing(selected: frozenset[str] | None, example: Example) -> bool:
    """Whether there is no selection, or it holds every variable, noise included."""
    if selected is None:
        return True
    return len(selected) == len(example.schema.names) and bool(example.source.design.noise)


def _scores(fit: ReadFit, example: Example) -> dict[str, Mapping[str, Any]]:
    """The scores, if there are any, relative to the largest."""
    if (scores := _if_offered(lambda: fit.scores)) is None:
        return {}
    largest = max((abs(x) for x in scores.values() if np.isfinite(x)), default=0) or 1
    return {"scores": {example.old_name(name): x / largest for name, x in scores.items()}}


def _inference(fit: ReadFit) -> dict[str, Mapping[str, Any]]:
    found = {
        "p-values": _if_offered(lambda: fit.pvalues),
        "intervals": _if_offered(lambda: fit.intervals),
    }
    return {kind: numbers for kind, numbers in found.items() if numbers is not None}


def _if_offered(question: Callable[[], T]) -> T | None:
    """None for a question that this kind of fit cannot answer; a broken fit still raises."""
    try:
        return question()
    except UnanswerableError:
        return None

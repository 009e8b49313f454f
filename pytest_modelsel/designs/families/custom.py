"""A response of the user's own."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import ArrayLike

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.families.base import BaseFamily
from pytest_modelsel.designs.source import brief, call
from pytest_modelsel.designs.user_code import run
from pytest_modelsel.errors import DesignError, UnanswerableError

_Function = Callable[[Floats], ArrayLike]

_TRIAL_ROWS = 2000


@dataclass(frozen=True)
class Family:
    """A distribution of the response, for ``ms.Design(..., family=...)``.

    With `draw` alone, selections and scores can be measured. The signal is the sum of the
    effects as they are written, without an intercept. The other functions are checked against
    the draws.

    Parameters
    ----------
    draw : callable
        ``draw(rng, signal)`` gives a number for each row, or a DataFrame with the columns
        ``time`` and ``event``.
    mean : callable, optional
        ``mean(signal)`` is the mean of y. Measures of prediction need it.
    variance : callable, optional
        ``variance(mean)`` is the variance of y. ``pmse`` needs it.
    link : callable, optional
        ``link(mean)`` is the signal. Measures of curves and coefficients need it.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> exponential = ms.Family(
    ...     draw=lambda rng, signal: rng.exponential(np.exp(signal)),
    ...     mean=np.exp,
    ...     variance=np.square,
    ...     link=np.log,
    ... )
    >>> design = ms.Design(ms.covariates.normal(3), {"x1": 0.5}, family=exponential)
    >>> bool(design.draw().y.min() > 0)
    True
    """

    draw: Callable[[Generator, Floats], Any]
    mean: _Function | None = None
    variance: _Function | None = None
    link: _Function | None = None

    def __post_init__(self) -> None:
        for name, function in vars(self).items():
            if not callable(function) and (function is not None or name == "draw"):
                raise DesignError(
                    f"A family's {name} must be a function, and is {function!r}.",
                    "Write, say, ms.Family(draw=lambda rng, signal: rng.poisson(np.exp(signal)), "
                    "mean=np.exp, variance=lambda mean: mean, link=np.log).",
                )

    def __repr__(self) -> str:
        given = (f"{name}={brief(f)}" for name, f in vars(self).items() if f is not None)
        return f"Family({', '.join(given)})"

    @property
    def source(self) -> str:
        """Code that makes this family again."""
        return call("ms.Family", **vars(self))


class CustomFamily(BaseFamily):
    """A user's `Family`, with what a trial on the design's own signal shows about it."""

    name = title = "custom"
    link_name = "link"
    allows_outputs, has_intercept = True, False

    def __init__(self, given: Family, signal: Floats) -> None:
        super().__init__(1 if signal.ndim == 1 else signal.shape[1])
        self._given = given
        signal = signal[np.arange(_TRIAL_ROWS) % len(signal)]
        trial = self._drawn(np.random.default_rng(0), signal)
        self.survival = isinstance(trial, pd.DataFrame) and set(trial) == {"time", "event"}
        self.whole_numbers = np.asarray(trial).dtype.kind in "biu"
        self.has_mean = given.mean is not None and not self.survival
        self.has_variance = self.has_mean and given.variance is not None
        self.has_link = given.link is not None
        response = self._response(trial, len(signal))
        if not np.array_equal(response, self.draw(np.random.default_rng(0), signal, math.nan)):
            raise DesignError(
                "The family's draw gave different values for the same seed.",
                "Draw everything from the rng that it is given.",
            )
        if self.survival:
            self.residual_name, self.has_unit = "martingale residual", True
        elif response.ndim == 1 and np.isin(response, (0, 1)).all():
            self.probabilities, self.classes, self.mean_range = True, 2, (0, 1)
        if self.has_mean:
            self._check_moments(signal, response.T)
            self._name_link(signal)

    @property
    def noise(self) -> float:
        return math.nan

    def draw(self, rng: Generator, signal: Floats, noise: float) -> Floats:
        return self._response(self._drawn(rng, signal), len(signal))

    def mean(self, signal: Floats) -> Floats:
        return self._apply("mean", "the mean of y", signal)

    def link(self, mean: Floats) -> Floats:
        return self._apply("link", "the link scale", mean)

    def variances(self, signal: Floats, noise: float) -> Floats:
        return self._apply("variance", "the variance of y", self.mean(signal))

    def _drawn(self, rng: Generator, signal: Floats) -> Any:
        return run("The family's draw(rng, signal)", self._given.draw, rng, signal.copy())

    def _response(self, y: Any, n: int) -> Floats:
        values = np.asarray(y[["time", "event"]] if self.survival else y)
        if values.shape[:1] != (n,) or values.ndim > 2:
            fault = f"shape {values.shape} for {n} rows"
        elif values.dtype.kind not in "biufO" or isinstance(values.flat[0], str):
            fault = "values that are not numbers"
        else:
            response: Floats = values.astype(float).T
            if not (fault := self.impossible(response)):
                return response
        raise DesignError(
            f"The family's draw gave {fault}.",
            "Return a finite number for each row, or a DataFrame with time and event.",
        )

    def _apply(self, name: str, meaning: str, values: Floats) -> Floats:
        function = getattr(self._given, name)
        if function is None:
            raise UnanswerableError(
                f"{meaning}, and the design's family has no {name}.",
                f"Give ms.Family(..., {name}=...), or use measures of selection and of scores.",
            )
        result = np.asarray(run(f"The family's {name}", function, np.array(values)), float)
        return result if result.ndim else np.full(np.shape(values), result)

    def _check_moments(self, signal: Floats, y: Floats) -> None:
        """Refuse a mean or a variance that the draws contradict beyond all chance."""
        mean = self.mean(signal)
        if mean.shape != y.shape or not np.isfinite(mean).all():
            _contradicted("mean(signal)", "a finite number for each value of y")
        errors = y - mean
        rounding = 1e-9 * (np.abs(y).max() or 1)
        if np.abs(errors).max() > rounding and any(
            abs(_z(errors * weight)) > 7 for weight in (1, np.sign(mean - np.median(mean)))
        ):
            _contradicted("mean(signal)", "the mean of what draw gives")
        if self.has_variance:
            # A sample's variance is mostly too small when the tails are heavy.
            excess = errors**2 - self.variances(signal, math.nan)
            if np.abs(excess).max() > rounding and not -20 < _z(excess) < 7:
                _contradicted("variance(mean)", "the variance of what draw gives")

    def _name_link(self, signal: Floats) -> None:
        if not self.has_link:
            return
        mean = self.mean(signal)
        with np.errstate(all="ignore"):
            # The median spares a link that loses its digits in the tails.
            if not np.median(np.abs(self.link(mean) - signal)) <= 1e-6 * (1 + np.abs(signal).max()):
                _contradicted("link(mean)", "the inverse of its mean(signal)")
            if self.probabilities:
                return
            if np.allclose(mean, signal):
                self.identity_link, self.link_name = True, "identity"
            elif np.allclose(mean, np.exp(signal)) and np.ptp(signal):
                self.log_link, self.link_name, self.mean_range = True, "log", (0, math.inf)

    def impossible(self, response: Floats) -> str:
        if self.log_link and np.isfinite(response).all():  # a positive mean allows negative values
            return "fractions" if self.whole_numbers and (response % 1).any() else ""
        return super().impossible(response)


def _z(values: Floats) -> float:
    """A sum in units of its standard error, if each term has mean 0."""
    return float(values.sum() / (math.sqrt(np.sum(values**2)) or 1))


def _contradicted(function: str, meant: str) -> None:
    raise DesignError(f"The family's {function} is not {meant}.", "Correct it, or leave it out.")

"""Errors of any distribution, in place of normal ones."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.distribution import SEED, Covariates
from pytest_modelsel.designs.source import brief
from pytest_modelsel.designs.user_code import run
from pytest_modelsel.errors import DesignError

#: Draws an error of mean 0 and variance 1 for each row of a block.
StandardErrors = Callable[[Generator, Floats], Floats]

_FORMS = "Give a distribution such as scipy.stats.t(3), or a function f(rng, X) -> draws of mean 0."
_NO_VARIANCE = (
    "Errors are scaled to the error variance. Use scipy.stats.t(3), or add outliers with observe=."
)


def standardised(errors: Any, covariates: Covariates, n: int) -> StandardErrors:
    """The ``errors`` of a design with `n` rows, on a scale on which their variance is 1."""
    if hasattr(errors, "rvs"):
        return _from_distribution(
            errors, errors.std, lambda rng, n: errors.rvs(size=n, random_state=rng)
        )
    if hasattr(errors, "standard_deviation"):  # SciPy's newer kind of distribution
        return _from_distribution(
            errors, errors.standard_deviation, lambda rng, n: errors.sample(n, rng=rng)
        )
    if not callable(errors):
        raise DesignError(f"errors cannot be {errors!r:.60}.", _FORMS)
    return _from_function(errors, covariates, n)


def _from_distribution(
    errors: Any, deviation: Callable[[], Any], sample: Callable[[Generator, int], Any]
) -> StandardErrors:
    try:
        mean, scale = float(errors.mean()), float(deviation())
    except TypeError as error:
        raise DesignError(
            f"errors={brief(errors)} has no single variance: {error}", _FORMS
        ) from error
    if not 0 < scale < math.inf:
        raise DesignError(f"errors={brief(errors)} has no finite variance.", _NO_VARIANCE)
    return lambda rng, block: (np.asarray(sample(rng, block.shape[1]), float) - mean) / scale


def _from_function(errors: Callable[..., Any], covariates: Covariates, n: int) -> StandardErrors:
    def draw(rng: Generator, block: Floats) -> Floats:
        X = covariates.schema.frame(block.copy())
        values = np.asarray(run("errors(rng, X)", errors, rng, X))
        if values.shape != (len(X),) or values.dtype.kind not in "biuf":
            raise DesignError(
                f"errors(rng, X) gave shape {values.shape} of {values.dtype} for {len(X)} rows.",
                "Return one number for each row of X.",
            )
        if not np.isfinite(values).all():
            raise DesignError("errors(rng, X) gave NaN or infinite values.", _FORMS)
        return values.astype(float)

    def sample(calls: int) -> Floats:
        rng, rows = np.random.default_rng(SEED), min(n, 10_000)
        return np.array([draw(rng, covariates.block(rng, rows)) for _ in range(calls)])

    # Many calls and not one long one, since the errors of one data set may be correlated.
    draws = sample(min(max(covariates.population_rows // n, 30), 1000))
    if not np.array_equal(draws[:1], sample(1)):
        raise DesignError(
            "errors(rng, X) gave different values for the same seed.",
            "Draw everything from the rng that it is given.",
        )
    scale = _scale(draws)
    return lambda rng, block: draw(rng, block) / scale


def _scale(draws: Floats) -> float:
    """The standard deviation of errors, from one row of draws for each data set."""
    squares, means = np.sort(draws**2, axis=None), draws.mean(axis=1)
    scale = math.sqrt(squares.mean())
    if not scale or squares[-10:].sum() > squares.sum() / 2 > 0:
        raise DesignError(
            "errors(rng, X) has no variance to scale: it is 0, or a few draws hold most of it.",
            _NO_VARIANCE,
        )
    if abs(means.mean()) > max(7 * means.std() / math.sqrt(len(means)), 0.01 * scale):
        raise DesignError(
            f"errors(rng, X) has a mean of about {means.mean():.3g}, and not 0.",
            "Subtract the mean of its distribution.",
        )
    return scale

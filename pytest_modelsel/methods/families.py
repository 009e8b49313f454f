"""What each value of the option `family` means."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from pytest_modelsel.arguments import one_of
from pytest_modelsel.arrays import Floats
from pytest_modelsel.methods.fitter import Fitter
from pytest_modelsel.methods.inputs import read_binary, read_counts, read_numbers, read_survival
from pytest_modelsel.methods.least_squares import LeastSquares
from pytest_modelsel.methods.likelihoods import Binomial, Cox, Poisson
from pytest_modelsel.methods.maximum_likelihood import MaximumLikelihood


@dataclass(frozen=True)
class Regression:
    """How one kind of response is checked, fitted and predicted."""

    read: Callable[[Any], Floats]
    fitter: Callable[[Floats], Fitter]
    prediction: Callable[[Floats], Floats]  # from the linear predictor
    has_f_test: bool = False


REGRESSIONS = {
    "gaussian": Regression(read_numbers, LeastSquares, np.asarray, has_f_test=True),
    "binomial": Regression(read_binary, partial(MaximumLikelihood, Binomial), special.expit),
    "poisson": Regression(read_counts, partial(MaximumLikelihood, Poisson), np.exp),
    # A Cox model has no mean, and predicts the log relative hazard.
    "cox": Regression(read_survival, partial(MaximumLikelihood, Cox), np.asarray),
}


def regression_for(family: str) -> Regression:
    """The regression of a family that the user named."""
    return REGRESSIONS[one_of("family", family, REGRESSIONS)]

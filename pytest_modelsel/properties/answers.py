"""Fitting a method to a sample, and noting all that can be compared."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.designs.distribution import Covariates
from pytest_modelsel.errors import MethodError, ModelselError, UnanswerableError
from pytest_modelsel.fits.method import Method
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.properties.cases import Sample

_UNSETTLED = re.compile("Convergence|Separation")


@dataclass(frozen=True, eq=False)
class Answer:
    """What one fit says.

    `predictions` are for the sample's test rows, in units of the response's spread, so that they
    do not change with the units of y. `predict` gives the same for any block. `unsettled` is the
    fit's own warning that it did not converge.
    """

    sample: Sample
    selected: frozenset[str]
    nonlinear: frozenset[str] | None
    predictions: Floats | None
    predict: Callable[[Floats], Floats] | None
    unsettled: Warning | None
    overwritten: list[str]


@dataclass(frozen=True, eq=False)
class _Watched(Dataset):
    """A data set that keeps hold of the X and y that it hands to the method."""

    sample: Sample
    handed: dict[str, Any] = field(default_factory=dict)

    def new_X(self) -> pd.DataFrame:
        X = self.sample.X()
        self.handed.setdefault("X", X)
        return X

    def new_y(self) -> Any:
        y = self.sample.y()
        self.handed.setdefault("y", y)
        return y


def answer(method: Method, sample: Sample, other_globals: bool) -> Answer:
    """Fit the method. Whatever goes wrong is raised as a `ModelselError`.

    The global random generators start alike for every fit, unless `other_globals` is set.
    """
    data = _watched(sample)
    with warnings.catch_warnings(action="always"), np.errstate(all="ignore"):
        fit, error, caught, _ = method.attempt(data, shift=int(other_globals))
    if fit is None:
        assert error is not None
        if isinstance(error, MethodError) and error.__cause__:
            remedy = "Fix the method, or give check() the family= or design= that it is meant for."
            raise MethodError(error.cause, remedy) from error.__cause__
        raise error
    unsettled = [w.message for w in caught if _UNSETTLED.search(w.category.__name__)]
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            predict, predictions = _predictions(fit, sample)
            return Answer(
                sample,
                fit.selected,
                # Predictions show a bend already, and probing for it would cost as much again.
                _if_offered(lambda: fit.nonlinear) if predictions is None else None,
                predictions,
                predict,
                next((message for message in unsettled if isinstance(message, Warning)), None),
                _overwritten(data),
            )
    except ModelselError:
        raise
    except Exception as error:
        raise method.unreadable(error) from error


def _watched(sample: Sample) -> _Watched:
    """The sample as a data set of a design without effects, since only its columns matter."""
    source, block = sample.source, sample.block
    rows = Covariates(
        "sample", sample.schema, lambda rng, n: block[:, rng.integers(sample.n, size=n)]
    )
    arguments = dict(source.design.family_arguments)
    if source.design.truth.family.sets_noise:  # tolerances must follow a change in the units of y
        change = float(sample.response.var() / (source.response.var() or 1.0))
        arguments["error_variance"] = source.design.error_variance * change
    design = Design(rows, n=sample.n, **arguments)
    signal = np.zeros(sample.n)
    return _Watched(design, source.seed, source.replication, block, sample.response, signal, sample)


def _overwritten(data: _Watched) -> list[str]:
    """What the method did to the X and y that it was handed."""
    found = []
    for label, fresh in (("X", data.sample.X()), ("y", data.sample.y())):
        used = data.handed[label]
        if not used.index.equals(fresh.index):
            found.append(f"the index of {label} was changed")
        elif isinstance(fresh, pd.Series):
            found += ["y was overwritten"] * (not used.equals(fresh))
            found += ["y was renamed"] * (used.name != fresh.name)
        else:
            # A lifelines model is handed the response as further columns of X.
            names = [
                name for name in used if name in fresh or not str(name).startswith("modelsel_")
            ]
            found += [f"{name} was added to {label}" for name in names if name not in fresh]
            found += [f"{name} was dropped from {label}" for name in fresh if name not in names]
            kept = [name for name in names if name in fresh]
            found += [
                f"{name} was overwritten" for name in kept if not used[name].equals(fresh[name])
            ]
            if kept != [name for name in fresh if name in kept]:
                found.append(f"the columns of {label} were reordered")
    return found


def _predictions(
    fit: ReadFit, sample: Sample
) -> tuple[Callable[[Floats], Floats], Floats] | tuple[None, None]:
    """The first kind of prediction that the fit offers."""
    schema, spread = sample.schema, float(sample.response.std()) or 1.0
    family = sample.source.design.truth.family
    link_unit = spread if family.identity_link else 1.0

    def mean(block: Floats) -> Floats:
        return fit.predict(schema.frame(block.copy())) / spread

    def link(block: Floats) -> Floats:
        return fit.linear_predictor(schema.frame(block.copy())) / link_unit

    def effects(block: Floats) -> Floats:
        points = {name: block[schema.position[name]] for name in sample.numeric}
        return sum(fit.effects(points).values(), np.zeros(block.shape[1])) / link_unit

    def centred(predict: Callable[[Floats], Floats], block: Floats) -> Floats:
        values = predict(block)
        return values - float(values.mean())

    # A log hazard, like a sum of coefficients' effects, is defined only up to a constant.
    kinds: list[Callable[[Floats], Floats]] = [mean, link, partial(centred, effects)]
    if family.survival:
        kinds[:2] = [partial(centred, link)]
    for predict in kinds:
        if (values := _if_offered(partial(predict, sample.test_block))) is not None:
            return predict, values
    return None, None


def _if_offered(question: Callable[[], Any]) -> Any:
    """None for a question that this kind of fit cannot answer; a broken fit still raises."""
    try:
        return question()
    except UnanswerableError:
        return None

"""Giving a method weights for its rows."""

import inspect
from functools import partial
from typing import Any

import numpy as np

from pytest_modelsel.arrays import Indices
from pytest_modelsel.errors import InputError, listing
from pytest_modelsel.fits.adapters.functions import last_step, prepared
from pytest_modelsel.fits.fresh import copied, is_estimator, pipeline_steps
from pytest_modelsel.fits.method import DatasetMethod, label
from pytest_modelsel.fits.signatures import parameters
from pytest_modelsel.properties.answers import Answer

_KEYWORD = "sample_weight"

_OWN_FUNCTION = "Give a function f(X, y, sample_weight=None) that passes the weights on."


def with_weights(method: Any, weights: Indices) -> Any:
    """A method that takes X and y alone, and uses these weights."""
    if not is_estimator(method):
        return partial(method, **{_KEYWORD: weights.copy()})
    estimator = copied(method)
    estimator.fit = partial(estimator.fit, **{key: weights.copy() for key in _keywords(method)})
    return estimator


def needs_weights(method: Any) -> bool:
    """Whether a function cannot be called without weights."""
    if is_estimator(method) or not callable(method) or _KEYWORD not in parameters(method):
        return False
    return inspect.signature(method).parameters[_KEYWORD].default is inspect.Parameter.empty


def require_weights(method: Any) -> None:
    """Refuse a method that has no parameter for weights."""
    if is_estimator(method):
        takes = bool(_keywords(method))
    else:
        takes = not isinstance(method, DatasetMethod) and _KEYWORD in parameters(method)
    if not takes:
        raise InputError(
            f"{label(method)} takes no {_KEYWORD}, so weights_as_rows cannot be checked.",
            _OWN_FUNCTION,
        )


def refuse_unweighted_steps(method: Any, repeated: Answer, weighted: Answer) -> None:
    """Refuse a pipeline whose fits differ before its last step, if a step there got no weights."""
    steps = pipeline_steps(method)[:-1]
    names = [label(step) for _, step in steps if is_estimator(step) and not _keywords(step)]
    if not (names and repeated.fit and weighted.fit):
        return
    rows = repeated.call.example.X()
    a, b = (prepared(last_step(fit.model)[0], rows.copy()) for fit in (repeated.fit, weighted.fit))
    a, b = (np.asarray(x.toarray() if hasattr(x, "toarray") else x, float) for x in (a, b))
    if a.shape != b.shape or not np.allclose(a, b, equal_nan=True):
        raise InputError(
            f"weights_as_rows cannot be checked: the pipeline learns from the rows in a step that "
            f"takes no {_KEYWORD}: {listing(names)}.",
            f"Check the last step alone. Or: {_OWN_FUNCTION}",
        )


def _keywords(estimator: Any) -> list[str]:
    """The keywords of `fit` by which the weights reach every part that takes them."""
    if not is_estimator(estimator):
        return []
    if steps := pipeline_steps(estimator):
        every = [f"{name}__{key}" for name, step in steps for key in _keywords(step)]
        return every if _keywords(steps[-1][1]) else []
    if _KEYWORD in parameters(estimator.fit):
        return [_KEYWORD]
    # A search, a selector or a transformer of y passes unknown keywords to the model inside it.
    kinds = [each.kind for each in inspect.signature(estimator.fit).parameters.values()]
    if inspect.Parameter.VAR_KEYWORD not in kinds:
        return []
    inner = [getattr(estimator, name, None) for name in ("estimator", "regressor")]
    return next((found for found in map(_keywords, inner) if found), [])

"""Calling a prediction function, and checking what comes back."""

import math
import warnings
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.errors import FitError, MethodError, UnanswerableError, interrupts, listing
from pytest_modelsel.fits.statement import STATE_PREDICTIONS, Predictor
from pytest_modelsel.risk_sets import RiskSets


class ScaleError(UnanswerableError):
    """The fit does not show the design's link scale."""


def predictions(predictor: Predictor, block: Floats, data: Dataset) -> Floats:
    """A finite number for each row and output. The predictor may overwrite the block."""
    rows, outputs = block.shape[1], data.design.outputs
    values = _finite_values(predictor, block, data)
    if values.shape[1] != outputs:
        raise _wrong_shape(predictor, f"shape {values.shape}", rows, outputs)
    return values if outputs > 1 else values.reshape(rows)


def combined(predictor: Predictor, block: Floats, data: Dataset, linked: bool = False) -> Floats:
    """One number for each row, which moves if any column of the predictions moves.

    With `linked`, they are means, and are first taken to the link scale.
    """
    if linked:
        values = predictions(predictor, block, data)
        require_mean(predictor, values, data)
        values = link_of_outputs(values, data)
        if (
            data.design.truth.family.probabilities
        ):  # a class that the training rows lack has no curve
            values = values[:, np.unique(data.response).astype(int)]
    else:
        values = _finite_values(predictor, block, data)
    if values.shape[1] > 1 and data.design.truth.family.classes:
        values = values[:, 1:] - values[:, :1]  # a shift of every class changes nothing
    # With unrelated weights, the effects on several outputs do not cancel.
    weights = 1 + np.sin(np.arange(values.shape[1])) / 3
    return np.asarray(values @ weights)


def link_of_outputs(means: Floats, data: Dataset) -> Floats:
    """The link of several outputs' means. A tree's exact 0 counts as half an observation."""
    return data.design.truth.family.link(np.where(means == 0, 0.5 / data.design.n, means))


def _finite_values(predictor: Predictor, block: Floats, data: Dataset) -> Floats:
    rows = block.shape[1]
    try:
        # These rows are ours, so a warning about them is not the user's.
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            returned: Any = predictor.call(data.frame(block))
    except Exception as error:
        if interrupts(error):
            raise
        cause = f"{predictor.name} raised {type(error).__name__}: {error}"
        _refuse_missing(cause, block, data)
        if outside := _outside(block, data):
            raise FitError(
                f"{cause}\nIt was given values that the training rows lack, in {outside}.",
                "If the model refuses to extrapolate, pass clip=True to pull the test rows into "
                "the training range.",
            ) from error
        raise FitError(cause, f"Fix it, or {STATE_PREDICTIONS}") from error
    try:
        values = _in_order(_outputs_in_order(returned, data), rows)
    except (TypeError, ValueError):
        values = np.empty(())
    if values.shape[:1] != (rows,) or values.ndim > 2:
        got = f"shape {values.shape}" if values.ndim else f"a {type(returned).__name__}"
        raise _wrong_shape(predictor, got, rows, data.design.outputs)
    values = values.reshape(rows, -1)
    if not math.isfinite(values.sum()):
        failed = ~np.isfinite(values).all(axis=1)
        cause = (
            f"{predictor.name} gave NaN or infinite predictions for {failed.sum()} of {rows} rows."
        )
        if np.isnan(block[:, failed]).any(axis=0).all():
            _refuse_missing(cause, block, data)
        raise MethodError(
            cause,
            "Fix the method, or claim a limit for ms.failures"
            + (
                "; clip=True pulls test rows into the training range."
                if _outside(block, data)
                else "."
            ),
        )
    return values


def _wrong_shape(predictor: Predictor, got: str, rows: int, outputs: int) -> FitError:
    wanted = "one number" if outputs == 1 else f"{outputs} numbers, one for each output or class,"
    return FitError(
        f"{predictor.name} returned {got} for {rows} rows.",
        f"Return {wanted} for each row of the DataFrame that it is given.",
    )


def _refuse_missing(cause: str, block: Floats, data: Dataset) -> None:
    if data.design.observed and np.isnan(block).any():
        raise UnanswerableError(
            f"predictions for rows with missing values, and {cause}",
            "Start a Pipeline with an imputer, or fill them in ms.Fit(predict=...).",
        )


def _outputs_in_order(returned: Any, data: Dataset) -> Any:
    """Columns that are labelled with the outputs of y, or with its classes, follow the labels."""
    if not isinstance(returned, pd.DataFrame) or data.design.outputs == 1:
        return returned
    y = data.design.truth.family.y(data.response)
    labels = list(y.columns if y.ndim > 1 else range(data.design.outputs))
    return returned[labels] if set(returned.columns) == set(labels) else returned


def _in_order(returned: Any, rows: int) -> Floats:
    """The numbers in what was returned; those labelled with the rows' index follow the labels."""
    if not isinstance(returned, pd.Series | pd.DataFrame):
        return np.array(returned, dtype=float)
    values, index = returned.to_numpy(dtype=float, copy=True, na_value=np.nan), returned.index
    if index.dtype.kind in "iu" and not index.is_monotonic_increasing:
        order = index.argsort()
        if np.array_equal(index[order], np.arange(rows)):
            return values[order]
    return values


def require_mean(predictor: Predictor, values: Floats, data: Dataset) -> None:
    """Refuse predictions that no mean of this response could equal."""
    family = data.design.truth.family
    low, high = family.mean_range
    if family.identity_link or low <= values.min() <= values.max() <= high + 1e-6 * abs(high):
        return
    raise ScaleError(
        f"the mean of y, but {predictor.name} gives values from {values.min():.3g} to "
        f"{values.max():.3g}, which cannot be means of {family.a_response}.",
        "If they are on the link scale, return ms.Fit(linear_predictor=model.predict). "
        "If they are means, clip them in ms.Fit(predict=...).",
    )


def refuse_labels(predictor: Predictor, fitted: Floats) -> None:
    """Refuse class labels where the mean of a response with classes is due."""
    if (fitted == fitted.round()).all():
        raise FitError(
            f"{predictor.name} gives class labels, which hide most of what a model does.",
            "Return ms.Fit(predict=lambda X: model.predict_proba(X)[:, 1]), or "
            "ms.Fit(linear_predictor=model.decision_function).",
        )


def refuse_log_means(predictor: Predictor, fitted: Floats, y: Floats) -> None:
    """Refuse predictions for the training rows that are the logarithms of means."""
    if not 0 <= fitted.min() <= fitted.max() < min(y.mean(), 100):
        return
    raised = np.exp(fitted)
    has_the_mean = math.isclose(raised.mean(), y.mean(), rel_tol=0.1)
    if has_the_mean and np.abs(y - raised).sum() < 0.75 * np.abs(y - fitted).sum():
        raise ScaleError(
            f"the mean of y, but {predictor.name} seems to give its logarithm: about "
            f"{fitted.mean():.3g}, where y is about {y.mean():.3g}.",
            "If so, return ms.Fit(linear_predictor=model.predict), and else ms.Fit(predict=...).",
        )


def rises_with_hazard(predictor: Predictor, data: Dataset) -> bool:
    """Whether Cox's score on the training rows is not negative, as it is for a model of time."""
    sets = RiskSets(*data.response)
    values = predictions(predictor, completed(data.block).copy(), data)[sets.order]
    values -= values[0]
    mean_at_risk = sets.totals(values) / (sets.last_at_risk + 1)
    return bool((values[sets.events] - mean_at_risk).sum() >= 0)


def completed(block: Floats) -> Floats:
    """The block, with each missing value replaced by one that the variable has in another row."""
    if not math.isnan(block.sum()):
        return block
    block, missing = block.copy(), np.isnan(block)
    for j in np.flatnonzero(missing.any(axis=1)):
        present = block[j, ~missing[j]]
        block[j, missing[j]] = np.resize(present, missing[j].sum()) if len(present) else 0
    return block


def clipped(block: Floats, data: Dataset) -> Floats:
    """A copy within the training range."""
    return np.array([clipped_column(j, x, data) for j, x in enumerate(block)])


def clipped_column(j: int, x: Floats, data: Dataset) -> Floats:
    """One column's values within its training range; unseen levels become the commonest one."""
    (seen,), schema = completed(data.block[j : j + 1]), data.design.schema
    if schema.names[j] in schema.levels:
        return np.where(np.isin(x, seen) | np.isnan(x), x, np.bincount(seen.astype(int)).argmax())
    inside: Floats = x.clip(seen.min(), seen.max())
    return inside


def _outside(block: Floats, data: Dataset) -> str:
    moved = np.abs(clipped(block, data) - block) > 0
    return listing(data.design.schema.at(moved.sum(axis=1) > 0), most=5)

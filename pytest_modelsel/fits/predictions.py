"""Calling a prediction function, and checking what comes back."""

import math
import warnings
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.dataset import Dataset
from pytest_modelsel.designs.families import expit
from pytest_modelsel.errors import FitError, MethodError, UnanswerableError, interrupts, listing
from pytest_modelsel.fits.account import SAY_IT_YOURSELF, Predictor


class ScaleError(UnanswerableError):
    """Predictions that cannot be the mean of this response, and so have no link scale."""


def predictions(predictor: Predictor, block: Floats, data: Dataset) -> Floats:
    """One finite number for each row of a block, which the predictor may overwrite."""
    rows = block.shape[1]
    try:
        # These rows are ours, so a warning about them is not the user's.
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            returned: Any = predictor.call(data.design.schema.frame(block))
    except Exception as error:
        if interrupts(error):
            raise
        cause = f"{predictor.name} raised {type(error).__name__}: {error}"
        if outside := _outside(block, data):
            raise FitError(
                f"{cause}\nIt was given values that the training rows lack, in {outside}.",
                "If the model refuses to extrapolate, pass clip=True to pull the test rows into "
                "the training range.",
            ) from error
        raise FitError(cause, f"Mend it, or {SAY_IT_YOURSELF}") from error
    try:
        values = _in_order(returned, rows)
    except (TypeError, ValueError):
        values = np.empty(())
    if values.shape not in ((rows,), (rows, 1)):
        got = f"shape {values.shape}" if values.ndim else f"a {type(returned).__name__}"
        raise FitError(
            f"{predictor.name} returned {got} for {rows} rows.",
            "Return one number for each row of the DataFrame that it is given.",
        )
    if not math.isfinite(values.sum()):
        outside = _outside(block, data)
        raise MethodError(
            f"{predictor.name} gave NaN or infinite predictions for "
            f"{np.sum(~np.isfinite(values))} of {rows} rows.",
            "Mend the method, or claim a limit for ms.failures"
            + ("; clip=True pulls test rows into the training range." if outside else "."),
        )
    return values.reshape(rows)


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
    family = data.design.family
    if family != "gaussian" and (values.min() < 0 or (family == "binomial" and values.max() > 1)):
        raise ScaleError(
            f"the mean of y, but {predictor.name} gives values from {values.min():.3g} to "
            f"{values.max():.3g}, which cannot be means of a {family} response.",
            "If they are on the link scale, return ms.Fit(linear_predictor=model.predict). "
            "If they are means, clip them in ms.Fit(predict=...).",
        )


def refuse_labels(predictor: Predictor, mean: Floats, data: Dataset) -> None:
    """Refuse class labels where probabilities are due."""
    if data.design.family != "binomial" or predictor.name.endswith("predict_proba"):
        return
    if ((mean == 0) | (mean == 1)).all():
        raise FitError(
            f"{predictor.name} gives class labels, which hide most of what a model does.",
            "Return ms.Fit(predict=lambda X: model.predict_proba(X)[:, 1]), or "
            "ms.Fit(linear_predictor=model.decision_function).",
        )


def refuse_misfit(predictor: Predictor, values: Floats, on_link: bool, data: Dataset) -> None:
    """Refuse a model that predicts its own training rows far worse than a constant does."""
    family, y = data.design.truth.family, data.response
    if family.name == "cox":
        misfit = _partial_likelihood(values, y) < _partial_likelihood(0 * values, y) - 1
    elif family.name == "binomial":
        mean = expit(values) if on_link else values
        one_sided = mean.mean() < y.mean() / 10 or 1 - mean.mean() < (1 - y.mean()) / 10
        misfit = bool(one_sided or np.mean((y - mean) ** 2) > 0.45)
    else:
        logged = on_link and family.name == "poisson"
        errors = np.abs(y - (np.exp(values.clip(max=300)) if logged else values))
        spread = np.abs(y - y.mean())
        # The median spares a model that was fitted on some of the rows and is wild on the rest.
        misfit = bool(
            errors @ errors > 2 * (spread @ spread) > 0
            and np.median(errors) > math.sqrt(2) * np.median(spread)
        )
    if misfit:
        raise FitError(
            f"{predictor.name} predicts its own training rows far worse than a constant, so it "
            "was probably fitted on transformed data.",
            f"Put the transformation in a Pipeline, or {SAY_IT_YOURSELF}",
        )


def clipped(block: Floats, data: Dataset) -> Floats:
    """A copy within the training range."""
    return np.array([clipped_column(j, x, data) for j, x in enumerate(block)])


def clipped_column(j: int, x: Floats, data: Dataset) -> Floats:
    """One column's values within its training range; unseen levels become the commonest one."""
    seen, schema = data.block[j], data.design.schema
    if schema.names[j] in schema.levels:
        return np.where(np.isin(x, seen), x, np.bincount(seen.astype(int)).argmax())
    inside: Floats = x.clip(seen.min(), seen.max())
    return inside


def _outside(block: Floats, data: Dataset) -> str:
    return listing(data.design.schema.at((clipped(block, data) != block).any(axis=1)), most=5)


def _partial_likelihood(log_hazard: Floats, response: Floats) -> float:
    """Cox's log partial likelihood, for each event."""
    order = np.argsort(-response[0])
    terms = log_hazard[order] - np.logaddexp.accumulate(log_hazard[order])
    return float(terms @ response[1, order]) / max(float(response[1].sum()), 1)

"""A fitted R model: read if predict() gives back its own fitted values from the raw rows.

Each of its training rows, as a fitted value with a response, must be found among the rows of the
data set. So any subset or resample of rows will do, and no change to a value.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.errors import FitError
from pytest_modelsel.fits.r import session
from pytest_modelsel.fits.r.result import RResult
from pytest_modelsel.fits.rows import find_rows
from pytest_modelsel.fits.statement import Predictor, Statement

#: Values are the same if they differ by less than this share of their range.
_TOLERANCE = 1e-7

_REPEATED_ROWS = 3

_GLMNET = ("cv.glmnet", "cv.relaxed", "elnet", "lognet", "fishnet", "coxnet", "glmnetfit")


class Account(NamedTuple):
    """What a model says of itself; models.R describes the parts."""

    scale: str
    extra_term: str
    fitted: Floats | None
    response: Floats | None
    rows: Indices
    candidates: list[Any]
    mean: Any
    classes: Floats
    has_inference: bool

    @classmethod
    def of(cls, result: RResult) -> "Account":
        """Ask R."""
        scale, extra, fitted, y, rows, candidates, mean, classes, inference = session.call(
            "account", result.in_r
        )
        fitted, y = (None if session.is_null(one) else session.matrix(one) for one in (fitted, y))
        mean = None if session.is_null(mean) else mean
        labels = session.numbers(classes)
        rows = np.nan_to_num(session.numbers(rows)).astype(np.intp) - 1
        return cls(
            scale[0], extra[0], fitted, y, rows, list(candidates), mean, labels, inference[0]
        )


def read(result: RResult, kind: str, data: Dataset) -> Statement:
    """The predictions, p-values and intervals of a model of this class."""
    account, family = Account.of(result), data.design.truth.family
    proven = _proven_function(account, result, kind, data)

    def predictor(function: Any, convert: Callable[[Floats], Floats] = np.asarray) -> Predictor:
        def call(X: pd.DataFrame) -> Floats:
            return convert(_predictions(result, function, data.to_block(X), data))

        return Predictor(f"R's predict() for {kind}", call)

    def to_mean(values: Floats) -> Floats:
        if values.shape[1] == 1 or family.classes is None:
            return values
        return _from_probabilities(values, account.classes, kind, data)

    is_linear = account.scale not in ("mean", "unknown")
    roles: dict[str, Any] = {}
    if is_linear:
        roles["link" if account.scale == family.link_name else "margin"] = predictor(proven)
        if account.mean is not None:
            roles["mean"] = predictor(account.mean, to_mean)
    elif family.identity_link or (account.scale == "mean" and not family.survival):
        roles["mean"] = predictor(proven, to_mean)
    else:
        roles["output"] = predictor(proven)
    if account.has_inference:
        table = cache(lambda: session.matrix(session.call("inference", result.in_r)).tolist())
        columns = data.columns
        roles["pvalues"] = lambda: {columns[int(j) - 1]: p for j, p, *_ in table()}
        roles["intervals"] = lambda: {
            columns[int(j) - 1]: (low, high) for j, _, is_line, low, high in table() if is_line
        }
    return Statement(
        f"an R model of class {kind}",
        is_probability=is_linear and account.scale != "identity",
        is_risk=family.survival,
        **roles,
    )


def _proven_function(account: Account, result: RResult, kind: str, data: Dataset) -> Any:
    """The candidate that gives back the model's fitted values."""

    def refusal(why: str) -> FitError:
        return FitError(f"The R model of class {kind} {why}", _remedy(kind, data))

    if account.extra_term:
        raise refusal(
            f"has {account.extra_term}, so its predictions from X are not the whole model."
        )
    if account.fitted is None:
        raise refusal("has no fitted values with which its predictions could be checked.")
    if account.response is None or len(account.response) != len(account.fitted):
        raise refusal("does not say which response it was fitted to.")
    response = _matched(account.response.T, np.atleast_2d(data.response))
    if response is None or not all(np.isin(*pair).all() for pair in zip(*response, strict=True)):
        raise refusal("was fitted to another response than y.")

    # In reverse order and with a few more rows, so that whatever the model takes from elsewhere
    # than the row itself does not fit.
    block, n = data.block, data.block.shape[1]
    rows = np.hstack([block[:, ::-1], block[:, :_REPEATED_ROWS]])
    problems = []
    for candidate in account.candidates:
        try:
            ours = _predictions(result, candidate, rows, data)[n - 1 :: -1]
        except session.RError as error:
            problems.append(f"cannot predict from the raw columns of X. {error}")
            continue
        if fitted := _matched(account.fitted.T, ours.T):
            seen, raw = (np.vstack(pair) for pair in zip(fitted, response, strict=True))
            if find_rows(seen, raw, [account.rows]) is not None:
                return candidate
        problems.append(
            "misses its own fitted values when it predicts from the raw columns of X. Its columns "
            "or its response were changed before the fit, or its formula names X itself."
        )
    raise refusal(problems[0])


def _predictions(result: RResult, function: Any, block: Floats, data: Dataset) -> Floats:
    return session.matrix(
        session.call("model_prediction", result.in_r, function, block[data.order])
    )


def _matched(seen: Floats, raw: Floats) -> tuple[Floats, Floats] | None:
    """Both blocks, with whole numbers for their values: the same for those that nearly agree."""
    if len(seen) != len(raw):
        return None
    both = np.hstack([seen, raw])
    for values in both:
        order = np.flatnonzero(np.isfinite(values))
        order = order[values[order].argsort()]
        if len(rising := values[order]):
            room = _TOLERANCE * (rising[-1] - rising[0]) + 1e-12 * np.abs(rising).max()
            values[order] = np.cumsum(np.diff(rising, prepend=rising[0]) > room)
    return both[:, : seen.shape[1]], both[:, seen.shape[1] :]


def _from_probabilities(probabilities: Floats, classes: Floats, kind: str, data: Dataset) -> Floats:
    known = np.isin(classes, data.response).all()
    if len(classes) != probabilities.shape[1] or not known:
        raise session.RError(f"The columns of what {kind} predicts are not classes of y.")
    if data.design.outputs == 1:
        return probabilities @ classes
    return np.asarray(probabilities @ np.eye(data.design.outputs)[classes.astype(int)])


def _remedy(kind: str, data: Dataset) -> str:
    family = data.design.truth.family
    rows = "prepare(X)"
    if kind in _GLMNET:
        rows = "model.matrix(~ ., X)[, -1]" if data.design.schema.levels else "as.matrix(X)"
    if family.survival:
        keyword, scale, meaning = "linear_predictor", "", "the log hazard"
    else:
        scale = "" if family.identity_link else ', type = "response"'
        keyword, meaning = "predict", "the mean of y"
    return (
        "Say how it predicts from the raw columns, or what it selected:\n"
        f"    ms.R(code, {keyword}='function(model, X) predict(model, {rows}{scale})')"
        f"  # {meaning}\n"
        "    ms.R(code, selected='function(model) ...')"
    )

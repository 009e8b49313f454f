"""A fitted R model: read if predict() gives back its own fitted values from the raw rows.

Each of its training rows, as a fitted value with a response, must be found among the rows of the
data set. So any subset or resample of rows will do, and no change to a value.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.errors import FitError
from pytest_modelsel.fits.probing.predictions import completed
from pytest_modelsel.fits.r import session
from pytest_modelsel.fits.r.columns import values_of
from pytest_modelsel.fits.r.result import RResult
from pytest_modelsel.fits.rows import find_rows
from pytest_modelsel.fits.statement import Predictor, Statement

#: Values are the same if they differ by less than this share of their range.
_TOLERANCE = 1e-7

_REPEATED_ROWS = 3

_GLMNET = ("cv.glmnet", "cv.relaxed", "elnet", "lognet", "fishnet", "coxnet", "glmnetfit")


#: From a block in the column order of X to a matrix, with a row for each of the block's rows.
_Function = Callable[[Floats], Floats]


class Account(NamedTuple):
    """What a model says of itself; models.R describes the parts."""

    scale: str
    extra_term: str
    fitted: Floats | None
    response: Floats | None
    classes: Floats | None
    has_inference: bool
    arithmetic: _Function | None
    candidates: list[_Function]
    mean: _Function | None

    @classmethod
    def of(cls, result: RResult) -> "Account":
        """Ask R."""
        (scale, extra_term, inference), *arrays, parts, candidates, mean = session.call(
            "account", result.in_r
        )
        fitted, y, classes = (None if session.is_null(a) else session.matrix(a) for a in arrays)

        def function(in_r: Any) -> _Function:
            return lambda X: session.matrix(session.call("model_prediction", result.in_r, in_r, X))

        functions = (
            None if session.is_null(parts) else _arithmetic(*parts),
            list(map(function, candidates)),
            None if session.is_null(mean) else function(mean),
        )
        return cls(scale, extra_term, fitted, y, classes, inference == "TRUE", *functions)


def read(result: RResult, data: Dataset) -> Statement:
    """The predictions, p-values and intervals of a model."""
    account, family, kind = Account.of(result), data.design.truth.family, result.returned.kind
    # In reverse order and with a few more rows, so that whatever the model takes from elsewhere
    # than the row itself does not fit.
    block = data.block[data.order]
    rows = np.hstack([block[:, ::-1], completed(block)[:, :_REPEATED_ROWS]])
    candidate, values = _proven_function(account, result, data, rows)
    proven = _row_by_row(candidate, rows, values)
    mean = account.mean and _row_by_row(account.mean, rows)

    def predictor(function: _Function, convert: _Function = np.asarray) -> Predictor:
        name = f"R's predict() for {kind}"
        return Predictor(name, lambda X: convert(function(values_of(X, data))))

    def to_mean(values: Floats) -> Floats:
        if values.shape[1] == 1 or (family.classes is None and data.design.outputs > 1):
            return values
        return _from_probabilities(values, account.classes, kind, data)

    is_linear = account.scale not in ("mean", "unknown", "unknown link")
    roles: dict[str, Any] = {}
    if is_linear:
        roles["link" if account.scale == family.link_name else "margin"] = predictor(proven)
        if "link" in roles and account.scale in ("identity", "log", "logit"):
            roles["mean"] = predictor(proven, family.mean)
        elif mean:
            roles["mean"] = predictor(mean, to_mean)
    elif (account.scale == "unknown" and family.identity_link) or (
        account.scale == "mean" and not family.survival
    ):
        roles["mean"] = predictor(proven, to_mean)
    else:
        roles["output"] = predictor(proven)
    if account.has_inference:
        table = cache(
            lambda: session.numbers(session.call("inference", result.in_r)).reshape(-1, 5)
        )
        names = data.columns
        roles["pvalues"] = lambda: {names[int(j) - 1]: p for j, p, *_ in table().tolist()}
        roles["intervals"] = lambda: {
            names[int(j) - 1]: (low, high) for j, _, line, low, high in table().tolist() if line
        }
    return Statement(
        f"an R model of class {kind}",
        is_probability=is_linear and account.scale != "identity",
        is_risk=family.survival,
        **roles,
    )


def _proven_function(
    account: Account, result: RResult, data: Dataset, rows: Floats
) -> tuple[_Function, Floats]:
    """The first candidate that gives back the model's fitted values, and its values for `rows`."""
    kind, fitted, response = result.returned.kind, account.fitted, account.response

    def refusal(why: str) -> FitError:
        return FitError(f"The R model of class {kind} {why}", _remedy(kind, data))

    if account.extra_term:
        raise refusal(f"has {account.extra_term}, so its predictions are not the whole model.")
    if fitted is None and kind in ("list", "data.frame", "formula"):
        raise FitError(
            f"The R function returned a {kind}, which is neither a model nor a set of variables.",
            "Return names, or say where they are: ms.R(code, selected='function(result) ...').",
        )
    if fitted is None:
        raise refusal("has no fitted values with which its predictions could be checked.")
    if response is None or len(response) != len(fitted):
        raise refusal("does not say which response it was fitted to.")

    y = np.atleast_2d(data.response)
    seen, errors = np.vstack([fitted.T, response.T]), {}
    # Arithmetic is many times faster than R's predict(), and needs the same evidence.
    for candidate in filter(None, [account.arithmetic, *account.candidates]):
        try:
            values = candidate(rows)
        except session.RError as error:
            errors[candidate] = error
            continue
        ours = values[y.shape[1] - 1 :: -1]
        if len(response.T) == len(y) and _are_rows(seen, np.vstack([ours.T, y]), result):
            return candidate, values

    matched = _matched(response.T, y)
    if not matched or not all(np.isin(*pair).all() for pair in zip(*matched, strict=True)):
        raise refusal("was fitted to another response than y.")
    if all(candidate in errors for candidate in account.candidates):
        raise refusal(f"cannot predict from the raw columns of X. {errors[account.candidates[0]]}")
    raise refusal(
        "misses its own fitted values when it predicts from the raw columns of X. Its columns or "
        "its response were changed before the fit, a term depends on the other rows, or they are "
        "out-of-bag values."
    )


def _arithmetic(line_in_r: Any, columns: Any = None, other_terms: Any = None) -> _Function:
    """From what regression_parts() gives. A missing value in an unused column does not matter."""
    line = session.numbers(line_in_r)
    straight = np.flatnonzero(line[1:])
    slopes = line[1:][straight]

    def on_line(block: Floats) -> Floats:
        return np.asarray(line[0] + slopes @ block[straight])[:, None]

    if other_terms is None:
        return on_line
    others = session.numbers(columns).astype(np.intp) - 1
    return lambda block: (
        on_line(block) + session.matrix(session.call("apply_to_values", other_terms, block[others]))
    )


def _row_by_row(function: _Function, rows: Floats, values: Floats | None = None) -> _Function:
    """The function, checked in each call on the last of `rows`, for which it gave these `values`.

    A term such as log(x - min(x) + 1) changes only among rows that have another range.
    """

    @cache
    def expected() -> tuple[Floats, Floats]:
        known = function(rows) if values is None else values
        return known[-_REPEATED_ROWS:], _room(known[~np.isnan(known)])

    def checked(block: Floats) -> Floats:
        found = function(np.concatenate([block, rows[:, -_REPEATED_ROWS:]], axis=1))
        before, room = expected()
        if (np.abs(found[-_REPEATED_ROWS:] - before) > room).any():
            raise session.RError(
                "A row's prediction depends on the other rows, as with min(x) in a formula."
            )
        return found[:-_REPEATED_ROWS]

    return checked


def _are_rows(seen: Floats, raw: Floats, result: RResult) -> bool:
    """Whether each column of the first block is one of the second."""
    if seen.shape == raw.shape and (np.abs(seen - raw).max(axis=1) <= _room(seen)).all():
        return True
    if not (matched := _matched(seen, raw)):
        return False
    numbers = session.numbers(session.call("row_numbers", result.in_r))
    return find_rows(*matched, [np.nan_to_num(numbers).astype(np.intp) - 1]) is not None


def _room(values: Floats) -> Floats:
    """How far numbers may differ and be the same. It is NaN if some are not finite."""
    with np.errstate(invalid="ignore"):
        room = _TOLERANCE * np.ptp(values, axis=-1) + 1e-12 * np.abs(values).max(axis=-1)
    return np.where(np.isfinite(room), room, np.nan)


def _matched(seen: Floats, raw: Floats) -> tuple[Floats, Floats] | None:
    """Both blocks, with whole numbers for their values: the same for those that nearly agree."""
    if len(seen) != len(raw):
        return None
    both = np.hstack([seen, raw])
    for values in both:
        order = np.flatnonzero(np.isfinite(values))
        order = order[values[order].argsort()]
        if len(rising := values[order]):
            values[order] = np.cumsum(np.diff(rising, prepend=rising[0]) > _room(rising))
    return both[:, : seen.shape[1]], both[:, seen.shape[1] :]


def _from_probabilities(
    probabilities: Floats, classes: Floats | None, kind: str, data: Dataset
) -> Floats:
    if (
        classes is None
        or len(classes) != probabilities.shape[1]
        or not np.isin(classes, data.response).all()
        or (np.abs(probabilities.sum(axis=1) - 1) > 1e-6).any()
    ):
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

"""Reading X, y and the options as users give them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array, column_or_1d

from pytest_modelsel.arguments import whole
from pytest_modelsel.arrays import Floats, Mask
from pytest_modelsel.errors import InputError, choose_from, listing

# Sums of squares of anything larger come close to overflowing.
LARGEST = 1e100


@dataclass(frozen=True)
class Inputs:
    """Checked training data. For the Cox family `y` has two rows: times and events."""

    columns: Floats
    names: list[Hashable]
    y: Floats
    forced: Mask

    @property
    def n(self) -> int:
        return int(self.columns.shape[1])

    def named(self, chosen: Mask) -> list[Hashable]:
        """The names of the chosen columns, in column order."""
        return [name for name, keep in zip(self.names, chosen.tolist(), strict=True) if keep]


def read_inputs(X: Any, y: Any, read_y: Callable[[Any], Floats], forced: Any) -> Inputs:
    """Check the arguments of `fit`. Rows of X and y are matched by position."""
    columns, names = read_columns(X)
    n = columns.shape[1]
    if n < 2:
        raise InputError(f"X has {n} sample(s).", "A model needs more rows than that.")
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None.", "Pass y.")
    response = read_y(y)
    if response.shape[-1] != n:
        raise InputError(
            f"X has {n} rows, but y has {response.shape[-1]}.", "Pass one y for each row of X."
        )
    return Inputs(columns, names, response, read_terms("forced", forced, names))


def read_columns(X: Any, what: str = "X") -> tuple[Floats, list[Hashable]]:
    """The finite columns of X, which may share its memory, and their names."""
    names: list[Hashable]
    if isinstance(X, pd.DataFrame):
        # scikit-learn's validation of a DataFrame takes longer than most of these fits.
        names = [*X.columns.tolist()]
        if not names:
            raise InputError(f"{what} has no columns.", "Pass at least one.")
        if not X.columns.is_unique:
            repeated = listing(X.columns[X.columns.duplicated()].unique())
            raise InputError(f"{what} repeats the column name {repeated}.", "Rename or drop one.")
        if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in X.dtypes.tolist()):
            values = X.to_numpy(dtype=np.float64)
        else:
            values = np.column_stack([_numbers(x, f"Column {j} of {what}") for j, x in X.items()])
    else:
        values = check_array(X, dtype=np.float64, ensure_all_finite=False)
        names = [f"x{j}" for j in range(values.shape[1])]
    columns = np.ascontiguousarray(values.T)
    if not _usable(columns):
        bad = listing(name for name, x in zip(names, columns, strict=True) if not _usable(x))
        raise _unusable(f"Column {bad} of {what}")
    return columns, names


def read_numbers(y: Any) -> Floats:
    """A response of finite numbers."""
    if isinstance(y, pd.DataFrame) and {"time", "event"} <= set(y.columns):
        raise InputError("y holds survival times.", 'Give the method family="cox", if it has one.')
    if not isinstance(y, pd.Series):
        y = pd.Series(column_or_1d(y, warn=True))
    values = _numbers(y, "y")
    if not _usable(values):
        raise _unusable("y")
    return values


def read_binary(y: Any) -> Floats:
    """A response of zeros and ones."""
    values = read_numbers(y)
    if set(np.unique(values)) != {0, 1}:
        raise InputError(
            f"family='binomial' needs both 0 and 1 in y, but y holds {listing(np.unique(values))}.",
            "Code the two outcomes as 0 and 1.",
        )
    return values


def read_counts(y: Any) -> Floats:
    """A response that is never negative."""
    values = read_numbers(y)
    if (values < 0).any() or not values.any():
        raise InputError(
            "family='poisson' needs counts, but y is negative somewhere or zero everywhere.",
            "Check y, or choose another family.",
        )
    return values


def read_survival(y: Any) -> Floats:
    """A response of two rows: times and events."""
    remedy = "Pass a DataFrame with the columns time and event, or an array of those two columns."
    if isinstance(y, pd.DataFrame):
        if not {"time", "event"} <= set(y.columns):
            raise InputError(f"family='cox' got a y with columns {listing(y.columns)}.", remedy)
        y = y[["time", "event"]]
    if np.shape(y)[1:] != (2,):
        raise InputError(f"family='cox' got a y of shape {np.shape(y)}.", remedy)
    survival, _ = read_columns(pd.DataFrame(y, columns=["time", "event"]), "y")
    time, event = survival
    if not np.isin(event, (0, 1)).all() or not event.any():
        raise InputError(
            f"The events in y are {listing(np.unique(event))}.",
            "Code an event as 1 and censoring as 0; at least one event is needed.",
        )
    if (time < 0).any():
        raise InputError("A time in y is negative.", "Measure time from the start of follow-up.")
    return survival


def read_terms(option: str, terms: Any, names: Sequence[Hashable]) -> Mask:
    """A mask from names or positions, or from a single one. A name beats a position."""
    mask = np.zeros(len(names), dtype=bool)
    if terms is None:
        return mask
    if isinstance(terms, str) or not isinstance(terms, Iterable):
        terms = [terms]
    for term in terms:
        if isinstance(term, bool | np.bool_):
            raise InputError(f"{option} holds {term}.", "Give names or positions, not a mask.")
        if term in names:
            mask[names.index(term)] = True
        elif isinstance(term, Integral) and 0 <= int(term) < len(names):
            mask[int(term)] = True
        else:
            raise InputError(
                f"{option} names {term!r}, which is not among the {len(names)} feature(s) of X.",
                choose_from(term, names),
            )
    return mask


def require_count(option: str, value: object, least: int, most: int) -> None:
    """Refuse anything but a whole number in a range. As in scikit-learn, True counts as 1."""
    whole(option, int(value) if isinstance(value, bool) else value, least, most=most)


def _usable(values: Floats) -> bool:
    return bool(values.min(initial=0) > -LARGEST and values.max(initial=0) < LARGEST)


def _unusable(what: str) -> InputError:
    return InputError(
        f"{what} holds NaN, infinity or a value beyond {LARGEST:g}.",
        "Drop those rows, or impute the values.",
    )


def _numbers(values: "pd.Series[Any]", what: str) -> Floats:
    if values.dtype.kind in "biuf" or values.dtype == object:
        try:
            return values.to_numpy(dtype=np.float64, na_value=np.nan)
        except (TypeError, ValueError):
            pass
    raise InputError(
        f"{what} is not numeric: its dtype is {values.dtype}.",
        "Convert it to numbers; code categories as dummies in a Pipeline, with "
        'OneHotEncoder(drop="first").',
    )

"""The failure of an invariance, and its message."""

from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.errors import ModelselError, listing
from pytest_modelsel.properties.answers import Answer
from pytest_modelsel.properties.cases import Sample
from pytest_modelsel.properties.comparing import Pair, distance
from pytest_modelsel.properties.invariances import INPUT_UNTOUCHED, REPEATABLE

_MOST_PRINTED_VALUES = 400


class InvarianceFailure(AssertionError):
    """A method lacks an invariance.

    Attributes
    ----------
    X, y, changed_X, changed_y : DataFrame or Series
        The shrunken data of the first fit, and of the second.
    variables : tuple of str
        Those whose selection changed; or else, those whose fitted effect did.

    Examples
    --------
    >>> from pytest_modelsel.properties import check
    >>> try:
    ...     check(lambda X, y: [0], "column_order")
    ... except InvarianceFailure as failure:
    ...     print(failure.X.shape[1], len(failure.variables))
    2 2
    """

    X: pd.DataFrame
    y: Any
    changed_X: pd.DataFrame
    changed_y: Any
    variables: tuple[str, ...]


def failure(label: str, pair: Pair, precision: float, call: str) -> InvarianceFailure:
    """Say what differed, on which data, and how to see it again."""
    sample, changed = pair.case.sample, pair.case.changed()
    switched = sample.schema.ordered(pair.switched)
    moved = _moved(pair) if pair.gap > precision and not switched else ()
    lines = [f"{pair.invariance}: {label} {pair.invariance.fault}."]
    lines += [f"  {line}" for line in _findings(pair, switched, moved, precision)]
    p = len(sample.schema.names)
    size = f"{sample.n} rows and {p} column{'s' * (p > 1)}"
    if sample.block.size <= _MOST_PRINTED_VALUES:
        lines += [f"It shows on these {size}:", *(f"    {line}" for line in _script(pair))]
    else:
        lines.append(f"It shows on {size}: this error's X, y, changed_X and changed_y.")
    if pair.invariance is REPEATABLE:
        lines.append("Set a random_state, or draw from the rng of f(X, y, rng), and keep no state.")
    error = InvarianceFailure("\n".join([*lines, f"reproduce: {call}"]))
    error.X, error.y, error.variables = sample.X(), sample.y(), switched or moved
    error.changed_X, error.changed_y = changed.X(), changed.y()
    if isinstance(pair.second, ModelselError):
        error.__cause__ = pair.second.__cause__
    return error


def _findings(
    pair: Pair, switched: tuple[str, ...], moved: tuple[str, ...], precision: float
) -> list[str]:
    first, second = pair.first, pair.second
    if pair.invariance is INPUT_UNTOUCHED:
        return [listing(first.overwritten)]
    if isinstance(second, ModelselError):
        return [f"only the second fit failed: {second.cause}"]

    def chosen(fit: Answer) -> str:
        names = first.sample.schema.ordered(fit.selected)
        bent = fit.nonlinear or ()
        return listing(name + " (nonlinear)" * (name in bent) for name in names) or "nothing"

    lines = [f"changed: {listing(switched)}"] * bool(switched)
    lines += [f"changed: the effect of {listing(moved)}"] * bool(moved)
    lines += [
        f"the first fit selected {chosen(first)}",
        f"the second fit selected {chosen(second)}",
    ]
    if pair.gap > precision:
        lines.append(f"the predictions differ by {pair.gap:.3g} (precision={precision:g})")
    return lines


def _moved(pair: Pair) -> tuple[str, ...]:
    """The variables to which most of the gap between the predictions is due."""

    def effect(fit: Answer | ModelselError, name: str) -> Any:
        assert isinstance(fit, Answer)
        assert fit.predict is not None
        block, j = fit.sample.test_block.copy(), fit.sample.schema.position[name]
        block[j] = np.roll(block[j], 1)
        return fit.predict(block) - fit.predict(fit.sample.test_block)

    gaps = {}
    for name in pair.case.sample.schema.ordered(pair.first.selected):
        try:
            gaps[name] = distance(effect(pair.first, name), effect(pair.second, name))
        except ModelselError:  # a model may refuse a dummy that has moved without its fellows
            continue
    return tuple(name for name, gap in gaps.items() if gap > pair.gap / 4)


def _script(pair: Pair) -> list[str]:
    """Code that builds the data and fits both sides."""
    lines = _data(pair.case.sample)
    if pair.invariance is INPUT_UNTOUCHED:
        return [*lines, "# fit here, then look at X and y"]
    return [*lines, "# first fit here", *pair.case.code(), "# second fit here"]


def _data(sample: Sample) -> list[str]:
    def values(column: "pd.Series[Any]") -> str:
        if isinstance(column.dtype, pd.CategoricalDtype):
            levels, ordered = column.dtype.categories.tolist(), column.dtype.ordered
            return f"pd.Categorical({column.tolist()!r}, {levels!r}, ordered={ordered})"
        return repr(column.tolist())

    lines = []
    for label, part in (("X", sample.X()), ("y", sample.y())):
        if isinstance(part, pd.Series):
            lines.append(f"{label} = pd.Series({values(part)}, name={part.name!r})")
        else:
            columns = [f"    {name!r}: {values(part[name])}," for name in part]
            lines += [f"{label} = pd.DataFrame({{", *columns, "})"]
    return lines

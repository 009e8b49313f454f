"""The failure of a check, and its message."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.source import code
from pytest_modelsel.errors import ModelselError, listing
from pytest_modelsel.properties.answers import Answer
from pytest_modelsel.properties.comparing import Pair, distance
from pytest_modelsel.properties.examples import Example
from pytest_modelsel.properties.fitting import Fitter
from pytest_modelsel.properties.invariances import REPEATABLE

_MOST_PRINTED_VALUES = 400


class InvarianceFailure(AssertionError):
    """A method lacks an invariance, or differs from its reference.

    Attributes
    ----------
    X, y, changed_X, changed_y
        The small data of the first fit, and of the second.
    sample_weight : ndarray or None
        The weights of the second fit.
    variables : tuple of str
        Those whose selection changed; or else, those whose fitted effect or numbers did.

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
    changed_X: Any
    changed_y: Any
    sample_weight: Any
    variables: tuple[str, ...]


def failure(fitter: Fitter, pair: Pair, precision: float, call: str) -> InvarianceFailure:
    """Say what differed, on which data, and how to see it again."""
    example, change = pair.case
    first, second = (each.example for each in change.calls(example))
    variables, findings = _findings(pair, precision)
    label = fitter.label
    if pair.invariance is REPEATABLE and pair.first.call.of_reference and fitter.reference:
        label = fitter.reference.label
    lines = [f"{pair.invariance}: {label} {pair.invariance.fault}."]
    lines += [f"  {line}" for line in findings]
    p = len(example.schema.names)
    size = f"{example.n} rows and {p} {'column' if p == 1 else 'columns'}"
    if example.block.size <= _MOST_PRINTED_VALUES:
        script = [*_data(example), *change.script(example)]
        lines += [f"It shows on these {size}:", *(f"    {line}" for line in script)]
    else:
        lines.append(f"It shows on {size}: this error's X, y, changed_X and changed_y.")
    if pair.invariance is REPEATABLE:
        lines.append("Set a random_state, or draw from the rng of f(X, y, rng), and keep no state.")
    error = InvarianceFailure("\n".join([*lines, f"reproduce: {call}"]))
    error.X, error.y, error.variables = first.X(), first.y(), variables
    error.changed_X, error.changed_y, error.sample_weight = second.X(), second.y(), second.weights
    if isinstance(pair.second, ModelselError):
        error.__cause__ = pair.second.__cause__
    return error


def _findings(pair: Pair, precision: float) -> tuple[tuple[str, ...], list[str]]:
    """The variables that differ, and the lines that say how."""
    first, second, titles = pair.first, pair.second, pair.case.change.titles
    if pair.harm:
        return (), [listing(pair.harm)]
    if isinstance(second, ModelselError):
        return (), [f"only {titles[1]} failed: {second.cause}"]
    numbers = pair.other_numbers(precision)
    if pair.switched:
        variables = _ordered(pair.switched, pair)
        lines = [f"changed: {listing(variables)}"]
    elif pair.gap > precision:
        variables = _moved(first, second, pair)
        lines = [f"changed: the effect of {listing(variables)}"] if variables else []
    else:
        kind, name = numbers[0]
        variables = _ordered([each for its_kind, each in numbers if its_kind == kind], pair)
        values = (np.round(fit.numbers[kind][name], 4).tolist() for fit in (first, second))
        lines = [f"changed: the {kind} of {listing(variables)}"]
        lines += [f"{title} has {x} for {name}" for title, x in zip(titles, values, strict=True)]
    for title, fit in zip(titles, (first, second), strict=True):
        if fit.selected is not None:
            curved = fit.nonlinear or ()
            names = (f"{n} (nonlinear)" if n in curved else n for n in _ordered(fit.selected, pair))
            lines.append(f"{title} selected {listing(names) or 'nothing'}")
    if pair.gap > precision:
        lines.append(f"the predictions differ by {pair.gap:.3g} (precision={precision:g})")
    return variables, lines


def _ordered(names: Collection[str], pair: Pair) -> tuple[str, ...]:
    """In the order of the columns; one that a change has added comes last."""
    position = pair.case.example.schema.position
    return tuple(sorted(names, key=lambda name: (position.get(name, len(position)), name)))


def _moved(first: Answer, second: Answer, pair: Pair) -> tuple[str, ...]:
    """The variables to which most of the gap between the predictions is due."""

    def effect(fit: Answer, name: str) -> Floats:
        example = fit.call.example
        block, j = example.test_block.copy(), example.schema.position[name]
        block[j] = np.roll(block[j], 1)
        return fit.predict(block) - fit.predict(example.test_block)

    gaps = {}
    for name in _ordered(first.selected or (), pair):
        if first.fit and name in second.call.example.schema.position:
            try:
                gaps[name] = distance(effect(first, name), effect(second, name))
            except ModelselError:  # a model may refuse a dummy that has moved without its fellows
                continue
    return tuple(name for name, gap in gaps.items() if gap > pair.gap / 4)


def _data(example: Example) -> list[str]:
    """Code that builds X and y."""

    def values(column: "pd.Series[Any]") -> str:
        if isinstance(column.dtype, pd.CategoricalDtype):
            levels, ordered = column.dtype.categories.tolist(), column.dtype.ordered
            return f"pd.Categorical({code(column.tolist())}, {levels!r}, ordered={ordered})"
        return code(column.tolist())

    lines = []
    for label, part in (("X", example.X()), ("y", example.y())):
        if isinstance(part, pd.Series):
            lines.append(f"{label} = pd.Series({values(part)}, name={part.name!r})")
        else:
            columns = [f"    {name!r}: {values(part[name])}," for name in part]
            lines += [f"{label} = pd.DataFrame({{", *columns, "})"]
    return lines

"""A change of the user's own: running it, and finding out which predictions it should keep."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.errors import InputError, interrupts, listing
from pytest_modelsel.fits.probing.predictions import completed
from pytest_modelsel.fits.seeding import seed_globals
from pytest_modelsel.fits.signatures import parameters
from pytest_modelsel.properties.changes import Call, Change, NothingToChangeError
from pytest_modelsel.properties.examples import Example

FORM = "Write it as change(X, y) or change(X, y, rng), and return the pair (X, y)."

#: Two columns whose ranks are this correlated hold the same rows in the same order.
_SAME_ROWS = 0.99


def arguments(change: Callable[..., Any], X: Any, y: Any, rng: Any) -> inspect.BoundArguments:
    """The arguments of a change. It gets `rng` wherever it has a parameter of that name."""
    given, names = [X, y], parameters(change)
    if "rng" in names[:2]:
        given.insert(names.index("rng"), rng)
    return inspect.signature(change).bind(*given, **({"rng": rng} if "rng" in names[2:] else {}))


@dataclass(frozen=True)
class OwnChange(Change):
    """Both fits predict the training rows that the two data sets have in common."""

    function: Callable[..., Any]
    seed: int

    same_numbers = must_be_readable = False

    def calls(self, example: Example) -> tuple[Call, Call]:
        X, y = self._run(example)
        if _is_same(X, example.X()) and _is_same(y, example.y()):
            raise NothingToChangeError(
                "The change returned X and y as they were.",
                "Return the changed X and y, or give a design= on which the change has an effect.",
            )
        changed = _read(X, y, example)
        old, new = _common_rows(example, changed)
        before, after = example.rows(old), changed.rows(new)
        changed = _with_units(changed, before, after)
        # Filling in a missing value would part two rows that were the same.
        kept = ~np.isnan(np.vstack([before.block, after.block])).any(axis=0)
        if _recodes_y(before, after):
            kept = np.zeros(before.n, bool)
        first = replace(example, test_block=before.block[:, kept])
        return Call(first), Call(replace(changed, test_block=after.block[:, kept]))

    def script(self, example: Example) -> list[str]:
        given = arguments(self.function, "X", "y", f"np.random.default_rng({self.seed})")
        texts = [*given.args, *(f"{key}={text}" for key, text in given.kwargs.items())]
        return ["# first fit here", f"X, y = change({', '.join(texts)})", "# second fit here"]

    def _run(self, example: Example) -> tuple[Any, Any]:
        given = arguments(self.function, example.X(), example.y(), np.random.default_rng(self.seed))
        seed_globals(example.source, shift=self.seed + 1)  # as for X.sample(frac=1)
        try:
            returned = self.function(*given.args, **given.kwargs)
        except Exception as error:
            if interrupts(error):
                raise
            raise InputError(f"The change raised {type(error).__name__}: {error}", FORM) from error
        if not isinstance(returned, tuple | list) or len(returned) != 2:
            _refuse(f"returned a {type(returned).__name__}")
        for part in returned:
            if not isinstance(part, pd.DataFrame | pd.Series | np.ndarray):
                _refuse(f"returned a {type(part).__name__}, not pandas objects or arrays")
        return returned[0], returned[1]


def _refuse(what: str) -> NoReturn:
    raise InputError(f"The change {what}.", FORM)


def _is_same(new: Any, old: Any) -> bool:
    """Whether the values, the labels, their types and the memory layout are all as before."""
    if type(new) is not type(old) or not new.equals(old):
        return False

    def form(table: Any) -> object:
        axes = [(axis.dtype, axis.names) for axis in table.axes]
        return axes, list(pd.DataFrame(table)), table.to_numpy().strides

    return form(new) == form(old)


def _read(X: Any, y: Any, example: Example) -> Example:
    """What a change returned, as an example."""
    if X.ndim != 2 or y.shape != (len(X), *example.response.T.shape[1:]):
        _refuse(f"returned X of shape {X.shape} and y of shape {y.shape}")
    frame, names = pd.DataFrame(X), example.schema.names
    if not all(isinstance(label, str) for label in frame.columns):
        if not frame.columns.equals(pd.RangeIndex(len(names))):
            _refuse("returned columns that have no names, and are not those of X")
        frame = frame.set_axis(list(names), axis=1)
    try:
        response = np.array(y, dtype=float).T
    except (TypeError, ValueError):
        _refuse("returned a y that does not hold numbers")
    schema = Schema.of(frame)
    block = schema.values(frame)
    changed = Example(example.source, schema, block, response, block, np.arange(len(X)))
    return replace(changed, given=(X, y), old_names=_old_names(example, changed))


def _old_names(example: Example, changed: Example) -> dict[str, str]:
    """A new column that has the values of a lost one is that column, renamed."""
    lost = [name for name in example.schema.names if name not in changed.schema.position]
    added = [name for name in changed.schema.names if name not in example.schema.position]
    found = {}
    for new in added:
        same = (
            old
            for old in lost
            if np.array_equal(example.column(old), changed.column(new), equal_nan=True)
        )
        if (old := next(same, None)) is not None:
            found[new] = old
            lost.remove(old)
    if lost and len(added) > len(found):
        raise InputError(
            f"The change dropped {listing(lost)} and added other columns, so the two selections "
            "cannot be compared.",
            "Keep the name of a column whose values you change.",
        )
    return found


def _common_rows(example: Example, changed: Example) -> tuple[Indices, Indices]:
    """The positions of the same rows in both: by their labels, or else by their values."""
    assert changed.given is not None
    for labels in (np.asarray(pd.DataFrame(changed.given[0]).index), np.arange(changed.n)):
        if labels.dtype.kind in "iu":
            new = np.flatnonzero((labels >= 0) & (labels < example.n))
            if _hold_same_rows(example.rows(labels[new]), changed.rows(new)):
                return labels[new], new
    columns = list(_common_columns(example, changed))
    old_rows = zip(*(before for before, _ in columns), strict=True)
    new_rows = zip(*(after for _, after in columns), strict=True)
    position = {row: k for k, row in enumerate(old_rows)}
    pairs = [(position[row], k) for k, row in enumerate(new_rows) if row in position]
    old, new = np.array(pairs, dtype=int).reshape(-1, 2).T
    return old, new


def _common_columns(before: Example, after: Example) -> Iterator[tuple[Floats, Floats]]:
    for name in after.schema.names:
        if (old := after.old_name(name)) in before.schema.position:
            yield before.column(old), after.column(name)


def _hold_same_rows(before: Example, after: Example) -> bool:
    if before.n < 3:
        return False
    pairs = [(before.outcome, after.outcome), *_common_columns(before, after)]
    return any(abs(_rank_correlation(*pair)) > _SAME_ROWS for pair in pairs)


def _rank_correlation(a: Floats, b: Floats) -> float:
    from scipy.stats import rankdata

    ranks = rankdata(completed(np.array([a, b])), axis=1)
    return float(np.corrcoef(ranks)[0, 1]) if np.ptp(ranks, axis=1).all() else 0.0


def _line(before: Floats, after: Floats) -> tuple[float, float] | None:
    """The factor and the offset that turn the old values into the new, if there are any."""
    present = ~np.isnan(before + after)
    x, y = before[present], after[present]
    if np.array_equal(x, y):
        return 1.0, 0.0
    if not (np.ptp(x) and np.ptp(y)):
        return None
    factor = float(np.cov(x, y, bias=True)[0, 1] / x.var())
    offset = float(y.mean() - factor * x.mean())
    return (factor, offset) if np.abs(factor * x + offset - y).max() < 1e-5 * np.ptp(y) else None


def _with_units(changed: Example, before: Example, after: Example) -> Example:
    """Note which columns, and whether y, are in other units."""
    lines = {
        name: _line(before.column(old), after.column(name)) or (1.0, 0.0)
        for name in after.numeric
        if (old := after.old_name(name)) in before.schema.position
    }
    times = 0 if before.family.survival else slice(None)
    y_factor, y_offset = _line(before.response[times], after.response[times]) or (1.0, 0.0)
    return replace(
        changed,
        factors={name: factor for name, (factor, _) in lines.items()},
        offsets={name: offset for name, (_, offset) in lines.items()},
        y_factor=y_factor,
        y_offset=y_offset,
    )


def _recodes_y(before: Example, after: Example) -> bool:
    """Whether y was recoded, as by a logarithm, so that its mean is no longer the same thing."""
    moved = before.response != after.response
    if before.family.survival or not moved.any():
        return False
    if not before.family.classes and moved.mean() < 0.5:  # outliers, which the mean should resist
        return False
    has_one_mean = before.family.continuous or before.family.outputs == 1
    if has_one_mean and _line(before.response, after.response):
        return False
    if before.response.ndim > 1:
        return True
    old, new = np.unique([before.response, after.response], axis=1)
    if before.family.classes:  # each class has one new label
        return len(set(old)) == len(old)
    return bool((np.diff(new) > 0).all() or (np.diff(new) < 0).all())

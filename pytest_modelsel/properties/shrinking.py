"""Making a failing case as small and plain as it can be while it still fails."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.errors import ModelselError
from pytest_modelsel.fits.probing.predictions import completed
from pytest_modelsel.properties.changes import Case
from pytest_modelsel.properties.comparing import Comparer, Pair
from pytest_modelsel.properties.examples import Example

_MOST_TRIES = 150

#: With fewer rows than this beyond its columns, a sound method's fit is barely determined.
_SPARE_ROWS = 6


def shrink(pair: Pair, comparer: Comparer) -> Pair:
    """The smallest case found that shows the same fault as this one."""
    found = [each for each in islice(_tries(pair, comparer), _MOST_TRIES) if each]
    # Telling a fault from a near-tie takes many fits, so it is left until the end.
    smallest = next(filter(comparer.is_fault, reversed(found)), pair)
    for case in _rounded(smallest.case):
        if (short := _still_differs(smallest, case, comparer)) and comparer.is_fault(short):
            return short
    return smallest


def _tries(pair: Pair, comparer: Comparer) -> Iterator[Pair | None]:
    """For each simpler case that is tried, its fits if they still differ."""
    before = None
    while pair is not before:
        before = pair
        for simpler in (_fewer_rows, _fewer_columns, _milder):
            failed = 0
            # After a success the candidates are those of the new case, less the ones that failed.
            while case := next(islice(simpler(pair.case), failed, None), None):
                smaller = _still_differs(pair, case, comparer)
                yield smaller
                if smaller:
                    pair = smaller
                else:
                    failed += 1


def _still_differs(pair: Pair, case: Case, comparer: Comparer) -> Pair | None:
    try:
        new = comparer.pair(pair.invariance, case)
    except ModelselError:
        return None
    was, now = pair.kind(comparer.precision), new.kind(comparer.precision)
    alike = now == was or (was, now) == ("predictions", "selection")
    if not alike or new.unsettled:
        return None
    # There even a sound fit is arbitrary, so the example would show something else.
    arbitrary = not case.change.same_numbers and _undetermined(new.first.call.example)
    return None if arbitrary and not _undetermined(pair.first.call.example) else new


def _undetermined(example: Example) -> bool:
    """Whether there are too few different rows, or a plane parts one class from the others."""
    if len(set(example.row_numbers)) < len(example.schema.names) + _SPARE_ROWS:
        return True
    rows = np.vstack([np.ones(example.n), completed(example.block)])
    classes = range(example.family.classes or 0)
    return any(_separated(rows * np.where(example.response == k, 1, -1)) for k in classes)


def _separated(signed: Floats) -> bool:
    from scipy.optimize import linprog

    best = linprog(-signed.sum(axis=1), -signed.T, np.zeros(signed.shape[1]), bounds=(-1, 1))
    return bool(best.success and best.fun < -1e-6)


def _fewer_columns(case: Case) -> Iterator[Case]:
    names = case.example.schema.names
    for dropped in _stretches(len(names), len(names) - 1):
        kept = names[: dropped.start] + names[dropped.stop :]
        yield Case(case.example.columns(kept), case.change)


def _fewer_rows(case: Case) -> Iterator[Case]:
    example = case.example
    for dropped in _stretches(example.n, example.n - len(example.schema.names) - _SPARE_ROWS):
        yield Case(example.rows(np.delete(np.arange(example.n), dropped)), case.change)


def _milder(case: Case) -> Iterator[Case]:
    return (Case(case.example, change) for change in case.change.milder(case.example))


def _stretches(count: int, most: int) -> Iterator[slice]:
    """The halves, quarters, eighths and sixteenths of a range, if they are at most this long."""
    sizes = {-(-count // parts) for parts in (2, 4, 8, 16)}
    for size in sorted(sizes, reverse=True):
        if size <= most:
            yield from (slice(max(stop - size, 0), stop) for stop in range(count, 0, -size))


def _rounded(case: Case) -> Iterator[Case]:
    example = case.example
    for digits in (2, 3, 5):
        block = np.array([_short(column, digits) for column in example.block])
        response = np.apply_along_axis(_short, -1, example.response, digits)
        # A time or a gamma response must not become 0.
        if example.family.continuous or np.array_equal(response == 0, example.response == 0):
            yield Case(replace(example, block=block, response=response), case.change)


def _short(values: Floats, digits: int) -> Floats:
    """Rounded to this many digits of their range; whole numbers stay as they are."""
    (present,) = completed(values[None])
    decimals = digits - int(np.ceil(np.log10(np.ptp(present) or 1)))
    return values.round(max(decimals, 0)) + 0.0

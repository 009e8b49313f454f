"""Making a failing case as small and plain as it can be while it still fails."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.errors import ModelselError
from pytest_modelsel.properties.cases import Case, Sample
from pytest_modelsel.properties.comparing import Comparer, Pair

_MOST_TRIES = 150

#: With fewer rows than this beyond its columns, a sound method's fit is barely determined.
_SPARE_ROWS = 6


def shrink(pair: Pair, comparer: Comparer) -> Pair:
    """The smallest case found that shows the same fault as this one."""
    found, tries = [pair], 0
    while tries < _MOST_TRIES:
        before = len(found)
        for simpler in (_fewer_rows, _fewer_columns, Case.milder):
            skip = 0
            # After a success the candidates are those of the new case, less the ones that failed.
            while tries < _MOST_TRIES and (cases := list(simpler(found[-1].case))[skip:]):
                tries += 1
                if smaller := _still_differs(found[-1], cases[0], comparer):
                    found.append(smaller)
                else:
                    skip += 1
        if len(found) == before:
            break
    # Telling a fault from a near-tie takes many fits, so it is left until the end.
    smallest = next((each for each in found[:0:-1] if comparer.is_fault(each)), pair)
    for case in _rounded(smallest.case):
        if (short := _still_differs(smallest, case, comparer)) and comparer.is_fault(short):
            return short
    return smallest


def _still_differs(pair: Pair, case: Case, comparer: Comparer) -> Pair | None:
    # There even a sound fit is arbitrary, so the example would show something else.
    if case.code() and _separated(case.sample) and not _separated(pair.case.sample):
        return None
    try:
        new = comparer.pair(pair.invariance, case)
    except ModelselError:
        return None
    was, now = pair.kind(comparer.precision), new.kind(comparer.precision)
    alike = now == was or (was, now) == ("predictions", "selection")
    return new if alike and not new.unsettled else None


def _separated(sample: Sample) -> bool:
    """Whether a plane parts the ones of a binary response from its zeros."""
    if sample.family != "binomial":
        return False
    from scipy.optimize import linprog

    signed = np.vstack([np.ones(sample.n), sample.block]) * (2 * sample.response - 1)
    best = linprog(-signed.sum(axis=1), -signed.T, np.zeros(sample.n), bounds=(-1, 1))
    return bool(best.success and best.fun < -1e-6)


def _fewer_columns(case: Case) -> Iterator[Case]:
    names = case.sample.schema.names
    for dropped in _stretches(len(names), len(names) - 1):
        yield case.without_columns(names[dropped])


def _fewer_rows(case: Case) -> Iterator[Case]:
    spare = case.sample.n - len(case.sample.schema.names) - _SPARE_ROWS
    return map(case.without_rows, _stretches(case.sample.n, spare))


def _stretches(count: int, most: int) -> Iterator[slice]:
    """The halves, quarters, eighths and sixteenths of a range, if they are at most this long."""
    sizes = {-(-count // parts) for parts in (2, 4, 8, 16)}
    for size in sorted(sizes, reverse=True):
        if size <= most:
            yield from (slice(max(stop - size, 0), stop) for stop in range(count, 0, -size))


def _rounded(case: Case) -> Iterator[Case]:
    sample = case.sample
    for digits in (2, 3, 5):
        block = np.array([_short(column, digits) for column in sample.block])
        response = np.apply_along_axis(_short, -1, sample.response, digits)
        if sample.family != "cox" or response[0].all():
            yield replace(case, sample=replace(sample, block=block, response=response))


def _short(values: Floats, digits: int) -> Floats:
    """Rounded to this many digits of their range; whole numbers stay as they are."""
    decimals = digits - int(np.ceil(np.log10(np.ptp(values) or 1)))
    return values.round(max(decimals, 0)) + 0.0

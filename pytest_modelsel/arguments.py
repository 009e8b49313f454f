"""Checks of plain arguments, worded the same wherever they are made."""

import math
from collections.abc import Collection
from numbers import Integral, Real

from pytest_modelsel.errors import InputError, choose_from


def whole(name: str, value: object, least: int, error: type[InputError] = InputError) -> int:
    """Return a whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise error(f"{name} cannot be {value!r}.", f"Give a whole number of at least {least}.")
    return int(value)


def between(
    name: str,
    value: object,
    low: float = -math.inf,
    high: float = math.inf,
    error: type[InputError] = InputError,
) -> float:
    """Return a number that lies strictly between `low` and `high`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        ends = [f" above {low:g}"] * (low > -math.inf) + [f" below {high:g}"] * (high < math.inf)
        raise error(f"{name} cannot be {value!r}.", f"Give a finite number{' and'.join(ends)}.")
    return float(value)


def one_of(
    name: str, value: object, choices: Collection[str], error: type[InputError] = InputError
) -> str:
    """Return one of the choices."""
    if not isinstance(value, str) or value not in choices:
        raise error(f"There is no {name} {value!r}.", choose_from(value, choices))
    return value


def fits_in_memory(what: str, size: float, remedy: str) -> None:
    """Refuse a request for `size` bytes that this machine cannot hold."""
    if size < 2**28:
        return
    import psutil  # most requests are small, and need not pay for the import

    memory = psutil.virtual_memory().total
    if size > memory:
        raise InputError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, "
            f"and this machine has {memory / 1e9:,.1f} GB.",
            remedy,
        )

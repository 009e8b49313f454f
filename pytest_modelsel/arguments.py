"""Checks of plain arguments, worded the same wherever they are made."""

import math
from collections.abc import Collection, Hashable
from contextlib import suppress
from numbers import Integral, Real
from pathlib import Path

from pytest_modelsel.errors import InputError, choose_from

#: Where Linux keeps the memory limit of a control group, in its second and its first layout.
_LIMIT_FILES = {
    "": ("sys/fs/cgroup", "memory.max"),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes"),
}


def whole(
    name: str,
    value: object,
    least: int,
    error: type[InputError] = InputError,
    *,
    most: float = math.inf,
) -> int:
    """Return a whole number from `least` to `most`."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        allowed = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise error(f"{name} cannot be {value!r}.", f"Give a whole number {allowed}.")
    return int(value)


def significance_level(name: str, value: object) -> float:
    """Return a number above 0 and at most 1."""
    if not isinstance(value, Real) or not 0 < float(value) <= 1:
        raise InputError(
            f"{name} cannot be {value!r}.",
            "Give a significance level above 0 and at most 1, such as 0.05.",
        )
    return float(value)


def true_or_false(name: str, value: object) -> bool:
    """Return a value that equals True or False."""
    if not isinstance(value, Hashable) or value not in (False, True):
        raise InputError(f"{name} cannot be {value!r}.", "Give True or False.")
    return bool(value)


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
    """Refuse a request for `size` bytes that this process may not hold."""
    if size >= 2**28 and size > (memory := memory_limit()):
        raise InputError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, "
            f"and this machine has {memory / 1e9:,.1f} GB.",
            remedy,
        )


def memory_limit(root: Path = Path("/")) -> int:
    """The bytes that this process may use: the machine's, or fewer in a container or batch job."""
    import psutil  # most requests are small, and need not pay for the import

    limits = [psutil.virtual_memory().total]
    groups = root / "proc/self/cgroup"
    for line in groups.read_text().splitlines() if groups.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers not in _LIMIT_FILES:
            continue
        mount, name = _LIMIT_FILES[controllers]
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):  # a container sees its own group at the top
            with suppress(OSError, ValueError):  # without a limit, there is no file or no number
                limits.append(int((root / mount / folder / name).read_text()))
    return min(limits)

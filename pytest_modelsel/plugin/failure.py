"""The exceptions of claims that did not pass."""

from collections.abc import Sequence

import pytest

from pytest_modelsel.records import Record


class ClaimFailure(pytest.fail.Exception, AssertionError):  # type: ignore[misc, name-defined]
    """A verdict that fails a marked test: FAIL, UNDECIDED or DRIFT, and never a crash.

    Examples
    --------
    >>> known_fault = pytest.mark.xfail(raises=ClaimFailure, strict=True)
    """

    def __init__(self, msg: str = "") -> None:
        pytest.fail.Exception.__init__(self, msg, pytrace=False)


class ClaimRefuted(ClaimFailure):
    """A `ClaimFailure` in which some claim got a FAIL, and so is shown to be false.

    Examples
    --------
    >>> shown_fault = pytest.mark.xfail(raises=ClaimRefuted, strict=True)
    """


def failure(message: str, records: Sequence[Record]) -> ClaimFailure:
    """The exception for records that did not pass."""
    return (ClaimRefuted if any(record.refuted for record in records) else ClaimFailure)(message)

"""The exception of a claim that did not pass."""

import pytest


class ClaimFailure(pytest.fail.Exception, AssertionError):  # type: ignore[misc, name-defined]
    """A verdict other than a pass, and never a crash: ``xfail(raises=ms.ClaimFailure)``."""

    def __init__(self, msg: str = "") -> None:
        pytest.fail.Exception.__init__(self, msg, pytrace=False)

"""Calling a function that a user gave to a design."""

from collections.abc import Callable
from typing import Any

from pytest_modelsel.errors import DesignError, interrupts


def run(what: str, function: Callable[..., Any], *arguments: object) -> Any:
    """Call it, so that a failure names the design and is not blamed on the method."""
    try:
        return function(*arguments)
    except Exception as error:
        if interrupts(error):
            raise
        raise DesignError(
            f"{what} raised {type(error).__name__}: {error}",
            "Correct it, so that it takes these arguments and any number of rows.",
        ) from error

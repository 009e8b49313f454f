"""Declaring a built-in measure, which carries its own help."""

from collections.abc import Callable
from typing import Any

from pytest_modelsel.designs.design import Design
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.quantity import UNBOUNDED, Bounds
from pytest_modelsel.measures.scoring import Scorer

Prepare = Callable[[Measure, Design], Scorer]


def builtin(bounds: Bounds = UNBOUNDED, **narrowings: Any) -> Callable[[Prepare], Measure]:
    """Make a measure of the function that prepares it for a design.

    The measure takes the function's name and docstring, whose first line goes in the glossary.
    """

    def declare(prepare: Prepare) -> Measure:
        return documented(Measure(prepare.__name__, prepare, bounds, **narrowings), prepare)

    return declare


def documented(measure: Measure, function: Callable[..., Any]) -> Measure:
    """The measure, for which ``help`` now shows the function's docstring."""
    vars(measure)["__doc__"] = function.__doc__
    return measure

"""The facts that a study notes about every fit, in case they are asked for."""

from pytest_modelsel.designs.design import Design
from pytest_modelsel.measures.closeness import PMSE
from pytest_modelsel.measures.scoring import Fact
from pytest_modelsel.measures.selection import NONLINEAR, SELECTED
from pytest_modelsel.measures.shape import MISSED, curves


def usual_facts(design: Design) -> tuple[Fact, ...]:
    """The facts behind selection, shape and pmse."""
    shape = (MISSED, curves(tuple(design.features))) if design.features else ()
    return (SELECTED, NONLINEAR, *shape, *(() if design.family == "cox" else (PMSE,)))

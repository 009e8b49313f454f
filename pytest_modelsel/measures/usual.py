"""The facts behind the measures that baselines, suggestions and the page all ask for."""

from pytest_modelsel.designs.design import Design
from pytest_modelsel.measures.prediction import PMSE
from pytest_modelsel.measures.scoring import Fact
from pytest_modelsel.measures.selection import NONLINEAR, SELECTED
from pytest_modelsel.measures.shape import MISSED, curves


def usual_facts(design: Design) -> tuple[Fact, ...]:
    """The facts behind selection, shape and pmse, as far as the design has those."""
    truth, facts = design.truth, [SELECTED]
    if design.outputs == 1 and truth.family.has_link:
        facts += [NONLINEAR, MISSED, curves(truth.featured)] if truth.featured else [NONLINEAR]
    if truth.family.has_variance:
        facts.append(PMSE)
    return tuple(facts)

"""One replication, told in full."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pytest_modelsel.designs.design import Design
from pytest_modelsel.display.text import figure
from pytest_modelsel.engine.control import controlled
from pytest_modelsel.engine.replication import Task
from pytest_modelsel.errors import ModelselError, NothingToCountError
from pytest_modelsel.measures.quantity import Quantity
from pytest_modelsel.studies.simulation import Simulation


def tasks(simulation: Simulation, measures: Sequence[Quantity]) -> dict[Task, list[Quantity]]:
    """Each method and design that the measures involve, with what they ask of it."""
    found: dict[Task, list[Quantity]] = {simulation.runs().task: []}

    def visit(measure: Quantity, rival: Any, design: Design | None) -> None:
        if measure.sides is None:
            found.setdefault(simulation.runs(rival, design).task, []).append(measure.raw)
        for side in measure.sides or ():
            visit(side.measure, rival if side.rival is None else side.rival, side.design or design)

    for measure in measures:
        visit(measure, None, None)
    return found


def narrate(task: Task, r: int, measures: Sequence[Quantity], name_design: bool) -> list[str]:
    """How the fit was read, each feature that it misses, and each measure's value.

    Whatever the method raises comes through untouched, for a debugger to catch.
    """
    design = task.design
    heading = f"replication {r} of {task.method.label}" + (f" on {design!r}" if name_design else "")
    with controlled() as control:
        control.renew()
        data, fit = task.fit(r)
        lines = [heading, *repr(fit).splitlines()]
        with suppress(ModelselError):  # the lines above say why a fit has no curves
            for name in fit.curves(design.features):
                if name not in fit.selected:
                    lines.append(f"{name}: not selected")
                elif misses := [f for f in design.features[name] if not fit.has(name, f)]:
                    lines.append(f"{name}: {'; '.join(feature.miss for feature in misses)}")
        for measure in dict.fromkeys(measures):
            with suppress(NothingToCountError):  # as on some designs of a grid
                scorer = measure.scorer(design)
                if scorer.span > 1:
                    lines.append(f"{measure} compares this replication with number {r ^ 1}")
                else:
                    value = scorer.of(fit, data)
                    lines.append(
                        f"{measure} = {'no value' if math.isnan(value) else figure(value)}"
                    )
    return lines

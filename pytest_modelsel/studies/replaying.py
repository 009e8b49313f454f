"""One replication, told in full."""

import math
from collections.abc import Sequence
from contextlib import suppress

from pytest_modelsel.display.text import figure
from pytest_modelsel.engine.replication import Task, controlled
from pytest_modelsel.errors import ModelselError
from pytest_modelsel.measures.measure import Measure


def narrate(task: Task, r: int, measures: Sequence[Measure]) -> list[str]:
    """How the fit was read, each feature that it misses, and each measure's value.

    Whatever the method raises comes through untouched, for a debugger to catch.
    """
    design = task.design
    with controlled() as control:
        control.renew()
        data, fit = task.fit(r)
        lines = [f"replication {r} of {task.method.label}", *repr(fit).splitlines()]
        with suppress(ModelselError):  # the lines above say why a fit has no curves
            for name, curve in fit.curves(design.features).items():
                misses = [f.miss for f in design.features[name] if not f.holds(curve)]
                if misses := misses if name in fit.selected else ["not selected"]:
                    lines.append(f"{name}: {'; '.join(misses)}")
        for measure in dict.fromkeys(measure.raw for measure in measures):
            if measure.scorer(design).span == 1:
                value = measure(fit, data)
                lines.append(
                    f"{measure} = {'not reported' if math.isnan(value) else figure(value)}"
                )
            else:
                lines.append(f"{measure} compares this replication with number {r ^ 1}")
    return lines

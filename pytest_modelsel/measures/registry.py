"""The one list of the built-in measures, from which tables and the glossary follow."""

import re
from collections.abc import Iterable

from pytest_modelsel.designs.design import Design
from pytest_modelsel.measures.closeness import ped0, ped1, ped2, variability
from pytest_modelsel.measures.complexity import kappa, nonlinear, type1_shape
from pytest_modelsel.measures.failure import failures
from pytest_modelsel.measures.inference import (
    bias,
    coverage,
    interval_width,
    rejection,
    squared_error,
)
from pytest_modelsel.measures.interactions import type1_interaction, type2_interaction
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.prediction import calibration_slope, concordance, pmse, relative_risk
from pytest_modelsel.measures.ranking import auc, top
from pytest_modelsel.measures.selection import (
    cost,
    fdr,
    fwer,
    inclusion,
    power,
    size,
    stability,
    true_model,
    type1,
    type2,
)
from pytest_modelsel.measures.shape import type2_shape

CURVES = (ped0, ped1, ped2, variability)
_INTERACTIONS = (type1_interaction, type2_interaction)

#: Every public measure, in the order of ``study.summary()``.
BUILT_IN = (
    *(type1, type2, type1_shape, type2_shape, *_INTERACTIONS),
    *(pmse, relative_risk, concordance, calibration_slope, *CURVES),
    *(kappa, cost, fdr, fwer, power, true_model, size, inclusion, stability, auc, top()),
    *(rejection(0.05), coverage, interval_width, bias, squared_error, failures),
)

_WITH_COLUMNS = (
    *(inclusion, nonlinear, type2_shape, *CURVES),
    *(bias, rejection(0.05), coverage, interval_width, squared_error),
)


def _each_denominator(measures: Iterable[Measure]) -> list[Measure]:
    found = []
    for measure in measures:
        if measure is interval_width:  # widths of 0 for the dropped would say little
            found.append(measure.given_selected())
        elif measure.by_selection and measure is not squared_error:
            found += [measure, measure.given_selected(), measure.unconditional()]
        else:
            found.append(measure)
    return found


def summarised(design: Design) -> list[Measure]:
    """The rows of ``study.summary()``, of which some may have nothing to count in the design.

    Pairs and groups have rows only in a design that has some, since pairs are costly to probe.
    """
    rows = [m for m in BUILT_IN if design.interactions or m not in _INTERACTIONS]
    rows.insert(rows.index(pmse) + 1, pmse.median())
    grouped = [m.by_group() for m in (type1, type2, fdr)] if design.groups else []
    return _each_denominator(rows + grouped)


def tabulated() -> list[Measure]:
    """The columns of ``study.by_variable()``."""
    return _each_denominator(_WITH_COLUMNS)


def meaning(written: str) -> str:
    """What a built-in measure counts, from its printed name; '' for any other measure."""
    name = _stem(written.removeprefix("median "))
    for measure in BUILT_IN:
        if _stem(measure.name) == name and measure.__doc__:
            words = measure.__doc__.partition("\n")[0].removeprefix("The ").removesuffix(".")
            words = words[0].lower() + words[1:]
            return words.replace("variable", "group") if ".by_group()" in written else words
    return ""


def _stem(written: str) -> str:
    return re.split(r"[\[(.]", written)[0]

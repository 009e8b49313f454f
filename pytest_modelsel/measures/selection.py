"""Measures of which variables were selected. BSR is Binder, Sauerbrei and Royston (2011)."""

import math
from collections.abc import Iterator

from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.errors import ClaimError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.builtin import builtin
from pytest_modelsel.measures.counting import Units, bits, ones
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.scoring import Blame, Fact, Scorer


def _selected(fit: ReadFit, data: Dataset) -> int:
    return bits(data.design, fit.selected)


def _nonlinear(fit: ReadFit, data: Dataset) -> int:
    return bits(data.design, fit.nonlinear)


SELECTED = Fact(_selected)
NONLINEAR = Fact(_nonlinear)


def _blame(units: Units, raising: int, lowering: int = 0) -> Blame:
    """To select one of the units in `raising` raises the value; one in `lowering` lowers it."""

    def blame(too_high: bool, selected: int) -> Iterator[tuple[str, str]]:
        chosen = units.chosen(selected)
        unwanted, wanted = (raising, lowering) if too_high else (lowering, raising)
        for name in units.names(unwanted & chosen):
            yield name, "selected"
        for name in units.names(wanted & ~chosen):
            yield name, "not selected"

    return blame


def _share_selected(units: Units) -> Scorer:
    total = len(units.members)
    return Scorer(
        (SELECTED,),
        lambda selected: units.chosen(selected).bit_count() / total,
        _blame(units, units.all),
    )


@builtin((0, 1), groupable=True)
def type1(measure: Measure, design: Design) -> Scorer:
    """The share of noise variables that are selected.

    It is ``|noise & selected| / |noise|`` (Binder, Sauerbrei and Royston 2011, equation 6).
    Forced variables are left out.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(lambda X, y: ["x1", "x6"], ms.designs.davey(), reps=2)
    >>> study.estimate(ms.type1).value  # x6 to x10 are noise
    0.2
    """
    return _share_selected(Units(measure, design, "noise"))


@builtin((0, 1), groupable=True)
def type2(measure: Measure, design: Design) -> Scorer:
    """The share of true variables that are left out.

    It is ``|true - selected| / |true|`` (Binder, Sauerbrei and Royston 2011, equation 7).
    Forced variables do not count.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(lambda X, y: ["x1", "x6"], ms.designs.davey(), reps=2)
    >>> study.estimate(ms.type2).value  # x1 to x5 are true
    0.8
    """
    units = Units(measure, design, "true")
    total = len(units.members)
    return Scorer(
        (SELECTED,),
        lambda selected: (total - units.chosen(selected).bit_count()) / total,
        _blame(units, 0, units.all),
    )


@builtin((0, 1), groupable=True)
def power(measure: Measure, design: Design) -> Scorer:
    """The share of true variables that are selected.

    It is ``|true & selected| / |true|``, or ``1 - type2``. Forced variables are left out.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(lambda X, y: ["x1", "x6"], ms.designs.davey(), reps=2)
    >>> study.estimate(ms.power["x1", "x2"]).value
    0.5
    """
    return _share_selected(Units(measure, design, "true"))


@builtin((0, 1), groupable=True)
def inclusion(measure: Measure, design: Design) -> Scorer:
    """The share of all variables that are selected.

    It is ``|selected| / |variables|``. For one variable, its mean is the inclusion frequency.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(lambda X, y: ["x1", "x6"], ms.designs.davey(), reps=2)
    >>> study.estimate(ms.inclusion["x6"]).value
    1.0
    """
    return _share_selected(Units(measure, design, "any", with_forced=True))


@builtin((0, math.inf), groupable=True)
def size(measure: Measure, design: Design) -> Scorer:
    """The number of variables that are selected.

    It is ``|selected|``, with the forced variables. A categorical variable counts once.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> ms.Study(lambda X, y: ["x1", "x6"], ms.designs.davey(), reps=2).estimate(ms.size).value
    2.0
    """
    units = Units(measure, design, "any", with_forced=True)
    return Scorer(
        (SELECTED,),
        lambda selected: float(units.chosen(selected).bit_count()),
        _blame(units, units.all),
        bounds=(0, len(units.members)),
    )


@builtin((0, 1), groupable=True)
def fwer(measure: Measure, design: Design) -> Scorer:
    """Whether any noise variable is selected.

    It is 1 if ``|noise & selected| > 0``, and its mean is the familywise error rate. Forced
    variables are left out.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> ms.Study(lambda X, y: ["x1", "x6"], ms.designs.davey(), reps=2).estimate(ms.fwer).value
    1.0
    """
    units = Units(measure, design, "noise")
    return Scorer(
        (SELECTED,), lambda selected: float(bool(units.chosen(selected))), _blame(units, units.all)
    )


@builtin((0, 1), groupable=True)
def fdr(measure: Measure, design: Design) -> Scorer:
    """The share of the selected variables that are noise.

    It is ``|noise & selected| / max(|selected|, 1)``, and its mean is the false discovery rate.
    Forced variables are left out. For a method that aims at a level, claim
    ``ms.fdr <= ms.nominal(level)``.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(lambda X, y: ["x1", "x6"], ms.designs.davey(), reps=2)
    >>> study.estimate(ms.fdr).value, study.estimate(ms.fdr.ignoring("x6")).value
    (0.5, 0.0)
    """
    units = Units(measure, design, "any")
    if not units.noise:
        raise ClaimError(
            f"{measure} counts noise variables among the selected, and there are none to select.",
            "Use a design with noise variables, and include some of them.",
        )

    def value(selected: int) -> float:
        chosen = units.chosen(selected)
        return (chosen & units.noise).bit_count() / (chosen.bit_count() or 1)

    return Scorer((SELECTED,), value, _blame(units, units.noise))


@builtin((0, 1), groupable=True)
def true_model(measure: Measure, design: Design) -> Scorer:
    """Whether the selected variables are exactly the true ones.

    It is 1 if ``selected == true``. Forced variables are left out.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(lambda X, y: X.columns[:5], ms.designs.davey(), reps=2)
    >>> study.estimate(ms.true_model).value
    1.0
    """
    units = Units(measure, design, "any")
    return Scorer(
        (SELECTED,),
        lambda selected: float(units.chosen(selected) == units.true),
        _blame(units, units.true, units.noise),
    )


@builtin((0, math.inf))
def cost(measure: Measure, design: Design) -> Scorer:
    """The sum of the costs of wrong exclusions and inclusions.

    Leaving out a true variable costs the absolute correlation of its effect with y. Keeping a
    noise variable costs at most as much as the cheapest true one, and less the more it is
    correlated with y (Binder, Sauerbrei and Royston 2011, Table 2). ``design.describe()`` lists
    the costs.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(lambda X, y: X.columns[:4], ms.designs.davey(), reps=2)
    >>> round(study.estimate(ms.cost).value, 2)  # x5 has the correlation 1 / sqrt(30)
    0.18
    """
    units = Units(measure, design, "any")
    if not design.active:
        raise ClaimError(
            f"Costs are set by the true variables, and {design!r} has none.", "Use type1 instead."
        )
    costs = design.truth.costs.tolist()
    if not (most := math.fsum(costs[j] for j in ones(units.all))):
        raise ClaimError(
            f"{measure} is always 0.", "Include a variable whose errors cost something."
        )
    return Scorer(
        (SELECTED,),
        lambda selected: math.fsum(costs[j] for j in ones(units.chosen(selected) ^ units.true)),
        _blame(units, units.noise, units.true),
        bounds=(0, most),
    )


@builtin((0, 1), groupable=True)
def stability(measure: Measure, design: Design) -> Scorer:
    """The overlap of the selections in two replications.

    It is the Jaccard index ``|A & B| / |A | B|`` of the selections of replications 2k and
    2k + 1, and 1 if both are empty. Forced variables are left out.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> study = ms.Study(lambda X, y: ["x1", "x6"], ms.designs.davey(), reps=2)
    >>> study.estimate(ms.stability).value
    1.0
    """
    units = Units(measure, design, "any")

    def jaccard(first: int, second: int) -> float:
        first, second = units.chosen(first), units.chosen(second)
        either = (first | second).bit_count()
        return (first & second).bit_count() / either if either else 1.0

    return Scorer((SELECTED,), jaccard, span=2)

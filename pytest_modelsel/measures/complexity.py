"""Measures of how complex each variable was made: excluded, linear or nonlinear."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.typing import NDArray

from pytest_modelsel.designs.design import Design
from pytest_modelsel.errors import ClaimError
from pytest_modelsel.measures.builtin import builtin
from pytest_modelsel.measures.counting import bits, counted_curves, ones, require_curves
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.scoring import Scorer
from pytest_modelsel.measures.selection import NONLINEAR, SELECTED

COMPLEXITIES = ("excluded", "linear", "nonlinear")


def true_complexities(design: Design) -> list[int]:
    """The variables that are truly excluded, linear and nonlinear."""
    require_curves(design)
    return [bits(design, names) for names in (design.noise, design.linear, design.nonlinear)]


def cross_table(true: list[int], selected: int, nonlinear: int) -> NDArray[np.int_]:
    """How many variables of each true complexity (rows) were given each fitted one (columns)."""
    fitted = _fitted_complexities(selected, nonlinear)
    return np.array([[(row & column).bit_count() for column in fitted] for row in true])


def _fitted_complexities(selected: int, nonlinear: int) -> list[int]:
    return [~selected, selected & ~nonlinear, nonlinear]


def weighted_kappa(table: NDArray[np.int_]) -> float:
    """Cohen's kappa with linear weights: one less observed over chance disagreement."""
    distance = np.abs(np.subtract.outer(range(len(table)), range(len(table))))
    chance = table.sum(axis=1) @ distance @ table.sum(axis=0) / table.sum()
    return float(1 - (distance * table).sum() / chance)


def _share_nonlinear(measure: Measure, design: Design, chosen: tuple[str, ...]) -> Scorer:
    if not (mask := bits(design, filter(design.truth.can_bend, chosen))):
        raise ClaimError(
            f"{measure} is always 0, since a binary or categorical variable cannot be nonlinear.",
            "Include a continuous variable.",
        )

    def blame(too_high: bool, nonlinear: int) -> Iterator[tuple[str, str]]:
        for j in ones(mask & (nonlinear if too_high else ~nonlinear)):
            yield design.variables[j], "nonlinear" if too_high else "not nonlinear"

    return Scorer(
        (NONLINEAR,),
        lambda nonlinear: (nonlinear & mask).bit_count() / len(chosen),
        blame,
        bounds=(0, mask.bit_count() / len(chosen)),
    )


@builtin((0, 1))
def type1_shape(measure: Measure, design: Design) -> Scorer:
    """The share of noise and linear variables that are fitted as nonlinear.

    It is ``|(noise | linear) & fitted as nonlinear| / |noise | linear|`` (Binder, Sauerbrei and
    Royston 2011, equation 8). Binary variables count in the denominator.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def method(X, y):
    ...     return ms.Fit(predict=lambda X: X["x1"] ** 2 + X["x2"])
    >>> ms.Study(method, ms.designs.davey(), reps=2).estimate(ms.type1_shape).value
    0.1
    """
    kinds = design.truth.kinds
    names = counted_curves(
        measure, design, "noise and linear variables", lambda name: kinds.get(name) != "nonlinear"
    )
    return _share_nonlinear(measure, design, names)


@builtin((0, 1))
def nonlinear(measure: Measure, design: Design) -> Scorer:
    """The share of variables that are fitted as nonlinear, whatever their truth."""
    return _share_nonlinear(measure, design, counted_curves(measure, design, "variables"))


@builtin((-1, 1))
def kappa(measure: Measure, design: Design) -> Scorer:
    """The agreement of true and fitted complexity.

    It is Cohen's kappa with linear weights, ``1 - observed / chance disagreement``, of the table
    that crosses the true and the fitted "excluded", "linear" and "nonlinear" (Binder, Sauerbrei
    and Royston 2011, section 3.2). ``study.complexity_table()`` gives the mean table.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def method(X, y):
    ...     return ms.Fit(selected=X.columns[:4], nonlinear=[])
    >>> ms.Study(method, ms.designs.davey(), reps=2).estimate(ms.kappa).value
    0.8
    """
    mask = bits(design, counted_curves(measure, design, "variables"))
    true = [flags & mask for flags in true_complexities(design)]
    if sum(map(bool, true)) < 2:
        raise ClaimError(
            f"{measure} needs variables of two or more true complexities, and these have one.",
            "Use type1, type2 or type1_shape instead.",
        )

    def blame(too_high: bool, selected: int, nonlinear: int) -> Iterator[tuple[str, str]]:
        fitted = _fitted_complexities(selected, nonlinear)
        for word, flags, right in zip(COMPLEXITIES, fitted, true, strict=True):
            for j in ones(flags & (right if too_high else mask & ~right)):
                yield design.variables[j], word

    def value(selected: int, nonlinear: int) -> float:
        return max(weighted_kappa(cross_table(true, selected, nonlinear)), least)  # for rounding

    # A ratio of sums is most extreme where each true complexity is fitted as just one.
    counts = np.array([[flags.bit_count()] for flags in true])
    tables = (counts * np.eye(3, dtype=int)[list(to)] for to in product(range(3), repeat=3))
    least = min(map(weighted_kappa, tables))
    return Scorer((SELECTED, NONLINEAR), value, blame, bounds=(least, 1))

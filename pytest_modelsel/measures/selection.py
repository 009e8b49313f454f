"""Measures of which variables were selected, and how complex each was made.

A set of variables is kept as the bits of one integer, which is small and quick to count.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.errors import ClaimError
from pytest_modelsel.fits.reading import ReadFit
from pytest_modelsel.measures.measure import Measure
from pytest_modelsel.measures.scoring import Blame, Fact, Scorer, counted

COMPLEXITIES = ("excluded", "linear", "nonlinear")


def bits(design: Design, names: Iterable[str]) -> int:
    """A set of variables, as an integer."""
    position = design.schema.position
    return sum(1 << position[name] for name in names)


def ones(flags: int) -> Iterator[int]:
    """The positions of an integer's set bits."""
    while flags:
        lowest = flags & -flags
        yield lowest.bit_length() - 1
        flags ^= lowest


def _selected(fit: ReadFit, data: Dataset) -> int:
    return bits(data.design, fit.selected)


def _nonlinear(fit: ReadFit, data: Dataset) -> int:
    return bits(data.design, fit.nonlinear)


SELECTED = Fact(_selected)
NONLINEAR = Fact(_nonlinear)


def _free(design: Design, names: Iterable[str]) -> list[str]:
    return [name for name in names if name not in design.forced]


def _among(measure: Measure, design: Design, names: Iterable[str], kind: str) -> int:
    """The bits of the unforced variables of one kind that the measure runs over."""
    kind += " that are not forced" if design.forced else ""
    return bits(
        design, counted(measure.name, measure.variables, design, _free(design, names), kind)
    )


def _noise(measure: Measure, design: Design) -> int:
    return _among(measure, design, design.noise, "noise variables")


def _true(measure: Measure, design: Design) -> int:
    return _among(measure, design, design.linear + design.nonlinear, "true variables")


def _unforced(measure: Measure, design: Design) -> int:
    return _among(measure, design, design.variables, "variables")


def _all(measure: Measure, design: Design) -> int:
    names = counted(measure.name, measure.variables, design, design.variables, "variables")
    return bits(design, names)


def _blame(design: Design, among: int, unwanted: int, word: str = "selected") -> Blame:
    """Too high a value is due to set bits among the `unwanted`, and unset ones among the rest."""

    def blame(too_high: bool, flags: int) -> Iterator[tuple[str, str]]:
        for j in ones((flags ^ ~unwanted if too_high else flags ^ unwanted) & among):
            yield design.variables[j], word if flags >> j & 1 else f"not {word}"

    return blame


def _share(
    among: Callable[[Measure, Design], int], kept: bool, measure: Measure, design: Design
) -> Scorer:
    mask = among(measure, design)
    flip, total = 0 if kept else mask, mask.bit_count()
    return Scorer(
        (SELECTED,),
        lambda selected: ((selected ^ flip) & mask).bit_count() / total,
        _blame(design, mask, ~flip),
    )


def _size(measure: Measure, design: Design) -> Scorer:
    mask = _all(measure, design)
    return Scorer(
        (SELECTED,),
        lambda selected: float((selected & mask).bit_count()),
        _blame(design, mask, mask),
        bounds=(0, mask.bit_count()),
    )


def _fwer(measure: Measure, design: Design) -> Scorer:
    noise = _noise(measure, design)
    return Scorer((SELECTED,), lambda s: float(bool(s & noise)), _blame(design, noise, noise))


def _fdr(measure: Measure, design: Design) -> Scorer:
    mask = _unforced(measure, design)
    if not (noise := mask & bits(design, design.noise)):
        raise ClaimError(
            f"{measure} counts noise variables among the selected, and there are none to select.",
            "Use a design with noise variables, and include some of them.",
        )
    return Scorer(
        (SELECTED,),
        lambda selected: (selected & noise).bit_count() / ((selected & mask).bit_count() or 1),
        _blame(design, noise, noise),
    )


def _true_model(measure: Measure, design: Design) -> Scorer:
    mask = _unforced(measure, design)
    true = mask & ~bits(design, design.noise)
    return Scorer((SELECTED,), lambda s: float(s & mask == true), _blame(design, mask, true))


def _cost(measure: Measure, design: Design) -> Scorer:
    """BSR, Table 2."""
    mask = _unforced(measure, design)
    if not design.truth.slopes:
        raise ClaimError(
            f"Costs are set by the true variables, and {design!r} has none.", "Use type1 instead."
        )
    noise, costs = bits(design, design.noise), design.truth.costs.tolist()
    if not (most := math.fsum(costs[j] for j in ones(mask))):
        raise ClaimError(
            f"{measure} is always 0.", "Include a variable whose errors cost something."
        )
    return Scorer(
        (SELECTED,),
        lambda selected: math.fsum(costs[j] for j in ones((selected ^ ~noise) & mask)),
        _blame(design, mask, noise),
        bounds=(0, most),
    )


def _share_bent(measure: Measure, design: Design, names: Iterable[str], kind: str) -> Scorer:
    chosen = counted(measure.name, measure.variables, design, list(names), kind)
    if not (mask := bits(design, filter(design.truth.can_bend, chosen))):
        raise ClaimError(
            f"{measure} is always 0, since a binary or categorical variable cannot bend.",
            "Include a continuous variable.",
        )
    return Scorer(
        (NONLINEAR,),
        lambda nonlinear: (nonlinear & mask).bit_count() / len(chosen),
        _blame(design, mask, mask, "nonlinear"),
        bounds=(0, mask.bit_count() / len(chosen)),
    )


def true_complexities(design: Design) -> list[int]:
    """The variables that are truly excluded, linear and nonlinear."""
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


def _kappa(measure: Measure, design: Design) -> Scorer:
    mask = _all(measure, design)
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

    return Scorer(
        (SELECTED, NONLINEAR), lambda s, n: weighted_kappa(cross_table(true, s, n)), blame
    )


#: The share of noise variables that are selected (BSR, equation 6).
type1 = Measure("type1", partial(_share, _noise, True), (0, 1))

#: The share of true variables that are not selected (BSR, equation 7).
type2 = Measure("type2", partial(_share, _true, False), (0, 1))

#: The share of true variables that are selected.
power = Measure("power", partial(_share, _true, True), (0, 1))

#: The share of variables that are selected.
inclusion = Measure("inclusion", partial(_share, _all, True), (0, 1))

#: How many variables are selected.
size = Measure("size", _size, (0, math.inf))

#: The share of the selected variables that are noise; 0 if none is selected.
fdr = Measure("fdr", _fdr, (0, 1))

#: Whether any noise variable is selected.
fwer = Measure("fwer", _fwer, (0, 1))

#: Whether the selected variables are exactly the true ones.
true_model = Measure("true_model", _true_model, (0, 1))

#: The sum of the costs of wrong exclusions and inclusions (BSR, Table 2).
cost = Measure("cost", _cost, (0, math.inf))

#: Linearly weighted kappa of true against fitted complexity (BSR, section 3.2).
kappa = Measure("kappa", _kappa, (-1, 1))

#: The share of noise and linear variables that are fitted as nonlinear (BSR, equation 8).
type1_shape = Measure(
    "type1_shape",
    lambda m, d: _share_bent(m, d, d.noise + d.linear, "noise and linear variables"),
    (0, 1),
)

#: The share of variables that are fitted as nonlinear, whatever their truth.
bent = Measure("nonlinear", lambda m, d: _share_bent(m, d, d.variables, "variables"), (0, 1))

"""The fit that measures receive: what the method stated, with the rest derived by probing."""

import math
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.arguments import one_of
from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.designs.terms import Pair
from pytest_modelsel.errors import MethodError, ModelselError, UnanswerableError, listing
from pytest_modelsel.fits.fit import Fit
from pytest_modelsel.fits.probing.interactions import interacting_pairs
from pytest_modelsel.fits.probing.surface import Settings, Surface
from pytest_modelsel.fits.statement import Predictor, Statement
from pytest_modelsel.shapes import Feature
from pytest_modelsel.shapes.curve import Curve, Line


class ReadFit(Fit):
    """A `Fit` in which each attribute is derived when it is first asked for.

    Curves show shapes, for which a model's own margin will do. Slopes, effects and coefficients
    have units, and are on the design's link scale.
    """

    def __init__(
        self, stated: Statement, model: Any, data: Dataset, method: str, settings: Settings
    ) -> None:
        self.model = model
        self._stated, self._data = stated, data
        self._schema, self._truth = data.design.schema, data.design.truth
        self._surface = Surface(stated, data, method, settings)
        self._only_coefficients = None if stated.predicts else stated.coefficients
        self._curves: dict[str, Curve] = {}
        self._latest: dict[str, tuple[Floats, Floats]] = {}

    @cached_property
    def selected(self) -> frozenset[str]:
        """The variables in the model."""
        stated = self._stated
        if stated.selected is not None:
            return stated.selected
        if self._only_coefficients is not None:
            found = [name for name, value in self._only_coefficients.items() if value]
        elif stated.predicts:
            found = self._schema.at(self._surface.used())
        else:
            raise self._surface.lacks("the selected variables", "ms.Fit(selected=...)")
        return frozenset(found).union(stated.nonlinear or (), *stated.interactions or ())

    @cached_property
    def nonlinear(self) -> frozenset[str]:
        """The selected variables whose effect bends."""
        if self._stated.nonlinear is not None:
            return self._stated.nonlinear
        if self._only_coefficients is not None:
            return frozenset()
        curved = self._schema.at(self._surface.shapes.curved)
        return self.selected.intersection(curved).difference(self._schema.levels)

    @cached_property
    def interactions(self) -> frozenset[Pair]:
        """The pairs of selected variables whose effects do not add up, in the design's order."""
        if self._stated.interactions is not None:
            return self._stated.interactions
        if self._only_coefficients is not None:
            return frozenset()
        if not self._stated.predicts:
            raise self._surface.lacks("interactions", "a model, or ms.Fit(interactions=...)")
        names = self._schema.names
        pairs = ((names[i], names[j]) for i, j in interacting_pairs(self._surface.pairs))
        return frozenset(filter(self.selected.issuperset, pairs))

    def predict(self, X: pd.DataFrame) -> Floats:
        """The mean of y for each row."""
        return self.mean(self._data.to_block(X))

    def linear_predictor(self, X: pd.DataFrame) -> Floats:
        """The design's link scale for each row."""
        return self.link(self._data.to_block(X))

    def mean_predictor(self) -> Predictor:
        """The function from which the mean of y is found."""
        return self._surface.mean_predictor()

    def mean(self, block: Floats) -> Floats:
        """`predict` for a block of covariates."""
        return self._once(self._surface.mean, block)

    def link(self, block: Floats) -> Floats:
        """`linear_predictor` for a block of covariates."""
        return self._once(self._surface.link, block)

    def ranking(self, block: Floats) -> Floats:
        """For a block of covariates, numbers that rise with the mean of y or with the hazard."""
        return self._once(self._surface.ranking, block)

    def curve(self, name: str) -> Curve:
        """The fitted effect of one variable on its grid; flat if it is not selected."""
        if not (isinstance(name, str) and name in self._curves):
            self.curves([one_of("variable", name, self._schema.position)])
        return self._curves[name]

    def curves(self, names: Collection[str]) -> dict[str, Curve]:
        """Several curves, for the price of one call of predict."""
        self._curves |= self._new_curves([n for n in names if n not in self._curves], False)
        return {name: self._curves[name] for name in names}

    def has(self, name: str, feature: Feature) -> bool:
        """Whether a variable is selected, and its curve has the feature.

        In a fit that is not additive, no training row's own curve may go against a monotone one.
        """
        curve = self.curve(name)
        if name not in self.selected or not feature.holds(curve):
            return False
        if not feature.in_every_row or self._only_coefficients is not None:
            return True
        probe = self._surface.shapes
        if probe.additive:
            return True
        # A straight curve has not been tried on its grid, which a model may refuse.
        grid = self._within_training(name, curve.grid) if isinstance(curve, Line) else curve.grid
        return not any(
            feature.broken_by(grid, curves, probe.noise)
            for curves in probe.row_curves(self._schema.position[name], grid)
        )

    def slope(self, name: str, exact: bool = False) -> float | None:
        """The slope of a straight effect, 0 if the variable is not selected, None if it bends.

        With `exact`, even a bend as small as float32 rounding gives None.
        """
        return self._slope(name, True, exact)

    def effects(self, points: Mapping[str, Floats], exact: bool = False) -> dict[str, Floats]:
        """Each variable's fitted effect at its points, up to a constant."""
        slopes = {name: self.slope(name, exact) for name in points}
        curved = {name: x for name, x in points.items() if slopes[name] is None}
        found = self._surface.effects(self._surface.units, curved, pull_in=True) if curved else {}
        return {
            name: found[name] if slope is None else slope * points[name]
            for name, slope in slopes.items()
        }

    def coefficient(self, name: str) -> float:
        """The stated coefficient; else the slope of the line that best fits the curve."""
        stated = self._stated.coefficients
        if stated is not None and name in stated:
            return stated[name] if name in self.selected else 0.0
        slope = self.slope(name)
        if slope is None:
            same = self._surface.units is self._surface.shapes
            curve = self.curve(name) if same else self._new_curves([name], True)[name]
            slope = float(np.polyfit(curve.grid, curve.values, 1)[0])
        return slope

    @cached_property
    def coefficients(self) -> dict[str, float]:
        """The coefficient of each selected variable that has one."""
        names = self._schema.ordered(self.selected - self._schema.levels.keys())
        return {name: self.coefficient(name) for name in names}

    @cached_property
    def pvalues(self) -> dict[str, float]:
        """The p-values that the method reports. The NaN of a dropped variable is left out."""
        found = self._reported("p-values", "pvalues", self._stated.pvalues)
        for name, value in found.items():
            if not 0 <= value <= 1:
                raise MethodError(f"The p-value of {name} is {value:g}.", "Keep it in [0, 1].")
        return found

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The intervals that the method reports; 95% for statsmodels and the reference methods.

        That of a dropped variable is left out if it is NaN or has no width.
        """
        if self._stated.intervals and not self._surface.has_design_units():
            raise UnanswerableError(
                f"intervals on the design's link scale ({self._truth.family.link_name}), and "
                f"those of {self._stated.source} are on another.",
                "Fit a model with that link, or return ms.Fit(intervals=...).",
            )
        found = self._reported("intervals", "intervals", self._stated.intervals)
        for name, (low, high) in found.items():
            if low > high:
                raise MethodError(
                    f"The interval of {name} runs from {low:g} down to {high:g}.",
                    "Give it as (lower, upper).",
                )
        return {
            name: (low, high)
            for name, (low, high) in found.items()
            if low < high or not self._is_dropped(name, unknown=low == 0)
        }

    @cached_property
    def scores(self) -> dict[str, float]:
        """The importance of every variable, higher meaning more; -inf for one that has none."""
        if self._stated.scores is None and self._stated.pvalues is not None:
            found = {name: -value for name, value in self.pvalues.items()}
            if unscored := [n for n in self._schema.names if n not in found and self._is_kept(n)]:
                raise UnanswerableError(
                    f"scores, and {listing(unscored)} is in the model with no single p-value.",
                    "Return ms.Fit(scores=...).",
                )
        elif self._stated.scores is None:
            raise self._surface.lacks(
                "scores", "a model with feature_importances_, or ms.Fit(scores=...)"
            )
        else:
            found = self._reported("scores", "scores", self._stated.scores)
        return {name: found.get(name, -math.inf) for name in self._schema.names}

    def check_reported(self) -> None:
        """Raise a `MethodError` if a number that an `ms.Fit` reports is not a sound one."""
        for field in ("pvalues", "intervals", "scores"):
            if self._stated.by_user and getattr(self._stated, field):
                with suppress(UnanswerableError):
                    getattr(self, field)

    def remarks(self) -> list[str]:
        """What a reader should know about the probing that has been done."""
        return self._surface.remarks()

    def __repr__(self) -> str:
        stated = self._stated

        def names(attribute: str, given: object) -> str:
            how = "probed" if given is None and self._only_coefficients is None else "stated"
            chosen = self._schema.ordered(getattr(self, attribute))
            return f"{listing(chosen, most=40) or 'none'} ({how})"

        def curves() -> str:
            if self._only_coefficients is not None:
                return "straight, from the stated coefficients"
            return self._surface.describe()

        rows: dict[str, Callable[[], str]] = {
            "selected": partial(names, "selected", stated.selected),
            "nonlinear": partial(names, "nonlinear", stated.nonlinear),
            "curves": curves,
        }
        if stated.mean:
            rows["mean of y"] = partial(str, stated.mean.name)
        lines = [f"Fit read from {stated.source}"]
        for title, row in rows.items():
            try:
                text = row()
            except UnanswerableError as error:
                text = f"unknown (it needs {error.need.splitlines()[0]})"
            except ModelselError as error:
                text = f"unknown ({error.cause.splitlines()[0]})"
            lines.append(f"  {title + ':':<11}{text}")
        return "\n".join(lines)

    def _once(self, predict: Callable[[Floats], Floats], block: Floats) -> Floats:
        """Several measures ask about the same test rows."""
        known = self._latest.get(predict.__name__)
        if known is None or known[0] is not block:
            known = self._latest[predict.__name__] = block, predict(block)
        return known[1].copy()

    def _slope(self, name: str, units: bool, exact: bool = False) -> float | None:
        if self._only_coefficients is not None:
            if name in (self._stated.nonlinear or ()) or (
                name in self.selected and name not in self._only_coefficients
            ):
                raise self._surface.lacks(f"the curve of {name}", "ms.Fit(predict=...)")
            return self._only_coefficients[name] if name in self.selected else 0.0
        probe = self._surface.units if units else self._surface.shapes
        j = self._schema.position[name]
        if name not in self.selected or not probe.used[j]:
            return 0.0
        if name in self._schema.levels and len(self._truth.grid(name)) > 2:
            return None  # levels have no order, and the training rows may lack some
        straight = probe.is_exactly_straight(j) if exact else not probe.curved[j]
        return float(probe.slopes[j]) if straight else None

    def _new_curves(self, names: list[str], units: bool) -> dict[str, Curve]:
        found: dict[str, Curve] = {}
        grids = {}
        for name in names:
            if (slope := self._slope(name, units)) is None:
                grids[name] = self._truth.grid(name)
            else:
                found[name] = Line(self._truth.grid(name), slope)
        if not grids:
            return found
        probe = self._surface.units if units else self._surface.shapes
        try:
            values = self._surface.effects(probe, grids)
        except ModelselError:  # a model may refuse the part of a grid beyond its training rows
            grids = {name: self._within_training(name, grid) for name, grid in grids.items()}
            values = self._surface.effects(probe, grids)
        for name, y in values.items():
            found[name] = Curve(grids[name], y - y.sum() / len(y), probe.noise)
        return found

    def _reported(self, what: str, keyword: str, source: Any) -> dict[str, Any]:
        if source is None:
            raise self._surface.lacks(
                what, f"unpenalised statsmodels results, or ms.Fit({keyword}=...)"
            )
        found = source()
        is_nan = np.isnan(np.array(list(found.values()), dtype=float))
        missing = list(compress(found, is_nan if is_nan.ndim == 1 else is_nan.any(axis=1)))
        if failed := [name for name in missing if not self._is_dropped(name, unknown=False)]:
            raise MethodError(
                f"The {what} are NaN for {listing(self._schema.ordered(failed))}, which the "
                "method did not drop.",
                "Fix the method, or claim a limit for ms.failures. If they were dropped, say so "
                "with ms.Fit(selected=...).",
            )
        return {name: found[name] for name in self._schema.ordered(found.keys() - set(missing))}

    def _is_dropped(self, name: str, unknown: bool) -> bool:
        """Whether a variable is not selected; `unknown` if the fit has no selection."""
        try:
            return name not in self.selected
        except UnanswerableError:
            return unknown

    def _is_kept(self, name: str) -> bool:
        return not self._is_dropped(name, unknown=True)

    def _within_training(self, name: str, grid: Floats) -> Floats:
        column = self._data.block[self._schema.position[name]]
        column = column[~np.isnan(column)]
        if not self._truth.is_continuous(name):
            return np.unique(column)
        return np.linspace(max(grid[0], column.min()), min(grid[-1], column.max()), len(grid))

"""The fit that measures receive: what the method stated, with the rest derived by probing."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.arguments import one_of
from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.dataset import Dataset
from pytest_modelsel.errors import MethodError, ModelselError, UnanswerableError, listing
from pytest_modelsel.fits.account import Account, Predictor
from pytest_modelsel.fits.fit import Fit
from pytest_modelsel.fits.surface import Surface
from pytest_modelsel.shapes.curve import Curve, Line


class ReadFit(Fit):
    """A `Fit` in which each attribute is derived when it is first asked for."""

    def __init__(
        self, account: Account, data: Dataset, method: str, tolerance: float, clip: bool
    ) -> None:
        self._account, self._data = account, data
        self._schema, self._truth = data.design.schema, data.design.truth
        self._surface = Surface(account, data, method, tolerance, clip)
        self._only_coefficients = None if account.mean or account.link else account.coefficients
        self._curves: dict[str, Curve] = {}

    @cached_property
    def selected(self) -> frozenset[str]:
        """The variables in the model."""
        account = self._account
        if account.selected is not None:
            return account.selected
        if self._only_coefficients is not None:
            found = [name for name, value in self._only_coefficients.items() if value]
        elif account.link or account.mean or account.score:
            found = self._schema.at(self._surface.selection().used)
        else:
            raise self._surface.lacks("the selected variables", "ms.Fit(selected=...)")
        return frozenset(found) | (account.nonlinear or frozenset())

    @cached_property
    def nonlinear(self) -> frozenset[str]:
        """The selected variables whose effect bends, on the link scale."""
        if self._account.nonlinear is not None:
            return self._account.nonlinear
        if self._only_coefficients is not None:
            return frozenset()
        curved = self._schema.at(self._surface.shapes.curved)
        return self.selected.intersection(curved).difference(self._schema.levels)

    def predict(self, X: pd.DataFrame) -> Floats:
        """The mean of y for each row."""
        return self.mean(self._schema.block(X[list(self._schema.names)]))

    def linear_predictor(self, X: pd.DataFrame) -> Floats:
        """The link scale for each row."""
        return self._surface.link(self._schema.block(X[list(self._schema.names)]))

    def mean_predictor(self) -> Predictor:
        """The function from which the mean of y is found."""
        return self._surface.mean_predictor()

    def mean(self, block: Floats) -> Floats:
        """`predict` for a block of covariates."""
        return self._surface.mean(block)

    def curve(self, name: str) -> Curve:
        """The fitted effect of one variable on its grid; flat if it is not selected."""
        return self.curves([one_of("variable", name, self._schema.position)])[name]

    def curves(self, names: Collection[str]) -> dict[str, Curve]:
        """Several curves, for the price of one call of predict."""
        known, bent = self._curves, {}
        for name in names:
            if name not in known:
                if (slope := self.slope(name)) is None:
                    bent[name] = self._truth.grid(name)
                else:
                    known[name] = Line(self._truth.grid(name), slope)
        try:
            values = self._surface.effects(bent)
        except ModelselError:  # a model may refuse the part of a grid beyond its training rows
            bent = {name: self._within_training(name, grid) for name, grid in bent.items()}
            values = self._surface.effects(bent)
        for name, y in values.items():
            known[name] = Curve(bent[name], y - y.sum() / len(y), self._surface.shapes.noise)
        return {name: known[name] for name in names}

    def slope(self, name: str, exact: bool = False) -> float | None:
        """The slope of a straight effect, 0 if the variable is not selected, None if it bends.

        With `exact`, even a bend as small as float32 rounding gives None.
        """
        if self._only_coefficients is not None:
            if name in (self._account.nonlinear or ()) or (
                name in self.selected and name not in self._only_coefficients
            ):
                raise self._surface.lacks(f"the curve of {name}", "ms.Fit(predict=...)")
            return self._only_coefficients[name] if name in self.selected else 0.0
        probe, j = self._surface.shapes, self._schema.position[name]
        if name not in self.selected or not probe.used[j]:
            return 0.0
        if name in self._schema.levels and len(self._truth.grid(name)) > 2:
            return None  # levels have no order, and the training rows may lack some
        straight = probe.is_exactly_straight(j) if exact else not probe.curved[j]
        return float(probe.slopes[j]) if straight else None

    def effects(self, points: Mapping[str, Floats], exact: bool = False) -> dict[str, Floats]:
        """Each variable's fitted effect at its points, up to a constant."""
        slopes = {name: self.slope(name, exact) for name in points}
        bent = {name: x for name, x in points.items() if slopes[name] is None}
        found = self._surface.effects(bent, pull_in=True)
        return {
            name: found[name] if slope is None else slope * points[name]
            for name, slope in slopes.items()
        }

    def coefficient(self, name: str) -> float:
        """The stated coefficient; else the slope of the line that best fits the curve."""
        stated = self._account.coefficients
        if stated is not None and name in stated:
            return stated[name] if name in self.selected else 0.0
        slope = self.slope(name)
        if slope is None:
            curve = self.curve(name)
            slope = float(np.polyfit(curve.grid, curve.values, 1)[0])
        return slope

    @cached_property
    def coefficients(self) -> dict[str, float]:
        """The coefficient of each selected variable that has one."""
        names = self._schema.ordered(self.selected - self._schema.levels.keys())
        return {name: self.coefficient(name) for name in names}

    @cached_property
    def pvalues(self) -> dict[str, float]:
        """The p-values that the method reports."""
        found = self._reported("p-values", "pvalues", self._account.pvalues)
        for name, value in found.items():
            if not 0 <= value <= 1:
                raise MethodError(f"The p-value of {name} is {value:g}.", "Keep it in [0, 1].")
        return found

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """The intervals that the method reports; 95% for statsmodels."""
        found = self._reported("intervals", "intervals", self._account.intervals)
        for name, (low, high) in found.items():
            if low > high:
                raise MethodError(
                    f"The interval of {name} runs from {low:g} down to {high:g}.",
                    "Give it as (lower, upper).",
                )
        return {name: (low, high) for name, (low, high) in found.items()}

    def remarks(self) -> list[str]:
        """What a reader should know about the probing that has been done."""
        return self._surface.remarks()

    def __repr__(self) -> str:
        account = self._account

        def names(attribute: str, stated: object) -> str:
            how = "probed" if stated is None and self._only_coefficients is None else "stated"
            chosen = self._schema.ordered(getattr(self, attribute))
            return f"{listing(chosen, most=40) or 'none'} ({how})"

        def curves() -> str:
            if self._only_coefficients is not None:
                return "straight, from the stated coefficients"
            return self._surface.describe()

        rows: dict[str, Callable[[], str]] = {
            "selected": partial(names, "selected", account.selected),
            "nonlinear": partial(names, "nonlinear", account.nonlinear),
            "curves": curves,
        }
        if account.mean:
            rows["mean of y"] = partial(str, account.mean.name)
        lines = [f"Fit read from {account.source}"]
        for title, row in rows.items():
            try:
                text = row()
            except UnanswerableError as error:
                text = f"unknown (it needs {error.need.splitlines()[0]})"
            except ModelselError as error:
                text = f"unknown ({error.cause.splitlines()[0]})"
            lines.append(f"  {title + ':':<11}{text}")
        return "\n".join(lines)

    def _reported(self, what: str, keyword: str, source: Any) -> dict[str, Any]:
        if source is None:
            raise self._surface.lacks(
                what, f"unpenalised statsmodels results, or ms.Fit({keyword}=...)"
            )
        return {name: value for name, value in source().items() if not np.isnan(value).any()}

    def _within_training(self, name: str, grid: Floats) -> Floats:
        column = self._data.block[self._schema.position[name]]
        if not self._truth.is_continuous(name):
            return np.unique(column)
        return np.linspace(max(grid[0], column.min()), min(grid[-1], column.max()), len(grid))

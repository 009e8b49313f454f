"""The fit that measures receive: what the method stated, with the rest derived by probing."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.arguments import one_of
from pytest_modelsel.designs.dataset import Dataset
from pytest_modelsel.designs.schema import Floats
from pytest_modelsel.errors import FitError, MethodError, ModelselError, listing
from pytest_modelsel.fits import predictions as checks
from pytest_modelsel.fits.account import Account, Predictor
from pytest_modelsel.fits.fit import Fit
from pytest_modelsel.fits.probing import Probe
from pytest_modelsel.shapes.curve import Curve, Line

#: Opens the message about a question that the fit cannot answer; a study names the measure.
THIS = "This measure"

#: A movement within this factor of the tolerance could have been read either way.
_NEAR = 5


class ReadFit(Fit):
    """A `Fit` in which each attribute is derived when it is first asked for."""

    def __init__(
        self, account: Account, data: Dataset, method: str, tolerance: float, clip: bool
    ) -> None:
        self._account, self._data, self._method = account, data, method
        self._schema, self._truth = data.design.schema, data.design.truth
        self._tolerance, self._clip = tolerance, clip
        self._probes: dict[bool, Probe | ModelselError] = {}
        self._curves: dict[str, Curve] = {}
        self._checked = False

    @cached_property
    def selected(self) -> frozenset[str]:
        """The variables in the model."""
        account = self._account
        if account.selected is not None:
            return account.selected
        if self._only_coefficients is not None:
            found = [name for name, value in self._only_coefficients.items() if value]
        elif account.link or account.mean or account.score:
            found = self._schema.at(self._any_probe().used)
        else:
            raise self._lacks("the selected variables", "ms.Fit(selected=...)")
        return frozenset(found) | (account.nonlinear or frozenset())

    @cached_property
    def nonlinear(self) -> frozenset[str]:
        """The selected variables whose effect bends, on the link scale."""
        if self._account.nonlinear is not None:
            return self._account.nonlinear
        if self._only_coefficients is not None:
            return frozenset()
        curved = self._schema.at(self._link_probe().curved)
        return self.selected.intersection(curved).difference(self._schema.levels)

    def predict(self, X: pd.DataFrame) -> Floats:
        """The mean of y for each row."""
        return self.mean(self._schema.block(X[list(self._schema.names)]))

    def linear_predictor(self, X: pd.DataFrame) -> Floats:
        """The link scale for each row."""
        predictor, block = self._link_predictor(), self._schema.block(X[list(self._schema.names)])
        self._check(predictor)
        return self._on_link(predictor, self._pulled_in(block))

    def mean_predictor(self) -> Predictor:
        """The function from which the mean of y is found."""
        account = self._account
        # A model's margin need not be on the design's link, but a stated one is by definition.
        if predictor := account.mean or (account.link if account.stated else None):
            return predictor
        what = "probabilities" if self._data.design.family == "binomial" else "predictions"
        raise self._lacks(what, "the fitted model, or ms.Fit(selected=..., predict=...)")

    def mean(self, block: Floats) -> Floats:
        """`predict` for a block of covariates."""
        predictor = self.mean_predictor()
        self._check(predictor)
        values = checks.predictions(predictor, self._pulled_in(block), self._data)
        if predictor is self._account.link:
            return self._truth.family.mean(values)
        if not self._account.stated:
            checks.require_mean(predictor, values, self._data)
        return values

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
            values = self._probed(bent)
        except ModelselError:  # a model may refuse the part of a grid beyond its training rows
            bent = {name: self._within_training(name, grid) for name, grid in bent.items()}
            values = self._probed(bent)
        for name, y in values.items():
            known[name] = Curve(bent[name], y - y.mean(), self._link_probe().noise)
        return {name: known[name] for name in names}

    def slope(self, name: str, exact: bool = False) -> float | None:
        """The slope of a straight effect, 0 if the variable is not selected, None if it bends.

        With `exact`, even a bend as small as float32 rounding gives None.
        """
        if self._only_coefficients is not None:
            if name in (self._account.nonlinear or ()) or (
                name in self.selected and name not in self._only_coefficients
            ):
                raise self._lacks(f"the curve of {name}", "ms.Fit(predict=...)")
            return self._only_coefficients[name] if name in self.selected else 0.0
        probe, j = self._link_probe(), self._schema.position[name]
        if name not in self.selected or not probe.used[j]:
            return 0.0
        straight = probe.is_exactly_straight(j) if exact else not probe.curved[j]
        return float(probe.slopes[j]) if straight else None

    def effects(self, points: Mapping[str, Floats], exact: bool = False) -> dict[str, Floats]:
        """Each variable's fitted effect at its points, up to a constant."""
        slopes = {name: self.slope(name, exact) for name in points}
        bent = {name: x for name, x in points.items() if slopes[name] is None}
        if self._clip:
            bent = {name: self._column_pulled_in(name, x) for name, x in bent.items()}
        found = self._probed(bent)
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
        remarks = []
        for probe in self._probes.values():
            if isinstance(probe, ModelselError):
                continue
            if not probe.additive:
                remarks.append("the model is not additive, so its curves are partial dependence")
            ratio = probe.movement / probe.threshold
            if self._account.selected is None and ((ratio > 1 / _NEAR) & (ratio < _NEAR)).any():
                remarks.append(
                    f"a variable moved the predictions by about tolerance={self._tolerance:g}, "
                    "so whether it counts as selected hangs on that setting"
                )
        return remarks

    def __repr__(self) -> str:
        account, family = self._account, self._truth.family

        def names(attribute: str, stated: object) -> str:
            how = "probed" if stated is None and self._only_coefficients is None else "stated"
            chosen = self._schema.ordered(getattr(self, attribute))
            return f"{listing(chosen, most=40) or 'none'} ({how})"

        def curves() -> str:
            if self._only_coefficients is not None:
                return "straight, from the stated coefficients"
            predictor = self._link_predictor()
            direct = predictor is account.link or family.name == "gaussian"
            scale = "the scale of y" if family.name == "gaussian" else "the link scale"
            form = "additive" if self._link_probe().additive else "not additive: partial dependence"
            return (
                f"{'' if direct else f'{family.link_name} of '}{predictor.name}, on {scale}; {form}"
            )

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
            except ModelselError as error:
                text = f"unknown ({error.cause.replace(THIS, 'it').splitlines()[0]})"
            lines.append(f"  {title + ':':<11}{text}")
        return "\n".join(lines)

    @cached_property
    def _only_coefficients(self) -> Mapping[str, float] | None:
        account = self._account
        return None if account.mean or account.link else account.coefficients

    def _lacks(self, what: str, remedy: str) -> FitError:
        return FitError(
            f"{THIS} needs {what}, but {self._method} returned only {self._account.source}.",
            f"Return {remedy}.",
        )

    def _reported(self, what: str, keyword: str, source: Any) -> dict[str, Any]:
        if source is None:
            raise self._lacks(what, f"unpenalised statsmodels results, or ms.Fit({keyword}=...)")
        return {name: value for name, value in source().items() if not np.isnan(value).any()}

    def _link_predictor(self) -> Predictor:
        account = self._account
        if predictor := account.link or account.mean:
            return predictor
        if account.score:
            raise checks.ScaleError(
                f"{THIS} needs the link scale, and the scale of {account.score.name} is unknown.",
                "Say what it is: return ms.Fit(linear_predictor=model.predict) if it is the link "
                "scale, or ms.Fit(linear_predictor=lambda X: np.log(model.predict(X))) if it is "
                "a hazard ratio.",
            )
        raise self._lacks("predictions", "the fitted model, or ms.Fit(selected=..., predict=...)")

    def _on_link(self, predictor: Predictor, block: Floats) -> Floats:
        values = checks.predictions(predictor, block, self._data)
        if predictor is self._account.link:
            return values
        checks.refuse_labels(predictor, values, self._data)
        return checks.to_link(predictor, values, self._data)

    def _link_probe(self) -> Probe:
        return self._probe(self._link_predictor(), on_link=True)

    def _any_probe(self) -> Probe:
        """Selection shows on any scale, so it can do without the link."""
        try:
            return self._link_probe()
        except checks.ScaleError:
            predictor = self._account.mean or self._account.score
            assert predictor is not None
            return self._probe(predictor, on_link=False)

    def _probe(self, predictor: Predictor, on_link: bool) -> Probe:
        if on_link not in self._probes:
            data, truth = self._data, self._truth
            unit = float(data.response.std()) if truth.family.name == "gaussian" else 1.0
            grids = {self._schema.position[name]: truth.grid(name) for name in truth.features}
            try:
                self._probes[on_link] = Probe(
                    partial(self._on_link, predictor)
                    if on_link
                    else partial(checks.predictions, predictor, data=data),
                    data.block,
                    unit,
                    self._tolerance,
                    grids if on_link else {},
                    partial(self._check_fitted, predictor, on_link),
                )
            except ModelselError as error:
                self._probes[on_link] = error
        probe = self._probes[on_link]
        if isinstance(probe, ModelselError):
            raise probe
        return probe

    def _probed(self, points: Mapping[str, Floats]) -> dict[str, Floats]:
        if not points:
            return {}
        position = self._schema.position
        found = self._link_probe().effects({position[name]: x for name, x in points.items()})
        return {name: found[position[name]] for name in points}

    def _check(self, predictor: Predictor) -> None:
        """Make sure of the training rows' predictions, if no probe has done so yet."""
        suspect = self._account.guessed or self._data.design.family == "binomial"
        if suspect and not self._checked:
            on_link = predictor is self._account.link
            fitted = checks.predictions(predictor, self._data.block.copy(), self._data)
            if not on_link:
                checks.refuse_labels(predictor, fitted, self._data)
            self._check_fitted(predictor, on_link, fitted)

    def _check_fitted(self, predictor: Predictor, on_link: bool, fitted: Floats) -> None:
        if self._account.guessed and predictor is not self._account.score:
            checks.refuse_misfit(predictor, fitted, on_link, self._data)
        self._checked = True

    def _pulled_in(self, block: Floats) -> Floats:
        return checks.clipped(block, self._data) if self._clip else block.copy()

    def _column_pulled_in(self, name: str, x: Floats) -> Floats:
        j = self._schema.position[name]
        block = self._data.block[:, :1].repeat(len(x), axis=1)
        block[j] = x
        column: Floats = checks.clipped(block, self._data)[j]
        return column

    def _within_training(self, name: str, grid: Floats) -> Floats:
        column = self._data.block[self._schema.position[name]]
        if not self._truth.is_continuous(name):
            return np.unique(column)
        return np.linspace(max(grid[0], column.min()), min(grid[-1], column.max()), len(grid))

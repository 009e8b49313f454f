"""What is true of a design in the population. Each quantity is worked out once, when needed."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pytest_modelsel import shapes
from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs import population
from pytest_modelsel.designs.costs import costs
from pytest_modelsel.designs.covariates import Covariates
from pytest_modelsel.designs.effects import Effect
from pytest_modelsel.designs.families import Family
from pytest_modelsel.errors import DesignError
from pytest_modelsel.shapes import Curve, Feature
from pytest_modelsel.shapes.curve import GRID_POINTS, Line


class Signal:
    """The sum of the effects over a block of covariates."""

    def __init__(self, covariates: Covariates, effects: Mapping[str, Effect]) -> None:
        schema = self._schema = covariates.schema
        self.parts = {
            name: e.on_codes(name, schema.levels.get(name)) for name, e in effects.items()
        }
        self._coefficients = np.zeros(len(schema.names))
        self._curved = []
        for name, effect in effects.items():
            if isinstance(effect.function, float):
                self._coefficients[schema.position[name]] = effect.function
            else:
                self._curved.append(name)

    def __call__(self, block: Floats) -> Floats:
        total = self._coefficients @ block
        for name in self._curved:
            total += self.part(name, block[self._schema.position[name]])
        return total

    def part(self, name: str, x: Floats) -> Floats:
        """One variable's effect, which must be a finite number for each value."""
        if name not in self.parts:
            return np.zeros(len(x))
        try:
            with np.errstate(all="ignore"):
                values = self.parts[name](x)
        except (TypeError, ValueError) as error:
            raise DesignError(
                f"The effect of {name} fails on an array: {error}",
                "Write it with NumPy functions, such as np.log and np.where.",
            ) from error
        if values.shape != x.shape:
            raise DesignError(
                f"The effect of {name} gave shape {values.shape} for {len(x)} values.",
                "Return one number for each value.",
            )
        if not math.isfinite(values.sum()):
            raise DesignError(
                f"The effect of {name} is not finite at {x[np.isfinite(values).argmin()]:.4g}.",
                f"Give a function that is defined for every value that {name} can take.",
            )
        return values


@dataclass(frozen=True, eq=False)
class Truth:
    """The population quantities of a design, none of which depends on its number of rows."""

    covariates: Covariates
    stated: Mapping[str, Effect]
    family: Family
    snr: float | None
    stated_parameter: float | None
    stated_variance: float | None
    shape_range: tuple[float, float]
    _grids: dict[str, Floats] = field(default_factory=dict)
    _landmarks: dict[str, Floats] = field(default_factory=dict)

    def check(self) -> None:
        """Refuse at once what a small sample shows to be wrong; `features` has the last word."""
        signal = self._stated_signal
        if all(isinstance(e.function, float) and not e.features for e in self.stated.values()):
            return
        rows = min(max(30_000 // len(self.covariates.schema.names), 50), 1000)
        pilot = self.covariates.block(np.random.default_rng(population.SEED), rows)
        for name, effect in self.stated.items():
            column = pilot[self.covariates.schema.position[name]]
            signal.part(name, column)
            if effect.features:
                grid = population.grid(column, self.shape_range, categorical=False)
                if _missed(effect.features, Curve(grid, signal.part(name, grid))):
                    self._features_of(name)

    def column(self, name: str) -> Floats:
        """The population's values of one variable."""
        column: Floats = population.sample(self.covariates)[self.covariates.schema.position[name]]
        return column

    def grid(self, name: str) -> Floats:
        """The points on which a variable's curves are checked."""
        if name not in self._grids:
            categorical = name in self.covariates.schema.levels
            self._grids[name] = population.grid(self.column(name), self.shape_range, categorical)
        return self._grids[name]

    def is_continuous(self, name: str) -> bool:
        """Whether the variable takes values between those on its grid."""
        return len(self.grid(name)) == GRID_POINTS and name not in self.covariates.schema.levels

    def can_bend(self, name: str) -> bool:
        """Whether the variable is numeric, with more than two values."""
        return len(self.grid(name)) > 2 and name not in self.covariates.schema.levels

    def landmarks(self, name: str) -> Floats:
        """Fixed test values of a variable, on which curves of different replications meet."""
        if name not in self._landmarks:
            self._landmarks[name] = population.landmarks(self.column(name))
        return self._landmarks[name]

    @cached_property
    def parameter(self) -> float:
        """The family's parameter: error variance, prevalence, mean count or censoring share."""
        if self.family.name == "gaussian" and self.snr is not None:
            return self._stated_signal_variance / self.snr
        return self.family.default if self.stated_parameter is None else self.stated_parameter

    @cached_property
    def effects(self) -> Mapping[str, Effect]:
        """The effects as simulated: where the noise is fixed by the family, `snr` scales them."""
        if self.family.name == "gaussian" or self.snr is None:
            return self.stated
        wanted = self.snr * self.family.noise(self.parameter)
        factor = math.sqrt(wanted / self._stated_signal_variance)
        return {name: effect.scaled(factor) for name, effect in self.stated.items()}

    @cached_property
    def signal(self) -> Signal:
        """The sum of the effects, without the intercept."""
        return Signal(self.covariates, self.effects)

    @cached_property
    def intercept(self) -> float:
        """The constant on the link scale that gives the prevalence, mean count or censoring."""
        solve = self.family.intercept
        return solve(self._population_signal(), self.parameter) if solve else 0.0

    @cached_property
    def signal_variance(self) -> float:
        """The variance of the signal on the link scale."""
        return float(self._population_signal().var())

    @cached_property
    def slopes(self) -> Mapping[str, float | None]:
        """For each variable with an effect, its coefficient; None if it bends or has levels."""
        slopes: dict[str, float | None] = {}
        for name, effect in self.effects.items():
            if isinstance(effect.function, float):
                slope: float | None = effect.function
            else:
                # The whole range counts: an effect may bend, or exist, only in a tail.
                x = np.unique(self.column(name))
                slope = Curve(x, self.signal.part(name, x)).slope
                if slope != 0 and name in self.covariates.schema.levels:
                    slope = None
            if slope != 0:
                slopes[name] = slope
            self._require_occurring(name, effect)
        return slopes

    @cached_property
    def features(self) -> Mapping[str, tuple[Feature, ...]]:
        """The features of each variable that has any, stated or derived."""
        found = {name: self._features_of(name) for name in self.effects}
        return {name: features for name, features in found.items() if features}

    def curve(self, name: str) -> Curve:
        """The true curve on the variable's grid."""
        return Curve(self.grid(name), self.signal.part(name, self.grid(name)))

    @cached_property
    def correlations(self) -> Floats:
        """Each true component's, and each noise variable's, absolute correlation with y.

        For a response that is not Gaussian, y is the signal plus the family's latent noise.
        """
        signal = self._population_signal()
        signal -= signal.mean()
        total = math.sqrt(self.signal_variance + self.family.noise(self.parameter))

        def correlation(name: str) -> float:
            x = self.column(name)
            if name in self.slopes:
                x = self.signal.part(name, x)
            elif name in self.covariates.schema.levels:  # the best coding of the levels
                codes = x.astype(int)
                x = (np.bincount(codes, signal) / np.bincount(codes).clip(1))[codes]
            return abs(float(x @ signal)) / len(x) / (float(x.std()) or 1.0) / total

        return np.array([correlation(name) for name in self.covariates.schema.names])

    @cached_property
    def costs(self) -> Floats:
        """The cost of getting each variable wrong."""
        true = np.array([name in self.slopes for name in self.covariates.schema.names])
        # Independent noise variables differ by sampling error alone, which must not set costs.
        error = 5 / math.sqrt(population.sample(self.covariates).shape[1])
        return costs(np.where(~true & (self.correlations < error), 0, self.correlations), true)

    def delta_r2(self) -> dict[str, float]:
        """The share of R^2 that is lost without each true component (BSR, Table 3)."""
        signal = self._population_signal()
        signal -= signal.mean()

        def lost(name: str) -> float:
            rest = signal - self.signal.part(name, self.column(name))
            if rest.var() < 1e-20 * self.signal_variance:
                return 1.0
            covariance = float(rest @ signal) / len(signal)
            return 1 - covariance**2 / float(rest.var()) / self.signal_variance

        return {name: lost(name) for name in self.slopes}

    @cached_property
    def _stated_signal(self) -> Signal:
        return Signal(self.covariates, self.stated)

    @cached_property
    def _stated_signal_variance(self) -> float:
        if self.stated_variance is not None:
            return self.stated_variance
        signal = self._stated_signal(population.sample(self.covariates))
        if not np.ptp(signal):
            raise DesignError(
                "The effects add up to no signal, so there is no signal-to-noise ratio.",
                "Leave snr out, and give error_variance= for a Gaussian response.",
            )
        return float(signal.var())

    def _require_occurring(self, name: str, effect: Effect) -> None:
        """Refuse an effect that no data could show, since every method would be blamed for it."""
        grid, remedy = self.grid(name), "Remove that effect, or use covariates in which it shows."
        if len(grid) == 1 and effect.function != 0:
            raise DesignError(f"{name} has an effect, but takes only one value.", remedy)
        if isinstance(effect.function, Mapping):
            seen = self.covariates.schema.levels[name].categories[grid.astype(int)]
            for level in (k for k, size in effect.function.items() if size and k not in seen):
                raise DesignError(
                    f"Level {level!r} of {name} has an effect, but never occurs.", remedy
                )

    def _population_signal(self) -> Floats:
        return self.signal(population.sample(self.covariates))

    def _features_of(self, name: str) -> tuple[Feature, ...]:
        effect, grid = self.stated[name], self.grid(name)
        if not effect.features and not self.can_bend(name):
            return ()
        if isinstance(effect.function, float):
            curve: Curve = Line(grid, effect.function)
        else:
            curve = Curve(grid, self._stated_signal.part(name, grid))
        if effect.features is None:
            return shapes.derive(curve)
        if feature := _missed(effect.features, curve):
            has = "; ".join(map(str, shapes.derive(curve))) or "flat"
            raise DesignError(
                f"The true curve of {name} misses its own feature: {feature}.",
                f"Between {grid[0]:.4g} and {grid[-1]:.4g} it is: {has}. "
                "Correct the features, the function or shape_range.",
            )
        return effect.features


def _missed(features: tuple[Feature, ...], curve: Curve) -> Feature | None:
    return next((f for f in features if not (f.reaches(curve.grid) and f.holds(curve))), None)

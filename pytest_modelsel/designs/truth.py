"""What is true of a design in the population. Each quantity is worked out once, when needed.

Questions that a small sample settles are put to that first, since the population takes long to
draw.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pytest_modelsel import shapes
from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs import effect_checks as checks
from pytest_modelsel.designs import population
from pytest_modelsel.designs.costs import costs
from pytest_modelsel.designs.distribution import Covariates
from pytest_modelsel.designs.effects import Effect
from pytest_modelsel.designs.families import BaseFamily
from pytest_modelsel.designs.signal import Signal
from pytest_modelsel.designs.terms import Pair, Term
from pytest_modelsel.errors import DesignError
from pytest_modelsel.shapes import Curve, Feature
from pytest_modelsel.shapes.curve import GRID_POINTS, Line
from pytest_modelsel.shapes.features import missed


@dataclass(frozen=True, eq=False)
class Truth:
    """The population quantities of a design, none of which depends on its number of rows."""

    covariates: Covariates
    stated: Mapping[Term, Effect]
    family: BaseFamily
    snr: float | None
    stated_variance: float | None
    shape_range: tuple[float, float]
    _grids: dict[str, Floats] = field(default_factory=dict)
    _landmarks: dict[str, Floats] = field(default_factory=dict)
    _few_values: dict[str, int] = field(default_factory=dict)

    def check(self) -> None:
        """Refuse at once what a small sample shows to be wrong; `features` has the last word."""
        signal = self._stated_signal
        for term in signal.functions:
            checks.require_row_by_row(signal, term, *signal.rows(term, self.covariates.pilot()))
        for pair in self._pairs:
            checks.require_interaction(signal, pair, self.covariates, self.family)
        for name, effect in self._own_effects.items():
            if effect.features:
                grid = population.grid(self._pilot(name), self.shape_range, categorical=False)
                if missed(effect.features, Curve(grid, signal.part(name, grid))):
                    self._features_of(name)
        if self.family.classes and self.family.outputs > 1:
            probabilities = self.family.mean(self.signal(self.covariates.pilot()))
            checks.require_classes(self._own_effects, probabilities)

    def column(self, name: str) -> Floats:
        """The population's values of one variable."""
        column: Floats = self.covariates.population()[self.covariates.schema.position[name]]
        return column

    def grid(self, name: str) -> Floats:
        """The points on which a variable's curves are checked."""
        if name not in self._grids:
            categorical = name in self.covariates.schema.levels
            self._grids[name] = population.grid(self.column(name), self.shape_range, categorical)
        return self._grids[name]

    def is_continuous(self, name: str) -> bool:
        """Whether the variable takes values between those on its grid."""
        if name in self.covariates.schema.levels:
            return False
        if self._pilot_values(name) > population.MOST_DISCRETE:
            return True
        return len(self.grid(name)) == GRID_POINTS

    def can_bend(self, name: str) -> bool:
        """Whether the variable is numeric, with more than two values."""
        if name in self.covariates.schema.levels:
            return False
        return self._pilot_values(name) > 2 or len(self.grid(name)) > 2

    def has_curve(self, name: str) -> bool:
        """Whether the variable's effect is one function of that variable alone."""
        return self.family.outputs == 1 and name not in self.interacting

    def landmarks(self, name: str) -> Floats:
        """Fixed test values of a variable, on which curves of different replications meet."""
        if name not in self._landmarks:
            self._landmarks[name] = population.landmarks(self.column(name))
        return self._landmarks[name]

    @cached_property
    def noise_variance(self) -> float:
        """The variance of the error on the link scale."""
        if not self.family.sets_noise or self.snr is None:
            return self.family.noise
        return 0.0 if self.snr == math.inf else self._stated_signal_variance / self.snr

    @cached_property
    def link_unit(self) -> float:
        """The size of an ordinary change on the link scale: the error's SD if y is on it."""
        if not self.family.identity_link or not self.family.has_variance:
            return 1.0
        if self.family.sets_noise:
            return math.sqrt(self.noise_variance)
        return math.sqrt(self.family.variance(self.signal(self.covariates.pilot()), math.nan))

    @cached_property
    def least_error(self) -> float:
        """The mean squared error of the best possible predictions."""
        signal = self.signal(self.covariates.population()) + self.intercept
        return self.family.variance(signal, self.noise_variance)

    @property
    def parameters(self) -> dict[str, float]:
        """The family's parameters, by their keywords."""
        if self.family.sets_noise:
            return {"error_variance": self.noise_variance}
        return dict(self.family.parameters)

    @cached_property
    def effects(self) -> Mapping[Term, Effect]:
        """The effects as simulated: where the noise is fixed by the family, `snr` scales them."""
        if self.family.sets_noise or self.snr is None:
            return self.stated
        factor = math.sqrt(self.snr * self.family.noise / self._stated_signal_variance)
        return {term: effect.scaled(factor) for term, effect in self.stated.items()}

    @cached_property
    def signal(self) -> Signal:
        """The sum of the effects, without the intercept."""
        if self.effects is self.stated:
            return self._stated_signal
        return Signal(self.covariates.schema, self.effects, self.family.outputs)

    @cached_property
    def intercept(self) -> float:
        """The constant on the link scale that gives the prevalence, mean count or censoring."""
        if not self.family.has_intercept:
            return 0.0
        return self.family.intercept(self.signal(self.covariates.population()))

    @cached_property
    def signal_variance(self) -> float:
        """The variance of the signal on the link scale; with several outputs, their mean."""
        return self._variance(self.signal)

    @cached_property
    def interactions(self) -> tuple[Pair, ...]:
        """The pairs that interact, in column order."""
        schema = self.covariates.schema
        pairs = (schema.pair(*pair) for pair in self._pairs)
        return tuple(sorted(pairs, key=lambda pair: [schema.position[name] for name in pair]))

    @cached_property
    def interacting(self) -> frozenset[str]:
        """The variables that are in an interaction."""
        return frozenset(name for pair in self._pairs for name in pair)

    @cached_property
    def kinds(self) -> Mapping[str, str]:
        """For each true variable, "linear", "nonlinear" or "interaction"."""
        kinds = {}
        for name, slopes in self._own_slopes.items():
            straight = None not in slopes or name in self.covariates.schema.levels
            kinds[name] = "linear" if straight else "nonlinear"
        return kinds | dict.fromkeys(self.interacting, "interaction")

    @cached_property
    def slopes(self) -> Mapping[str, float | None]:
        """For each true variable, its coefficient; None if it has no single one."""
        schema = self.covariates.schema
        return {
            name: self._own_slopes[name][0]
            if self.has_curve(name) and name not in schema.levels
            else None
            for name in schema.ordered(self.kinds)
        }

    @cached_property
    def featured(self) -> tuple[str, ...]:
        """The variables that have features. For plain coefficients, that needs no grid."""

        def has_features(name: str, effect: Effect) -> bool:
            if effect.features is None and effect.coefficients is not None:
                return not effect.is_zero and self.can_bend(name)
            return bool(effect.features or self._features_of(name))

        effects = self._own_effects.items()
        return tuple(n for n, effect in effects if self.has_curve(n) and has_features(n, effect))

    @cached_property
    def features(self) -> Mapping[str, tuple[Feature, ...]]:
        """The features of each variable that has any, stated or derived."""
        return {name: self._features_of(name) for name in self.featured}

    def curve(self, name: str) -> Curve:
        """The true curve on the variable's grid."""
        return Curve(self.grid(name), self.signal.part(name, self.grid(name)))

    @cached_property
    def correlations(self) -> Floats:
        """Each true component's, and each noise variable's, absolute correlation with y.

        For a response that is not Gaussian, y is the signal plus the family's latent noise.
        Several outputs count as one long response.
        """
        block = self.covariates.population()
        signal = self._centred(self.signal(block))
        noise = 0.0 if math.isnan(self.noise_variance) else self.noise_variance
        deviation = math.sqrt(self.signal_variance + noise) or 1.0

        def correlation(name: str) -> float:
            if name in self.kinds:
                part = self._centred(self.signal.component(name, block))
            else:
                part = self._best_prediction(name, signal)
            return abs(float(np.vdot(part, signal))) / signal.size / (part.std() or 1.0) / deviation

        return np.array([correlation(name) for name in self.covariates.schema.names])

    @cached_property
    def costs(self) -> Floats:
        """The cost of getting each variable wrong."""
        true = np.array([name in self.kinds for name in self.covariates.schema.names])
        # Independent noise variables differ by sampling error alone, which must not set costs.
        error = 5 / math.sqrt(self.covariates.population_rows)
        return costs(np.where(~true & (self.correlations < error), 0, self.correlations), true)

    def delta_r2(self) -> dict[str, float]:
        """The share of R^2 that is lost without each true component (BSR, Table 3)."""
        block = self.covariates.population()
        signal = self._centred(self.signal(block))

        def lost(name: str) -> float:
            rest = signal - self._centred(self.signal.component(name, block))
            if rest.var() <= 1e-20 * self.signal_variance:
                return 1.0
            covariance = float(np.vdot(rest, signal)) / signal.size
            return 1 - covariance**2 / float(rest.var()) / self.signal_variance

        return {name: lost(name) for name in self.slopes}

    def _centred(self, signal: Floats) -> Floats:
        """What is visible of a signal, about its mean, with a column for each output."""
        columns = self.family.visible(signal).reshape(len(signal), -1)
        return np.asarray(columns - columns.mean(axis=0))

    def _best_prediction(self, name: str, signal: Floats) -> Floats:
        """The least-squares fit of a centred signal to one variable."""
        x = self.column(name)
        if name in self.covariates.schema.levels:
            codes = x.astype(int)
            sums = np.array([np.bincount(codes, output) for output in signal.T])
            return np.asarray((sums / np.bincount(codes).clip(1)).T[codes])
        x = x - x.mean()
        return np.outer(x, x @ signal / (x @ x or 1.0))

    def _variance(self, signal: Signal) -> float:
        values = self.family.visible(signal(self.covariates.population()))
        return float(values.var(axis=0).mean()) if np.ptp(values, axis=0).any() else 0.0

    def _pilot(self, name: str) -> Floats:
        column: Floats = self.covariates.pilot()[self.covariates.schema.position[name]]
        return column

    def _pilot_values(self, name: str) -> int:
        """A number of distinct values that the variable has at least."""
        if name not in self._few_values:
            self._few_values[name] = len(set(self._pilot(name)[:100].tolist()))
        return self._few_values[name]

    @cached_property
    def _constant_in_pilot(self) -> set[str]:
        return set(self.covariates.schema.at(np.ptp(self.covariates.pilot(), axis=1) == 0))

    @cached_property
    def _own_effects(self) -> Mapping[str, Effect]:
        return {term: effect for term, effect in self.stated.items() if isinstance(term, str)}

    @cached_property
    def _pairs(self) -> list[Pair]:
        return [term for term in self._stated_signal.functions if not isinstance(term, str)]

    @cached_property
    def _stated_signal(self) -> Signal:
        return Signal(self.covariates.schema, self.stated, self.family.outputs)

    @cached_property
    def _stated_signal_variance(self) -> float:
        if self.stated_variance is not None:
            return self.stated_variance
        if not (variance := self._variance(self._stated_signal)):
            raise DesignError(
                "The effects add up to no signal, so there is no signal-to-noise ratio.",
                "Leave snr out, and give error_variance= for a Gaussian response.",
            )
        return variance

    @cached_property
    def _own_slopes(self) -> Mapping[str, list[float | None]]:
        """For each variable that moves y by itself, its slope on each output; None if curved."""
        found = {name: self._slopes_of(name) for name in self._own_effects}
        return {name: slopes for name, slopes in found.items() if any(s != 0 for s in slopes)}

    def _slopes_of(self, name: str) -> list[float | None]:
        effect = self.effects[name]
        self._require_occurring(name, effect)
        if effect.coefficients is not None:
            return list(self.family.visible(np.array(effect.coefficients)).tolist())
        x = np.unique(self._pilot(name))
        if any(map(_is_clearly_curved, self._curves(name, x))):
            return [None]
        # The whole range counts: an effect may be curved, or exist, only in a tail.
        x = np.unique(self.column(name))
        spread = x[np.linspace(0, len(x) - 1, 100).astype(int)]
        checks.require_row_by_row(self.signal, name, spread)
        return [curve.slope for curve in self._curves(name, x)]

    def _curves(self, name: str, x: Floats) -> list[Curve]:
        values = self.family.visible(self.signal.part(name, x))
        return [Curve(x, output) for output in values.reshape(len(x), -1).T]

    def _require_occurring(self, name: str, effect: Effect) -> None:
        """Refuse an effect that no data could show, since every method would be blamed for it."""
        if name in self._constant_in_pilot and not effect.is_zero and len(self.grid(name)) == 1:
            raise DesignError(f"{name} has an effect, but takes only one value.", checks.REMOVE)
        for sizes in (e.function for e in effect.by_output if isinstance(e.function, Mapping)):
            seen = self.covariates.schema.levels[name].categories[self.grid(name).astype(int)]
            checks.require_levels(name, sizes, seen)

    def _features_of(self, name: str) -> tuple[Feature, ...]:
        effect = self.stated[name]
        if not effect.features and not self.can_bend(name):
            return ()
        grid = self.grid(name)
        if isinstance(effect.function, float):
            curve: Curve = Line(grid, effect.function)
        else:
            curve = Curve(grid, self._stated_signal.part(name, grid))
        if effect.features is None:
            return shapes.derive(curve)
        if lacking := missed(effect.features, curve):
            has = "; ".join(map(str, shapes.derive(curve))) or "flat"
            raise DesignError(
                f"The true curve of {name} misses its own feature: {lacking[0]}.",
                f"Between {grid[0]:.4g} and {grid[-1]:.4g} it is: {has}. "
                "Correct the features, the function or shape_range.",
            )
        return effect.features


def _is_clearly_curved(curve: Curve) -> bool:
    wide = max(0.01 * float(np.ptp(curve.values)), curve.tolerance)
    return Curve(curve.grid, curve.values, wide).slope is None

"""Whether a mean or a quantile lies within limits, judged from a sample."""

import math
from dataclasses import dataclass

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.records import Outcome
from pytest_modelsel.verdicts import betting, estimates

#: Beyond this many replications, nobody wants to know how many more would do.
_MOST_PROJECTED = 10**7


@dataclass(frozen=True)
class Question:
    """Does the mean, or the `quantile`, of the values lie in [low, high]?

    A no shows that it lies outside, and a yes that it lies no more than `slack` outside. A false
    yes has probability at most `risk`, and a false no at most `risk / among`, so that `among`
    questions together keep to the risk.

    For a mean, `support` must be finite. Values beyond it are clipped to it, and the question is
    about the clipped mean.
    """

    low: float = -math.inf
    high: float = math.inf
    support: tuple[float, float] = (-math.inf, math.inf)
    quantile: float | None = None
    risk: float = 0.01
    among: int = 1
    slack: float = 0.0

    @property
    def refuting_risk(self) -> float:
        """The risk for each way of answering no."""
        return self.risk / self.among / (math.isfinite(self.low) + math.isfinite(self.high) or 1)

    def clipped(self, values: Floats) -> Floats:
        """The values that the question is about."""
        return values.clip(*self.support)

    def estimate(self, values: Floats) -> float:
        """The sample's clipped mean, or its quantile."""
        return estimates.estimate(self.clipped(values), self.quantile)

    def bounds(self, values: Floats, times: float = 1.0) -> tuple[float, float]:
        """The bounds that decide the question, as if each value had been seen `times` times."""
        if not len(values):
            return self.support
        values, estimate = self.clipped(values), self.estimate(values)
        # A bound either shows its own limit, or refutes the opposite one at the stricter risk.
        lower_shows = self.low > -math.inf and estimate <= self.high
        upper_shows = self.high < math.inf and estimate >= self.low
        lower_risk = self.risk if lower_shows else self.refuting_risk
        upper_risk = self.risk if upper_shows else self.refuting_risk
        least, most = self.support
        mirrored = None if self.quantile is None else 1 - self.quantile
        return (
            _lower(values, times, least, most, self.quantile, lower_risk),
            0.0 - _lower(-values, times, -most, -least, mirrored, upper_risk),
        )

    def outcome(self, lower: float, upper: float) -> Outcome:
        """What a pair of bounds says. If they show both answers, it is no."""
        if lower > self.high or upper < self.low:
            return "fail"
        shown = self.low - self.slack <= lower and upper <= self.high + self.slack
        return "pass" if shown else "undecided"

    def answer(self, values: Floats, times: float = 1.0) -> Outcome:
        """What the values say. There is no yes while their unclipped mean is beyond the limits."""
        outcome = self.outcome(*self.bounds(values, times)) if len(values) else "undecided"
        if outcome == "pass" and self.quantile is None:
            return "pass" if self.met_by(estimates.estimate(values)) else "undecided"
        return outcome

    def met_by(self, estimate: float) -> bool:
        """The plain comparison of an estimate with the limits, blind to rounding."""
        room = self.slack + 1e-12 * abs(estimate)
        return self.low - room <= estimate <= self.high + room

    def refutable(self, n: int) -> bool:
        """Whether any sample of this size could give a no."""
        far = 1e300  # stands in for an end of the support that is infinite
        worst = np.clip(self.support, -far, far)
        return n > 0 and any(self.answer(np.array([x]), n) == "fail" for x in worst)

    def needed(self, values: Floats) -> int | None:
        """About how many values like these would settle the question; None if too many."""
        if not len(values):
            return None
        unsettled, settled = 1.0, _MOST_PROJECTED / len(values)
        if self.answer(values, settled) == "undecided":
            return None
        while settled > 1.02 * unsettled:
            middle = math.sqrt(settled * unsettled)
            if self.answer(values, middle) == "undecided":
                unsettled = middle
            else:
                settled = middle
        return math.ceil(settled * len(values))


def _lower(
    values: Floats, times: float, least: float, most: float, quantile: float | None, risk: float
) -> float:
    n = len(values)
    if quantile is not None:
        # The quantile is at least v once the share of values from v up is shown to be large.
        at_least = np.arange(n, 0, -1, dtype=float) * times
        shown = int(betting.shows_share(at_least, n * times, 1 - quantile, risk).sum())
        return float(np.sort(values)[shown - 1]) if shown else least
    distinct, counts = np.unique(values, return_counts=True)
    scaled = (distinct - least) / (most - least)
    share = betting.lower_bound(scaled, counts.astype(float) * times, risk)
    # One value off the floor proves that the mean is off it too, however slightly.
    return max(least + share * (most - least), math.nextafter(least, most)) if share else least

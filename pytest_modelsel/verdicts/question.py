"""Whether a mean or a quantile lies within limits, judged from a sample."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.verdicts import asymptotic, betting

Outcome = Literal["pass", "fail", "undecided"]

#: Beyond this many replications, nobody wants to know how many more would do.
_MOST_PROJECTED = 10**7


@dataclass(frozen=True)
class Question:
    """Does the mean, or the `quantile`, of values within `support` lie in [low, high]?

    A false yes has probability at most `risk`, and a false no at most `risk / among`, so that
    `among` questions together keep to the risk.
    """

    low: float = -math.inf
    high: float = math.inf
    support: tuple[float, float] = (-math.inf, math.inf)
    quantile: float | None = None
    risk: float = 0.01
    among: int = 1

    @property
    def exact(self) -> bool:
        """Whether the risks hold whatever the distribution of the values."""
        return self.quantile is not None or math.isfinite(self.support[1] - self.support[0])

    @property
    def refuting_risk(self) -> float:
        """The risk for each way of answering no."""
        return self.risk / self.among / (math.isfinite(self.low) + math.isfinite(self.high) or 1)

    def estimate(self, values: Floats) -> float:
        """The sample's mean or quantile."""
        if not len(values):
            return math.nan
        if self.quantile is None:
            return math.fsum(values.tolist()) / len(values)
        return float(np.quantile(values, self.quantile))

    def mcse(self, values: Floats) -> float:
        """The estimate's Monte Carlo standard error."""
        n = len(values)
        if n < 2:
            return math.nan
        if self.quantile is None:
            yes_or_no = ((values == 0) | (values == 1)).all()  # then it is sqrt(p (1 - p) / n)
            return float(values.std(ddof=0 if yes_or_no else 1)) / math.sqrt(n)
        # The share of values below a quantile is binomial; map its error back to the values.
        error = math.sqrt(self.quantile * (1 - self.quantile) / n)
        ends = np.quantile(values, np.clip(self.quantile + np.array([-error, error]), 0, 1))
        return float(ends[1] - ends[0]) / 2

    def bounds(self, values: Floats, times: float = 1.0) -> tuple[float, float]:
        """The bounds that decide the question, as if each value had been seen `times` times."""
        if len(values) * times < (1 if self.exact else asymptotic.FEWEST):
            return self.support
        estimate = self.estimate(values)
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
        """What a pair of bounds says."""
        if lower > self.high or upper < self.low:
            return "fail"
        # Constant values give approximate bounds of no width, which show nothing at the limit.
        at_limit = not self.exact and lower == upper and upper in (self.low, self.high)
        return "pass" if self.low <= lower and upper <= self.high and not at_limit else "undecided"

    def met_by(self, estimate: float) -> bool:
        """The plain comparison of an estimate with the limits, blind to rounding."""
        slack = 1e-12 * abs(estimate)
        return self.low - slack <= estimate <= self.high + slack

    def refutable(self, n: int) -> bool:
        """Whether any sample of this size could give a no."""
        far = 1e300  # stands in for an end of the support that is infinite
        worst = np.clip(self.support, -far, far)
        return any(self.outcome(*self.bounds(np.array([x]), n)) == "fail" for x in worst)

    def needed(self, values: Floats) -> int | None:
        """About how many values like these would settle the question; None if too many."""
        if not len(values):
            return None
        unsettled, settled = 1.0, _MOST_PROJECTED / len(values)
        if self.outcome(*self.bounds(values, settled)) == "undecided":
            return None
        while settled > 1.02 * unsettled:
            middle = math.sqrt(settled * unsettled)
            if self.outcome(*self.bounds(values, middle)) == "undecided":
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
    if math.isfinite(most - least):
        distinct, counts = np.unique(values, return_counts=True)
        scaled = (distinct - least) / (most - least)
        share = betting.lower_bound(scaled, counts.astype(float) * times, risk)
        bound = least + share * (most - least)
        # One value off the floor proves that the mean is off it too, however slightly.
        return max(bound, math.nextafter(least, most)) if share else least
    smallest = float(values.min())
    if smallest == values.max():
        return smallest
    mean, sd = float(values.mean()), float(values.std(ddof=1))
    return max(least, mean - asymptotic.reach(n * times, sd, mean - smallest, risk))

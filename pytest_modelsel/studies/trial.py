"""One claim on one design: its values arrive until they settle it."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.errors import ClaimError
from pytest_modelsel.measures.claims import Claim
from pytest_modelsel.measures.quantity import Bounds
from pytest_modelsel.records import Outcome
from pytest_modelsel.studies.feeding import Latest, Needs
from pytest_modelsel.studies.series import Differences, Series
from pytest_modelsel.studies.simulation import Sampling, Simulation
from pytest_modelsel.verdicts import caps, estimates
from pytest_modelsel.verdicts.planning import values_for_nominal
from pytest_modelsel.verdicts.question import Question
from pytest_modelsel.verdicts.stopping import Monitor

#: The most replications that a nominal claim is allowed without being asked.
_MOST_NOMINAL = 10**6

#: Replications that give no value may stretch a nominal claim's allowance by this factor.
_MOST_STRETCH = 10

#: A value this close to a limit, relative to it, is at the limit: 0.4 - 0.3 ties with 0.1.
#: A difference loses digits, and a baseline holds only eleven.
_TIED, _TIED_DIFFERENCE = 1e-12, 1e-9


class Trial:
    """A claim and its evidence. Making one checks the claim, and `prepare` readies it for values.

    Attributes
    ----------
    values, replications : list
        The values that are judged, and the first replication behind each.
    taken, most : int
        The replications so far, and where the trial stops at the latest.
    """

    def __init__(
        self, claim: Claim, simulation: Simulation, sampling: Sampling, among: int
    ) -> None:
        self.claim, self.simulation, self.sampling = claim, simulation, sampling
        self.settings = settings = simulation.settings
        self.series: Series = simulation.series(claim.measure, sampling)
        self.span, support = self.series.span, self.series.support
        self.attainable = self.series.attainable
        self.question = Question(
            claim.low, claim.high, support, claim.measure.level, settings.risk, among, claim.slack
        )
        self.values: list[float] = []
        self.replications: list[int] = []
        self.taken, self.most = 0, int(min(settings.most_reps, self.series.most))
        self.ended = False
        self._monitor: Monitor | None = None
        self._most_stretched = self.most
        limits = claim.low, claim.high, claim.low - claim.slack, claim.high + claim.slack
        self._limits = list(filter(math.isfinite, dict.fromkeys(limits)))
        self._tie = _TIED_DIFFERENCE if isinstance(self.series, Differences) else _TIED

    @property
    def is_capped(self) -> bool:
        """Whether the claim is on a mean of unbounded values, and so about a capped one."""
        least, most = self.series.support
        return self.question.quantile is None and math.isinf(most - least)

    def check(self) -> None:
        """Refuse, without any fit, a claim that could never fail or never be shown."""
        claim, settings = self.claim, self.settings
        claim.check_limits(self.attainable)
        least, most = self.attainable
        at_edge = claim.high + claim.slack == least or claim.low - claim.slack == most
        if at_edge and self.question.quantile is None and settings.rule == "shown":
            raise ClaimError(
                f"No number of replications can show {claim}: a rare exception could always "
                "be still to come.",
                'Leave some room in the limit, or use rule="not_refuted", which fails at the '
                "first exception.",
            )
        if self.is_capped:
            return
        is_limited = settings.reps or settings.max_reps or math.isfinite(self.series.most)
        if claim.slack and self.question.quantile is None and not is_limited:
            self.most = max(self.most, self._nominal_reps())
            self._most_stretched = min(_MOST_STRETCH * self.most, _MOST_NOMINAL)
        self.require_refutable(self.most // self.span)

    def prepare(self, pilot: "Callable[[Trial], Series]") -> None:
        """Fix the cap, if there must be one. `pilot` runs replications that may choose it."""
        if self.is_capped:
            self.question = replace(self.question, support=self._cap(pilot))
            self.require_refutable(self.most // self.span)
        self._monitor = None if self.settings.reps else Monitor(self.question)

    def needs(self) -> Needs:
        """The facts that the next replication must have."""
        return self.series.needs()

    def take(self, r: int, latest: Latest) -> bool:
        """Note replication r. Returns whether that ends the trial."""
        self.series.take(r, latest)
        self.taken += 1
        settled = False
        if self.taken % self.span == 0:
            value = self.series.measure.cut(self.series.values[-1])
            if not math.isnan(value):
                value = self._tied(value)
                self.values.append(value)
                self.replications.append(r + 1 - self.span)
                settled = self._monitor is not None and self._monitor.settled_by(value)
                settled = settled and not self.is_disputed()
            elif self.values and self.most < self._most_stretched:
                self.most += self.span
        self.ended = settled or self.taken >= self.most
        return self.ended

    def ahead(self) -> int:
        """A guess at how many more replications the claim will take."""
        needed = self.question.needed(self.array()) if self._monitor else None
        if needed is None:
            return self.most - self.taken
        return max(min(needed * self.taken // len(self.values), self.most) - self.taken, 1)

    def array(self) -> Floats:
        """The values that are judged, before any cap that the claim was given."""
        return np.array(self.values, dtype=float)

    def estimate(self) -> float:
        """The figure that the study's rule goes by."""
        if self.settings.rule == "estimate":
            return estimates.estimate(self.array(), self.question.quantile)
        return self.question.estimate(self.array())

    def outcome(self) -> Outcome:
        """What the values so far say, under the study's rule."""
        return "undecided" if self.is_disputed() else self._plain_outcome()

    def is_disputed(self) -> bool:
        """Whether the two sides' own means contradict what their pairs show.

        They can, if the sides have values in different replications, as with `given_selected`.
        """
        series = self.series
        if not (isinstance(series, Differences) and series.measure.is_bare_difference):
            return False
        if (means := series.own_means()) is None:
            return False
        left, right = (s.factor * m + s.margin for s, m in zip(series.sides, means, strict=True))
        if (outcome := self._plain_outcome()) == "fail":
            return replace(self.question, slack=0.0).met_by(left - right)
        return outcome == "pass" and not self.question.met_by(left - right)

    def require_refutable(self, values: int) -> None:
        """Under the rule "not_refuted", refuse a claim that so few values could never refute."""
        if self.settings.rule == "not_refuted" and not self.question.refutable(values):
            raise ClaimError(
                f"No data could refute {self.claim} with {values * self.span} usable "
                'replications, so under the rule "not_refuted" it cannot fail.',
                'Allow more replications, or use the rule "shown".',
            )

    def _plain_outcome(self) -> Outcome:
        if self.settings.rule == "estimate" and self.values and self.ended:
            return "pass" if self.question.met_by(self.estimate()) else "fail"
        return self.question.answer(self.array())

    def _tied(self, value: float) -> float:
        """The limit from which a value differs by rounding alone, or else the value."""
        for limit in self._limits:
            if math.isclose(value, limit, rel_tol=self._tie):
                return limit
        return value

    def _cap(self, pilot: "Callable[[Trial], Series]") -> Bounds:
        claim, best, (least, most) = self.claim, self.series.best, self.series.support
        low, high = claim.low - claim.slack, claim.high + claim.slack
        only_from_above = low <= least and high < math.inf
        knows_best = -math.inf < least <= best < high and not claim.measure.is_users
        if only_from_above and knows_best:
            return least, caps.above_best(best, high)
        values = pilot(self).array()
        lower, upper = caps.around(values[~np.isnan(values)], self._limits)
        return (least if math.isfinite(least) else lower), (most if math.isfinite(most) else upper)

    def _nominal_reps(self) -> int:
        needed = values_for_nominal(self.question, _MOST_NOMINAL)
        if needed is None:
            raise ClaimError(
                f"{self.claim} could take more than {_MOST_NOMINAL:,} replications to show.",
                "Give a larger slack, or say how many to run with max_reps=.",
            )
        return needed * self.span

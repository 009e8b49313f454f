"""One claim on trial: its values arrive until they settle it."""

import math
from collections.abc import Sequence

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.engine.runs import Runs
from pytest_modelsel.errors import ClaimError
from pytest_modelsel.measures.measure import Claim
from pytest_modelsel.measures.scoring import Fact
from pytest_modelsel.studies.series import Latest, Series
from pytest_modelsel.studies.settings import Settings
from pytest_modelsel.verdicts import asymptotic
from pytest_modelsel.verdicts.question import Question
from pytest_modelsel.verdicts.stopping import Monitor

#: Two values that agree to this many digits differ by rounding alone.
_SAME = 1e-8


def difference(own: float, other: float) -> float:
    """A paired difference, in which rounding counts for nothing."""
    return 0.0 if math.isclose(own, other, rel_tol=_SAME, abs_tol=1e-20) else own - other


class Trial:
    """A claim and its evidence.

    `other` is what a paired claim is held against: another method's series, or saved values.
    """

    def __init__(
        self,
        claim: Claim,
        own: Series,
        other: Series | Sequence[float] | None,
        settings: Settings,
        among: int,
    ) -> None:
        self.claim, self.own, self.settings = claim, own, settings
        self.other = other if isinstance(other, Series) else None
        self.theirs = other.values if isinstance(other, Series) else other
        self.span = own.scorer.span
        self.most = settings.reps or settings.max_reps
        if self.theirs is not None and self.other is None:
            self.most = min(self.most, len(self.theirs) * self.span)
        support = claim.support(own.scorer.bounds)
        claim.check_limits(support)
        self.question = Question(
            claim.low, claim.high, support, claim.measure.level, settings.risk, among
        )
        self._check_rule()
        #: The values that are judged, and the first replication behind each.
        self.values: list[float] = []
        self.replications: list[int] = []
        self._monitor = None if settings.reps else Monitor(self.question)

    def needs(self) -> list[tuple[Runs, Sequence[Fact]]]:
        """The facts that the next replication must have."""
        return self.own.needs() + (self.other.needs() if self.other else [])

    def take(self, r: int, current: Latest) -> bool:
        """Note replication r. Returns whether that ends the trial."""
        self.own.take(r, current)
        if self.other:
            self.other.take(r, current)
        if (r + 1) % self.span == 0:
            cut, yardstick = self.claim.measure.cut, self.claim.yardstick
            value = cut(self.own.values[-1])
            if yardstick is not None and self.theirs is not None:
                value = difference(value, yardstick.factor * cut(self.theirs[r // self.span]))
            if not math.isnan(value):
                least, most = self.question.support
                value = min(max(value, least), most)  # rounding must not leave the support
                self.values.append(value)
                self.replications.append(r + 1 - self.span)
                if self._monitor and self._monitor.settled_by(value):
                    return True
        return r + 1 >= self.most

    def ahead(self) -> int:
        """A guess at how many more replications the claim will take."""
        done = len(self.own.values) * self.span
        needed = self.question.needed(self.array()) if self._monitor else None
        if needed is None:
            return self.most - done
        needed = needed if self.question.exact else max(needed, asymptotic.FIRST)
        return max(min(needed * done // len(self.values), self.most) - done, 1)

    def array(self) -> Floats:
        """The values that are judged."""
        return np.array(self.values, dtype=float)

    def bounds(self, values: Floats) -> tuple[float, float]:
        """The bounds from some values; none, if a sequential study may not yet trust them."""
        if self._monitor and not self.question.exact and len(values) < asymptotic.FIRST:
            return self.question.support
        return self.question.bounds(values)

    def require_refutable(self, values: int) -> None:
        """Under the rule "not_refuted", refuse a claim that so few values could never refute."""
        if self.settings.rule != "not_refuted":
            return
        untrusted = not self.settings.reps and not self.question.exact and values < asymptotic.FIRST
        if untrusted or not self.question.refutable(values):
            raise ClaimError(
                f"No data could refute {self.claim} with {values * self.span} usable "
                'replications, so under the rule "not_refuted" it cannot fail.',
                'Allow more replications, or use the rule "shown".',
            )

    def _check_rule(self) -> None:
        question = self.question
        least, most = question.support
        at_edge = question.high == least or question.low == most
        if at_edge and question.quantile is None and self.settings.rule == "shown":
            raise ClaimError(
                f"No number of replications can show {self.claim}: a rare exception could always "
                "be still to come.",
                'Leave some room in the limit, or use rule="not_refuted", which fails at the '
                "first exception.",
            )
        self.require_refutable(self.most // self.span)

"""Who is still at risk at each event of a survival response."""

import numpy as np

from pytest_modelsel.arrays import Floats, Indices


class RiskSets:
    """The risk sets of right-censored times. Tied events share one, as in Breslow's rule.

    `order` sorts the rows from the latest time to the earliest, so that each risk set is a leading
    run of them. Every other attribute, argument and result has its rows in that order, along the
    last axis.
    """

    def __init__(self, time: Floats, event: Floats) -> None:
        self.order: Indices = np.argsort(-time, kind="stable")
        self.time, self.event = time[self.order], event[self.order]
        self.events: Indices = np.flatnonzero(self.event)
        event_times = -self.time[self.events]
        self.last_at_risk: Indices = np.searchsorted(-self.time, event_times, side="right") - 1
        # A row was at risk at this many of the earliest events.
        self._faced = len(self.events) - np.searchsorted(event_times, -self.time, side="left")

    def totals(self, values: Floats) -> Floats:
        """For each event, the sum of `values` over the rows at risk."""
        return values.cumsum(axis=-1).take(self.last_at_risk, axis=-1)

    def accumulate(self, operation: np.ufunc, values: Floats, initial: float = 0.0) -> Floats:
        """For each row, combine the `values` of the events at which it was at risk.

        Adding the reciprocal `totals` of the relative hazards gives Breslow's baseline hazard.
        """
        combined = np.full((*values.shape[:-1], len(self.events) + 1), initial)
        operation.accumulate(values[..., ::-1], axis=-1, out=combined[..., 1:])
        return combined.take(self._faced, axis=-1)


def martingale_residuals(time: Floats, event: Floats, log_hazard: Floats) -> Floats:
    """Each row's events less those that a Cox model expects, in the order of the given rows."""
    sets = RiskSets(time, event)
    risks = np.exp(log_hazard[sets.order] - log_hazard.max())
    residuals = np.empty(len(time))
    residuals[sets.order] = sets.event - risks * sets.accumulate(np.add, 1 / sets.totals(risks))
    return residuals

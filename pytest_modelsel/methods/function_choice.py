"""The rules that choose one variable's function from the scores of its candidates.

Model 0 leaves the variable out, and the others follow in order of complexity.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pytest_modelsel.arrays import Floats, Mask
from pytest_modelsel.methods.fitter import may_be_best


class Complexity(NamedTuple):
    """The models that all cost `df` degrees of freedom."""

    df: int
    models: slice

    def best(self, scores: Floats) -> int:
        return int(self.models.start + scores[self.models].argmax())

    def contenders(self, low: Floats, high: Floats) -> Mask:
        """Those of its models that may be its best."""
        mask = np.zeros(len(low), dtype=bool)
        mask[self.models] = may_be_best(low[self.models], high[self.models])
        return mask


@dataclass(frozen=True)
class InformationCriterion:
    """A `Rule`: the best score, after a `cost` for each degree of freedom."""

    complexities: Sequence[Complexity]
    cost: float

    def choose(self, scores: Floats) -> int:
        return int(self._charged(scores).argmax())

    def undecided(self, low: Floats, high: Floats) -> Mask:
        return _unless_alone(may_be_best(self._charged(low), self._charged(high)))

    def _charged(self, scores: Floats) -> Floats:
        charged = np.full(len(scores), -np.inf)
        for df, models in self.complexities:
            charged[models] = scores[models] - self.cost * df
        return charged


@dataclass(frozen=True)
class ClosedTest:
    """A `Rule`: the simplest model that the best of the most complex ones does not reject.

    It rejects a simpler complexity if it beats the best of that by more than its `critical` value.
    """

    complexities: Sequence[Complexity]
    critical: Sequence[float]  # for each complexity but the last

    def choose(self, scores: Floats) -> int:
        *bests, top = self._bests(scores)
        for simpler, best, critical in zip(self.complexities, bests, self.critical, strict=False):
            if top - best <= critical:
                return simpler.best(scores)
        return self.complexities[-1].best(scores)

    def undecided(self, low: Floats, high: Floats) -> Mask:
        top, lows, highs = self.complexities[-1], self._bests(low), self._bests(high)
        for i, critical in enumerate(self.critical):
            if lows[-1] - highs[i] > critical:  # surely rejected
                continue
            contenders = self.complexities[i].contenders(low, high)
            if highs[-1] - lows[i] <= critical:  # surely not
                return _unless_alone(contenders)
            return contenders | (top.contenders(low, high) & (high - lows[i] > critical))
        return _unless_alone(top.contenders(low, high))

    def _bests(self, scores: Floats) -> list[float]:
        """The best score of each complexity."""
        values = scores.tolist()
        return [max(values[complexity.models]) for complexity in self.complexities]


def _unless_alone(contenders: Mask) -> Mask:
    """A model without rivals has won, whatever its exact score."""
    return contenders if np.count_nonzero(contenders) > 1 else np.zeros_like(contenders)

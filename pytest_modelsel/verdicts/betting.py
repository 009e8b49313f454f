"""Exact bounds for the mean of values in [0, 1], by betting.

To show that the mean is at least m, stake a share c of one's wealth on each value x, which
multiplies the wealth by ``1 - c + c x / m``. If the mean is at most m that is no better than a
fair game, so the wealth ever reaches 1 / risk with probability at most `risk` (Ville's
inequality). The wealth is split once and for all among several stakes.

References
----------
Waudby-Smith and Ramdas (2024), Estimating means of bounded random variables by betting.
Journal of the Royal Statistical Society B 86, 1-27.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pytest_modelsel.arrays import Floats

# The largest stake wins on values that vary little, as rates over several variables and paired
# differences do; the small ones serve yes/no outcomes close to their limit.
_STAKES = (0.99, 0.78, 0.55, 0.36, 0.22, 0.125, 0.065, 0.03)
_SHARES = (0.30, 0.13, 0.14, 0.13, 0.11, 0.09, 0.06, 0.04)

_C = np.array(_STAKES)[:, None]
_LOG_SHARES = np.log(_SHARES)
_SMALLEST_LOG = -600.0


def lower_bound(values: Floats, counts: Floats, risk: float) -> float:
    """The largest m for which `counts` of these `values` show that the mean is at least m."""
    if not values @ counts > 0:
        return 0.0
    # Log wealth is convex and decreasing in log m, so Newton's steps from the left never
    # overshoot: every iterate is a valid bound.
    log_m = _SMALLEST_LOG
    for _ in range(200):
        won = _C * (values * math.exp(-log_m))
        factors = 1 - _C + won
        logs = _LOG_SHARES + np.log(factors) @ counts
        total = np.logaddexp.reduce(logs)
        surplus = total + math.log(risk)
        if surplus < 1e-10:
            break
        log_m += surplus / (np.exp(logs - total) @ ((won / factors) @ counts))
    return math.exp(log_m)


def shows_share(hits: Floats, total: float, share: float, risk: float) -> NDArray[np.bool_]:
    """For each number of `hits` in `total` tries, whether it shows a rate of at least `share`."""
    logs = hits * np.log(1 - _C + _C / share) + (total - hits) * np.log(1 - _C)
    wealth: Floats = np.logaddexp.reduce(_LOG_SHARES[:, None] + logs)
    return wealth >= -math.log(risk)


class Wager:
    """The running wealth of a bet that the mean is at least `mean`."""

    def __init__(self, mean: float, risk: float) -> None:
        self._odds = 1 / max(mean, math.exp(_SMALLEST_LOG))
        self._goal = (1 - 1e-9) / risk
        self._logs: list[float] = _LOG_SHARES.tolist()

    def wins(self, value: float) -> bool:
        """Play one value, and say whether the wealth now stands at its goal."""
        gain = value * self._odds - 1
        self._logs = [w + math.log1p(c * gain) for w, c in zip(self._logs, _STAKES, strict=True)]
        return max(self._logs) > 700 or sum(map(math.exp, self._logs)) >= self._goal

"""Statistics of predictions against outcomes: their order, and their calibration."""

import math
from collections.abc import Callable

import numpy as np

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.risk_sets import RiskSets

_MOST_STEPS = 200
_CONVERGED = 1e-7


def outscoring(higher: Floats, lower: Floats) -> float:
    """The share of pairs in which the value from `higher` is the larger; a tie counts a half."""
    lower = np.sort(lower)
    doubled = lower.searchsorted(higher, "left") + lower.searchsorted(higher, "right")
    return float(doubled.sum() / (2 * len(higher) * len(lower)))


def concordance(y: Floats, predicted: Floats) -> float:
    """The share of the pairs with different y that the predictions put in the same order."""
    high = y == y.max()
    if high.all():
        return math.nan
    if (y[~high] == y.min()).all():
        return outscoring(predicted[high], predicted[~high])
    return survival_concordance(-y, np.ones(len(y)), predicted)


def survival_concordance(time: Floats, event: Floats, risk: Floats) -> float:
    """Harrell's C. An event is compared with later times, and with censoring at the same time."""
    order = np.lexsort((event, -time))
    time, event = time[order], event[order]
    is_first = np.r_[True, (time[1:] != time[:-1]) | (event[1:] != event[:-1])]
    # In this order, the rows that outlived an event are those before its first tie.
    outlived_by = np.maximum.accumulate(np.arange(len(time)) * is_first)[event > 0]
    if not outlived_by.any():
        return math.nan
    ranks = np.unique(risk[order], return_inverse=True)[1]
    return _lower_before(ranks, ranks[event > 0], outlived_by) / int(outlived_by.sum())


def _lower_before(ranks: Indices, limits: Indices, ends: Indices) -> float:
    """The sum over i of how many of ``ranks[:ends[i]]`` are below ``limits[i]``, ties as halves.

    Whole chunks are looked up in a table of counts, so that no n x n comparison is needed.
    """
    width, distinct = math.isqrt(len(ranks)), int(ranks.max()) + 1
    chunks = len(ranks) // width + 1
    cells = (np.arange(len(ranks)) // width + 1) * distinct + ranks
    equal = np.bincount(cells, minlength=(chunks + 1) * distinct).reshape(-1, distinct).cumsum(0)
    chunk, rest = np.divmod(ends, width)
    whole = equal.cumsum(axis=1)[chunk, limits].sum() - equal[chunk, limits].sum() / 2
    last = np.resize(ranks.astype(np.int32), (chunks, width))[chunk]
    signs = np.sign(limits.astype(np.int32)[:, None] - last) * (np.arange(width) < rest[:, None])
    return float(whole + (signs.sum() + rest.sum()) / 2)


def linear_slope(y: Floats, x: Floats) -> float:
    """The least-squares slope of y on x."""
    x = x - x.mean()
    return float(x @ y / (x @ x))


def glm_slope(
    y: Floats,
    x: Floats,
    start: float,
    mean: Callable[[Floats], Floats],
    variance: Callable[[Floats], Floats],
) -> float:
    """The slope of a generalised linear model of y on x, from the intercept `start`.

    It solves the quasi-likelihood equations by Fisher scoring. `mean` and `variance` are those
    of y, as functions of the link scale.
    """
    scale = float(x.std())
    x = (x - x.mean()) / scale
    link, slope = np.full(len(x), start), 0.0
    for _ in range(_MOST_STEPS):
        fitted = mean(link)
        rate = (mean(link + 1e-6) - fitted) / 1e-6
        gain = rate / np.maximum(variance(link), 1e-300)
        weights, scores = gain * rate, gain * (y - fitted)
        if not weights.any():  # x separates the outcomes
            break
        centred = x - weights @ x / weights.sum()
        step = float(scores @ centred) / (float(weights @ centred**2) or math.inf)
        change = scores.sum() / weights.sum() + step * centred
        damping = _damping(change, link - start)
        link, slope = link + damping * change, slope + damping * step
        if np.abs(change).max() < _CONVERGED * (1 + np.abs(link).max()):
            break
    return slope / scale


def cox_slope(time: Floats, event: Floats, x: Floats) -> float:
    """The coefficient of x in a Cox model, with Breslow's rule for ties."""
    sets, scale = RiskSets(time, event), float(x.std())
    x = ((x - x.mean()) / scale)[sets.order]
    powers, observed = np.array([np.ones(len(x)), x, x**2]), x[sets.events].sum()
    slope = 0.0
    for _ in range(_MOST_STEPS):
        log_hazard = slope * x
        hazard = np.exp(np.maximum(log_hazard - log_hazard.max(), -700))
        total, first, second = sets.totals(powers * hazard)
        information = float(np.sum(second / total - (first / total) ** 2))
        if information < 1e-12:  # x puts the events in their order, or there are none
            return slope / scale if slope else math.nan
        step = float(observed - np.sum(first / total)) / information
        slope += step * _damping(step * x, log_hazard)
        if abs(step) < _CONVERGED * (1 + abs(slope)):
            break
    return slope / scale


def _damping(change: Floats, so_far: Floats) -> float:
    """The share of a step to take, so that an extreme prediction cannot throw the fit far off."""
    allowed = max(4.0, float(np.abs(so_far).max()))
    return allowed / max(float(np.abs(change).max()), allowed)

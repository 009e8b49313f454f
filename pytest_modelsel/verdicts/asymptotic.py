"""Approximate bounds for the mean of unbounded values.

References
----------
Waudby-Smith, Arbour, Sinha, Kennedy and Ramdas (2024), Time-uniform central limit theory and
asymptotic confidence sequences. Annals of Statistics 52, 2613-2640.
"""

import math

#: The first replication at which a sequential study trusts the approximation.
FIRST = 100

#: The fewest replications at which a study of fixed size does.
FEWEST = 30


def reach(n: float, sd: float, extreme: float, risk: float) -> float:
    """How far a one-sided bound lies from the mean of `n` values.

    The first term is the one-sided Gaussian-mixture boundary, made tightest at `FIRST` values.
    The second allows for skewness: `extreme` is the distance from the mean to the farthest
    value on that side.
    """
    doubt = -2 * math.log(2 * risk)
    spread = n * (doubt + math.log1p(doubt)) / FIRST
    boundary = 2 * (spread + 1) / (n * spread) * math.log1p(math.sqrt(spread + 1) / (2 * risk))
    return sd * math.sqrt(boundary) - extreme * math.log(risk) / n


def unseen(n: int, risk: float) -> float:
    """How frequent an event can be and still not occur in `n` replications, at this risk."""
    return float(1 - risk ** (1 / n))

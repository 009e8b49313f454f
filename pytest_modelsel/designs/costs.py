"""The costs of wrong exclusions and inclusions (BSR, Table 2)."""

import numpy as np
from numpy.typing import NDArray

from pytest_modelsel.arrays import Floats


def costs(correlations: Floats, true: NDArray[np.bool_]) -> Floats:
    """The cost of getting each variable wrong, from its absolute correlation with y.

    Leaving out a true variable costs its correlation. Keeping a noise variable costs nothing for
    the most correlated one, which may be standing in for a true one, and as much as the cheapest
    true variable for the least correlated one, with a straight line between. Noise variables
    that are all alike each cost the most.

    Examples
    --------
    >>> costs(np.array([0.5, 0.4, 0.2, 0.3, 0.1]), np.arange(5) < 3).tolist()
    [0.5, 0.4, 0.2, 0.0, 0.2]
    """
    noise = correlations[~true]
    result = correlations.copy()
    if len(noise):
        spread = np.ptp(noise)
        result[~true] = correlations[true].min() * ((noise.max() - noise) / spread if spread else 1)
    return result

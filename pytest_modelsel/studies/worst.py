"""A space of designs, in which a claim is judged on the worst that a search finds."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np

from pytest_modelsel.arguments import whole
from pytest_modelsel.designs.design import Design
from pytest_modelsel.designs.grid import Grid
from pytest_modelsel.errors import InputError

#: A strategy gives one design for so many fits of the search, and at most so many in all.
_FITS_EACH, _MOST_DRAWN = 10, 2000

_BYTES_EACH = 8192


@dataclass(frozen=True)
class Worst:
    """What `worst` returns."""

    space: Any
    fits: int

    def __repr__(self) -> str:
        space = repr(self.space)
        return f"worst({space if len(space) <= 120 else space[:117] + '...'}, fits={self.fits})"

    def candidates(self, seed: int) -> Grid:
        """The designs to search, which depend on the seed alone."""
        if isinstance(self.space, Grid):
            return self.space
        return Grid(_drawn(self.space, seed, min(max(self.fits // _FITS_EACH, 2), _MOST_DRAWN)))


def worst(space: Any, fits: int = 1000) -> Worst:
    """Stands for a design: for each claim, the worst one that a search finds.

    The search gives more replications to the designs that look worse. The claim is then judged on
    fresh replications of the worst, so the verdict is exact for that design. A PASS says nothing
    of the others.

    Parameters
    ----------
    space : Grid, or a Hypothesis strategy for designs
    fits : int
        The most that the search for one claim may take. A strategy is asked for a tenth as many
        designs.

    Examples
    --------
    >>> import pytest_modelsel as ms
    >>> def correlated(X, y):
    ...     return X.corrwith(y).abs() > 0.3
    >>> grid = ms.Grid(ms.designs.sparse_linear, rho=[0, 0.3, 0.9])
    >>> (verdict,) = ms.Study(correlated, worst(grid, fits=60)).shows(ms.type1 <= 0.3).verdicts
    >>> verdict.outcome, "rho=0.9" in verdict.design
    ('fail', True)
    """
    from hypothesis.strategies import SearchStrategy

    if not isinstance(space, Grid | SearchStrategy):
        raise InputError(
            f"worst() searches a grid or a Hypothesis strategy, and {space!r:.80} is neither.",
            "Give one such as ms.Grid(ms.designs.binder, n=[200, 500]) or ms.properties.designs().",
        )
    return Worst(space, whole("fits", fits, 2))


def _drawn(strategy: Any, seed: int, count: int) -> list[Design]:
    """Up to `count` different designs from a strategy.

    Hypothesis' own generator mixes in constants from whatever modules are imported, so it is
    given our random bytes to decode instead.
    """
    from hypothesis import given, settings

    found: dict[object, Design] = {}

    @settings(database=None, deadline=None)
    @given(strategy)
    def collect(design: object) -> None:
        if not isinstance(design, Design):
            raise InputError(
                f"The strategy gave {design!r:.80}, which is not a design.",
                "Write, say, st.builds(ms.designs.sparse_linear, rho=st.floats(0, 0.95)).",
            )
        # By their data, since arguments such as 0 and 1e-200 make the same design.
        data, truth = design.draw(), repr((design.truths, design.forced, design.groups))
        found.setdefault(
            (sha256(data.block.tobytes() + data.response.tobytes()).digest(), truth), design
        )

    rng, test = np.random.default_rng(seed), collect.hypothesis
    test.fuzz_one_input(bytes(_BYTES_EACH))  # the simplest design, which chance seldom gives
    for _ in range(4 * count):
        if len(found) < count:
            test.fuzz_one_input(rng.bytes(_BYTES_EACH))
    if not found:
        raise InputError(f"{strategy!r:.80} gave no design.", "Let it filter out fewer.")
    return list(found.values())

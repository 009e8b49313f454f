"""One replication's data."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats

if TYPE_CHECKING:
    from pytest_modelsel.designs.design import Design

TEST_ROWS = 1000


class Stream(IntEnum):
    """The independent sources of randomness in a replication."""

    DATA = 0
    TEST = 1
    METHOD = 2

    def of(self, seed: int, replication: int) -> np.random.SeedSequence:
        """This stream's seed, which depends on nothing else."""
        return np.random.SeedSequence(seed, spawn_key=(replication, self.value))


@dataclass(frozen=True, eq=False)
class Dataset:
    """Training rows, and test rows that are drawn when first asked for.

    Attributes
    ----------
    X, X_test : DataFrame
    y : Series, or for a Cox design a DataFrame with `time` and `event`
    signal, signal_test : ndarray
        The truth for each row, on the link scale.
    design : Design
    seed, replication : int

    Examples
    --------
    >>> from pytest_modelsel import designs
    >>> data = designs.binder(n=200).draw(seed=0, replication=0)
    >>> data.X.shape, data.X_test.shape
    ((200, 17), (1000, 17))
    """

    design: "Design"
    seed: int
    replication: int
    block: Floats
    response: Floats
    signal: Floats

    @cached_property
    def X(self) -> pd.DataFrame:
        return self.new_X()

    @cached_property
    def y(self) -> Any:
        return self.new_y()

    @cached_property
    def X_test(self) -> pd.DataFrame:
        return self.design.schema.frame(self.test_block.copy())

    @cached_property
    def signal_test(self) -> Floats:
        return self.design.truth.signal(self.test_block) + self.design.truth.intercept

    @cached_property
    def test_block(self) -> Floats:
        rng = np.random.default_rng(Stream.TEST.of(self.seed, self.replication))
        return self.design.covariates.block(rng, TEST_ROWS)

    def new_X(self) -> pd.DataFrame:
        """The covariates, in a copy that may be overwritten."""
        return self.design.schema.frame(self.block.copy())

    def new_y(self) -> Any:
        """The response, in a copy that may be overwritten."""
        if self.design.family == "cox":
            time, event = self.response
            return pd.DataFrame({"time": time, "event": event.astype(np.int64)})
        dtype = float if self.design.family == "gaussian" else np.int64
        return pd.Series(self.response.astype(dtype), name="y", copy=False)

    def __repr__(self) -> str:
        return f"{self.design!r}.draw(seed={self.seed}, replication={self.replication})"

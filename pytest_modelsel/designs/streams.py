"""The sources of randomness in a replication."""

from enum import IntEnum

import numpy as np

TEST_ROWS = 1000


class Stream(IntEnum):
    """Independent streams, so that an option with randomness of its own changes no other draw."""

    DATA = 0
    TEST = 1
    METHOD = 2
    TEST_RESPONSE = 3
    OBSERVATION = 4
    TEST_OBSERVATION = 5
    COLUMN_ORDER = 6

    def of(self, seed: int, replication: int) -> np.random.SeedSequence:
        """This stream's seed, which depends on nothing else."""
        return np.random.SeedSequence(seed, spawn_key=(replication, int(self)))

    def generator(self, seed: int, replication: int) -> np.random.Generator:
        """A new generator at the start of this stream."""
        return np.random.Generator(np.random.PCG64(self.of(seed, replication)))

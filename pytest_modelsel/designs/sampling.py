"""Drawing the rows of a design: the signal, the response, and what a method sees of them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.noise import StandardErrors
from pytest_modelsel.designs.observation import Observe, observed
from pytest_modelsel.designs.streams import Stream
from pytest_modelsel.designs.truth import Truth
from pytest_modelsel.errors import DesignError


class Rows(NamedTuple):
    """The covariates and the response as they are observed, and the true signal."""

    block: Floats
    response: Floats
    signal: Floats


@dataclass(frozen=True, eq=False)
class Sampler:
    """Draws rows that depend on a seed and the number of a replication alone."""

    truth: Truth
    errors: StandardErrors | None
    observe: Observe | None

    def signal(self, block: Floats) -> Floats:
        """The truth on the link scale, for true covariates."""
        return self.truth.signal(block) + self.truth.intercept

    def training(self, n: int, seed: int, replication: int) -> Rows:
        """The rows that a method is fitted on."""
        rng = Stream.DATA.generator(seed, replication)
        block = self.truth.covariates.block(rng, n)
        rows = self._with_response(rng, block, self.signal(block))
        return self._seen(rows, Stream.OBSERVATION, seed, replication)

    def test(self, block: Floats, signal: Floats, seed: int, replication: int) -> Rows:
        """The test rows, from their true covariates and signal."""
        rows = self._with_response(Stream.TEST_RESPONSE.generator(seed, replication), block, signal)
        return self._seen(rows, Stream.TEST_OBSERVATION, seed, replication)

    def check(self, n: int) -> None:
        """Refuse an ``observe`` that fails, or that has randomness of its own."""
        if self.observe is None:
            return
        for first, second in zip(self.training(n, 0, 0), self.training(n, 0, 0), strict=True):
            if not np.array_equal(first, second, equal_nan=True):
                raise DesignError(
                    "observe(rng, X, y) gave different data for the same seed, so no study could "
                    "be repeated.",
                    "Draw everything from the rng that it is given.",
                )

    def _with_response(self, rng: Generator, block: Floats, signal: Floats) -> Rows:
        family, noise = self.truth.family, self.truth.noise_variance
        if self.errors is None:
            return Rows(block, family.draw(rng, signal, noise), signal)
        errors = np.array([self.errors(rng, block) for _ in range(family.outputs)])
        return Rows(block, signal.T + math.sqrt(noise) * errors.reshape(signal.T.shape), signal)

    def _seen(self, rows: Rows, stream: Stream, seed: int, replication: int) -> Rows:
        if self.observe is None:
            return rows
        rng, schema = stream.generator(seed, replication), self.truth.covariates.schema
        seen = observed(self.observe, rng, schema, self.truth.family, rows.block, rows.response)
        return Rows(*seen, rows.signal)

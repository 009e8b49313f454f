"""Newton's method on many models at once, taken only as far as a choice among them needs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pytest_modelsel.arrays import Floats, Indices, Mask
from pytest_modelsel.methods.likelihoods import Expansion, Likelihood

BATCH = 200_000  # numbers in one batch of designs: small enough to stay in the cache
ITERATIONS = 60
HALVINGS = 40
ABSENT = -1  # fills the row of a model that has fewer columns than the others


class Step(NamedTuple):
    """The next Newton step of each model."""

    expansion: Expansion
    information: Floats
    change: Floats  # in the coefficients
    move: Floats  # in the linear predictor
    promise: Floats  # the fall in deviance that it predicts


class Models:
    """Models that are each a row of positions in `columns`, on their way to their maxima.

    The least deviance of a model lies between its `floors` and its `deviances`, which meet once it
    has converged. That is when a step promises less than `tolerance`, or, as in R, gains less than
    that share of the deviance.

    The intercept, if there is one, is the first column of every model. `origin` is any linear
    predictor that the models can come close to.
    """

    def __init__(
        self,
        likelihood: Likelihood,
        columns: Floats,
        positions: Indices,
        origin: Floats,
        tolerance: float = 1e-8,
    ) -> None:
        self.likelihood, self.tolerance = likelihood, tolerance
        self.columns = np.concatenate([columns, origin[None], np.zeros((1, len(origin)))])
        self.positions = positions % len(self.columns)  # so that an absent column is the zeros
        self.steps_taken = np.zeros(len(positions), dtype=np.intp)
        with np.errstate(all="ignore"):
            self.coefficients, self.eta, self.deviances, self.floors = self._start(origin)

    def converge(self, wanted: Callable[[Floats, Floats], Mask] | None = None) -> None:
        """Take steps until no model is left to improve, or none of those that are `wanted`.

        `wanted` is given a lower and an upper bound on minus the deviance of each model.
        """
        # A step that overflows gives a deviance of infinity or NaN, and is halved like any bad one.
        with np.errstate(all="ignore"):
            while (running := self.floors < self.deviances).any():
                if wanted:
                    running &= wanted(-self.deviances, -self.floors)
                    if not running.any():
                        return
                for batch in self._batches(running.nonzero()[0]):
                    self._advance(batch)

    def next_steps(self) -> Iterator[tuple[Indices, Step]]:
        """The steps that would come next, a batch of models at a time."""
        for batch in self._batches(np.arange(len(self.positions))):
            with np.errstate(all="ignore"):
                step = self._step(batch)
            yield batch, step

    def _start(self, origin: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Take the first step of all the models from one information matrix, that at `origin`."""
        columns, positions, likelihood = self.columns, self.positions, self.likelihood
        expansion = likelihood.near(origin[None])
        information = expansion.information(columns[None])[0]
        score = columns @ expansion.residuals[0]
        # The origin need not lie within any model, so it is a column too: the last but one.
        targets = score + information[-2]
        coefficients = np.empty(positions.shape)
        for batch in self._batches(np.arange(len(positions))):
            own = positions[batch]
            blocks = information.take(own[:, :, None] * len(columns) + own[:, None])
            coefficients[batch] = _solve(blocks, targets[own])
        on_all = np.zeros((len(positions), len(columns)))
        on_all[np.arange(len(positions))[:, None], positions] = coefficients
        eta = on_all @ columns
        promise = on_all @ targets - 2 * score[-2] - information[-2, -2]
        null = np.full(len(origin), likelihood.start.sum())
        found = likelihood.deviance(np.concatenate([eta, [origin, null]]))
        deviances, (at_origin, at_null) = found[:-2], found[-2:]
        floors = at_origin - promise - expansion.excess(eta - origin)
        overshot = ~(deviances <= at_null) | np.isnan(floors)
        if overshot.any():
            coefficients[overshot] = 0
            coefficients[overshot, : len(likelihood.start)] = likelihood.start
            eta[overshot], deviances[overshot], floors[overshot] = null, at_null, -np.inf
        floors = np.where(deviances - floors > self.tolerance, floors, deviances)
        return coefficients, eta, deviances, floors

    def _batches(self, models: Indices) -> Iterator[Indices]:
        size = max(1, BATCH // max(1, self.positions.shape[1] * self.columns.shape[1]))
        return (models[i : i + size] for i in range(0, len(models), size))

    def _step(self, batch: Indices) -> Step:
        designs = self.columns[self.positions[batch]]
        expansion = self.likelihood.near(self.eta[batch])
        information = expansion.information(designs)
        score = (designs @ expansion.residuals[:, :, None])[:, :, 0]
        change = _solve(information, score)
        move = (change[:, None] @ designs)[:, 0]
        return Step(expansion, information, change, move, (change * score).sum(axis=1))

    def _advance(self, batch: Indices) -> None:
        step, before = self._step(batch), self.deviances[batch]
        self._move(batch, step)
        self.steps_taken[batch] += 1
        after = self.deviances[batch]
        floors = before - step.promise - step.expansion.excess(step.move)
        floors = np.fmax(floors, self.floors[batch])
        running = np.minimum(step.promise, after - floors) > self.tolerance
        running &= before - after > self.tolerance * after
        running &= self.steps_taken[batch] < ITERATIONS
        self.floors[batch] = np.where(running, floors, after)

    def _move(self, batch: Indices, step: Step) -> None:
        """Take each step, halving a promising one until it lowers the deviance."""
        change, move, promising = step.change, step.move, step.promise > self.tolerance
        for _ in range(HALVINGS):
            eta = self.eta[batch] + move
            deviances = self.likelihood.deviance(eta)
            lower = deviances < self.deviances[batch]
            moved = batch[lower]
            self.eta[moved], self.deviances[moved] = eta[lower], deviances[lower]
            self.coefficients[moved] += change[lower]
            again = promising & ~lower
            if not again.any():
                return
            batch, promising = batch[again], promising[again]
            change, move = change[again] / 2, move[again] / 2


def _solve(information: Floats, scores: Floats) -> Floats:
    """The Newton steps. It raises the diagonal in place: an absent column leaves it singular."""
    diagonal = np.einsum("ijj->ij", information)
    diagonal *= 1 + 1e-13
    diagonal += 1e-100
    return np.asarray(np.linalg.solve(information, scores[:, :, None])[:, :, 0])

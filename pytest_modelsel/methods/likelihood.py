"""Scores for the families that need iteration.

A search compares thousands of models, so Newton's method runs on whole batches of them.
statsmodels then fits the one that was chosen.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from pytest_modelsel.errors import InputError, listing
from pytest_modelsel.methods.columns import Floats, Indices, standardise
from pytest_modelsel.methods.families import Family
from pytest_modelsel.methods.scoring import EstimatedEquation, chi_square_pvalue

BATCH = 200_000  # numbers in one batch of designs: small enough to stay in the cache
ITERATIONS = 200
HALVINGS = 40


class Maxima(NamedTuple):
    """Where Newton's method stopped, for each model of a batch."""

    coefficients: Floats
    deviances: Floats
    information: Floats
    steps: Floats  # the steps that would come next


class Likelihood:
    """A `Scorer`. With `wald`, single columns are scored by their Wald statistics instead."""

    def __init__(self, family: Family, wald: bool = False) -> None:
        self.family = family
        self.wald = wald
        self.observations = family.observations
        self.intercepts = len(family.start)

    def losses(self, base: Floats) -> Floats:
        design = self._design(base)
        full = self._maximise(design)
        if self.wald:
            return _wald(full)[0, self.intercepts :]
        positions = np.arange(len(design) - 1)
        others = positions + (positions >= np.arange(self.intercepts, len(design))[:, None])
        start = self._null(len(positions))
        reduced = self._each(design, others, start, lambda maxima: maxima.deviances)
        return np.asarray(reduced - full.deviances)

    def gains(self, base: Floats, pool: Floats, sets: Indices | None = None) -> Floats:
        design = self._design(base)
        fitted = self._maximise(design)
        added = np.arange(len(pool))[:, None] if sets is None else sets
        kept = np.tile(np.arange(len(design)), (len(added), 1))
        return self._each(
            np.concatenate([design, pool[:, self.family.order]]),
            np.hstack([kept, len(design) + added]),
            np.append(fitted.coefficients, np.zeros(added.shape[1])),
            lambda new: _wald(new)[:, -1] if self.wald else fitted.deviances - new.deviances,
        )

    def pvalue(self, change: float, df: int, residual_df: int) -> float:
        return chi_square_pvalue(change, df)

    def estimate(self, columns: Floats, terms: Sequence[Hashable]) -> EstimatedEquation:
        standardised, means, lengths = standardise(columns)
        design = self._design(standardised)
        if not len(design):
            return EstimatedEquation(terms, means, means, 0.0, np.empty((0, 0)), np.inf)
        orthonormal, triangle = np.linalg.qr(design.T)
        start = self._finite_maximum(orthonormal.T, triangle, terms)
        with np.errstate(over="ignore"):
            result = self.family.model(orthonormal).fit(start_params=start, disp=False)
        scales = np.append(np.ones(self.intercepts), lengths)
        back = np.linalg.inv(triangle) / scales[:, None]
        level, slopes = np.split(back @ result.params, [self.intercepts])
        root = back @ np.linalg.cholesky(result.cov_params())
        return EstimatedEquation(terms, slopes, means, float(level.sum()), root, np.inf)

    def require_finite(self, columns: Floats, terms: Sequence[Hashable]) -> None:
        """Refuse standardised columns whose likelihood has no maximum."""
        orthonormal, triangle = np.linalg.qr(self._design(columns).T)
        self._finite_maximum(orthonormal.T, triangle, terms)

    def _finite_maximum(
        self, orthonormal: Floats, triangle: Floats, terms: Sequence[Hashable]
    ) -> Floats:
        start = triangle @ self._null(len(triangle))
        maximum = _newton(self.family, orthonormal[None], start, tolerance=1e-11)
        step = maximum.steps[0]
        # Under separation the deviance settles, while each step still moves some row by about 1.
        if np.ptp(step @ orthonormal) > 0.1:
            drift = np.abs(np.linalg.solve(triangle, step))[self.intercepts :]
            runaway = listing(terms[j] for j in np.flatnonzero(drift > 0.1 * drift.max()))
            raise InputError(
                f"Separation by {runaway}: y is predicted perfectly in some rows, "
                "so the coefficients are infinite.",
                "Drop or merge such columns, or use more rows.",
            )
        return np.asarray(maximum.coefficients[0])

    def _design(self, base: Floats) -> Floats:
        return np.concatenate(
            [np.ones((self.intercepts, base.shape[1])), base[:, self.family.order]]
        )

    def _null(self, size: int) -> Floats:
        return np.append(self.family.start, np.zeros(size - self.intercepts))

    def _maximise(self, design: Floats) -> Maxima:
        return _newton(self.family, design[None], self._null(len(design)))

    def _each(
        self, columns: Floats, models: Indices, start: Floats, score: Callable[[Maxima], Floats]
    ) -> Floats:
        """Score the models, each a row of positions in `columns`, a batch at a time."""
        size = max(1, BATCH // max(1, models.shape[1] * columns.shape[1]))
        batches = (columns[models[i : i + size]] for i in range(0, len(models), size))
        return np.concatenate([score(_newton(self.family, batch, start)) for batch in batches])


def _wald(maxima: Maxima) -> Floats:
    variances = np.linalg.inv(maxima.information).diagonal(axis1=1, axis2=2)
    return np.asarray(maxima.coefficients**2 / variances)


def _newton(family: Family, designs: Floats, start: Floats, tolerance: float = 1e-8) -> Maxima:
    """Maximise until the deviance has less than `tolerance` to gain, halving steps that lose."""
    count, size, _ = designs.shape
    coefficients = np.tile(start, (count, 1))
    information, steps = np.empty((count, size, size)), np.empty((count, size))
    diagonal = np.arange(size)
    running = np.arange(count)
    # A step that overflows gives a deviance of infinity or NaN, and is halved like any bad step.
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        eta = start @ designs
        deviances = family.deviance(eta)
        for _ in range(ITERATIONS):
            residuals, curvature = family.derivatives(designs, eta)
            # Repeated and uninformative columns would make the matrix singular.
            curvature[:, diagonal, diagonal] *= 1 + 1e-13
            curvature[:, diagonal, diagonal] += 1e-18
            score = designs @ residuals[:, :, None]
            step = np.linalg.solve(curvature, score)[:, :, 0]
            information[running], steps[running] = curvature, step
            promising = (step * score[:, :, 0]).sum(axis=1) > tolerance
            if not promising.any():
                break
            move = (step[:, None] @ designs)[:, 0]
            shares = promising.astype(np.float64)
            deviances[running] = _halve(family, eta, move, shares, deviances[running])
            coefficients[running] += shares[:, None] * step
            eta += shares[:, None] * move
            if not shares.all():
                moved = shares > 0
                running, designs, eta = running[moved], designs[moved], eta[moved]
        else:
            raise InputError(
                f"The likelihood was still rising after {ITERATIONS} steps, as under separation.",
                "Look for columns that predict y perfectly, and for extreme outliers.",
            )
    return Maxima(coefficients, deviances, information, steps)


def _halve(family: Family, eta: Floats, move: Floats, shares: Floats, before: Floats) -> Floats:
    """Cut `shares` in place until each share of its move gains, or to 0; the new deviances."""
    after = before.copy()
    trying = np.flatnonzero(shares)
    for _ in range(HALVINGS):
        trial = family.deviance(eta[trying] + shares[trying, None] * move[trying])
        gained = trial < before[trying]
        after[trying[gained]] = trial[gained]
        trying = trying[~gained]
        if not trying.size:
            break
        shares[trying] /= 2
    shares[trying] = 0
    return after

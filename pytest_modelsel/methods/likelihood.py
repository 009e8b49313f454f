"""Scores for the families that need iteration.

A search compares thousands of models, so Newton's method runs on whole batches of them.
statsmodels then fits the one that was chosen.
"""

import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from pytest_modelsel.errors import InputError, listing
from pytest_modelsel.methods.columns import Floats, Indices, Mask, standardise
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
    separated: Mask  # the likelihood has a limit, but no maximum

    def wald(self) -> Floats:
        variances = np.linalg.inv(self.information).diagonal(axis1=1, axis2=2)
        return np.asarray(self.coefficients**2 / variances)


class Likelihood:
    """A `Scorer`. With `wald`, single columns are scored by their Wald statistics instead.

    Under separation the deviance is its limit, and stands in for the Wald statistic, which would
    take an infinite coefficient for a useless one.
    """

    def __init__(self, family: Family, wald: bool = False) -> None:
        self.family = family
        self.wald = wald
        self.observations = family.observations
        self.intercepts = len(family.start)

    def losses(self, base: Floats) -> Floats:
        design = self._design(base)
        full = self._maximise(design)
        if self.wald and not full.separated[0]:
            return full.wald()[0, self.intercepts :]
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

        def score(new: Maxima) -> Floats:
            fall = fitted.deviances - new.deviances
            return np.where(new.separated, fall, new.wald()[:, -1]) if self.wald else fall

        columns = np.concatenate([design, pool[:, self.family.order]])
        start = np.append(fitted.coefficients, np.zeros(added.shape[1]))
        return self._each(columns, np.hstack([kept, len(design) + added]), start, score)

    def pvalue(self, change: float, df: int, residual_df: int) -> float:
        return chi_square_pvalue(change, df)

    def estimate(self, columns: Floats, terms: Sequence[Hashable]) -> EstimatedEquation:
        standardised, means, lengths = standardise(columns)
        design = self._design(standardised)
        if not len(design):
            return EstimatedEquation(terms, means, means, 0.0, np.empty((0, 0)), np.inf)
        orthonormal, triangle = np.linalg.qr(design.T)
        start = triangle @ self._null(len(design))
        maximum = _newton(self.family, orthonormal.T[None], start, tolerance=1e-10)
        coefficients, information = maximum.coefficients[0], maximum.information[0]
        if maximum.separated[0]:
            _report_separation(maximum, triangle, terms)
        else:
            with np.errstate(over="ignore"):
                result = self.family.model(orthonormal).fit(start_params=coefficients, disp=False)
            coefficients, information = result.params, np.linalg.inv(result.cov_params())
        back = np.linalg.inv(triangle) / np.append(np.ones(self.intercepts), lengths)[:, None]
        level, slopes = np.split(back @ coefficients, [self.intercepts])
        root = back @ np.linalg.inv(np.linalg.cholesky(information)).T
        return EstimatedEquation(terms, slopes, means, float(level.sum()), root, np.inf)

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


def _report_separation(maximum: Maxima, triangle: Floats, terms: Sequence[Hashable]) -> None:
    """Warn if the predictions reached a useful limit, and raise if not."""
    step, information = maximum.steps[0], maximum.information[0]
    drift = np.abs(np.linalg.solve(triangle, step))[-len(terms) :]
    runaway = listing(terms[j] for j in np.flatnonzero(drift > 0.1 * drift.max()).tolist())
    remedy = "Drop or merge such columns, or use more rows."
    if maximum.deviances[0] < 1e-6 or not step @ information @ step < 1e-6:
        raise InputError(f"Complete separation by {runaway}: y is predicted perfectly.", remedy)
    warnings.warn(
        f"Separation by {runaway}: y is predicted perfectly in some rows. Predictions are at "
        f"their limit, but a coefficient stands for infinity.\n{remedy}",
        ConvergenceWarning,
        stacklevel=5,
    )


def _newton(family: Family, designs: Floats, start: Floats, tolerance: float = 1e-8) -> Maxima:
    """Maximise until the deviance has less than `tolerance` to gain, halving steps that lose."""
    count, size, _ = designs.shape
    coefficients = np.tile(start, (count, 1))
    information, steps = np.empty((count, size, size)), np.empty((count, size))
    diagonal = np.arange(size)
    running, separated = np.arange(count), np.zeros(count, dtype=bool)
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
            move = (step[:, None] @ designs)[:, 0]
            # Under separation the deviance settles, while each step still moves a row by about 1.
            separated[running] = np.ptp(move, axis=1) > 0.1
            if not promising.any():
                break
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
    return Maxima(coefficients, deviances, information, steps, separated)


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

"""Scores for the families that need iteration.

A search compares thousands of models, so Newton's method runs on whole batches of them.
statsmodels then fits the one that was chosen.
"""

import warnings
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from pytest_modelsel.arrays import Floats, Indices, Mask
from pytest_modelsel.errors import InputError, listing
from pytest_modelsel.methods.columns import standardise
from pytest_modelsel.methods.convergence import ConvergenceWarning
from pytest_modelsel.methods.equations import EstimatedEquation
from pytest_modelsel.methods.fitter import chi_square_pvalue
from pytest_modelsel.methods.likelihoods import Likelihood

BATCH = 200_000  # numbers in one batch of designs: small enough to stay in the cache
ITERATIONS = 60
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


class MaximumLikelihood:
    """A `Fitter`. With `wald`, single columns are scored by their Wald statistics instead.

    Under separation the deviance is its limit, and stands in for the Wald statistic, which would
    take an infinite coefficient for a useless one.
    """

    def __init__(self, likelihood_of: Callable[[Floats], Likelihood], y: Floats) -> None:
        self.likelihood = likelihood_of(y)
        self.observations = self.likelihood.observations
        self.intercepts = len(self.likelihood.start)

    def losses(self, base: Floats, wald: bool = False) -> Floats:
        design = self._design(base)
        full = self._maximise(design)
        if wald and not full.separated[0]:
            return full.wald()[0, self.intercepts :]
        positions = np.arange(len(design) - 1)
        others = positions + (positions >= np.arange(self.intercepts, len(design))[:, None])
        start = self._null(len(positions))
        reduced = self._each(design, others, start, lambda maxima: maxima.deviances)
        return np.asarray(reduced - full.deviances)

    def gains(
        self, base: Floats, pool: Floats, sets: Indices | None = None, wald: bool = False
    ) -> Floats:
        design = self._design(base)
        fitted = self._maximise(design)
        added = np.arange(len(pool))[:, None] if sets is None else sets
        kept = np.tile(np.arange(len(design)), (len(added), 1))

        def score(new: Maxima) -> Floats:
            fall = fitted.deviances - new.deviances
            return np.where(new.separated, fall, new.wald()[:, -1]) if wald else fall

        columns = np.concatenate([design, self._design(pool)[self.intercepts :]])
        start = np.append(fitted.coefficients, np.zeros(added.shape[1]))
        return self._each(columns, np.hstack([kept, len(design) + added]), start, score)

    def pvalue(self, change: float, df: int, residual_df: int) -> float:
        return chi_square_pvalue(change, df)

    def estimate(self, columns: Floats, terms: Sequence[Hashable]) -> EstimatedEquation:
        standardised, means, lengths = standardise(columns)
        if not len(columns) + self.intercepts:
            return EstimatedEquation(terms, means, means, 0.0, np.empty((0, 0)), np.inf)
        orthonormal, triangle = np.linalg.qr(standardised.T)
        design = self._design(orthonormal.T)
        maximum = _newton(self.likelihood, design[None], self._null(len(design)), tolerance=1e-11)
        if maximum.separated[0]:
            _report_separation(maximum, triangle, terms)
        coefficients, factor = maximum.coefficients[0], np.linalg.cholesky(maximum.information[0])
        root = np.linalg.inv(factor).T
        if not maximum.separated[0]:
            # In units of standard errors, since statsmodels' tolerance is absolute.
            with np.errstate(over="ignore"):
                model = self.likelihood.model(design.T @ root)
                result = model.fit(start_params=coefficients @ factor, disp=False)
            coefficients = root @ result.params
            root = root @ np.linalg.cholesky(result.cov_params())
        to_slopes = np.linalg.inv(triangle) / lengths[:, None]
        slopes = to_slopes @ coefficients[self.intercepts :]
        to_level = np.tile(design.mean(axis=1), (self.intercepts, 1))
        root = np.concatenate([to_level @ root, to_slopes @ root[self.intercepts :]])
        level = float((to_level @ coefficients).sum())
        return EstimatedEquation(terms, slopes, means, level, root, np.inf)

    def _design(self, columns: Floats) -> Floats:
        """The intercept and the columns about their medians, in the likelihood's order of rows.

        A negative power can be all outlier. About its mean it would then copy the intercept in
        every other row, and those are the only rows that keep any weight.
        """
        n = columns.shape[1]
        medians = np.partition(columns, n // 2, axis=1)[:, n // 2, None]
        centred = columns[:, self.likelihood.order] - medians
        return np.concatenate([np.ones((self.intercepts, n)), centred])

    def _null(self, size: int) -> Floats:
        return np.append(self.likelihood.start, np.zeros(size - self.intercepts))

    def _maximise(self, design: Floats) -> Maxima:
        return _newton(self.likelihood, design[None], self._null(len(design)))

    def _each(
        self, columns: Floats, models: Indices, start: Floats, score: Callable[[Maxima], Floats]
    ) -> Floats:
        """Score the models, each a row of positions in `columns`, a batch at a time."""
        size = max(1, BATCH // max(1, models.shape[1] * columns.shape[1]))
        batches = (columns[models[i : i + size]] for i in range(0, len(models), size))
        return np.concatenate([score(_newton(self.likelihood, batch, start)) for batch in batches])


def _report_separation(maximum: Maxima, triangle: Floats, terms: Sequence[Hashable]) -> None:
    """Warn if the predictions reached a useful limit, and raise if not."""
    step, information = maximum.steps[0], maximum.information[0]
    drift = np.abs(np.linalg.solve(triangle, step[-len(terms) :]))
    runaway = listing(terms[j] for j in np.flatnonzero(drift > 0.1 * drift.max()).tolist())
    remedy = "Drop or merge such columns, or use more rows."
    if maximum.deviances[0] < 1e-6 or not step @ information @ step < 1e-6:
        raise InputError(
            f"There is separation by {runaway}: the coefficients grow without limit.", remedy
        )
    warnings.warn(
        f"There is separation by {runaway}: some rows are predicted perfectly. "
        f"Predictions are at their limit, but a coefficient may stand for infinity.\n{remedy}",
        ConvergenceWarning,
        stacklevel=5,
    )


def _newton(
    likelihood: Likelihood, designs: Floats, start: Floats, tolerance: float = 1e-8
) -> Maxima:
    """Maximise, halving steps that lose.

    A model is done when the next step promises less than `tolerance`, or, as in R, when the last
    gained less than that share of the deviance.
    """
    count, size, _ = designs.shape
    coefficients = np.tile(start, (count, 1))
    information, steps = np.empty((count, size, size)), np.empty((count, size))
    running, separated = np.arange(count), np.zeros(count, dtype=bool)
    diagonal, gained = np.arange(size), np.full(count, np.inf)
    # A step that overflows gives a deviance of infinity or NaN, and is halved like any bad step.
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        eta = start @ designs
        deviances = likelihood.deviance(eta)
        for _ in range(ITERATIONS):
            residuals, curvature = likelihood.derivatives(designs, eta)
            # Repeated and uninformative columns would make the matrix singular.
            curvature[:, diagonal, diagonal] *= 1 + 1e-13
            curvature[:, diagonal, diagonal] += 1e-100
            score = designs @ residuals[:, :, None]
            step = np.linalg.solve(curvature, score)[:, :, 0]
            information[running], steps[running] = curvature, step
            move = (step[:, None] @ designs)[:, 0]
            # Under separation the deviance settles, while each step still moves a row by about 1.
            separated[running] = np.ptp(move, axis=1) > 0.1
            before = deviances[running]
            promising = (step * score[:, :, 0]).sum(axis=1) > tolerance
            promising &= gained[running] > tolerance * before
            if not promising.any():
                break
            shares = promising.astype(np.float64)
            deviances[running] = _halve(likelihood, eta, move, shares, before)
            gained[running] = before - deviances[running]
            coefficients[running] += shares[:, None] * step
            eta += shares[:, None] * move
            if not shares.all():
                moved = shares > 0
                running, designs, eta = running[moved], designs[moved], eta[moved]
    return Maxima(coefficients, deviances, information, steps, separated)


def _halve(
    likelihood: Likelihood, eta: Floats, move: Floats, shares: Floats, before: Floats
) -> Floats:
    """Cut `shares` in place until each share of its move gains, or to 0; the new deviances."""
    after = before.copy()
    trying = np.flatnonzero(shares)
    for _ in range(HALVINGS):
        trial = likelihood.deviance(eta[trying] + shares[trying, None] * move[trying])
        gained = trial < before[trying]
        after[trying[gained]] = trial[gained]
        trying = trying[~gained]
        if not trying.size:
            break
        shares[trying] /= 2
    shares[trying] = 0
    return after

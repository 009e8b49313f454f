"""Deviances and fits for the families that need iteration."""

import warnings
from collections.abc import Callable, Hashable, Sequence

import numpy as np
from scipy import special

from pytest_modelsel.arrays import Floats, Indices, Mask
from pytest_modelsel.errors import InputError, listing
from pytest_modelsel.methods.columns import standardise
from pytest_modelsel.methods.convergence import ConvergenceWarning
from pytest_modelsel.methods.equations import EstimatedEquation
from pytest_modelsel.methods.fitter import Rule, may_be_best
from pytest_modelsel.methods.likelihoods import Likelihood
from pytest_modelsel.methods.newton import ABSENT, Models, Step

TOGETHER = 100  # candidate columns that share one information matrix
# Ranges of a linear predictor. Beyond the first it may be separated, and a fit that started there
# could hide that. Beyond the second some weights underflow, and it is no start for any model.
WIDE, EXTREME = 20, 500


class MaximumLikelihood:
    """A `Fitter`. Each comparison starts from the model that the one before it chose.

    Under separation the deviance is its limit, and stands in for the Wald statistic, which would
    take an infinite coefficient for a useless one.
    """

    def __init__(self, likelihood_of: Callable[[Floats], Likelihood], y: Floats) -> None:
        self.likelihood = likelihood_of(y)
        self.observations = self.likelihood.observations
        self.intercepts = len(self.likelihood.start)
        self._null = self._origin = np.full(y.shape[-1], self.likelihood.start.sum())

    def losses(self, base: Floats) -> Floats:
        design = self._design(base)
        full = self._fit(design)
        reduced = self._without_each(design, np.arange(len(base)))
        reduced.converge()
        return reduced.deviances - full.deviances

    def weakest(self, base: Floats, among: Indices, wald: bool) -> tuple[int, float]:
        design = self._design(base)
        full = self._fit(design)
        if wald:
            statistics, separated = _wald(full)
            if not separated[0]:
                return _least(statistics[0, self.intercepts + among])
        reduced = self._without_each(design, among)
        reduced.converge(may_be_best)
        return _least(reduced.deviances - full.deviances)

    def strongest(self, base: Floats, pool: Floats, wald: bool) -> tuple[int, float]:
        before = self._fit(self._design(base)).deviances
        gains = []
        for start in range(0, len(pool), TOGETHER):
            part = pool[start : start + TOGETHER]
            larger = self._with_each(base, part, np.arange(len(part))[:, None])
            larger.converge(None if wald else may_be_best)
            fall = before - larger.deviances
            if wald:
                statistics, separated = _wald(larger)
                fall = np.where(separated, fall, statistics[:, -1])
            gains.extend(fall.tolist())
        best = int(np.argmax(gains))
        return best, gains[best]

    def choose(self, base: Floats, pool: Floats, sets: Indices, rule: Rule) -> int:
        added = np.full((1 + len(sets), sets.shape[1]), ABSENT)
        added[1:] = sets
        added[1:, 1:][sets[:, 1:] == sets[:, :-1]] = ABSENT
        models = self._with_each(base, pool, added)
        models.converge(rule.undecided)
        choice = rule.choose(-models.deviances)
        self._start_from(models.eta[choice], EXTREME)
        return choice

    def pvalue(self, change: float, df: int, residual_df: int) -> float:
        return float(special.chdtrc(df, max(change, 0.0)))

    def estimate(self, columns: Floats, terms: Sequence[Hashable]) -> EstimatedEquation:
        standardised, means, lengths = standardise(columns)
        if not len(columns) + self.intercepts:
            return EstimatedEquation(terms, means, means, 0.0, np.empty((0, 0)), np.inf)
        orthonormal, triangle = np.linalg.qr(standardised.T)
        design = self._design(orthonormal.T)
        # From the null model, so that the estimates do not depend on the path of the search.
        self._origin = self._null
        model = self._fit(design, tolerance=1e-11)
        [(_, step)] = model.next_steps()
        coefficients = model.coefficients[0]
        if _is_separated(step)[0]:
            _report_separation(step, model.deviances[0], triangle, terms)
        else:
            coefficients = coefficients + step.change[0]
        root = np.linalg.inv(np.linalg.cholesky(step.information[0])).T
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

    def _start_from(self, eta: Floats, widest: float) -> None:
        self._origin = eta if np.ptp(eta) < widest else self._null

    def _fit(self, design: Floats, tolerance: float = 1e-8) -> Models:
        model = Models(
            self.likelihood, design, np.arange(len(design))[None], self._origin, tolerance
        )
        model.converge()
        self._start_from(model.eta[0], WIDE)
        return model

    def _without_each(self, design: Floats, dropped: Indices) -> Models:
        positions = np.arange(len(design) - 1)
        others = positions + (positions >= self.intercepts + dropped[:, None])
        return Models(self.likelihood, design, others, self._origin)

    def _with_each(self, base: Floats, pool: Floats, added: Indices) -> Models:
        size = self.intercepts + len(base)
        positions = np.empty((len(added), size + added.shape[1]), dtype=np.intp)
        positions[:, :size] = np.arange(size)
        positions[:, size:] = np.where(added == ABSENT, ABSENT, size + added)
        design = self._design(np.concatenate([base, pool]))
        return Models(self.likelihood, design, positions, self._origin)


def _least(losses: Floats) -> tuple[int, float]:
    return int(losses.argmin()), float(losses.min())


def _is_separated(step: Step) -> Mask:
    """Under separation the deviance settles, while each step still moves a row by about 1."""
    return np.asarray(np.ptp(step.move, axis=1) > 0.1)


def _wald(models: Models) -> tuple[Floats, Mask]:
    """The Wald statistic of each coefficient of each model, and which models are separated."""
    statistics, separated = [], []
    for batch, step in models.next_steps():
        variances = np.linalg.inv(step.information).diagonal(axis1=1, axis2=2)
        statistics.append(models.coefficients[batch] ** 2 / variances)
        separated.append(_is_separated(step))
    return np.concatenate(statistics), np.concatenate(separated)


def _report_separation(
    step: Step, deviance: float, triangle: Floats, terms: Sequence[Hashable]
) -> None:
    """Warn if the predictions reached a useful limit, and raise if not."""
    drift = np.abs(np.linalg.solve(triangle, step.change[0, -len(terms) :]))
    runaway = listing(terms[j] for j in np.flatnonzero(drift > 0.1 * drift.max()).tolist())
    remedy = "Drop or merge such columns, or use more rows."
    if deviance < 1e-6 or not step.promise[0] < 1e-6:
        raise InputError(
            f"There is separation by {runaway}: the coefficients grow without limit.", remedy
        )
    warnings.warn(
        f"There is separation by {runaway}: some rows are predicted perfectly. "
        f"Predictions are at their limit, but a coefficient may stand for infinity.\n{remedy}",
        ConvergenceWarning,
        stacklevel=5,
    )

"""The closed test of Royston and Sauerbrei, cycled over the variables, for any kind of curve."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from scipy import special

from pytest_modelsel.arguments import one_of, significance_level, true_or_false
from pytest_modelsel.arrays import Floats, Indices, Mask
from pytest_modelsel.errors import InputError
from pytest_modelsel.methods.base import UnpenalisedSelector
from pytest_modelsel.methods.columns import full_rank, standardise
from pytest_modelsel.methods.convergence import ConvergenceWarning
from pytest_modelsel.methods.equations import Equation
from pytest_modelsel.methods.families import regression_for
from pytest_modelsel.methods.fitter import (
    Fitter,
    Rule,
    chi_square_critical,
    cost_per_df,
    f_critical,
)
from pytest_modelsel.methods.function_choice import ClosedTest, Complexity, InformationCriterion
from pytest_modelsel.methods.inputs import Inputs

CYCLES = 5
OUT, LINEAR = 0, 1  # the first two choices
LEFT_OUT, STRAIGHT = Complexity(0, slice(OUT, LINEAR)), Complexity(1, slice(LINEAR, LINEAR + 1))


class Basis(Protocol):
    """A function of one variable, linear in its coefficients."""

    def columns(self, x: Floats) -> Floats:
        """The columns that the coefficients multiply."""

    def terms(self) -> Sequence[Hashable]:
        """Their names."""


@dataclass(frozen=True)
class Straight:
    """The variable as it is."""

    name: Hashable

    def columns(self, x: Floats) -> Floats:
        return x[None]

    def terms(self) -> Sequence[Hashable]:
        return [self.name]


@dataclass(frozen=True)
class Candidates:
    """The functions that a variable may take, simplest first. The first is the straight line.

    Choice 0 leaves the variable out, so row i of `sets` is choice i + 1.
    """

    pool: Floats
    sets: Indices  # each candidate's columns in the pool; the last is repeated to fill the row
    complexities: Sequence[Complexity]
    basis: Callable[[int], Basis]  # of a row of `sets`

    @classmethod
    def line(cls, name: Hashable, standardised: Floats) -> "Candidates":
        only = np.zeros((1, 1), dtype=np.intp)
        return cls(standardised[None], only, [STRAIGHT], lambda _: Straight(name))

    def columns(self, choice: int) -> Floats:
        return self.pool[
            [] if choice == OUT else list(dict.fromkeys(self.sets[choice - 1].tolist()))
        ]

    def conditioned(self) -> "Candidates":
        """The same functions on standardised columns, orthogonal wherever they were alike.

        Scores come from Gram matrices, which lose twice the digits that two columns share.
        """
        pool, sets = standardise(self.pool).columns, self.sets.copy()
        grams = (pool @ pool.T)[sets[:, :, None], sets[:, None]]
        repeats = np.zeros(sets.shape, dtype=bool)
        repeats[:, 1:] = sets[:, 1:] == sets[:, :-1]
        grams += repeats[:, None] * np.eye(sets.shape[1])
        pools, size = [pool], len(pool)
        for i in np.flatnonzero(np.linalg.det(grams) < 1e-4):
            orthonormal, triangle = np.linalg.qr(pool[sets[i, ~repeats[i]]].T)
            pools.append(orthonormal.T[np.abs(triangle.diagonal()) > 1e-11])
            sets[i] = size + np.minimum(np.arange(sets.shape[1]), len(pools[-1]) - 1)
            size += len(pools[-1])
        return replace(self, pool=np.concatenate(pools), sets=sets)


class CurveSelector(UnpenalisedSelector):
    """Selects variables and their functions. Subclasses write `_candidates`."""

    select: float
    alpha: float
    criterion: str
    ftest: bool
    extrapolation: str
    forced: Any

    def _candidates(self, name: Hashable, x: Floats, distinct: Floats, few: bool) -> Candidates:
        """The functions for a variable of over 3 `distinct` values; of 2 df at most if `few`."""
        raise NotImplementedError

    def _check_options(self) -> None:
        significance_level("select", self.select)
        significance_level("alpha", self.alpha)
        one_of("criterion", self.criterion, ("pvalue", "aic", "bic"))
        one_of("extrapolation", self.extrapolation, ("constant", "tangent", "continue"))
        true_or_false("ftest", self.ftest)
        if self.ftest and not regression_for(self.family).has_f_test:
            raise InputError(
                f"There is no F test for family={self.family!r}.", "Leave ftest=False."
            )

    def _terms(self, selected: Floats) -> Floats:
        parts = (basis.columns(x) for basis, x in zip(self._bases, selected, strict=True))
        return np.concatenate([selected[:0], *parts])

    def _trends(self) -> list[Floats]:
        return self._term_slopes

    def _select(self, inputs: Inputs) -> tuple[Mask, Equation]:
        self._check_options()
        lines = full_rank(inputs.columns, inputs.names)
        fitter = regression_for(self.family).fitter(inputs.y)
        menus = []
        for name, x, line in zip(inputs.names, inputs.columns, lines, strict=True):
            ordered = np.sort(x)
            distinct = np.concatenate([ordered[:1], ordered[1:][ordered[1:] > ordered[:-1]]])
            if len(distinct) <= 3:
                menus.append(Candidates.line(name, line))
            else:
                menus.append(self._candidates(name, x, distinct, len(distinct) <= 5).conditioned())
        order = np.argsort(special.chdtrc(1, np.maximum(fitter.losses(lines), 0)), kind="stable")
        choices, converged = self._cycle(fitter, menus, order.tolist(), inputs.forced)
        kept = np.array(choices) != OUT
        bases = [
            Straight(inputs.names[j]) if choices[j] == LINEAR else menus[j].basis(choices[j] - 1)
            for j in np.flatnonzero(kept)
        ]
        terms = [term for basis in bases for term in basis.terms()]
        selected = inputs.columns[kept]
        parts = [basis.columns(x) for basis, x in zip(bases, selected, strict=True)]
        equation = fitter.estimate(np.concatenate([selected[:0], *parts]), terms)
        self._term_slopes = [
            np.ones(1) if isinstance(basis, Straight) else _slopes(columns, x)
            for basis, columns, x in zip(bases, parts, selected, strict=True)
        ]
        self._bases, self.converged_ = bases, converged
        return kept, equation

    def _cycle(
        self, fitter: Fitter, menus: list[Candidates], order: list[int], forced: Mask
    ) -> tuple[list[int], bool]:
        """Visit the variables in turn until none changes; whether that happened."""
        choices = [LINEAR] * len(menus)
        columns = [menu.columns(LINEAR) for menu in menus]
        # A visit depends only on the other variables, so the search has settled once every
        # variable has been visited since the last change.
        settled = 0
        for j in order * CYCLES:
            if settled == len(menus):
                return choices, True
            others = np.concatenate([*columns[:j], columns[j][:0], *columns[j + 1 :]])
            choice = self._visit(fitter, menus[j], others, bool(forced[j]))
            settled += 1
            if choice != choices[j]:
                choices[j], columns[j], settled = choice, menus[j].columns(choice), 1
        warnings.warn(
            f"{type(self).__name__} had not settled after {CYCLES} cycles, "
            "and reports its last model.",
            ConvergenceWarning,
            stacklevel=4,
        )
        return choices, False

    def _visit(self, fitter: Fitter, menu: Candidates, others: Floats, forced: bool) -> int:
        """Choose one variable's function, with the others' functions held as they are."""
        spare = others.shape[1] - 1 - len(others)
        allowed = [] if forced else [LEFT_OUT]
        allowed += [complexity for complexity in menu.complexities if complexity.df < spare]
        rule = self._rule(allowed, spare, fitter.observations)
        return fitter.choose(others, menu.pool, menu.sets, rule)

    def _rule(self, allowed: list[Complexity], spare: int, observations: int) -> Rule:
        """The rule for a variable that has `spare` residual degrees of freedom when left out."""
        if self.criterion != "pvalue":
            return InformationCriterion(allowed, cost_per_df(self.criterion, observations))
        critical, top = [], allowed[-1].df
        for df, _ in allowed[:-1]:
            level = float(self.alpha if df else self.select)
            if level == 1 and not df:  # always keep the variable, even if it gains nothing
                critical.append(-np.inf)
            elif self.ftest:
                critical.append(f_critical(level, top - df, spare - top, observations))
            else:
                critical.append(chi_square_critical(level, top - df))
        return ClosedTest(allowed, critical)


def _slopes(columns: Floats, x: Floats) -> Floats:
    """The least-squares slope of each column on x."""
    centred = x - x.mean()
    return np.asarray((columns - columns[:, :1]) @ centred / (centred @ centred))

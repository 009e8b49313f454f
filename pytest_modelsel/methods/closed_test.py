"""The closed test of Royston and Sauerbrei, cycled over the variables, for any kind of curve."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy import special

from pytest_modelsel.arguments import one_of
from pytest_modelsel.arrays import Floats, Indices, Mask
from pytest_modelsel.errors import InputError
from pytest_modelsel.methods.base import UnpenalisedSelector
from pytest_modelsel.methods.columns import full_rank, standardise
from pytest_modelsel.methods.convergence import ConvergenceWarning
from pytest_modelsel.methods.equations import Equation
from pytest_modelsel.methods.families import regression_for
from pytest_modelsel.methods.fitter import Fitter, chi_square_pvalue, cost_per_df
from pytest_modelsel.methods.inputs import Inputs, require_choice, require_level

CYCLES = 5
OUT, LINEAR = -1, 0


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


class Complexity(NamedTuple):
    """The candidates `start` to `stop`, which all cost `df` degrees of freedom."""

    df: int
    start: int
    stop: int


@dataclass(frozen=True)
class Candidates:
    """The functions that a variable may take, simplest first. The first is the straight line."""

    pool: Floats
    sets: Indices  # each candidate's columns in the pool; the last is repeated to fill the row
    complexities: Sequence[Complexity]
    basis: Callable[[int], Basis]

    @classmethod
    def line(cls, name: Hashable, standardised: Floats) -> "Candidates":
        only = np.zeros((1, 1), dtype=np.intp)
        return cls(standardised[None], only, [Complexity(1, 0, 1)], lambda _: Straight(name))

    def columns(self, choice: int) -> Floats:
        return self.pool[[] if choice == OUT else list(dict.fromkeys(self.sets[choice].tolist()))]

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


class Option(NamedTuple):
    """The best candidate of one form, and the deviance that it gains over leaving it out."""

    choice: int
    df: int
    gain: float


class CurveSelector(UnpenalisedSelector):
    """Selects variables and their functions. Subclasses write `_candidates`."""

    select: float
    alpha: float
    criterion: str = "pvalue"
    ftest: bool = False
    forced: Any

    def _candidates(self, name: Hashable, x: Floats, distinct: Floats, few: bool) -> Candidates:
        """The functions for a variable of over 3 `distinct` values; of 2 df at most if `few`."""
        raise NotImplementedError

    def _check_options(self) -> None:
        require_level("select", self.select)
        require_level("alpha", self.alpha)
        one_of("criterion", self.criterion, ("pvalue", "aic", "bic"))
        require_choice("ftest", self.ftest, (False, True))
        if self.ftest and not regression_for(self.family).has_f_test:
            raise InputError(
                f"There is no F test for family={self.family!r}.", "Leave ftest=False."
            )

    def _terms(self, selected: Floats) -> Floats:
        return _expand(self._bases, selected)

    def _widths(self) -> list[int]:
        return [len(basis.terms()) for basis in self._bases]

    def _is_linear(self) -> list[bool]:
        return [isinstance(basis, Straight) for basis in self._bases]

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
            Straight(inputs.names[j]) if choices[j] == LINEAR else menus[j].basis(choices[j])
            for j in np.flatnonzero(kept)
        ]
        terms = [term for basis in bases for term in basis.terms()]
        equation = fitter.estimate(_expand(bases, inputs.columns[kept]), terms)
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
        gains = fitter.gains(others, menu.pool, menu.sets if len(menu.sets) > 1 else None)
        options = [] if forced else [Option(OUT, 0, 0.0)]
        for df, start, stop in menu.complexities:
            if df < spare:
                best = start + int(gains[start:stop].argmax())
                options.append(Option(best, df, float(gains[best])))
        if self.criterion != "pvalue":
            cost = cost_per_df(self.criterion, fitter.observations)
            return max(options, key=lambda option: option.gain - cost * option.df).choice
        top = options.pop()
        for simpler in options:
            change, df = top.gain - simpler.gain, top.df - simpler.df
            if self.ftest:
                p = fitter.pvalue(change, df, spare - top.df)
            else:
                p = chi_square_pvalue(change, df)
            level = self.select if simpler.choice == OUT else self.alpha
            # A level of 1 means "always keep", even where p is exactly 1.
            if p >= level and not (level == 1 and simpler.choice == OUT):
                return simpler.choice
        return top.choice


def _expand(bases: Sequence[Basis], selected: Floats) -> Floats:
    parts = (basis.columns(x) for basis, x in zip(bases, selected, strict=True))
    return np.concatenate([selected[:0], *parts])

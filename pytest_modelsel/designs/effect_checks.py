"""Refusing effects that give no single truth, or one that no data could show."""

import warnings
from collections.abc import Mapping

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats, Indices
from pytest_modelsel.designs.distribution import Covariates
from pytest_modelsel.designs.effects import Effect
from pytest_modelsel.designs.families import BaseFamily
from pytest_modelsel.designs.signal import Signal
from pytest_modelsel.designs.terms import Pair, Term, title
from pytest_modelsel.errors import DesignError

REMOVE = "Remove that effect, or use covariates in which it shows."


def require_row_by_row(signal: Signal, term: Term, *rows: Floats) -> None:
    """Refuse an effect whose value for a row changes with the rows that are beside it.

    Training rows, test rows and the grid of a curve would each have a truth of their own.
    """
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        whole = signal.part(term, *rows)
        # The same sum may be rounded differently in a longer array, even in float32.
        tolerance = 1e-5 * np.ptp(whole) + 1e-9 * np.abs(whole).max()
        for subset in _subsets(rows):
            try:
                again = signal.unchecked(term, *(row[subset] for row in rows))
            except Exception:  # a sound function may need some number of distinct values
                continue
            expected = whole[subset]
            if again.shape == expected.shape and not np.abs(again - expected).max() <= tolerance:
                raise DesignError(
                    f"The effect of {title(term)} depends on the other rows, or is random: "
                    "the same values gave different effects.",
                    "Write it with fixed numbers: (x - 50) / 10 in place of "
                    "(x - x.mean()) / x.std(). Random errors belong in errors= or observe=.",
                )


def _subsets(rows: tuple[Floats, ...]) -> list[Indices]:
    """Sets of rows that differ from the whole in order, size, centre, spread and extremes."""
    subsets = []
    for row in rows:
        order = row.argsort()
        middle = len(order) // 2
        lowest, highest = order[:1], order[-1:]
        # Beside many equal values, the extremes are outliers by any rule.
        outliers = np.concatenate([lowest, order[middle].repeat(200), highest])
        subsets += [order[::-1], order[: middle + 1], order[middle:], outliers]
        subsets += [lowest.repeat(2), highest.repeat(2)]
    return subsets


def require_interaction(
    signal: Signal, pair: Pair, covariates: Covariates, family: BaseFamily
) -> None:
    """Refuse a function of a pair that is a sum of one function of each variable."""

    def effect(a: Floats, b: Floats) -> Floats:
        return family.visible(signal.part(pair, a, b))

    for sample in (covariates.pilot, covariates.population):
        a, b = signal.rows(pair, sample())
        values = effect(a, b)
        if not np.ptp(values, axis=0).any():
            continue
        try:
            crossed = effect(a, np.roll(b, 1)) + effect(np.roll(a, 1), b)
        except DesignError:  # a sum would be defined for every combination of values
            return
        gap = values + np.roll(values, 1, axis=0) - crossed
        if np.abs(gap).max() > 1e-6 * np.ptp(values) + 1e-12 * np.abs(values).max():
            return
    raise DesignError(
        f"The effect of {title(pair)} is no interaction: on these covariates it is constant, "
        "or a sum of one effect of each variable.",
        "Give each variable its own effect, or a function such as lambda a, b: a * b.",
    )


def require_levels(name: str, sizes: Mapping[object, float], seen: "pd.Index[str]") -> None:
    """Refuse an effect of a level that is not among those `seen` in the population."""
    for level in (level for level, size in sizes.items() if size and level not in seen):
        raise DesignError(f"Level {level!r} of {name} has an effect, but never occurs.", REMOVE)


def require_classes(effects: Mapping[str, Effect], probabilities: Floats) -> None:
    """Refuse multinomial effects that cancel, or that leave a class out."""
    for name, effect in effects.items():
        if effect.coefficients and not effect.is_zero and len(set(effect.coefficients)) == 1:
            raise DesignError(
                f"{name} has the same coefficient for every class, so it has no effect.",
                "Only differences between the classes count: write, say, [1, 0, -1].",
            )
    shares = probabilities.mean(axis=0)
    if shares.min() < 1e-3 / len(shares):
        raise DesignError(
            f"Class {shares.argmin()} would hardly ever occur.",
            "Centre the effects, as in lambda age: 0.1 * (age - 60), or make them smaller.",
        )

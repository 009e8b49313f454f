"""Multivariable fractional polynomials."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.errors import InputError
from pytest_modelsel.methods.closed_test import STRAIGHT, Candidates, CurveSelector
from pytest_modelsel.methods.function_choice import Complexity

POWERS = (-2, -1, -0.5, 0, 0.5, 1, 2, 3)
CANDIDATES: list[tuple[float, ...]] = [
    (1,),
    *((p,) for p in POWERS if p != 1),
    *combinations_with_replacement(POWERS, 2),
]
COMPLEXITIES = (STRAIGHT, Complexity(2, slice(2, 9)), Complexity(4, slice(9, 45)))
# Rows of the pool: the eight powers, then each of them times the logarithm.
SETS = np.array(
    [
        (POWERS.index(p[0]), POWERS.index(p[-1]) + len(POWERS) * (p.count(p[0]) - 1))
        for p in CANDIDATES
    ]
)


@dataclass(frozen=True)
class FractionalPolynomial:
    """Powers of x - low + start, where 0 is the logarithm and a repeat multiplies by it."""

    name: Hashable
    powers: tuple[float, ...]
    low: float
    high: float
    start: float  # the shifted value of `low`
    extrapolation: str

    @property
    def _repeats(self) -> bool:
        return len(set(self.powers)) < len(self.powers)

    def shifted(self, x: Floats) -> Floats:
        return x if self.low == self.start else x - self.low + self.start

    def columns(self, x: Floats) -> Floats:
        if self.extrapolation == "continue":
            return self._powers_of(x)
        inside = np.clip(x, self.low, self.high)
        if self.extrapolation == "constant":
            return self._powers_of(inside)
        return self._powers_of(inside) + (x - inside) * self._slopes_at(inside)

    def _slopes_at(self, x: Floats) -> Floats:
        z = self.shifted(x)
        slopes = np.array([(p or 1) * z ** (p - 1) for p in self.powers])
        if self._repeats:
            slopes[1] = slopes[0] * np.log(z) + self._powers_of(x)[0] / z
        return slopes

    def _powers_of(self, x: Floats) -> Floats:
        z = self.shifted(x)
        with np.errstate(all="ignore"):
            columns = np.array([z**p if p else np.log(z) for p in self.powers])
            if self._repeats:
                columns[1] *= np.log(z)
        if not np.isfinite(columns).all() or (min(self.powers) < 0 and (z < 0).any()):
            raise InputError(
                f"The powers {self.powers} of {self.name} are undefined at {x.min():g}: "
                f"it must stay above {self.low - self.start:g}.",
                "Use extrapolation='constant' or 'tangent'.",
            )
        return columns

    def terms(self) -> Sequence[Hashable]:
        shift = self.start - self.low
        inner = f"{self.name} + {shift:.10g}" if shift else str(self.name)
        base, log = f"({inner})" if shift else inner, f"log({inner})"
        terms = [log if p == 0 else base if p == 1 else f"{base}^{p:g}" for p in self.powers]
        if self._repeats:
            terms[1] += f" * {log}"
        return terms


def _pool(z: Floats) -> Floats:
    # Products and roots are several times faster than general powers.
    root, log, square = np.sqrt(z), np.log(z), z * z
    powers = np.array([1 / square, 1 / z, 1 / root, log, root, z, square, square * z])
    return np.concatenate([powers, powers * log])


class MFP(CurveSelector):
    """Select variables, and a fractional polynomial of up to two powers for each.

    The function of x is a line (1 df), ``b * x**p`` (2 df) or ``b * x**p + c * x**q`` (4 df). The
    powers are from -2, -1, -0.5, 0, 0.5, 1, 2 and 3, where ``x**0`` means ``log(x)``; if q equals
    p, the second term is ``c * x**p * log(x)``. A variable that is not positive is shifted first.

    With D for -2 times the log-likelihood, the best function of two powers is tested by its fall
    in D against leaving the variable out, against the line, and against the best of one power.
    The first that is not rejected is taken. The variables are visited in turn until none changes.

    Parameters
    ----------
    select : float
        The level at which a variable is kept. With 1, every variable is.
    alpha : float
        The level at which its function may be more complex.
    criterion : {"pvalue", "aic", "bic"}
        The last two ignore the levels, and take the function with the least ``D + c * df``, where
        c is 2 for AIC and log(n) for BIC.
    ftest : bool
        Use F tests instead of chi-square tests; Gaussian only.
    extrapolation : {"constant", "tangent", "continue"}
        Outside the training range a nonlinear function keeps its last value, follows its tangent,
        or follows its formula. A line always continues.
    family : {"gaussian", "binomial", "poisson", "cox"}
        Least squares, or logistic, log-linear or Cox regression (with Breslow's rule for ties).
    forced : names or positions
        Variables that are never dropped. Their functions are still selected.

    Attributes
    ----------
    selected_ : list
        The names of the selected columns, in the order of X.
    powers_ : dict
        The powers of each selected variable.
    pvalues_ : dict
        The Wald p-value of each selected variable, which ignores the selection.
    intervals_ : dict
        The 95% Wald interval of each selected variable's slope, which ignores it too. For a curve
        it is the slope of the best straight line.
    converged_ : bool
        Whether the search settled within five cycles over the variables.

    References
    ----------
    Royston and Sauerbrei (2008), *Multivariable Model-Building*, Wiley. The rules are those of the
    R package mfp2, version 1.0.1.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.uniform(0.1, 5, (300, 3)), columns=["dose", "age", "noise"])
    >>> y = np.log(X["dose"]) + X["age"] + rng.normal(0, 0.2, 300)
    >>> MFP().fit(X, y).powers_
    {'dose': (0,), 'age': (1,)}
    """

    def __init__(
        self,
        select: float = 0.05,
        alpha: float = 0.05,
        criterion: str = "pvalue",
        ftest: bool = False,
        extrapolation: str = "constant",
        *,
        family: str = "gaussian",
        forced: Any = (),
    ) -> None:
        self.select = select
        self.alpha = alpha
        self.criterion = criterion
        self.ftest = ftest
        self.extrapolation = extrapolation
        self.family = family
        self.forced = forced

    @property
    def powers_(self) -> dict[Hashable, tuple[float, ...]]:
        """The powers of each selected variable: (1,) is linear, and 0 is the logarithm.

        Examples
        --------
        >>> import numpy as np
        >>> x = np.linspace(1, 5, 41)
        >>> MFP().fit(x[:, None], 1 / x + x**2).powers_
        {'x0': (-1, 2)}
        """
        self._require_fitted()
        return {
            name: basis.powers if isinstance(basis, FractionalPolynomial) else (1,)
            for name, basis in zip(self.selected_, self._bases, strict=True)
        }

    def _candidates(self, name: Hashable, x: Floats, distinct: Floats, few: bool) -> Candidates:
        low, high = float(distinct[0]), float(distinct[-1])
        start = low if low > 0 else float((distinct[1:] - distinct[:-1]).min())
        if high - low < 1e-5 * start or start < 1e-40 or high - low > 1e40:
            raise InputError(
                f"Column {name} runs from {low:.12g} to {high:.12g}, "
                "where its powers cannot be told apart in double precision.",
                "Subtract a constant from it, or rescale it.",
            )
        line = FractionalPolynomial(name, (1,), low, high, start, self.extrapolation)
        complexities = COMPLEXITIES[:2] if few else COMPLEXITIES
        return Candidates(
            _pool(line.shifted(x)),
            SETS[: complexities[-1].models.stop - 1],
            complexities,
            lambda choice: replace(line, powers=CANDIDATES[choice]),
        )

"""Forward, backward and hybrid stepwise selection."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pytest_modelsel.arguments import one_of, significance_level, true_or_false
from pytest_modelsel.arrays import Floats, Mask
from pytest_modelsel.errors import InputError
from pytest_modelsel.methods.base import LinearSelector, UnpenalisedSelector
from pytest_modelsel.methods.columns import full_rank, require_rows, require_varying, standardise
from pytest_modelsel.methods.equations import Equation
from pytest_modelsel.methods.families import regression_for
from pytest_modelsel.methods.fitter import Fitter, cost_per_df
from pytest_modelsel.methods.inputs import Inputs

ADD, REMOVE = "add", "remove"


class Move(NamedTuple):
    """The addition or removal of one column."""

    action: str
    column: int
    change: float
    p: float


@dataclass
class Walk:
    """A model that changes by one column at a time."""

    fitter: Fitter
    columns: Floats
    forced: Mask
    included: Mask
    wald: bool
    moves: list[Move] = field(default_factory=list)

    def best(self, action: str) -> Move | None:
        """The strongest column to add, or the weakest to remove; None if there is none."""
        movable = ~self.included if action == ADD else self.included & ~self.forced
        candidates = movable.nonzero()[0]
        if not candidates.size:
            return None
        base = self.columns[self.included]
        size, n = len(base) + (action == ADD), base.shape[1]
        require_rows(n, size)
        if action == ADD:
            j, change = self.fitter.strongest(base, self.columns[candidates], self.wald)
        else:
            j, change = self.fitter.weakest(base, movable[self.included].nonzero()[0], self.wald)
        return Move(action, int(candidates[j]), change, self.fitter.pvalue(change, 1, n - 1 - size))

    def make(self, move: Move) -> None:
        self.included[move.column] = move.action == ADD
        self.moves.append(move)


def walk_by_criterion(walk: Walk, actions: list[str], cost: float) -> None:
    """Make the move that lowers the criterion most, until none does."""

    def improvement(move: Move) -> float:
        return move.change - cost if move.action == ADD else cost - move.change

    while True:
        move = max(filter(None, map(walk.best, actions)), key=improvement, default=None)
        # The margin keeps rounding from undoing and redoing one move for ever.
        if move is None or improvement(move) < 1e-7:
            return
        walk.make(move)


def walk_by_pvalue(walk: Walk, actions: list[str], p_enter: float, p_remove: float) -> None:
    """Make two moves of the first kind, then rounds of each kind in turn until a round fails."""

    def attempt(action: str) -> bool:
        move = walk.best(action)
        if move is None or not (move.p < p_enter if action == ADD else move.p >= p_remove):
            return False
        walk.make(move)
        return True

    if not (attempt(actions[0]) and attempt(actions[0])):
        return
    seen = set()
    while sum(attempt(action) for action in reversed(actions)):
        if walk.included.tobytes() in seen:
            raise InputError(
                "The search adds and removes the same columns for ever.",
                "Leave a wider gap between p_enter and p_remove.",
            )
        seen.add(walk.included.tobytes())


class Stepwise(LinearSelector, UnpenalisedSelector):
    """Add or remove one column at a time.

    A model of k columns has the criterion ``D + c * k``, where D is -2 times its log-likelihood,
    and c is 2 for AIC and log(n) for BIC. In a Cox model, n is the number of events. The search
    makes the move that lowers the criterion most, until none does, as R's ``step`` does.

    Parameters
    ----------
    direction : {"backward", "forward"}
        Start from all the columns and remove, or from the forced ones and add.
    hybrid : bool
        Allow moves in the other direction too.
    criterion : {"aic", "bic", "pvalue"}
        "pvalue" moves by Wald tests instead, which in least squares are partial F tests.
    p_enter, p_remove : float
        With "pvalue", a column enters if p < p_enter and leaves if p >= p_remove.
    family : {"gaussian", "binomial", "poisson", "cox"}
        Least squares, or logistic, log-linear or Cox regression (with Breslow's rule for ties).
    forced : names or positions
        Columns that are in every model.

    Attributes
    ----------
    selected_ : list
        The names of the selected columns, in the order of X.
    coef_ : ndarray
        A coefficient for each column of X: 0 for those left out.
    intercept_ : float
        The linear predictor where every column is 0.
    pvalues_ : dict
        The Wald p-value of each selected variable, which ignores the selection.
    intervals_ : dict
        The 95% Wald interval of each selected variable, which ignores it too.
    steps_ : DataFrame
        The moves of the search, in order.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> Stepwise("forward", criterion="pvalue").fit(X, y).steps_["term"].tolist()
    ['bmi', 's5', 'bp', 's1', 'sex', 's2']
    """

    def __init__(
        self,
        direction: str = "backward",
        hybrid: bool = False,
        criterion: str = "aic",
        p_enter: float = 0.05,
        p_remove: float = 0.10,
        *,
        family: str = "gaussian",
        forced: Any = (),
    ) -> None:
        self.direction = direction
        self.hybrid = hybrid
        self.criterion = criterion
        self.p_enter = p_enter
        self.p_remove = p_remove
        self.family = family
        self.forced = forced

    @property
    def steps_(self) -> pd.DataFrame:
        """The moves in order: `action` ("add" or "remove"), `term` and its `p` at the time.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from pytest_modelsel.methods import Stepwise
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> Stepwise().fit(X, y).steps_["term"].tolist()
        ['age', 's3', 's6', 's4']
        """
        self._require_fitted()
        return pd.DataFrame(self._steps, columns=["action", "term", "p"])

    def _select(self, inputs: Inputs) -> tuple[Mask, Equation]:
        self._check_options()
        by_pvalue, backward = self.criterion == "pvalue", self.direction == "backward"
        fitter = regression_for(self.family).fitter(inputs.y)
        start = np.ones_like(inputs.forced) if backward else inputs.forced.copy()
        walk = Walk(fitter, self._candidates(inputs), inputs.forced, start, wald=by_pvalue)
        actions = ([REMOVE, ADD] if backward else [ADD, REMOVE])[: 1 + bool(self.hybrid)]
        if by_pvalue:
            walk_by_pvalue(walk, actions, self.p_enter, self.p_remove)
        else:
            walk_by_criterion(walk, actions, cost_per_df(self.criterion, fitter.observations))
        equation = fitter.estimate(inputs.columns[walk.included], inputs.named(walk.included))
        self._steps = [(move.action, inputs.names[move.column], move.p) for move in walk.moves]
        return walk.included, equation

    def _candidates(self, inputs: Inputs) -> Floats:
        if self.direction == "backward" or len(inputs.names) < inputs.n - 1:
            return full_rank(inputs.columns, inputs.names)
        # A forward search never needs all the columns in one model.
        full_rank(inputs.columns[inputs.forced], inputs.named(inputs.forced))
        standardised = standardise(inputs.columns)
        require_varying(standardised, inputs.names)
        return standardised.columns

    def _check_options(self) -> None:
        one_of("direction", self.direction, ("backward", "forward"))
        true_or_false("hybrid", self.hybrid)
        one_of("criterion", self.criterion, ("aic", "bic", "pvalue"))
        significance_level("p_enter", self.p_enter)
        significance_level("p_remove", self.p_remove)
        if self.hybrid and self.criterion == "pvalue" and self.p_enter >= self.p_remove:
            raise InputError(
                f"With p_enter={self.p_enter} and p_remove={self.p_remove}, a column could enter "
                "and leave for ever.",
                "Make p_enter smaller than p_remove.",
            )

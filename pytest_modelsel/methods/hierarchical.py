"""Hierarchical regression: blocks of columns, entered in a given order."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.arguments import significance_level
from pytest_modelsel.arrays import Mask
from pytest_modelsel.errors import InputError, listing
from pytest_modelsel.methods.base import LinearSelector, UnpenalisedSelector
from pytest_modelsel.methods.columns import full_rank
from pytest_modelsel.methods.equations import Equation
from pytest_modelsel.methods.inputs import Inputs, read_terms
from pytest_modelsel.methods.least_squares import LeastSquares


class Hierarchical(LinearSelector, UnpenalisedSelector):
    """Enter blocks of columns in order, and keep those that raise R^2 significantly.

    Each block has a partial F test against the model of all the earlier blocks, kept or not. For
    a block of q columns that brings the model to k columns,
    ``F = ((RSS_before - RSS_after) / q) / (RSS_after / (n - 1 - k))``.

    Parameters
    ----------
    blocks : list of lists of names or positions, or a dict of such lists
        A column that is in no block, and not forced, is left out.
    alpha : float
        A block is kept if p < alpha.
    forced : names or positions
        Columns that enter before the first block, untested.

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
    table_ : DataFrame
        The test of each block.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> model = Hierarchical([["bmi", "bp"], ["age"], ["s5"]]).fit(X, y)
    >>> model.selected_
    ['bmi', 'bp', 's5']
    """

    def __init__(self, blocks: Any, alpha: float = 0.05, *, forced: Any = ()) -> None:
        self.blocks = blocks
        self.alpha = alpha
        self.forced = forced

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # it sees only the columns in its blocks
        return tags

    @property
    def table_(self) -> pd.DataFrame:
        """For each block: `terms`, `F`, `df1`, `df2`, `p`, `r2`, `r2_change` and `kept`.

        Examples
        --------
        >>> from sklearn.datasets import load_diabetes
        >>> from pytest_modelsel.methods import Hierarchical
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> model = Hierarchical({"body": ["bmi", "bp"], "age": ["age"]}).fit(X, y)
        >>> model.table_["r2_change"].round(3).to_dict()
        {'body': 0.396, 'age': 0.0}
        """
        self._require_fitted()
        columns = ["terms", "F", "df1", "df2", "p", "r2", "r2_change", "kept"]
        return pd.DataFrame(list(self._tests.values()), index=list(self._tests), columns=columns)

    def _select(self, inputs: Inputs) -> tuple[Mask, Equation]:
        significance_level("alpha", self.alpha)
        blocks = self._read_blocks(inputs)
        used = np.logical_or.reduce([inputs.forced, *blocks.values()])
        columns = full_rank(inputs.columns[used], inputs.named(used))
        fitter = LeastSquares(inputs.y)

        def unexplained(model: Mask) -> float:
            return max(fitter.regress(columns[model[used]])[2], fitter.floor)

        entered, kept = inputs.forced.copy(), inputs.forced.copy()
        before = unexplained(entered)
        self._tests = {}
        for label, block in blocks.items():
            entered |= block
            after = min(unexplained(entered), before)
            test = (inputs.n * np.log(before / after), block.sum(), inputs.n - 1 - entered.sum())
            f, p = fitter.f_statistic(*test), fitter.pvalue(*test)
            r2 = 1 - after if fitter.length else 0.0
            terms, keep = tuple(inputs.named(block)), p < self.alpha
            self._tests[label] = (terms, f, *test[1:], p, r2, before - after, keep)
            kept |= block & keep
            before = after
        return kept, fitter.estimate(inputs.columns[kept], inputs.named(kept))

    def _read_blocks(self, inputs: Inputs) -> dict[Any, Mask]:
        """The blocks by label, without their forced columns."""
        if isinstance(self.blocks, str) or not isinstance(self.blocks, Iterable):
            raise InputError(
                f"blocks={self.blocks!r} is not a list of blocks.",
                "Write it as [['age', 'sex'], ['dose']].",
            )
        given = self.blocks if isinstance(self.blocks, Mapping) else dict(enumerate(self.blocks))
        blocks, seen = {}, np.zeros_like(inputs.forced)
        for label, terms in given.items():
            block = read_terms("blocks", terms, inputs.names)
            if not block.any():
                raise InputError(f"Block {label!r} is empty.", "Remove it.")
            if repeated := inputs.named(block & seen):
                raise InputError(
                    f"Column {listing(repeated)} is in two blocks.", "List each column once."
                )
            seen |= block
            if (free := block & ~inputs.forced).any():
                blocks[label] = free
        if not seen.any():
            raise InputError("blocks is empty.", "Give at least one block of columns.")
        return blocks

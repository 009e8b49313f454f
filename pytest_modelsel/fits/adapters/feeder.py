"""Giving a model its columns in a form that it takes."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.errors import interrupts

#: With more columns, packages spend longer on checking a DataFrame than on predicting from it.
_WIDE = 200

#: These models turn a DataFrame into an array, which takes far longer than the prediction.
_MAKE_ARRAYS = ("sklearn.linear_model.", "sklearn.svm.", "sklearn.tree.")


class Feeder:
    """Calls a model on a table like the one it was fitted on.

    From the first call it learns to pass an array instead: if the model refuses a DataFrame, or if
    the table is wide and an array gives the very same predictions.
    """

    def __init__(
        self, model: Any, call: Callable[[Any], Any], feed: Callable[[pd.DataFrame], Any]
    ) -> None:
        self._call, self._feed = call, feed
        self._as_array = True if type(model).__module__.startswith(_MAKE_ARRAYS) else None

    def __call__(self, X: pd.DataFrame) -> Any:
        table = self._feed(X)
        if self._as_array is False or not isinstance(table, pd.DataFrame):
            return self._call(table)
        if self._as_array:
            return self._call(table.to_numpy(copy=True))
        try:
            result = self._call(table.copy())
        except Exception as error:
            if interrupts(error) or (result := self._from_array(table)) is None:
                raise
            self._as_array = True
            return result
        self._as_array = table.shape[1] > _WIDE and np.array_equal(result, self._from_array(table))
        return result

    def _from_array(self, table: pd.DataFrame) -> Any:
        try:
            return self._call(table.to_numpy(copy=True))
        except Exception as error:
            if interrupts(error):
                raise
            return None

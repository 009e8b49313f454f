"""What a method sees of the data, when that is not the data as they were drawn."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.families import BaseFamily
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.designs.user_code import run
from pytest_modelsel.errors import DesignError, listing

Observe = Callable[[Generator, pd.DataFrame, Any], tuple[Any, Any]]

_SAME_ROWS = "Keep every row and column in its place. For a missing value of X, write NaN."


def observed(
    observe: Observe,
    rng: Generator,
    schema: Schema,
    family: BaseFamily,
    block: Floats,
    response: Floats,
) -> tuple[Floats, Floats]:
    """The block and the response after a design's ``observe``."""
    X, y = schema.frame(block.copy()), family.y(response)
    like_X, like_y = X.copy(deep=False), y.copy(deep=False)  # observe may change their labels
    returned = run("observe(rng, X, y)", observe, rng, X, y)
    if not isinstance(returned, tuple | list) or len(returned) != 2:
        raise DesignError(
            f"observe(rng, X, y) returned a {type(returned).__name__}.", "Return the pair (X, y)."
        )
    new_X, new_y = _like("X", returned[0], like_X), _like("y", returned[1], like_y)
    try:
        seen = schema.values(new_X)
        seen_response = np.array(new_y.to_numpy(dtype=float, na_value=np.nan).T, order="C")
    except (TypeError, ValueError) as error:
        raise DesignError(
            f"observe(rng, X, y) changed the kind of a column: {str(error).splitlines()[0]}",
            "Keep numbers as numbers, and a category to its levels.",
        ) from error
    if np.isinf(seen).any():
        raise DesignError("observe(rng, X, y) put infinite values in X.", _SAME_ROWS)
    if fault := family.impossible(seen_response):
        raise DesignError(
            f"observe(rng, X, y) gave {family.a_response} with {fault}.",
            "Give y only values that its family can take.",
        )
    if _moved_together(np.vstack([block, response]), np.vstack([seen, seen_response]), len(block)):
        raise DesignError("observe(rng, X, y) reordered or resampled the rows.", _SAME_ROWS)
    return seen, seen_response


def _moved_together(true: Floats, seen: Floats, p: int) -> bool:
    """Whether most rows hold the X and y of another row, which would part them from their truth.

    The first `p` variables are X. Among discrete rows, chance alone could give that.
    """
    if np.array_equal(true[p:], seen[p:]):
        return False
    changed = (true != seen).any(axis=0)
    if 2 * changed.sum() <= len(changed) or not np.isin(seen[p], true[p]).all():
        return False
    distinct = {row.tobytes() for row in true[:p].T}
    known = {row.tobytes() for row in true.T}
    return 2 * len(distinct) > len(changed) and all(row.tobytes() in known for row in seen.T)


def _like(name: str, returned: Any, given: Any) -> Any:
    """What was returned for X or y, with the rows and columns of what was given."""
    if np.shape(returned) != given.shape:
        raise DesignError(
            f"observe(rng, X, y) changed the shape of {name} from {given.shape} to "
            f"{np.shape(returned)}.",
            _SAME_ROWS,
        )
    if not isinstance(returned, pd.Series | pd.DataFrame):
        return pd.Series(returned) if given.ndim == 1 else pd.DataFrame(returned)
    if not returned.index.equals(given.index):
        raise DesignError(f"observe(rng, X, y) changed the index of {name}.", _SAME_ROWS)
    if given.ndim == 1 or returned.columns.equals(given.columns):
        return returned
    if lost := [column for column in given if column not in returned]:
        raise DesignError(f"observe(rng, X, y) lost {listing(lost)} of {name}.", _SAME_ROWS)
    return returned[given.columns]

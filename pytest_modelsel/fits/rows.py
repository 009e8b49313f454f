"""Finding a model's training rows among those of the data set, by their values."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pytest_modelsel.arrays import Floats, Indices, Mask
from pytest_modelsel.designs.schema import Schema

_NEGLIGIBLE = 1e-6


def numbers(values: Any, name: str | None, schema: Schema) -> Floats:
    """A column as a block would hold this variable. What it could not hold becomes infinite."""
    if name is not None and name in schema.levels:
        labels = pd.Index(np.asarray(values, dtype=object))
        codes = schema.levels[name].categories.get_indexer(labels)
        return np.where(codes >= 0, codes, np.where(labels.isna(), np.nan, np.inf))
    try:
        if isinstance(values, pd.Series):
            return np.asarray(values.to_numpy(dtype=float, na_value=np.nan))
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        return np.full(np.shape(values), np.inf)


def equal(seen: Floats, raw: Floats) -> Mask:
    """For each variable, whether its values are the raw ones, or those rounded to float32."""
    same: Mask = (seen == raw).all(axis=-1)
    if same.all():
        return same
    missing = np.isnan(seen) & np.isnan(raw)
    exact: Mask = ((seen == raw) | missing).all(axis=-1)
    single: Mask = ((seen == _single(raw)) | missing).all(axis=-1)
    return exact | single


def labelled_rows(count: int, n: int, indexes: Sequence[Any]) -> Iterator[Indices | slice]:
    """The rows that a table says it has: the first or the last, or those in its index."""
    if count <= n:
        yield slice(count)
    for index in indexes:
        labels = np.asarray(index)
        whole = labels.dtype.kind in "iu" and labels.shape == (count,)
        if whole and labels.min() >= 0 and labels.max() < n:
            yield labels
    if count < n:
        yield slice(n - count, n)


def find_rows(seen: Floats, raw: Floats, indexes: Sequence[Any]) -> Indices | slice | None:
    """Which raw rows these are, or None. Both blocks have the response as their last variable."""
    for rows in labelled_rows(seen.shape[1], raw.shape[1], indexes):
        if equal(seen, raw[:, rows]).all():
            return rows
    is_single = equal(seen, _single(seen))
    raw = np.where(is_single[:, None], _single(raw), raw)
    keys = _keys(raw)
    position, wanted = {key: k for k, key in enumerate(keys)}, _keys(seen)
    if not position.keys() >= set(wanted):
        return None
    rows = np.array([position[key] for key in wanted])
    if any(map(has_no_ties, raw[::-1])):  # it serves as an index
        return rows
    # With a few discrete columns, every combination occurs, and altered rows are found as well.
    # Rows that are given their neighbour's response show how easily that happens.
    decoys = _keys(np.vstack([seen[:-1], np.roll(seen[-1], 1)]))
    found = [decoy in position for decoy, key in zip(decoys, wanted, strict=True) if decoy != key]
    by_chance = (sum(found) / len(found)) ** len(set(wanted)) if found else 1
    return rows if by_chance <= _NEGLIGIBLE or Counter(wanted) == Counter(keys) else None


def has_no_ties(values: Floats) -> bool:
    """Whether each value identifies its row."""
    return len(np.unique(values)) == len(values)


def occurs(values: Floats, among: Floats) -> bool:
    """Whether every value is one of the others, up to rounding to float32."""
    return bool(np.isin(_single(values[~np.isnan(values)]), _single(among)).all())


def _single(values: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return values.astype(np.float32).astype(float)


def _keys(block: Floats) -> list[bytes]:
    # NaN and 0 can each be written with several patterns of bits.
    rows = np.ascontiguousarray(np.where(np.isnan(block), np.nan, block + 0.0).T)
    keys: list[bytes] = rows.view(f"V{rows.shape[1] * 8}").ravel().tolist()
    return keys

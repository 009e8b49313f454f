"""An example as the data set on which a method is called and read."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.design import Dataset, Design
from pytest_modelsel.designs.distribution import Covariates
from pytest_modelsel.designs.terms import Groups
from pytest_modelsel.designs.truth import Truth
from pytest_modelsel.fits.probing.predictions import completed
from pytest_modelsel.properties.examples import Example, per_column


@dataclass(frozen=True, eq=False)
class Handed(Dataset):
    """Keeps hold of the X and y that it hands to the method."""

    example: Example
    handed: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, example: Example) -> "Handed":
        """Its design has no effects, since reading a fit needs only the columns and the family."""
        source, block, family = example.source, completed(example.block), example.family
        rows = Covariates(
            "example", example.schema, lambda rng, n: block[:, rng.integers(example.n, size=n)]
        )
        if family.sets_noise:  # tolerances are in standard deviations of the error
            family = type(family)(family.outputs, error_variance=_error_variance(example))
        truth = Truth(rows, {}, family, None, None, source.design.shape_range)
        design, signal = _ChangedDesign(example, rows, truth), np.zeros(example.n)
        seed, replication = source.seed, source.replication
        return cls(design, seed, replication, example.block, example.response, signal, example)

    @cached_property
    def design_for_method(self) -> Design:
        example = self.example
        return _ChangedDesign(example, _covariates(example), example.source.design.truth)

    def frame(self, block: Floats) -> pd.DataFrame:
        frame = self.example.schema.frame(block)
        if self.example.labels is not None:  # the rows to predict have labels too
            frame.index = pd.Index(2 * np.arange(len(frame)) + 1)
        return frame

    def new_X(self) -> Any:
        self.handed["X"] = self.example.X()
        return self.handed["X"]

    def new_y(self) -> Any:
        self.handed["y"] = self.example.y()
        return self.handed["y"]

    def harm(self) -> list[str]:
        """What the method did to the X and y that it was handed."""
        fresh = {"X": self.example.X(), "y": self.example.y()}
        return [text for key, used in self.handed.items() for text in _harm(key, used, fresh[key])]


class _ChangedDesign(Design):
    """The design behind an example, with the example's columns, units and number of rows."""

    _example: Example

    def __init__(self, example: Example, covariates: Covariates, truth: Truth) -> None:
        design = example.source.design
        sampler = replace(design.sampler, truth=truth)
        self._copy(design, covariates, n=example.n, sampler=sampler, shuffle_columns=False)
        vars(self)["_example"] = example
        vars(self)["forced"] = self._columns(design.forced)

    @property
    def groups(self) -> Groups:
        left = {name: self._columns(members) for name, members in super().groups.items()}
        return {name: members for name, members in left.items() if members}

    @property
    def error_variance(self) -> float:
        return _error_variance(self._example)

    def _columns(self, old_names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in self.variables if self._example.old_name(name) in old_names)


def _error_variance(example: Example) -> float:
    factor = example.y_factor if example.family.sets_noise else 1
    return example.source.design.error_variance * factor**2


def _covariates(example: Example) -> Covariates:
    """The design's distribution of the example's columns, in their units."""
    true, names = example.source.design.covariates, example.schema.names
    factor, offset = per_column(names, example.factors, 1), per_column(names, example.offsets, 0)

    def positions() -> list[int]:
        return [true.schema.position[example.old_name(name)] for name in names]

    def block(rng: Generator, n: int) -> Floats:
        return true.block(rng, n)[positions()] * factor + offset

    def covariance() -> Floats:
        chosen = true.covariance.to_numpy()[np.ix_(positions(), positions())]
        return np.asarray(chosen * factor * factor.T)

    return replace(true, schema=example.schema, block=block, exact_covariance=covariance)


def _harm(label: str, used: Any, fresh: Any) -> list[str]:
    if hasattr(fresh, "toarray"):
        same = np.array_equal(used.toarray(), fresh.toarray(), equal_nan=True)
        return [] if same else ["the sparse X was overwritten"]
    if not used.index.equals(fresh.index):
        return [f"the index of {label} was changed"]
    if isinstance(fresh, pd.Series):
        harmed = {"overwritten": not used.equals(fresh), "renamed": used.name != fresh.name}
        return [f"y was {how}" for how, happened in harmed.items() if happened]
    # A lifelines model is handed the response as further columns of X.
    names = [name for name in used if name in fresh or not str(name).startswith("modelsel_")]
    kept = [name for name in names if name in fresh]
    found = [f"{name} was added to {label}" for name in names if name not in fresh]
    found += [f"{name} was dropped from {label}" for name in fresh if name not in names]
    found += [f"{name} was overwritten" for name in kept if not used[name].equals(fresh[name])]
    if kept != [name for name in fresh if name in kept]:
        found.append(f"the columns of {label} were reordered")
    return found

"""Adding up the effects of a design, row by row."""

import math
from collections.abc import Mapping

import numpy as np

from pytest_modelsel.arrays import Floats
from pytest_modelsel.designs.effects import Effect
from pytest_modelsel.designs.schema import Schema
from pytest_modelsel.designs.terms import Term, members, title
from pytest_modelsel.errors import DesignError


class Signal:
    """The sum of the effects over a block: one value for each row, or a column for each output."""

    def __init__(self, schema: Schema, effects: Mapping[Term, Effect], outputs: int) -> None:
        self._schema = schema
        self._shape = () if outputs == 1 else (outputs,)
        effects = {term: effect for term, effect in effects.items() if not effect.is_zero}
        self._parts = {term: effect.on_codes(term, schema) for term, effect in effects.items()}
        coefficients = np.zeros((outputs, len(schema.names)))
        self.functions: list[Term] = []
        for term, effect in effects.items():
            if isinstance(term, str) and (given := effect.coefficients):
                coefficients[:, schema.position[term]] = given
            else:
                self.functions.append(term)
        self._coefficients = coefficients.reshape(*self._shape, -1)
        self._positions = {
            term: [schema.position[name] for name in members(term)] for term in self.functions
        }

    def __call__(self, block: Floats) -> Floats:
        total: Floats = (self._coefficients @ block).T
        with np.errstate(all="ignore"):
            for term, positions in self._positions.items():
                total += self._values(term, *map(block.__getitem__, positions))
            is_finite = math.isfinite(total.sum())
        if not is_finite:
            for term in self.functions:  # the one at fault raises
                self.part(term, *self.rows(term, block))
        return total

    def rows(self, term: Term, block: Floats) -> list[Floats]:
        """The values of a term's variables in a block."""
        return [block[self._schema.position[name]] for name in members(term)]

    def component(self, name: str, block: Floats) -> Floats:
        """A true variable's own effect, plus the interactions that it is in."""
        terms = [term for term in self._parts if name in members(term)]
        return np.asarray(sum(self.part(term, *self.rows(term, block)) for term in terms))

    def part(self, term: Term, *rows: Floats) -> Floats:
        """One term's effect, which must be a finite number for each value."""
        n = len(rows[0])
        if term not in self._parts:
            return np.zeros((n, *self._shape))
        with np.errstate(all="ignore"):
            values = self._values(term, *rows)
        if not math.isfinite(values.sum()):
            first = np.isfinite(values).reshape(n, -1).all(axis=1).argmin()
            at = ", ".join(f"{row[first]:.4g}" for row in rows)
            raise DesignError(
                f"The effect of {title(term)} is not finite at {at}.",
                f"Give a function that is defined for every value that {title(term)} can take.",
            )
        return values

    def unchecked(self, term: Term, *rows: Floats) -> Floats:
        """Whatever one term's effect gives."""
        return self._parts[term](*rows)

    def _values(self, term: Term, *rows: Floats) -> Floats:
        n = len(rows[0])
        try:
            values = self._parts[term](*rows)
        except (TypeError, ValueError) as error:
            given = "an array" if len(rows) == 1 else "two arrays"
            raise DesignError(
                f"The effect of {title(term)} fails on {given}: {error}",
                f"Write it as a function of {given}, with NumPy functions such as np.where.",
            ) from error
        if values.shape != (n, *self._shape):
            raise DesignError(
                f"The effect of {title(term)} gave shape {values.shape} for {n} values.",
                "Return one number for each value.",
            )
        return values

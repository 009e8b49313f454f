"""Adding up the effects of a design, row by row."""

import math
import warnings
from collections.abc import Mapping

import numpy as np

from pytest_modelsel.arrays import Floats, Indices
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

    def __call__(self, block: Floats) -> Floats:
        total: Floats = (self._coefficients @ block).T
        for term in self.functions:
            total += self.part(term, *self.rows(term, block))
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
        try:
            with np.errstate(all="ignore"):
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
        if not math.isfinite(values.sum()):
            first = np.isfinite(values).reshape(n, -1).all(axis=1).argmin()
            at = ", ".join(f"{row[first]:.4g}" for row in rows)
            raise DesignError(
                f"The effect of {title(term)} is not finite at {at}.",
                f"Give a function that is defined for every value that {title(term)} can take.",
            )
        return values

    def require_row_by_row(self, term: Term, *rows: Floats) -> None:
        """Refuse an effect whose value for a row changes with the rows that are beside it.

        Training rows, test rows and the grid of a curve would each have a truth of their own.
        """
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            whole = self.part(term, *rows)
            # The same sum may be rounded differently in a longer array, even in float32.
            tolerance = 1e-5 * np.ptp(whole) + 1e-9 * np.abs(whole).max()
            for subset in _subsets(rows):
                try:
                    again = self._parts[term](*(row[subset] for row in rows))
                except Exception:  # a sound function may need some number of distinct values
                    continue
                expected = whole[subset]
                if (
                    again.shape == expected.shape
                    and not np.abs(again - expected).max() <= tolerance
                ):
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

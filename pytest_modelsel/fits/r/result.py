"""What a method in R returned."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pytest_modelsel.errors import FitError
from pytest_modelsel.fits.r import session
from pytest_modelsel.fits.r.columns import Names

#: The keywords of `ms.R` whose functions are called later, on new rows.
PREDICTIONS = ("predict", "linear_predictor")


class Plain(NamedTuple):
    """An R value in Python's terms.

    `kind` is "character", "logical" or "numeric" for a vector or a matrix, which has `values`
    and may have a label for each row. Of anything else it is the class.
    """

    kind: str
    values: Any = None
    labels: list[str] | None = None

    @classmethod
    def of(cls, parts: Any) -> "Plain":
        """From what as_plain() gives in R. A matrix of one column becomes a vector."""
        kind = parts[0][0]
        if len(parts) == 1:
            return cls(kind)
        _, vector, labels, (rows,) = parts
        values = np.array(list(vector), object) if kind == "character" else session.numbers(vector)
        if len(values) > rows:
            values = values.reshape(rows, -1, order="F")
        return cls(kind, values, list(labels) or None)


class RResult:
    """What a method in R returned: in a measure, this is ``fit.model``.

    Attributes
    ----------
    printed : str
        All that R printed while it fitted, with its messages.
    value
        The object itself, as `rpy2.rinterface` gives it.
    """

    def __init__(
        self,
        held: Any,
        returned: Plain,
        stated: dict[str, Plain | None],
        names: Names,
        printed: str,
    ) -> None:
        self._held, self.printed = held, printed
        # `stated` has what each keyword of ms.R gave, or None for a prediction function.
        self.returned, self.stated, self.names = returned, stated, names

    def __reduce__(self) -> tuple[Any, ...]:
        # As bytes it has a size that Python can see, and holds none of R's memory.
        held = self._held
        if not isinstance(held, bytes):
            held = session.raw(session.call("to_bytes", held))
        return RResult, (held, self.returned, self.stated, self.names, self.printed)

    @cached_property
    def in_r(self) -> Any:
        """The list that fit() made in R."""
        held = self._held
        return session.call("from_bytes", held) if isinstance(held, bytes) else held

    @property
    def value(self) -> Any:
        return self.in_r[0]

    def apply(self, function: str) -> Any:
        """Call an R function on the model, as in ``fit.model.apply("AIC")``.

        One value without a name comes back as a number, a flag or text. More come as an array,
        or as a Series or a DataFrame if they have names.
        """
        kind, values, labels = Plain.of(session.call("apply_to_model", self.in_r, function))
        if values is None:
            raise FitError(
                f"{function} returned an object of class {kind}.", "Return a vector or a matrix."
            )
        if kind == "logical" and not np.isnan(values).any():
            values = values.astype(bool)
        if labels:
            return (pd.Series if values.ndim == 1 else pd.DataFrame)(values, index=labels)
        return values.item() if values.size == 1 else values

    def __repr__(self) -> str:
        return f"<R object of class {self.returned.kind}>"

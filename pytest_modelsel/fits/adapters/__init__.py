"""One adapter for each kind of result. A new kind needs a module, and a place in `ADAPTERS`."""

from typing import Protocol

from pytest_modelsel.designs.design import Dataset
from pytest_modelsel.fits.adapters import estimators, r, regressions, selections, stated
from pytest_modelsel.fits.adapters.result import Result
from pytest_modelsel.fits.statement import Statement


class Adapter(Protocol):
    """What each of the modules provides."""

    def recognises(self, model: object) -> bool:
        """Whether a method's result is of this kind."""

    def read(self, result: Result, data: Dataset) -> Statement:
        """What the result states. Raises a `FitError` unless the evidence allows one reading."""


#: The first that recognises a result reads it; the last recognises everything.
ADAPTERS: tuple[Adapter, ...] = (stated, r, selections, regressions, estimators)


def adapter_for(model: object) -> Adapter:
    """The adapter that reads this kind of result."""
    return next(adapter for adapter in ADAPTERS if adapter.recognises(model))


def needs_evidence(model: object) -> bool:
    """Whether this result can be read only if it was seen being fitted."""
    return hasattr(type(model), "fit") and adapter_for(model) is ADAPTERS[-1]

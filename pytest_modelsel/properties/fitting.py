"""Making the fit that a call asks for."""

from functools import cached_property, partial
from typing import Any

import numpy as np

from pytest_modelsel.engine.control import Control
from pytest_modelsel.errors import InputError
from pytest_modelsel.fits.method import DatasetMethod, Method, label
from pytest_modelsel.properties import weights
from pytest_modelsel.properties.answers import Answer, answer
from pytest_modelsel.properties.changes import Call, Change, OtherProcess, Sparse, Weights
from pytest_modelsel.properties.processes import Processes
from pytest_modelsel.studies.settings import Settings


class Fitter:
    """A method, perhaps its reference, and the settings by which their fits are read."""

    def __init__(self, method: Any, reference: Any, settings: Settings, control: Control) -> None:
        self.given, self.label = method, label(method)
        self._settings, self._control = settings, control
        self.reference = None if reference is None else self._method(reference)
        self._answer = partial(
            answer, curves=settings.bend_tolerance is not None, inference=reference is not None
        )
        self._needs_weights = False

    def prepare(self, change: Change) -> None:
        """Refuse a method that cannot be given this kind of change."""
        if isinstance(change, Weights) and weights.needs_weights(self.given):
            self._needs_weights = True
            return
        _ = self._plain  # raises if this is no method at all
        if isinstance(change, Weights):
            weights.require_weights(self.given)
        elif isinstance(change, OtherProcess):
            _ = self._processes  # raises if there are patches
        elif isinstance(change, Sparse) and isinstance(self.given, DatasetMethod):
            raise InputError(
                f"{self.label} always gets a data frame, so sparse_input cannot be checked.",
                "Give ms.properties.agrees() a second method that makes X sparse itself.",
            )

    def __call__(self, call: Call) -> Answer:
        if call.hash_seed is not None:
            return self._processes.fit(call)
        self._control.renew()
        return self._answer(self._method_for(call), call)

    def _method_for(self, call: Call) -> Method:
        if call.of_reference and self.reference:
            return self.reference
        row_weights = call.example.weights
        if row_weights is None:
            if not self._needs_weights:
                return self._plain
            row_weights = np.ones(call.example.n, int)
        unfitted = self.given if self._needs_weights else self._plain.given
        method = self._method(weights.with_weights(unfitted, row_weights))
        method.label = self.label
        return method

    def _method(self, given: Any) -> Method:
        settings = self._settings
        return Method(given, settings.tolerance, settings.clip, settings.bend_tolerance)

    @cached_property
    def _plain(self) -> Method:
        return self._method(self.given)

    @cached_property
    def _processes(self) -> Processes:
        return Processes(partial(self._answer, self._plain))

"""Test variable- and function-selection methods on simulations with a known truth.

The public names load on first use, since pytest imports this package in every run.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest_modelsel.studies.plots as plots
    from pytest_modelsel import designs, methods, properties, shapes
    from pytest_modelsel.designs import covariates
    from pytest_modelsel.designs.dataset import Dataset
    from pytest_modelsel.designs.design import Design
    from pytest_modelsel.designs.effects import Effect
    from pytest_modelsel.errors import ModelselError
    from pytest_modelsel.fits.fit import Fit
    from pytest_modelsel.measures.closeness import ped0, ped1, ped2, pmse, variability
    from pytest_modelsel.measures.custom import measure
    from pytest_modelsel.measures.failure import failures
    from pytest_modelsel.measures.inference import bias, coverage, rejection
    from pytest_modelsel.measures.measure import Claim, Measure
    from pytest_modelsel.measures.selection import (
        cost,
        fdr,
        fwer,
        inclusion,
        kappa,
        power,
        size,
        true_model,
        type1,
        type1_shape,
        type2,
    )
    from pytest_modelsel.measures.shape import type2_shape
    from pytest_modelsel.plugin.failure import ClaimFailure
    from pytest_modelsel.records import Verdict
    from pytest_modelsel.studies.report import Report
    from pytest_modelsel.studies.study import Study
    from pytest_modelsel.studies.tables import Estimate

__all__ = [
    "Claim",
    "ClaimFailure",
    "Dataset",
    "Design",
    "Effect",
    "Estimate",
    "Fit",
    "Measure",
    "ModelselError",
    "Report",
    "Study",
    "Verdict",
    "bias",
    "cost",
    "covariates",
    "coverage",
    "designs",
    "failures",
    "fdr",
    "fwer",
    "inclusion",
    "kappa",
    "measure",
    "methods",
    "ped0",
    "ped1",
    "ped2",
    "plots",
    "pmse",
    "power",
    "properties",
    "rejection",
    "shapes",
    "size",
    "true_model",
    "type1",
    "type1_shape",
    "type2",
    "type2_shape",
    "variability",
]

_MODULES = {
    "covariates": "designs.covariates",
    "designs": "designs",
    "methods": "methods",
    "plots": "studies.plots",
    "properties": "properties",
    "shapes": "shapes",
}

_HOMES = {
    "designs.dataset": "Dataset",
    "designs.design": "Design",
    "designs.effects": "Effect",
    "errors": "ModelselError",
    "fits.fit": "Fit",
    "measures.closeness": "ped0 ped1 ped2 pmse variability",
    "measures.custom": "measure",
    "measures.failure": "failures",
    "measures.inference": "bias coverage rejection",
    "measures.measure": "Claim Measure",
    "measures.selection": "cost fdr fwer inclusion kappa power size true_model "
    "type1 type1_shape type2",
    "measures.shape": "type2_shape",
    "plugin.failure": "ClaimFailure",
    "records": "Verdict",
    "studies.report": "Report",
    "studies.study": "Study",
    "studies.tables": "Estimate",
}

if not TYPE_CHECKING:  # so that a type checker still reports a misspelt name

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            value = import_module(f"{__name__}.{_MODULES[name]}")
        elif name in __all__:
            home = next(home for home, names in _HOMES.items() if name in names.split())
            value = getattr(import_module(f"{__name__}.{home}"), name)
        else:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = value
        return value

    def __dir__() -> list[str]:
        return __all__

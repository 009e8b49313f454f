from . import covariates, designs, methods, plots, properties, shapes
from .designs.dataset import Dataset
from .designs.design import Design
from .designs.effects import Effect
from .errors import ModelselError
from .fits.fit import Fit
from .measures.closeness import ped0, ped1, ped2, pmse, variability
from .measures.custom import measure
from .measures.failure import failures
from .measures.inference import bias, coverage, rejection
from .measures.measure import Claim, Measure
from .measures.selection import (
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
from .measures.shape import type2_shape
from .plugin.failure import ClaimFailure
from .records import Verdict
from .studies.report import Report
from .studies.study import Study
from .studies.tables import Estimate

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

from . import baselines, covariates, designs, methods, plots, properties, shapes
from .designs.design import Dataset, Design
from .designs.effects import Effect
from .designs.families import Family
from .designs.grid import Grid
from .errors import (
    BaselineError,
    ClaimError,
    DesignError,
    FitError,
    InputError,
    MethodError,
    ModelselError,
    NothingToCountError,
    RivalError,
    UnanswerableError,
    WorkerError,
)
from .fits.fit import Fit
from .fits.r.method import R
from .measures.claims import Claim, nominal
from .measures.closeness import ped0, ped1, ped2, variability
from .measures.complexity import kappa, type1_shape
from .measures.custom import measure
from .measures.failure import failures
from .measures.inference import bias, coverage, interval_width, rejection, squared_error
from .measures.interactions import type1_interaction, type2_interaction
from .measures.measure import Measure
from .measures.prediction import calibration_slope, concordance, pmse, relative_risk
from .measures.ranking import auc, top
from .measures.selection import (
    cost,
    fdr,
    fwer,
    inclusion,
    power,
    size,
    stability,
    true_model,
    type1,
    type2,
)
from .measures.shape import type2_shape
from .plugin.failure import ClaimFailure, ClaimRefuted
from .records import Verdict
from .studies.comparing import Comparison, compare
from .studies.report import Report
from .studies.study import Study
from .studies.tables import Estimate
from .studies.worst import worst

__all__ = [
    "BaselineError",
    "Claim",
    "ClaimError",
    "ClaimFailure",
    "ClaimRefuted",
    "Comparison",
    "Dataset",
    "Design",
    "DesignError",
    "Effect",
    "Estimate",
    "Family",
    "Fit",
    "FitError",
    "Grid",
    "InputError",
    "Measure",
    "MethodError",
    "ModelselError",
    "NothingToCountError",
    "R",
    "Report",
    "RivalError",
    "Study",
    "UnanswerableError",
    "Verdict",
    "WorkerError",
    "auc",
    "baselines",
    "bias",
    "calibration_slope",
    "compare",
    "concordance",
    "cost",
    "covariates",
    "coverage",
    "designs",
    "failures",
    "fdr",
    "fwer",
    "inclusion",
    "interval_width",
    "kappa",
    "measure",
    "methods",
    "nominal",
    "ped0",
    "ped1",
    "ped2",
    "plots",
    "pmse",
    "power",
    "properties",
    "rejection",
    "relative_risk",
    "shapes",
    "size",
    "squared_error",
    "stability",
    "top",
    "true_model",
    "type1",
    "type1_interaction",
    "type1_shape",
    "type2",
    "type2_interaction",
    "type2_shape",
    "variability",
    "worst",
]

"""The publications that a page cites."""

from typing import NamedTuple


class Reference(NamedTuple):
    """A publication: as it is named in the text, and in full."""

    short: str
    full: str


#: By the name of the function in ``ms.designs`` or ``ms.covariates``.
DESIGNS = {
    "binder": Reference(
        "Binder, Sauerbrei and Royston (2011)",
        "Binder H, Sauerbrei W, Royston P (2011). Multivariable model-building with continuous "
        "covariates: 1. Performance measures and simulation design. FDM preprint 105, University "
        "of Freiburg.",
    ),
    "davey": Reference(
        "Davey (2015)", "Davey A (2015). Sample statistical workflow: model building."
    ),
    "friedman_silverman": Reference(
        "Friedman and Silverman (1989)",
        "Friedman JH, Silverman BW (1989). Flexible parsimonious smoothing and additive modeling. "
        "Technometrics 31, 3-21.",
    ),
    "lin_zhang": Reference(
        "Lin and Zhang (2006)",
        "Lin Y, Zhang HH (2006). Component selection and smoothing in multivariate nonparametric "
        "regression. Annals of Statistics 34, 2272-2297.",
    ),
    "tibshirani": Reference(
        "Tibshirani (1996)",
        "Tibshirani R (1996). Regression shrinkage and selection via the lasso. Journal of the "
        "Royal Statistical Society B 58, 267-288.",
    ),
    "sparse_linear": Reference(
        "Hastie, Tibshirani and Tibshirani (2020)",
        "Hastie T, Tibshirani R, Tibshirani RJ (2020). Best subset, forward stepwise or lasso? "
        "Analysis and recommendations based on extensive comparisons. Statistical Science 35, "
        "579-592.",
    ),
    "kipruto_sauerbrei": Reference(
        "Kipruto and Sauerbrei (2022)",
        "Kipruto E, Sauerbrei W (2022). Comparison of variable selection procedures and "
        "investigation of the role of shrinkage in linear regression: protocol of a simulation "
        "study in low-dimensional data. PLoS ONE 17, e0271240.",
    ),
    "zhang": Reference(
        "Zhang et al. (2004)",
        "Zhang HH, Wahba G, Lin Y, Voelker M, Ferris M, Klein R, Klein B (2004). Variable "
        "selection and model building via likelihood basis pursuit. Journal of the American "
        "Statistical Association 99, 659-672.",
    ),
    "avalos": Reference(
        "Avalos, Grandvalet and Ambroise (2007)",
        "Avalos M, Grandvalet Y, Ambroise C (2007). Parsimonious additive models. Computational "
        "Statistics & Data Analysis 51, 2851-2870.",
    ),
    "binder_tutz": Reference(
        "Binder and Tutz (2008)",
        "Binder H, Tutz G (2008). A comparison of methods for the fitting of generalized additive "
        "models. Statistics and Computing 18, 87-99.",
    ),
}

#: The bounds behind a verdict.
BOUNDS = Reference(
    "Waudby-Smith and Ramdas 2024",
    "Waudby-Smith I, Ramdas A (2024). Estimating means of bounded random variables by betting. "
    "Journal of the Royal Statistical Society B 86, 1-27.",
)

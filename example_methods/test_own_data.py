"""A design on your own frame: real covariates, resampled, with a known truth laid over them."""

import pytest
import statsmodels.formula.api as smf
from sklearn.datasets import load_diabetes

import pytest_modelsel as ms

# 442 patients, shipped with scikit-learn. A text column is one variable, whatever its levels.
patients = load_diabetes(as_frame=True, scaled=False).data[["age", "sex", "bmi", "bp", "s1", "s2"]]
patients = patients.assign(sex=patients["sex"].map({1: "first", 2: "second"}))

design = ms.Design(
    ms.covariates.resample(patients),
    effects={"sex": {"first": 0, "second": 1}, "bmi": 0.15, "s1": 0.02},
    n=300,
    snr=1,
)


def significant_terms(X, y):
    model = smf.ols("y ~ " + " + ".join(X.columns), X.assign(y=y)).fit()
    pvalues = model.wald_test_terms(scalar=True).table["pvalue"]
    return [name for name in X.columns if pvalues[name] <= 0.05]


@pytest.mark.modelsel(ms.type1 <= 0.25, ms.type2 <= 0.2, method=significant_terms, design=design)
def test_tells_cholesterol_from_its_correlate():
    """s1 (total cholesterol) matters, and s2 (LDL), whose correlation with it is 0.9, does not."""

"""The comparison that Binder, Sauerbrei and Royston (2011) set up: python docs/binder_study.py"""

import pytest_modelsel as ms
from pytest_modelsel.methods import MFP, Splines, Stepwise

# Like with like: F tests at 5%, and every curve goes on as a straight line beyond the data.
METHODS = {
    "backward elimination": Stepwise(criterion="pvalue", p_remove=0.05),
    "MFP": MFP(select=0.05, alpha=0.05, ftest=True, extrapolation="tangent"),
    "splines": Splines(select=0.05, alpha=0.05, ftest=True, extrapolation="tangent"),
}
GRID = ms.Grid(ms.designs.binder, n=[200, 500, 1000], snr=[0.25, 1, 4])
MEASURES = [ms.type1, ms.type2, ms.type2_shape, ms.pmse.median()]

if __name__ == "__main__":
    results = ms.compare(METHODS, GRID, MEASURES, reps=500, jobs="auto")
    table = results.summary().pivot(index=["snr", "n"], columns=["measure", "method"])
    print(table["estimate"].round(3).to_string(), table["mcse"].max().round(3), sep="\n")
    ms.plots.by(results, x="n").savefig("binder_study.png", dpi=130)

"""The built-in measures in a few words each, for readers who did not write the tests."""

import re

#: The measures on which methods are set side by side.
COMPARED = ("type1", "type2", "type1_shape", "type2_shape", "median pmse", "size")

_MEANINGS = {
    "type1": "share of noise variables selected",
    "type2": "share of true variables left out",
    "type1_shape": "share of noise and linear variables bent",
    "type2_shape": "share of curves that miss a feature",
    "pmse": "mean squared error on fresh rows",
    "ped0": "squared gap from the true curves",
    "ped1": "squared gap in first derivatives",
    "ped2": "squared gap in second derivatives",
    "variability": "variance of the curves between replications",
    "kappa": "agreement of true and fitted complexity",
    "cost": "weighted cost of selection errors",
    "fdr": "share of the selected that are noise",
    "fwer": "chance of selecting any noise",
    "power": "share of true variables selected",
    "true_model": "chance of selecting just the true variables",
    "size": "number of variables selected",
    "inclusion": "share of all variables selected",
    "rejection": "share of noise p-values at or below the level",
    "coverage": "share of intervals that hold the truth",
    "failures": "chance that the method fails",
}


def meaning(measure: str) -> str:
    """What a measure counts, from its printed name."""
    return _MEANINGS.get(re.split(r"[\[(.]", measure.removeprefix("median "))[0], "")

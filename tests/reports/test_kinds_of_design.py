"""Every kind of design gets a page, and each of its plots is drawn or refused with the cause."""

from contextlib import suppress

import numpy as np
import pytest
from scipy import stats

import pytest_modelsel as ms
from pytest_modelsel.errors import ModelselError

COVARIATES = ms.covariates.normal(3)
LINE = {"x1": 0.5}


def with_gaps(rng, X, y):
    return X.mask(rng.random(X.shape) < 0.1), y


def exponential(rng, signal):
    return rng.exponential(np.exp(signal))


ALL = {"curves", "inclusion", "complexity", "pmse", "residuals", "effects"}
NO_CURVES = {"inclusion", "pmse", "effects"}

#: The arguments, what the page says of them, and the plots that can be drawn.
KINDS = {
    "interaction": ({"effects": {("x1", "x2"): 1.0}}, "was x1 * x2", ALL - {"curves", "effects"}),
    "groups": ({"groups": {"genes": ["x1", "x2"]}}, "genes (x1, x2)", ALL),
    "errors": ({"errors": stats.t(3)}, "drawn from scipy.stats.t(3)", ALL),
    "missing": ({"observe": with_gaps}, "after with_gaps", ALL),
    "shuffled": ({"shuffle_columns": True}, "random order of the columns", ALL),
    "no noise": ({"error_variance": 0}, "It had no noise", ALL),
    "outputs": ({"effects": {"x1": [1, 2]}}, "[x1, 2 * x1]", NO_CURVES),
    "classes": ({"effects": {"x1": [1, 0]}, "family": "multinomial"}, "multinomial", NO_CURVES),
    "counts": ({"family": "negative_binomial"}, "mean count 2 and dispersion 0.5", ALL),
    "ordinal": ({"family": "ordinal"}, "on the cumulative logit scale", ALL),
    "cox": ({"family": "cox"}, "censored share of 0.3", ALL - {"pmse"}),
    "own": ({"family": ms.Family(exponential)}, "own function", {"inclusion", "effects"}),
}


def oracle(X, y, design):
    def signal(X):
        return design.truth.signal(X[["x1", "x2", "x3"]].fillna(0).to_numpy().T)

    return ms.Fit(linear_predictor=signal)


@pytest.mark.parametrize(("arguments", "words", "plots"), KINDS.values(), ids=KINDS)
def test_a_kind_of_design(arguments, words, plots, recorded, page, parsed, monkeypatch):
    study = ms.Study(oracle, ms.Design(COVARIATES, n=30, **{"effects": LINE} | arguments), reps=2)
    record = recorded(study)
    assert record.detail.findings[0].inclusion.shares[0] == 1
    monkeypatch.setattr("pytest_modelsel.reports.canvas.svg", lambda *_: "")  # the plots draw them
    text = parsed(page([record])).text
    assert words in text
    assert not {"nan", "inf", "None"} & set(text.replace(".", " ").split())
    drawn = set()
    for name in ALL:
        with suppress(ModelselError):
            getattr(ms.plots, name)(study.design if name == "effects" else study)
            drawn.add(name)
    assert drawn == plots

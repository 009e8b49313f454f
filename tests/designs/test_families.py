import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special, stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

import pytest_modelsel as ms
from pytest_modelsel.errors import DesignError, UnanswerableError

NORMAL = ms.covariates.normal(3)
EFFECTS = {"x1": 0.7, "x2": -0.3}
LISTS = {"x1": [1, 0, -1], "x2": [0, 0.5, 0]}


def counts(rng, signal):
    return rng.poisson(np.exp(signal))


COUNTS = ms.Family(counts, mean=np.exp, variance=lambda mean: mean, link=np.log)


@pytest.mark.parametrize(
    "family",
    [
        "gaussian",
        "binomial",
        "poisson",
        "gamma",
        "negative_binomial",
        "ordinal",
        "multinomial",
        COUNTS,
    ],
)
def test_the_draws_have_the_familys_mean_and_variance(family):
    design = ms.Design(
        NORMAL, LISTS if family == "multinomial" else EFFECTS, 100_000, family=family
    )
    data, truth = design.draw(), design.truth
    mean = truth.family.mean(data.signal)
    errors = truth.family.residuals(data.response, mean).reshape(design.n, -1)
    assert np.abs(stats.ttest_1samp(errors, 0).statistic).max() < 4
    squares = np.sum(errors**2, axis=1)
    assert abs(stats.ttest_1samp(squares, truth.least_error).statistic) < 4
    assert truth.family.link(mean[:50]) == pytest.approx(truth.family.visible(data.signal[:50]))


@pytest.mark.parametrize(
    ("family", "model"),
    [
        ("gamma", lambda y, X: sm.GLM(y, X, sm.families.Gamma(sm.families.links.Log()))),
        ("negative_binomial", lambda y, X: sm.GLM(y, X, sm.families.NegativeBinomial(alpha=0.5))),
        ("ordinal", lambda y, X: OrderedModel(y, X.drop(columns="const"), distr="logit")),
    ],
)
def test_effects_are_the_coefficients_of_the_usual_model(family, model):
    data = ms.Design(NORMAL, EFFECTS, n=2000, family=family).draw()
    fit = model(data.y, sm.add_constant(data.X)).fit(method="bfgs", disp=0)
    names = ["x1", "x2", "x3"]
    assert np.abs((fit.params[names] - [0.7, -0.3, 0]) / fit.bse[names]).max() < 3.5


def test_multinomial_classes_follow_the_softmax():
    design = ms.Design(NORMAL, LISTS, n=3000, family="multinomial")
    data = design.draw()
    fit = sm.MNLogit(data.y, data.X).fit(disp=0)  # each class against the first
    expected = np.array([[-1, -2], [0.5, 0], [0, 0]])
    assert np.abs((fit.params - expected) / fit.bse).max(axis=None) < 3.5
    assert design.truth.family.mean(data.signal) == pytest.approx(special.softmax(data.signal, 1))
    assert (design.outputs, design.linear, design.noise) == (3, ("x1", "x2"), ("x3",))


def test_two_multinomial_classes_have_the_snr_of_the_binomial():
    two = ms.Design(NORMAL, {"x1": [0, 1]}, family="multinomial")
    assert two.snr == pytest.approx(ms.Design(NORMAL, {"x1": 1}, family="binomial").snr)


def test_several_gaussian_outputs_have_independent_errors_of_one_variance():
    design = ms.Design(NORMAL, {"x1": [2, 0], "x2": [0, np.square], "x3": 0}, n=20_000, snr=3)
    data = design.draw()
    assert list(data.y) == list(data.y_test) == ["y1", "y2"]
    assert data.signal == pytest.approx(np.column_stack([2 * data.X.x1, data.X.x2**2]))
    assert np.cov((data.y - data.signal).T) == pytest.approx(np.eye(2), abs=0.05)
    assert design.describe().truth.tolist() == ["linear", "nonlinear", "noise"]


@pytest.mark.parametrize("options", [{"error_variance": 0}, {"snr": np.inf}])
def test_without_noise_y_is_the_signal(options):
    design = ms.designs.sparse_linear(**options)
    assert np.array_equal(design.draw().y, design.draw().signal)
    assert (design.error_variance, design.snr) == (0, math.inf)


@pytest.mark.parametrize(
    ("errors", "expected"),
    [
        (stats.t(3), stats.t(3, scale=2 / 3**0.5)),
        (stats.expon(scale=9), stats.expon(-2, 2)),
        (lambda rng, X: rng.uniform(-9, 9, len(X)), stats.uniform(-(12**0.5), 2 * 12**0.5)),
    ],
)
def test_errors_keep_their_shape_and_take_the_error_variance(errors, expected):
    data = ms.Design(NORMAL, EFFECTS, n=5000, error_variance=4, errors=errors).draw()
    assert stats.kstest(data.y - data.signal, expected.cdf).pvalue > 0.001
    assert stats.kstest(data.y_test - data.signal_test, expected.cdf).pvalue > 0.001


def test_errors_may_depend_on_the_covariates_and_on_each_other():
    def errors(rng, X):
        return 5 * X.x1 * rng.normal(size=len(X)) + 5 * rng.normal()

    design = ms.Design(NORMAL, n=100, errors=errors)
    variances = [np.mean(design.draw(0, r).y ** 2) for r in range(300)]
    assert np.mean(variances) == pytest.approx(1, abs=0.15)


def test_a_family_with_a_draw_alone_says_what_it_lacks():
    design = ms.Design(NORMAL, EFFECTS, family=ms.Family(counts))
    assert design.draw().y.dtype == np.int64
    assert design.describe().truth.tolist() == ["linear", "linear", "noise"]
    with pytest.raises(UnanswerableError, match="mean="):
        design.truth.family.mean(np.zeros(1))


def test_a_family_may_draw_survival_times():
    def weibull(rng, signal):
        return pd.DataFrame({"event": 1, "time": rng.weibull(2, len(signal)) / np.exp(signal / 2)})

    design = ms.Design(NORMAL, EFFECTS, family=ms.Family(weibull))
    assert design.truth.family.survival
    assert design.draw().y.event.eq(1).all()


def test_replacing_the_family_keeps_only_the_parameters_that_it_has():
    design = ms.Design(NORMAL, EFFECTS, family="negative_binomial", mean_count=7, dispersion=2)
    assert design.replace(family="poisson").truth.parameters == {"mean_count": 7}
    assert design.replace(family="gamma").truth.parameters == {"dispersion": 2}
    assert ms.designs.sparse_linear().replace(family=COUNTS).effects["x1"]([1]) == 1


def unseeded(rng, values):
    return np.random.default_rng().normal(size=len(values))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"family": "poisson", "effects": LISTS}, "for 3 outputs"),
        ({"family": "multinomial"}, "needs a list"),
        ({"family": "multinomial", "effects": LISTS, "classes": 4}, "with 4 classes"),
        ({"family": "multinomial", "effects": {"x1": [1, 1]}}, "same coefficient"),
        ({"family": "multinomial", "effects": {"x1": [0, lambda x: x + 20]}}, "hardly ever"),
        ({"family": "ordinal", "classes": 1}, "classes cannot be 1"),
        ({"family": "binomial", "snr": np.inf}, "always random"),
        ({"family": "binomial", "errors": stats.t(3)}, "belongs to the gaussian"),
        ({"dispersion": 1}, "gamma or negative_binomial"),
        ({"effects": {}, "error_variance": 0}, "y is 0"),
        ({"error_variance": 0, "errors": stats.t(3)}, "and no noise"),
        ({"errors": stats.t(2)}, "no finite variance"),
        ({"errors": stats.t}, "no single variance"),
        ({"errors": "t"}, "errors cannot be"),
        ({"errors": lambda rng, X: rng.standard_cauchy(len(X))}, "a few draws"),
        ({"errors": lambda rng, X: rng.exponential(size=len(X))}, "mean of about"),
        ({"errors": lambda rng, X: rng.normal()}, "shape"),
        ({"errors": lambda rng: 0}, "raised TypeError"),
        ({"errors": unseeded}, "same seed"),
        ({"family": COUNTS, "snr": 1}, "family of your own"),
        ({"family": ms.Family(unseeded)}, "same seed"),
        ({"family": ms.Family(lambda rng, signal: signal[:5])}, "shape"),
        ({"family": ms.Family(lambda rng, signal: signal.astype(str))}, "not numbers"),
        ({"family": ms.Family(counts, mean=special.expit)}, "not the mean"),
        ({"family": ms.Family(counts, np.exp, variance=lambda mean: mean / 3)}, "not the variance"),
        ({"family": ms.Family(counts, np.exp, link=np.sqrt)}, "not the inverse"),
    ],
)
def test_a_response_that_makes_no_sense_is_refused(arguments, cause):
    with pytest.raises(DesignError, match=cause):
        ms.Design(**{"covariates": NORMAL, "effects": EFFECTS} | arguments)

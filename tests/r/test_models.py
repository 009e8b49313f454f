"""Fitted R models: read as R itself describes them, and only on evidence."""

import numpy as np
import pandas as pd
import pytest

import pytest_modelsel as ms

ON_OWN_ROWS = "function(m) unname(fitted(m))"


def test_step_equals_our_stepwise_in_every_replication(r):
    design = ms.designs.binder(n=200)
    theirs = ms.Study(r("function(X, y) step(lm(y ~ ., X))"), design, reps=5)
    ours = ms.Study(ms.methods.Stepwise(criterion="aic"), design, reps=5)
    for measure in (ms.type1, ms.type2, ms.size, ms.pmse, ms.bias["x10"]):
        np.testing.assert_allclose(theirs.values(measure), ours.values(measure), rtol=1e-8)


def test_a_gam_has_the_terms_and_curves_that_mgcv_reports(read):
    design = ms.Design(ms.covariates.normal(4), {"x1": np.square, "x3": 1.0}, n=150, snr=4)
    data, fit = read("mgcv::gam(y ~ s(x1) + x3, data = cbind(X, y = y))", design)
    assert (fit.selected, fit.nonlinear) == ({"x1", "x3"}, {"x1"})
    assert fit.coefficients["x3"] == pytest.approx(fit.model.apply("coef")["x3"])
    np.testing.assert_allclose(fit.predict(data.X), fit.model.apply(ON_OWN_ROWS))
    curve = fit.curve("x1")
    grid = ", ".join(map(str, curve.grid.tolist()))
    own = fit.model.apply(f"function(m) c(predict(m, data.frame(x1 = c({grid}), x3 = 0)))")
    np.testing.assert_allclose(curve.values, own - own.mean(), atol=1e-8)


def test_cv_glmnet_selects_what_has_a_coefficient(read):
    design = ms.Design(ms.covariates.normal(12), {"x1": 1.0, "x2": 0.5}, n=100)
    body = "glmnet::cv.glmnet(as.matrix(X), y, nfolds = 3)"
    _, fit = read(body, design, predict="function(model, X) predict(model, as.matrix(X))")
    own = fit.model.apply("coef").drop("(Intercept)")
    assert 0 < len(fit.selected) < 12
    assert fit.coefficients == pytest.approx(own[own != 0].to_dict())
    assert read(body, design, selected="function(m) coef(m) != 0")[1].selected == fit.selected
    with pytest.raises(ms.FitError, match=r"predict\(model, as.matrix\(X\)\)"):
        read(body, design)


def test_rms_ols_bends_where_it_has_a_spline(r):
    design = ms.Design(ms.covariates.normal(4), {"x1": np.square, "x3": 1.0}, n=150)
    ols = r("library(rms); function(X, y) ols(y ~ rcs(x1, 4) + x3, data = X)")
    data, fit = ms.Study(ols, design).replay(0)
    assert (fit.selected, fit.nonlinear) == ({"x1", "x3"}, {"x1"})
    np.testing.assert_allclose(fit.predict(data.X), fit.model.apply(ON_OWN_ROWS))
    own = fit.model.apply("function(m) anova(m)[c('x1', 'x3'), 'P']").to_dict()
    assert fit.pvalues == pytest.approx(own, abs=1e-12)


@pytest.mark.parametrize(
    ("body", "family", "interval"),
    [
        ("lm(y ~ x1 + x3, X)", "gaussian", "confint"),
        ("lm(y ~ x1 + x3, X, weights = exp(x4))", "gaussian", "confint"),
        ("glm(y ~ x1 + x3, gaussian, X)", "gaussian", "confint.default"),
        ("glm(factor(y) ~ x1 + x3, binomial, X)", "binomial", "confint.default"),
        ("glm(y ~ x1 + x3, quasipoisson, X)", "poisson", "confint.default"),
        ("glm(y ~ x1 + x3, Gamma('log'), X)", "gamma", "confint.default"),
        ("MASS::glm.nb(y ~ x1 + x3, X)", "negative_binomial", "confint.default"),
        ("survival::coxph(y ~ x1 + x3, X)", "cox", "confint"),
        ("survival::coxph(y ~ x1 + x3, X, robust = TRUE)", "cox", "confint"),
    ],
)
def test_inference_is_that_of_summary_and_confint(read, plain, body, family, interval):
    _, fit = read(body, plain(family=family, shuffle_columns=True))
    table = fit.model.apply("function(m) coef(summary(m))").loc[["x1", "x3"]]
    assert fit.selected == {"x1", "x3"}
    assert fit.nonlinear == set()
    assert fit.coefficients == pytest.approx(table.iloc[:, 0].to_dict())
    assert fit.pvalues == pytest.approx(table.iloc[:, -1].to_dict(), rel=1e-7, abs=0)
    ends = fit.model.apply(interval).loc[["x1", "x3"]]
    np.testing.assert_allclose(list(fit.intervals.values()), ends)


@pytest.mark.parametrize(
    ("body", "family"),
    [
        ("MASS::rlm(y ~ x1 + x3, X)", "gaussian"),
        ("nlme::gls(y ~ x1 + x3, cbind(X, y = y))", "gaussian"),
        ("nls(y ~ a * x1 + b * x3, X, list(a = 1, b = 1))", "gaussian"),
        ("rms::lrm(y ~ x1 + x3, X)", "binomial"),
        ("rms::lrm(y ~ x1 + x3, X)", "ordinal"),
        ("rms::orm(y ~ x1 + x3, X)", "binomial"),
        ("rms::orm(y ~ x1 + x3, X)", "ordinal"),
        ("rms::ols(y ~ x1 + x3, X, penalty = 3)", "gaussian"),
        (
            "mgcv::gamm(y ~ x1 + x3, list(g = ~1), data = cbind(X, y, g = gl(5, 30)))$gam",
            "gaussian",
        ),
        ("MASS::polr(factor(y) ~ x1 + x3, X)", "ordinal"),
        ("mgcv::gam(y ~ x1 + x3, mgcv::nb(), X)", "negative_binomial"),
        ("rms::cph(y ~ x1 + x3, X)", "cox"),
        ("mgcv::gam(y[, 1] ~ x1 + x3, mgcv::cox.ph(), X, weights = y[, 2])", "cox"),
    ],
)
def test_other_linear_models_show_their_own_slopes(read, plain, body, family):
    data, fit = read(body, plain(family=family))
    assert fit.nonlinear == set()
    own = fit.model.apply("function(m) tail(unname(coef(m)), 2)")
    assert fit.coefficients == pytest.approx({"x1": own[0], "x3": own[1]})
    if family != "cox":
        assert fit.predict(data.X).mean() == pytest.approx(data.y.mean(), abs=0.2)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial"])
def test_a_tree_selects_what_it_splits_on(read, family):
    effects = {"x1": [0, 2, -2] if family == "multinomial" else 2.0}
    design = ms.Design(ms.covariates.normal(4), effects, n=150, family=family)
    response = "y" if family == "gaussian" else "factor(y)"
    data, fit = read(f"rpart::rpart({response} ~ ., X, maxdepth = 2)", design)
    splits = fit.model.apply("function(m) c(m$frame$var)")
    assert fit.selected == set(splits) - {"<leaf>"}
    outcomes = np.eye(3)[data.y] if family == "multinomial" else data.y
    np.testing.assert_allclose(fit.predict(data.X).mean(axis=0), outcomes.mean(axis=0))


@pytest.mark.parametrize(
    ("body", "family"),
    [("lm(y ~ x1 + x3, X)", "gaussian"), ("nnet::multinom(y ~ x1 + x3, X)", "multinomial")],
)
def test_several_outputs_keep_their_order(read, body, family):
    design = ms.Design(ms.covariates.normal(4), {"x1": [0, 1, -2]}, n=150, family=family)
    data, fit = read(body, design)
    assert fit.selected == {"x1", "x3"}
    np.testing.assert_allclose(fit.predict(data.X), fit.model.apply(ON_OWN_ROWS), atol=1e-10)


@pytest.mark.parametrize(
    ("body", "family", "scale"),
    [
        ("lm(y ~ poly(x2, 3) + x3 + splines::ns(x1, 2) + I(x3^2), X)", "gaussian", ""),
        ("lm(y ~ 0 + I(x1^2) + I(2 * x1^2) + x2 + I(x2 * x3), X)", "gaussian", ""),
        ("glm(y ~ x2 + exp(x1), poisson, X)", "poisson", ""),
        ("survival::coxph(y ~ poly(x1, 2) + x2, X)", "cox", ", reference = 'sample'"),
    ],
)
def test_a_regression_with_curves_needs_no_predict_and_agrees_with_it(
    read, plain, body, family, scale
):
    design = plain(family=family, shuffle_columns=True)
    data, own = read(body, design, linear_predictor=f"function(m, X) predict(m, X{scale})")
    code = f"function(X, y) {body}"
    broken = "predict.lm <- predict.glm <- predict.coxph <- function(...) stop('called')"
    _, fit = ms.Study(ms.R(f"{broken}; {code}"), design).replay(0)
    np.testing.assert_allclose(fit.linear_predictor(data.X_test), own.linear_predictor(data.X_test))
    assert (fit.selected, fit.nonlinear) == (own.selected, own.nonlinear)


@pytest.mark.parametrize(
    ("body", "family"),
    [
        ("lm(y ~ log(x1 - min(x1) + 1), X)", "gaussian"),
        ("MASS::rlm(y ~ I(x1 / max(x1)), X)", "gaussian"),
        ("glm(y ~ cut(x1, 3, FALSE), binomial('probit'), X)", "binomial"),
    ],
)
def test_a_term_that_moves_with_the_range_of_the_test_rows_is_refused(r, plain, body, family):
    with pytest.raises(ms.FitError, match=r"depends? on the other rows"):
        ms.Study(r(f"function(X, y) {body}"), plain(family=family), reps=1).values(ms.pmse)


def test_a_linear_predictor_is_not_taken_for_the_mean_of_a_gaussian_response(read, plain):
    design = plain(error_variance=1, observe=lambda rng, X, y: (X, y + 10))
    data, fit = read("rms::orm(y ~ x1 + x2, X)", design)
    _, least_squares = read("lm(y ~ x1 + x2, X)", design)
    assert np.abs(fit.predict(data.X) - least_squares.predict(data.X)).mean() < 0.1
    unknown = """
    predict.mine <- function(object, newdata, ...) {
      if (missing(newdata)) object$linear.predictors else newdata$x1
    }
    `[[.mine` <- function(x, i) stop("as in partykit, this picks a node")
    function(X, y) structure(list(linear.predictors = X$x1, y = y), class = "mine")
    """
    _, fit = ms.Study(ms.R(unknown), design).replay(0)
    assert fit.selected == {"x1"}
    with pytest.raises(ms.UnanswerableError, match="predictions"):
        fit.predict(data.X)


def test_a_gam_is_asked_to_predict_four_times(r):
    code = """
    predict.counted <- function(object, ...) { calls <<- calls + 1; NextMethod() }
    function(X, y) {
      calls <<- 0
      model <- mgcv::gam(y ~ s(x1) + x2, data = X)
      structure(model, class = c("counted", class(model)))
    }
    """
    design = ms.Design(ms.covariates.normal(3), {"x1": np.square}, n=150)
    data, fit = ms.Study(r(f"calls <- 0; {code}"), design).replay(0)
    assert (fit.selected, len(fit.predict(data.X_test))) == ({"x1", "x2"}, 1000)
    assert fit.model.apply("function(m) calls") == 4


def test_the_probabilities_of_counts_give_their_mean(read, plain):
    data, fit = read("nnet::multinom(y ~ x1, X)", plain(family="poisson"))
    assert fit.predict(data.X).mean() == pytest.approx(data.y.mean(), rel=1e-3)


@pytest.mark.parametrize(
    ("body", "family", "scale"),
    [("lm(y ~ x1, X)", "gaussian", "response"), ("nnet::multinom(y ~ x1, X)", "multinomial", "p")],
)
def test_stated_predictions_follow_the_names_of_their_columns(read, body, family, scale):
    design = ms.Design(ms.covariates.normal(2), {"x1": [0, 1, -2]}, n=150, family=family)
    data, fit = read(body, design, predict=f"function(m, X) predict(m, X, type = '{scale}')[, 3:1]")
    np.testing.assert_allclose(fit.predict(data.X), fit.model.apply(ON_OWN_ROWS), atol=1e-10)


def test_a_penalised_cox_model_bends_and_has_no_pvalues(r):
    design = ms.Design(ms.covariates.normal(3), {"x1": np.square}, n=150, family="cox")
    cox = r("library(survival); function(X, y) coxph(y ~ pspline(x1) + x2, X)")
    _, fit = ms.Study(cox, design).replay(0)
    assert (fit.selected, fit.nonlinear) == ({"x1", "x2"}, {"x1"})
    with pytest.raises(ms.UnanswerableError, match="p-values"):
        _ = fit.pvalues


def test_a_probit_is_straight_and_has_no_intervals_on_the_logit_scale(read, plain):
    data, fit = read("glm(y ~ x1, binomial('probit'), X)", plain(family="binomial"))
    assert fit.nonlinear == set()
    np.testing.assert_allclose(fit.predict(data.X), fit.model.apply(ON_OWN_ROWS))
    assert 1.5 < fit.coefficients["x1"] / fit.model.apply("coef")["x1"] < 2.3
    with pytest.raises(ms.UnanswerableError, match="link scale"):
        _ = fit.intervals


def test_a_model_of_the_survival_time_shows_its_selection_and_no_hazard(read, plain):
    _, fit = read("survival::survreg(y ~ x1, X)", plain(family="cox"))
    assert fit.selected == {"x1"}
    with pytest.raises(ms.UnanswerableError, match="scale"):
        _ = fit.coefficients


@pytest.mark.parametrize(
    ("body", "family"),
    [
        ("lm(y ~ 1, X)", "gaussian"),
        ("glm(y ~ 1, binomial, X)", "binomial"),
        ("survival::coxph(y ~ 1, X)", "cox"),
    ],
)
def test_a_model_with_no_variable_selects_none(read, plain, body, family):
    _, fit = read(body, plain(family=family))
    assert (fit.selected, fit.pvalues, fit.intervals) == (set(), {}, {})


@pytest.mark.parametrize(("function", "family"), [("lm", "gaussian"), ("survival::coxph", "cox")])
def test_an_aliased_column_is_not_selected(read, plain, function, family):
    design = plain(family=family, observe=lambda rng, X, y: (X.assign(x3=X["x1"] + X["x2"]), y))
    _, fit = read(f"{function}(y ~ ., X)", design)
    assert fit.selected == fit.pvalues.keys() == fit.intervals.keys() == {"x1", "x2", "x4"}
    own = fit.model.apply("function(m) coef(summary(m))").iloc[:, -1]
    assert fit.pvalues["x4"] == pytest.approx(own["x4"])


@pytest.mark.parametrize("terms", ["f + poly(a, 2) + b * c", "0 + f + a + I(a^2) + b * c"])
def test_several_coefficients_get_one_test_and_no_interval(read, named, terms):
    _, fit = read(f"lm(y ~ {terms}, X)", named("a", "b", "c", "f"))
    _, reference = read("lm(y ~ f + poly(a, 2) + b * c, X)", named("a", "b", "c", "f"))
    own = reference.model.apply("function(m) drop1(m, test = 'F')[2:3, 6]")
    assert fit.pvalues == pytest.approx({"f": own[0], "a": own[1]}, rel=1e-6, abs=0)
    assert fit.intervals == {}
    assert fit.interactions == {("b", "c")}


@pytest.mark.parametrize("body", ["lm(y ~ scale(x1), X)", "MASS::rlm(y ~ x1, X)"])
def test_an_interval_for_something_else_than_the_slope_is_not_read(r, plain, body):
    with pytest.raises(ms.ModelselError, match="interval"):
        ms.Study(r(f"function(X, y) {body}"), plain(), reps=2).values(ms.coverage["x1"])


@pytest.mark.parametrize(
    "body",
    [
        "lm(y ~ x1, cbind(X, y = y)[order(y), ])",
        "lm(y ~ x1, cbind(X, y = y)[sample(nrow(X), replace = TRUE), ])",
        "{ i <- sample(nrow(X), 80); lm(y ~ x1, data.frame(x1 = X$x1[i], y = y[i])) }",
        "lm(y ~ x1, X, subset = x2 > 0)",
        "lm(y ~ ., X['x1'])",
        "lm(y ~ x1, rev(X), model = FALSE)",
    ],
)
def test_any_rows_and_any_order_of_columns_are_read(read, plain, body):
    _, fit = read(body, plain())
    assert fit.coefficients == pytest.approx({"x1": fit.model.apply("coef")["x1"]})


def test_a_resample_of_a_few_distinct_rows_is_read_by_its_row_names(read, plain):
    design = plain(family="binomial", observe=lambda rng, X, y: ((X > 0) * 1.0, y))
    body = "glm(y ~ x1, binomial, cbind(X, y = y)[sample(nrow(X), replace = TRUE), ])"
    assert read(body, design)[1].selected == {"x1"}
    with pytest.raises(ms.FitError, match="response"):
        read("glm(1 - y ~ x1, binomial, X)", design)


@pytest.mark.parametrize(
    ("body", "family", "cause"),
    [
        ("lm(y ~ ., as.data.frame(scale(X)))", "gaussian", "misses its own"),
        ("lm(y ~ ., transform(X, x1 = pmin(x1, sort(x1)[149])))", "gaussian", "misses its own"),
        ("lm(y ~ ., setNames(X, rev(names(X))))", "gaussian", "misses its own"),
        ("lm(y ~ z, data.frame(z = X$x1))", "gaussian", "cannot predict.*'z' not found"),
        ("lm(y ~ X$x1)", "gaussian", "cannot predict"),
        ("{ z <- X$x2; lm(y ~ x1 + z, X) }", "gaussian", "cannot predict"),
        ("lm(y ~ I(x1 - mean(x1)), X)", "gaussian", "misses its own"),
        ("lm(y - mean(y) ~ ., X)", "gaussian", "another response"),
        ("lm(sample(y) ~ ., X)", "gaussian", "its response"),
        ("lm(x1 ~ x2, X)", "gaussian", "another response"),
        ("lm(log1p(y) ~ ., X)", "poisson", "another response"),
        ("glm(y == 0 ~ ., binomial, X)", "binomial", "its response"),
        ("rms::lrm(factor(y, 1:0) ~ x1, X)", "binomial", "another response"),
        ("glm(y ~ x1 + offset(x2), poisson, X)", "poisson", "an offset"),
        ("lm(y ~ x1, X, offset = x2)", "gaussian", "an offset"),
        ("mgcv::gam(y ~ x1, data = X, offset = x2)", "gaussian", "an offset"),
        ("survival::coxph(survival::Surv(y[, 1]) ~ x1, X)", "cox", "its response"),
        ("survival::coxph(y ~ x1, X - 1)", "cox", "misses its own"),
        (
            "{ strata <- survival::strata; survival::coxph(y ~ x1 + strata(x2 > 0), X) }",
            "cox",
            "strata",
        ),
        ("list(1, 'a')", "gaussian", "a list"),
        ("MASS::lda(y ~ x1, X)", "binomial", "no fitted values"),
    ],
)
def test_a_model_of_something_else_is_refused(read, plain, body, family, cause):
    with pytest.raises(ms.FitError, match=cause) as caught:
        read(body, plain(family=family))
    assert "ms.R(code, " in caught.value.remedy


def test_the_user_may_say_how_a_refused_model_predicts(read, plain):
    _, fit = read("lm(y ~ x1, 2 * X)", plain(), predict="function(m, X) predict(m, 2 * X)")
    assert fit.coefficients == pytest.approx({"x1": 2 * fit.model.apply("coef")["x1"]})


def test_log_odds_are_not_taken_for_probabilities(read, plain):
    body, design = "glm(y ~ x1, binomial, X)", plain(family="binomial")
    with pytest.raises(ms.FitError, match='type = "response"'):
        read(body, design, predict="predict")
    data, fit = read(body, design, linear_predictor="predict")
    np.testing.assert_allclose(fit.predict(data.X), fit.model.apply(ON_OWN_ROWS))


@pytest.mark.parametrize("action", ["na.omit", "na.exclude"])
def test_missing_values_arrive_as_na_and_leave_the_selection_readable(read, plain, action):
    design = plain(observe=lambda rng, X, y: (X.mask(rng.random(X.shape) < 0.1), y))
    check = "stopifnot(anyNA(X), !is.nan(X$x1))"
    _, fit = read(f"{{ {check}; lm(y ~ x1 + x2, X, na.action = {action}) }}", design)
    assert fit.selected == {"x1", "x2"}


def test_a_level_that_the_fit_never_saw_is_reported(read, named):
    design = named("a", "b", "c", "f")
    with pytest.raises(ms.FitError, match="new level"):
        read("lm(y ~ ., X, subset = f != 'w')", design)


def test_a_level_that_only_the_test_rows_have_is_reported(r):
    def covariates(rng, n):
        codes = np.arange(n) % (2 if n == 60 else 3)
        return pd.DataFrame(
            {"a": rng.normal(size=n), "f": pd.Categorical.from_codes(codes, [*"uvw"])}
        )

    design, lm = ms.Design(covariates, {"a": 1.0}, n=60), r("function(X, y) lm(y ~ ., X)")
    assert ms.Study(lm, design, reps=2).values(ms.size).tolist() == [2, 2]
    with pytest.raises(ms.FitError, match=r"(?s)new level.*clip=True"):
        ms.Study(lm, design, reps=2).values(ms.pmse)
    assert np.isfinite(ms.Study(lm, design, reps=2, clip=True).values(ms.pmse)).all()


def test_a_class_of_the_users_own_is_read(r, plain):
    code = """
    predict.mine <- function(object, newdata, ...) object$slope * newdata$x1
    function(X, y) structure(list(slope = 2, fitted.values = 2 * X$x1, y = y), class = "mine")
    """
    assert ms.Study(r(code), plain()).replay(0)[1].coefficients == pytest.approx({"x1": 2})

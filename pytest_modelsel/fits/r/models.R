# How each kind of fitted model predicts, and what it says that it was fitted to.

part <- function(model, name) if (is.list(model)) .subset2(model, name)

or_null <- function(value) tryCatch(value, error = function(e) NULL)

terms_of <- function(model) {
  terms <- part(model, "terms")
  if (is.null(terms)) or_null(terms(model)) else terms
}

# `own` is what the model gave its training rows, and each of `candidates` is a function of new
# rows that may give the same. `scale` is "mean", "unknown", "unknown link", or the name of a link.
# In the last case `mean` gives the mean of y, or the probability of each class.
prediction_rules <- function(model, in_scope) {
  # The call is written out, since some methods look at it with match.call().
  with_arguments <- function(...) {
    call <- as.call(list(quote(stats::predict), quote(model), quote(X), ...))
    function(X) eval(call, list(model = model, X = X), environment(in_scope))
  }
  linear <- function(link, f, mean = NULL, own = model$linear.predictors) {
    list(scale = link, own = own, candidates = list(f), mean = mean)
  }
  if (class(model)[1] == "lm") {
    return(list(scale = "mean", own = model$fitted.values, candidates = list(with_arguments())))
  }
  family <- if (inherits(model, "glm")) model$family
  if (inherits(model, "cph") || is_cox_gam(model)) {
    linear("log hazard", with_arguments())
  } else if (inherits(model, "coxph")) {
    linear("log hazard", with_arguments(type = "lp", reference = "sample"))
  } else if (inherits(model, c("lrm", "orm"))) {
    is_orm <- inherits(model, "orm")
    link <- if (is_orm) sub("logistic", "logit", model$family) else "logit"
    if (length(model$freq) == 2) {
      linear(link, with_arguments(), with_arguments(type = "fitted"))
    } else {
      mean <- with_arguments(type = if (is_orm) "mean" else "fitted.ind")
      linear(paste("cumulative", link), with_arguments(), mean)
    }
  } else if (inherits(model, "polr")) {
    link <- paste("cumulative", sub("logistic", "logit", model$method))
    linear(link, function(X) polr_link(model, X), with_arguments(type = "probs"), model$lp)
  } else if (!is.null(family) && is.null(family$predict) && !is.null(family$linkinv)) {
    link <- with_arguments()
    linear(family$link, link, function(X) family$linkinv(as.vector(link(X))))
  } else {
    own <- or_null(in_scope(fitted, model))
    is_mean <- is.numeric(own) && is.null(family) || inherits(model, c("rpart", "ols"))
    typed <- lapply(c("response", "probs"), function(type) with_arguments(type = type))
    candidates <- c(with_arguments(), typed)
    if (!is.numeric(own)) own <- or_null(in_scope(predict, model))
    has_link <- length(part(model, "family")) || length(part(model, "linear.predictors"))
    scale <- if (is_mean) "mean" else if (has_link) "unknown link" else "unknown"
    list(scale = scale, own = own, candidates = candidates)
  }
}

is_cox_gam <- function(model) inherits(model, "gam") && identical(model$family$family, "Cox PH")

polr_link <- function(model, X) {
  terms <- delete.response(model$terms)
  frame <- model.frame(terms, X, na.action = na.pass, xlev = model$xlevels)
  columns <- model.matrix(terms, frame, contrasts.arg = model$contrasts)
  columns[, names(model$coefficients), drop = FALSE] %*% model$coefficients
}

# The response as numbers, with a column for each of its parts; NULL if the model does not say.
own_response <- function(model, own, in_scope) {
  y <- part(model, "y")
  if (is_cox_gam(model)) y <- cbind(y, model$prior.weights)
  labels <- attr(model, "ylevels") # rpart numbers the classes from 1
  if (length(y) && length(labels)) y <- factor(y, seq_along(labels), labels)
  if (is.null(y) && inherits(model, "lm") && !inherits(model, "glm")) y <- own + model$residuals
  if (is.null(y)) y <- or_null(model.response(in_scope(model.frame, model)))
  if (is.null(y)) y <- or_null(in_scope(fitted, model) + in_scope(residuals, model, "response"))
  if (length(y) == 0) return(NULL)
  if (inherits(y, "Surv") && attr(y, "type") != "right") return(matrix(Inf, NROW(y)))
  if (is.factor(y)) {
    classes <- class_numbers(levels(y))
    # With the levels in another order, the linear predictor may have the other sign.
    y <- if (anyNA(classes) || is.unsorted(classes)) rep(Inf, length(y)) else classes[y]
  }
  without_gaps(as_numbers(if (is.data.frame(y)) y else unclass(y) + 0))
}

class_numbers <- function(labels) {
  labels <- sub("^.*=", "", labels) # rms writes y=2
  as.numeric(ifelse(labels %in% c("FALSE", "TRUE"), as.integer(labels == "TRUE"), labels))
}

# na.exclude leaves a gap for each row that it dropped.
without_gaps <- function(x) if (anyNA(x)) x[!is.na(x[, 1]), , drop = FALSE] else x

# What changes a row's fitted value and is no part of its predictions; "" if nothing.
extra_term <- function(model) {
  terms <- terms_of(model)
  specials <- attr(terms, "specials")
  if (!is.null(attr(terms, "offset")) || any(unlist(part(model, "offset")) != 0)) {
    "an offset"
  } else if (length(c(specials[["strata"]], specials[["strat"]]))) {
    "strata"
  } else {
    ""
  }
}

# The rows of X that the names of the fitted values point to. R calls a second copy of row 7 "7.1".
row_numbers <- function(result) {
  model <- result$model
  own <- prediction_rules(model, result$code$in_scope)$own
  labels <- if (is.matrix(own)) rownames(own) else names(own)
  if (is.null(labels)) labels <- names(part(model, "residuals"))
  if (length(labels) == NROW(own) && is.numeric(own)) labels <- labels[!is.na(as.matrix(own)[, 1])]
  floor(as.numeric(labels))
}

# A regression on numeric main effects, in parts that need no predict(): the constant and a slope
# for each column; then, if there are other terms, their columns and a function for their sum.
regression_parts <- function(model, columns) {
  if (!class(model)[1] %in% c("lm", "glm", "negbin", "coxph")) return(NULL)
  estimates <- model$coefficients
  estimates[is.na(estimates)] <- 0
  places <- match(names(estimates), c("(Intercept)", columns$names))
  is_other <- is.na(places)
  if (any((places - 1) %in% columns$factors)) return(NULL)
  line <- numeric(1 + length(columns$names))
  line[places[!is_other]] <- estimates[!is_other]
  if (inherits(model, "coxph")) line[1] <- -sum(estimates * model$means)
  if (!any(is_other)) return(list(line))

  terms <- attributes(model$terms)
  labels <- terms$term.labels[!terms$term.labels %in% columns$names]
  variables <- match(labels, rownames(terms$factors))
  is_numeric <- startsWith(as.character(terms$dataClasses), "n") # numeric, or nmatrix.2
  if (anyNA(variables) || !length(is_numeric) || !all(is_numeric[-1])) return(NULL)
  call <- as.call(c(cbind, as.list(terms$predvars)[1 + variables]))
  used <- which(columns$names %in% all.vars(call))
  if (!length(used) || any(used %in% columns$factors)) return(NULL)
  list(line, as.double(used), function(values) {
    X <- as_frame(values, list(names = columns$names[used]))
    as_numbers(eval(call, X, terms$.Environment) %*% estimates[is_other], length(X[[1]]))
  })
}

apply_to_values <- function(f, values) f(values)

# All that Python needs to weigh the evidence, as models.Account reads it.
account <- function(result) {
  model <- result$model
  in_scope <- result$code$in_scope
  rules <- prediction_rules(model, in_scope)
  own <- or_null(without_gaps(as_numbers(rules$own)))
  classes <- if (is.matrix(rules$own)) colnames(rules$own)
  if (inherits(model, "lrm")) classes <- names(model$freq)
  if (inherits(model, "polr")) classes <- model$lev
  list(
    c(rules$scale, extra_term(model), has_inference(model)),
    own,
    if (!is.null(own)) own_response(model, rules$own, in_scope),
    if (length(classes)) class_numbers(classes),
    regression_parts(model, result$columns),
    rules$candidates,
    rules$mean
  )
}

model_prediction <- function(result, f, values) {
  X <- as_frame(values, result$columns)
  # data.frame(X, y) renames a column whose name is not an R name.
  renamed <- which(result$columns$syntactic != result$columns$names)
  if (length(renamed) && !is.null(terms_of(result$model))) {
    X[result$columns$syntactic[renamed]] <- X[renamed]
  }
  as_numbers(f(X), nrow(X))
}

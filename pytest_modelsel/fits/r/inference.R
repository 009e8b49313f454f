# P-values and intervals of unpenalised regressions.

has_inference <- function(model) {
  known <- c("lm", "aov", "glm", "negbin", "coxph", "coxph.null", "ols", "lrm", "cph")
  class(model)[1] %in% known && !any(part(model, "penalty.matrix") != 0)
}

# For each term, the positions of its coefficients.
term_positions <- function(model) {
  if (is.list(model$assign)) return(unname(model$assign))
  assign <- if (is.null(model$assign)) attr(model.matrix(model), "assign") else model$assign
  lapply(seq_along(attr(terms(model), "term.labels")), function(k) which(assign == k))
}

# The degrees of freedom that summary() uses: infinite where the dispersion is known.
error_df <- function(model) {
  known <- inherits(model, "negbin") || isTRUE(model$family$family %in% c("binomial", "poisson"))
  if (inherits(model, "lm") && !known) model$df.residual else Inf
}

# Wald's test that the coefficients at these positions add nothing to a constant.
wald_test <- function(model, estimates, covariance, positions) {
  contrasts <- diag(length(positions))
  if (length(positions) > 1 && inherits(model, "lm") && !attr(terms(model), "intercept")) {
    # Cell means show no effect if they are equal, whether or not they are zero.
    centred <- scale(model.matrix(model)[, positions])
    parts <- svd(centred, nu = 0)
    directions <- parts$v[, parts$d > 1e-8 * parts$d[1], drop = FALSE]
    contrasts <- t(directions * attr(centred, "scaled:scale"))
  }
  effects <- contrasts %*% estimates[positions]
  variance <- contrasts %*% covariance[positions, positions] %*% t(contrasts)
  errors <- sqrt(diag(variance))
  if (!all(is.finite(errors) & errors > 0)) return(NaN)
  z <- effects / errors
  statistic <- sum(z * solve(cov2cor(variance), z, tol = 0))
  pf(statistic / length(z), length(z), error_df(model), lower.tail = FALSE)
}

# Five numbers for each variable whose terms hold no other: its column, its p-value, whether it is
# one straight line, and the ends of that line's 95% interval.
inference <- function(result) {
  model <- result$model
  labels <- attr(terms(model), "term.labels")
  if (length(labels) == 0) return(numeric(0))
  columns <- result$columns
  terms <- lapply(labels, str2lang)
  holds <- lapply(terms, function(term) {
    which(columns$names %in% all.vars(term) | columns$syntactic %in% all.vars(term))
  })
  estimates <- coef(model)
  covariance <- vcov(model)
  positions <- term_positions(model)
  stopifnot(length(positions) == length(terms), nrow(covariance) == length(estimates))
  quantile <- qt(0.975, if (inherits(model, "glm")) Inf else error_df(model))
  rows <- lapply(setdiff(unlist(holds), unlist(holds[lengths(holds) > 1])), function(j) {
    own <- which(vapply(holds, identical, NA, j))
    places <- unlist(positions[own])
    places <- places[!is.na(estimates[places])] # R drops an aliased column
    if (length(places) == 0) return(NULL)
    is_line <- length(own) == 1 && is.name(terms[[own]]) && is.null(columns$levels[[j]]) &&
      length(positions[[own]]) == 1 && !is_coded(model, as.character(terms[[own]]))
    ends <- estimates[places[1]] + c(-1, 1) * quantile * sqrt(covariance[places[1], places[1]])
    c(j, wald_test(model, estimates, covariance, places), is_line, ends)
  })
  as.double(unlist(rows))
}

# Whether a numeric column of X entered the model as a factor.
is_coded <- function(model, name) name %in% c(names(model$xlevels), names(model$Design$parms))

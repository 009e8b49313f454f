# Rscript methods.R METHOD FAMILY FILE...: prints the CPU seconds of one fit to each file.
suppressMessages({
  library(MASS)
  library(leaps)
  library(glmnet)
  library(survival)
})
arguments <- commandArgs(trailingOnly = TRUE)
family <- arguments[2]

full_model <- function(d) {
  switch(family,
    gaussian = lm(y ~ ., d),
    cox = coxph(Surv(time, event) ~ ., d, ties = "breslow"),
    glm(y ~ ., family, d)
  )
}
# stepAIC refits by evaluating the model's call, so the data are the global d.
fit <- switch(arguments[1],
  stepAIC = function() stepAIC(full_model(d), trace = 0),
  leaps = function() regsubsets(y ~ ., d, nvmax = ncol(x)),
  leaps_matrix = function() regsubsets(x, d$y, nvmax = ncol(x)),
  lasso = function() cv.glmnet(x, d$y),
  ridge = function() cv.glmnet(x, d$y, alpha = 0)
)
cpu <- function() sum(proc.time()[1:2])

for (file in arguments[-(1:2)]) {
  d <- read.csv(file)
  x <- as.matrix(d[names(d) != "y"])
  if (file == arguments[3] && ncol(x) < 40) for (warming in 1:3) fit()
  start <- cpu()
  fits <- 0
  while (cpu() - start < 0.2) {
    fit()
    fits <- fits + 1
  }
  cat((cpu() - start) / fits, "\n")
}

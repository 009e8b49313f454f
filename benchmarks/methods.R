# Rscript methods.R METHOD FAMILY FILE...: prints the CPU seconds of one fit to each file.
arguments <- commandArgs(trailingOnly = TRUE)
family <- arguments[2]
package <- switch(arguments[1], stepAIC = "MASS", leaps = , leaps_matrix = "leaps", "glmnet")
if (!requireNamespace(package, quietly = TRUE)) {
  message("Skipping ", arguments[1], ": the R package ", package, " is not installed.")
  quit()
}
suppressMessages({
  library(package, character.only = TRUE)
  library(survival)
})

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

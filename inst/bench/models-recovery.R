# Unpenalised fits of a chain of 10 taxa as n grows: the median relative error of the coefficients
# on the outcome and of the interactions, and the proportion of fits that converged. Argument:
# replicates.
source("inst/bench/models-common.R")

compute_relative_error <- function(estimate, true) {
  square <- function(parts) sum(vapply(parts, function(x) sum(x^2), 1))
  sqrt(square(Map(`-`, estimate, true)) / square(true))
}

set.seed(1)
for (estimator in estimators) {
  model <- build_chain_model(estimator)
  entries <- vapply(choose_size(c(200, 2000, 20000)), function(n) {
    errors <- replicate(get_replicate_count(10), {
      fit <- fit_chain(estimator, model, n)
      estimate <- if (fit$grid$converged) coef(zipgm_model(fit))
      vapply(list(c("Gamma", "Psi"), c("Theta", "Phi", "Lambda")), function(types) {
        if (is.null(estimate)) NA else compute_relative_error(estimate[types], coef(model)[types])
      }, 1)
    })
    medians <- apply(errors, 1, stats::median, na.rm = TRUE)
    sprintf("%.2f / %.2f (%.0f%%)", medians[1], medians[2], 100 * mean(!is.na(errors[1, ])))
  }, "")
  cat("|", paste(c(format_estimator(estimator), entries), collapse = " | "), "|\n")
}

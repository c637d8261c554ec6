# Coverage of 95% intervals on a fixed support: all parameters of a chain of 4 taxa, n = 2,000.
# Arguments: replicates, then rows of the table of estimators.
source("inst/bench/models-common.R")

get_true_value <- function(label, parameters) {
  part <- strsplit(label, "[][,]")[[1]]
  value <- parameters[[part[1]]]
  value[part[2], if (part[3] %in% colnames(value)) part[3] else 1]
}

rows <- as.integer(commandArgs(trailingOnly = TRUE)[-1])
replicates <- get_replicate_count(100)
for (estimator in if (length(rows) > 0) estimators[rows] else estimators) {
  set.seed(replicates)
  model <- build_chain_model(estimator, p = 4)
  parameters <- lapply(coef(model), as.matrix)
  missed <- replicate(replicates, {
    intervals <- confint(fit_chain(estimator, model, 2000))
    truth <- vapply(rownames(intervals), get_true_value, 1, parameters)
    mean(truth < intervals[, 1] | truth > intervals[, 2])
  })
  cat(sprintf(
    "| %s | %.3f | %.3f | %s |\n", format_estimator(estimator), 1 - mean(missed),
    stats::sd(missed) / sqrt(replicates),
    if (is_controlled(missed, 0.05)) "controlled" else "inflated"
  ))
}

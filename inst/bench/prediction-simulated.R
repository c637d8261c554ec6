# Test AUC on simulations 1 and 2 of Koplin (2023), saved by the author or else rebuilt. Every
# method gets the same training rows, and tunes by five folds within them.
#   Rscript inst/bench/prediction-simulated.R [replicates]
source("inst/bench/prediction-common.R")
source("inst/thesis/simulation-populations.R")

# `both` is what the thesis's own models are given.
draw_table <- function(model, n) {
  drawn <- draw_samples(model, n)
  values <- if (model$family == "normal") drawn$values else drawn$counts
  c(drawn, list(both = cbind(values, drawn$counts > 0)))
}

compare_methods <- function(model, n) {
  train <- draw_table(model, n)
  test <- draw_table(model, choose_size(2000, 20))
  predicted <- list(
    zipgm = predict(cv_zipgm(train$counts, train$y), test$counts),
    log_ratios = if (!is_tiny) {
      predict_lasso(compute_clr(train$counts), train$y, compute_clr(test$counts))
    },
    both_components = if (!is_tiny) predict_lasso(train$both, train$y, test$both)
  )
  score_predictions(predicted, test$y)
}

set.seed(1)
replicates <- choose_size(as.integer(c(commandArgs(TRUE), 2)[1]), 1)
models <- choose_size(build_populations())
by_size <- lapply(choose_size(c(`200` = 200, `500` = 500, `1000` = 1000), 40), function(n) {
  do.call(rbind, lapply(models, function(model) {
    colMeans(do.call(rbind, replicate(replicates, compare_methods(model, n), simplify = FALSE)))
  }))
})
overall <- Reduce(`+`, by_size) / length(by_size)
print(round(do.call(rbind, c(list(overall), lapply(by_size, colMeans))), 3))

# The measures of Table 5.1, the correlation, and Harrell's concordance. One that `uses_ranks`
# compares samples only within a fold, since each fold has a separate model.
performance_measures <- data.frame(
  name = c("auc", "deviance", "accuracy", "mse", "correlation", "concordance"),
  label = c("AUC", "deviance", "accuracy", "mean squared error", "correlation", "concordance"),
  higher_is_better = c(TRUE, FALSE, TRUE, FALSE, TRUE, TRUE),
  uses_ranks = c(TRUE, FALSE, FALSE, FALSE, FALSE, TRUE),
  min = c(0, 0, 0, 0, -1, 0),
  max = c(1, Inf, 1, Inf, 1, 1)
)

#' A column of `performance_measures`, such as their names in prose
#'
#' @param measure A character vector of names of `performance_measures`.
#' @param column A string.
#' @noRd
get_measure_property <- function(measure, column = "label") {
  performance_measures[[column]][match(measure, performance_measures$name)]
}

#' Convert counts or flags to weights: a raw matrix with a row for each weighting of the samples
#'
#' @param x A matrix of that shape, or a vector for one weighting.
#' @noRd
as_weights <- function(x) {
  matrix(as.raw(x), if (is.matrix(x)) nrow(x) else 1)
}

#' The area under the ROC curve of each column of scores; `NaN` without both classes
#'
#' @param score A numeric vector or matrix.
#' @param positive A logical vector.
#' @noRd
compute_auc <- function(score, positive) {
  c(compute_concordance(score, !positive, positive, as_weights(rep(1, length(positive)))))
}

#' Of the pairs in which an event comes first, the proportion in which it has the higher score
#'
#' @inheritParams compute_auc
#' @param time A numeric or logical vector.
#' @param event A logical vector. A sample with no event outlasts those with one at its time.
#' @param weights A matrix from `as_weights()`.
#' @return A matrix: weightings by columns of `score`.
#' @noRd
compute_concordance <- function(score, time, event, weights) {
  level <- 2L * (if (is.logical(time)) time + 1L else match(time, sort(unique(time)))) - event
  level <- cumsum(tabulate(level) > 0)[level]
  run_batch(C_compute_concordance, list(
    label = level - 1L, n_classes = max(level), event = as.integer(event), weights = weights,
    n_weightings = nrow(weights), scores = as.double(score),
    points = length(score) / length(event)
  ))
}

#' A measure at each grid point, under each of some weightings of the samples
#'
#' @param measure A name of `performance_measures`.
#' @param links An array of samples by link columns by points.
#' @param y The samples' outcomes.
#' @inheritParams compute_concordance
#' @return A matrix: weightings by points.
#' @noRd
score_links <- function(measure, links, y, weights = as_weights(rep(1, NROW(y)))) {
  n <- NROW(y)
  compute_means <- function(losses) compute_weighted_means(losses, weights)
  get_logits <- function() matrix(aperm(links, c(1, 3, 2)), ncol = dim(links)[2])
  switch(measure,
    auc = compute_concordance(links, as.integer(y) != 2, as.integer(y) == 2, weights),
    concordance = compute_concordance(links, y[, "time"], y[, "status"] == 1, weights),
    accuracy = compute_means(max.col(cbind(0, get_logits()), "first") == as.integer(y)),
    deviance = {
      observed <- cbind(seq_len(n * dim(links)[3]), as.integer(y))
      compute_means(-2 * log(pmax(compute_class_probabilities(get_logits())[observed], 1e-300)))
    },
    mse = compute_means((links - y)^2),
    correlation = compute_weighted_correlations(matrix(links, n), y, weights)
  )
}

#' The mean of each column under each weighting: a matrix of weightings by columns
#'
#' @param x A numeric or logical array, whose columns have a value for each sample.
#' @inheritParams compute_concordance
#' @noRd
compute_weighted_means <- function(x, weights) {
  sums <- compute_weighted_sums(c(rep(1, ncol(weights)), x), weights)
  sums[, -1, drop = FALSE] / sums[, 1]
}

#' The sum of each column under each weighting: a matrix of weightings by columns
#'
#' @inheritParams compute_weighted_means
#' @noRd
compute_weighted_sums <- function(x, weights) {
  local_one_blas_thread()
  .Call(C_compute_weighted_sums, list(
    x = x, n = ncol(weights), n_columns = length(x) / ncol(weights), weights = weights,
    n_weightings = nrow(weights)
  ), NULL)
}

#' The correlation of each column with an outcome; 0 for a constant column
#'
#' @param x A numeric matrix.
#' @param y A numeric vector.
#' @noRd
compute_correlations <- function(x, y) {
  c(compute_weighted_correlations(x, y, as_weights(rep(1, length(y)))))
}

#' @inheritParams compute_correlations
#' @inheritParams compute_concordance
#' @noRd
compute_weighted_correlations <- function(x, y, weights) {
  compute_means <- function(values) compute_weighted_means(values, weights)
  x <- x - repeat_by_column(x[1, ], nrow(x))
  y <- y - y[1]
  compute_sds <- function(values) {
    squares <- compute_means(values^2)
    variance <- squares - compute_means(values)^2
    sqrt(variance * (variance > 1e-12 * squares))
  }
  covariance <- compute_means(x * y) - compute_means(x) * c(compute_means(y))
  x_sd <- compute_sds(x)
  y_sd <- c(compute_sds(y))
  ifelse(x_sd > 0, covariance / x_sd, 0) / ifelse(y_sd > 0, y_sd, NaN)
}

#' A measure's mean and standard error over folds, at each grid point
#'
#' Folds count by their size. Where no fold can be scored alone, as with one sample each, they are
#' scored together.
#'
#' @inheritParams score_links
#' @param fold An integer vector with each sample's fold.
#' @return A list: `mean`, `se`, and the matrix `by_fold` of points by folds.
#' @noRd
score_by_fold <- function(measure, links, y, fold) {
  sizes <- tabulate(fold)
  folds <- which(sizes > 0)
  members <- matrix(folds == repeat_by_column(fold, length(folds)), length(folds))
  by_fold <- t(score_links(measure, links, y, as_weights(members)))
  is_scored <- colSums(!is.na(by_fold)) > 0
  if (!any(is_scored)) {
    return(list(
      mean = c(score_links(measure, links, y)), se = rep(NA_real_, nrow(by_fold)),
      by_fold = by_fold
    ))
  }
  weight <- sizes[folds[is_scored]] / sum(sizes[folds[is_scored]])
  average <- drop(by_fold[, is_scored, drop = FALSE] %*% weight)
  variance <- drop((by_fold[, is_scored, drop = FALSE] - average)^2 %*% weight)
  list(
    mean = average, se = sqrt(variance / if (sum(is_scored) > 1) sum(is_scored) - 1 else NA),
    by_fold = by_fold
  )
}

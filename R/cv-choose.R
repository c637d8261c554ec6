# In standard errors of the difference: about the 5% point of the largest of the 45 differences
# among ten points. Keeping only those within one standard error cost 0.004 of mean AUC.
max_score_deficit <- 3

#' Weigh a grid's points by their held-out scores, and estimate the optimism of that choice
#'
#' Each resample of the held-out samples repeats the choice, and its choice is scored on the samples
#' that it left out. Their standard deviation is about 1.3 times that of in-bag scores, which allows
#' for the dependence between folds.
#'
#' @param grid A fit's grid, with `score` and `eligible`, and a `prior` if it is to be averaged.
#' @param links An array of held-out samples by link columns by points.
#' @param truth A list from `collect_held_out_outcomes()`.
#' @param tuning A list from `read_tuning_call()`.
#' @return A list: each point's `weight`, the `optimism` of the score, and its `resampled` values.
#' @noRd
choose_grid_points <- function(grid, links, truth, tuning) {
  check_eligible_points(grid, tuning)
  measure <- tuning$measure
  sign <- if (get_measure_property(measure, "higher_is_better")) 1 else -1
  sample_weights <- draw_bootstrap_weights(truth$units, has_out_of_bag = TRUE)
  scores <- score_resamples(measure, links, truth, sample_weights)
  in_bag <- scores[seq_len(bootstrap_resample_count), , drop = FALSE]
  out_of_bag <- scores[-seq_len(bootstrap_resample_count), , drop = FALSE]
  is_scored <- stats::complete.cases(in_bag, out_of_bag)
  in_bag <- in_bag[is_scored, , drop = FALSE]
  weights <- compute_point_weights(
    sign * rbind(grid$score, in_bag), grid, compute_difference_errors(in_bag)
  )
  out_of_bag <- out_of_bag[is_scored, , drop = FALSE]
  resampled <- rowSums(weights[-1, , drop = FALSE] * out_of_bag)
  list(
    weight = weights[1, ], resampled = resampled,
    optimism = if (any(is_scored)) mean(out_of_bag %*% weights[1, ] - resampled) else 0
  )
}

#' The weights of a grid's points, for each row of scores in which higher is better
#'
#' With about a hundred samples, which point scores best is mostly noise. So the elastic net's
#' path keeps all that are not clearly worse than the best: it averages them, or for a short list
#' takes the longest. A user's own grid takes the simplest of the best.
#'
#' @param scores A numeric matrix with a column for each point.
#' @inheritParams choose_grid_points
#' @param errors A matrix from `compute_difference_errors()`.
#' @noRd
compute_point_weights <- function(scores, grid, errors) {
  scores[, !grid$eligible] <- -Inf
  scores[is.na(scores)] <- -Inf
  rows <- seq_len(nrow(scores))
  best_point <- max.col(scores, "first")
  max_score <- scores[cbind(rows, best_point)]
  build_indicator_weights <- function(point) replace(array(0, dim(scores)), cbind(rows, point), 1)
  if (is.null(grid$ridge)) {
    simplest <- order(grid$n_taxa, grid$n_edges)
    is_tied <- scores[, simplest, drop = FALSE] >= max_score - 1e-9 * abs(max_score)
    return(build_indicator_weights(simplest[max.col(is_tied, "first")]))
  }
  is_retained <- scores > -Inf &
    scores >= max_score - max_score_deficit * errors[best_point, , drop = FALSE]
  if (is.null(grid$prior)) {
    return(build_indicator_weights(max.col(is_retained, "last")))
  }
  weights <- is_retained * repeat_by_column(grid$prior, nrow(scores))
  weights / rowSums(weights)
}

#' The standard error of the difference between each two points' scores
#'
#' @param resampled A numeric matrix, resamples by points.
#' @noRd
compute_difference_errors <- function(resampled) {
  if (nrow(resampled) < 2) {
    return(matrix(Inf, ncol(resampled), ncol(resampled)))
  }
  covariance <- stats::cov(resampled)
  sqrt(pmax(outer(diag(covariance), diag(covariance), `+`) - 2 * covariance, 0))
}

#' Refuse a grid of which no point can be chosen
#'
#' @inheritParams choose_grid_points
#' @noRd
check_eligible_points <- function(grid, tuning) {
  if (!any(grid$converged)) {
    diverged <- sum(grid$status == "diverged")
    stop_zipgm("convergence", c(
      "No grid point converged in every fold; the score diverged at {diverged}.",
      i = "Larger penalties or another {.arg score} may help."
    ))
  }
  if (!any(grid$eligible)) {
    stop_zipgm("argument", c(
      "No converged grid point has at most {.arg max_taxa} = {tuning$max_taxa} taxa.",
      i = "The fewest is {min(grid$n_taxa[grid$converged])}. Add a larger {.arg lambda_taxa}."
    ))
  }
  if (all(is.na(grid$score[grid$eligible]))) {
    stop_zipgm(
      "outcome",
      "The held-out samples have one outcome, so they give no
       {get_measure_property(tuning$measure)}."
    )
  }
}

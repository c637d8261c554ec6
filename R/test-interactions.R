# Two main effects alone look like an interaction on ranks. So an interaction is tested on the scale
# of fold changes, in a log-linear model; see src/taxa/effects.h.

#' As `run_marginal_tests()`, for an interaction
#'
#' @inheritParams run_marginal_tests
#' @noRd
run_interaction_tests <- function(setup, comparison, threads) {
  table <- build_interaction_table(setup, comparison, threads)
  scores <- compute_interaction_scores(table, setup, comparison, threads)
  unit_count <- nrow(scores$scores)
  z <- matrix(colSums(scores$scores) / sqrt(scores$variances), ncol = ncol(table$values))
  z[is.na(z)] <- 0
  z <- compute_sign_flip_deviates(z, unit_count)
  columns <- seq_len(if (isTRUE(comparison$is_curve)) 1 else ncol(comparison$tested))
  inverse <- solve(stats::cov2cor(crossprod(setup$design$contrasts[, columns, drop = FALSE])))
  partial <- inverse %*% z[columns, , drop = FALSE] / sqrt(diag(inverse))
  tests <- lapply(columns, function(k) {
    list(z = partial[k, ], fisher_std_error = rep(1 / sqrt(unit_count), ncol(z)))
  })
  c(
    select_largest_effects(combine_deviates(z), tests),
    list(tables = rep(list(table), length(tests)))
  )
}

#' The normal deviates of scores over their own jackknife errors, which are scaled correlations
#'
#' @param z A numeric array of those ratios.
#' @param unit_count An integer: the number of independent units.
#' @noRd
compute_sign_flip_deviates <- function(z, unit_count) {
  compute_pearson_deviates(z, 0 * z, 0 * z - 6 / (unit_count + 1))
}

#' A table that is matched for an interaction and for the other terms
#'
#' A taxon that changes with any of them would bias the reference.
#'
#' @inheritParams run_marginal_tests
#' @noRd
build_interaction_table <- function(setup, comparison, threads) {
  basis <- build_adjustment_basis(get_design_covariates(comparison), length(setup$strata[[1]]$rows))
  directions <- cbind(comparison$others, residualise_columns(comparison$tested, setup$basis))
  estimate_reference(setup$source, build_score_design(directions, basis, setup$strata), threads)
}

#' Each unit's `scores` on the scale of fold changes, units by tests, and their `variances`
#'
#' @param table A list from `build_interaction_table()`.
#' @inheritParams run_marginal_tests
#' @noRd
compute_interaction_scores <- function(table, setup, comparison, threads) {
  directions <- scale(build_comparison_directions(comparison, setup$basis))
  directions[is.na(directions)] <- 0
  params <- pack_regression(table, setup, comparison, setup$basis[, -1, drop = FALSE])
  check_memory(24 * params$n_clusters * ncol(directions) * ncol(table$values), "This test")
  scores <- run_batch(
    C_score_interactions, c(params, list(directions = directions)), threads, "Testing taxa",
    ncol(table$values)
  )
  dim(scores$scores) <- c(params$n_clusters, length(scores$variances))
  scores$variances[!(scores$variances > 0)] <- NA
  scores
}

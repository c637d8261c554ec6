#' The `problems`, `grid` and `paths` of the full graphical model
#'
#' @inheritParams solve_ensembles
#' @noRd
solve_graphical_models <- function(designs, settings, tuning) {
  problems <- prepare_problems(designs, settings)
  # With the outcome's conditional the edges hardly change a prediction, so they are not tuned.
  if (problems[[1]]$outcome_weight > 0) {
    settings$lambda_edges <- settings$lambda_edges %||% compute_null_edge_penalty(problems[[1]])
  }
  grid <- build_penalty_grid(problems[[1]], settings)
  is_limited <- settings$refit && is.null(settings$lambda_edges)
  solved <- solve_grids(
    problems, grid, settings,
    final = seq_along(problems) == 1, label = "Cross-validating",
    max_edges = if (is_limited) vapply(problems, compute_edge_limit, 1) else Inf
  )
  c(list(problems = problems), solved)
}

# The standard minimum for an unpenalised regression (Peduzzi et al. 1996).
min_entries_per_coefficient <- 10

#' The number of edges at which a refit saturates
#'
#' A refit with more edges overfits, so cross-validation rarely chooses it, and its cost is cubic in
#' the number of taxa. One edge for each taxon is always allowed.
#'
#' @param problem A list from `prepare_problems()`.
#' @noRd
compute_edge_limit <- function(problem) {
  coefficient_count <- length(problem$value) / min_entries_per_coefficient
  max(coefficient_count / count_edge_coefficients(problem), ncol(problem$scale))
}

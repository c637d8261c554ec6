#' The grid of penalties, with `lambda_taxa` changing fastest
#'
#' A default sequence decreases from the smallest penalty that gives the empty model to one near the
#' expected norm of a block's gradient under the null.
#'
#' @param problem A list from `prepare_problems()`.
#' @param settings A list from `read_fit_settings()`.
#' @noRd
build_penalty_grid <- function(problem, settings) {
  lambda_taxa <- settings$lambda_taxa
  lambda_edges <- settings$lambda_edges
  has_rows <- ncol(problem$basis) > 0 || problem$hierarchical
  if (is.null(lambda_taxa) || is.null(lambda_edges)) {
    compute_max_penalties <- function(lambda_edges) {
      run_batch(
        C_compute_max_penalties,
        list(problem = problem, lambda_edges = min(lambda_edges, 1e100))
      )
    }
    max_lambda <- compute_max_penalties(Inf)
    null_norms <- compute_null_gradient_norms(problem)
    # Without the outcome's conditional only the edges decorrelate B, which needs more edges.
    min_lambda_edges <- if (problem$outcome_weight > 0) {
      compute_null_edge_penalty(problem)
    } else {
      1.25 * null_norms$edges
    }
    lambda_edges <- lambda_edges %||%
      build_geometric_sequence(
        max_lambda$edges,
        if (min_lambda_edges < 0.8 * max_lambda$edges) min_lambda_edges else max_lambda$edges / 2,
        if (has_rows) 4 else 20
      )
    if (is.null(lambda_taxa) && problem$hierarchical) {
      max_lambda$taxa <- compute_max_penalties(min(lambda_edges))$taxa
    }
    lambda_taxa <- lambda_taxa %||% build_geometric_sequence(
      max_lambda$taxa, min(0.25 * null_norms$taxa, max_lambda$taxa / 4), 20
    )
  }
  list2DF(list(
    lambda_taxa = rep(lambda_taxa, length(lambda_edges)),
    lambda_edges = rep(lambda_edges, each = length(lambda_taxa))
  ))
}

#' A geometric sequence of penalties; just 0 where there is nothing to penalise
#'
#' @param max_lambda,min_lambda Numbers.
#' @param length An integer.
#' @noRd
build_geometric_sequence <- function(max_lambda, min_lambda, length) {
  if (max_lambda > 1e-12 * min_lambda && min_lambda > 0) {
    # The margin covers the single precision in which pairs are screened.
    (1 + 1e-5) * max_lambda * (min_lambda / max_lambda)^seq(0, 1, length.out = length)
  } else {
    0
  }
}

#' The median norms of the gradients of a B and of an edge that are truly zero
#'
#' @inheritParams build_penalty_grid
#' @noRd
compute_null_gradient_norms <- function(problem) {
  has_component <- problem$scale > 0
  variance <- has_component * rep(problem$score_sd^2, each = 2)
  compute_median_total <- function(x) stats::median(colSums(ifelse(has_component, x, 0)))
  ratio <- problem$regressor_metric / problem$response_metric
  effect_variance <- has_component * (rep(problem$score_sd, each = 2) + problem$outcome_weight)^2
  list(
    taxa = sqrt(
      compute_median_total(effect_variance / problem$response_metric) * sum(problem$basis^2)
    ) / problem$n,
    edges = sqrt(
      (if (problem$joint_likelihood) 0.5 else 2) *
        compute_median_total(variance / problem$response_metric) *
        compute_median_total(1 / (ratio * problem$response_metric)) /
        problem$n
    )
  )
}

#' The number of coefficients in the median edge
#'
#' @param problem A list from `prepare_problems()`.
#' @noRd
count_edge_coefficients <- function(problem) {
  stats::median(colSums(problem$scale > 0))^2
}

#' The `lambda_edges` at which 0.5 false edges are expected among independent taxa
#'
#' @inheritParams build_penalty_grid
#' @noRd
compute_null_edge_penalty <- function(problem) {
  df <- count_edge_coefficients(problem)
  pairs <- max(choose(ncol(problem$scale), 2), 5)
  compute_null_gradient_norms(problem)$edges *
    sqrt(stats::qchisq(0.5 / pairs, df, lower.tail = FALSE) / df)
}

#' One path for each value of `lambda_edges`, in the grid's order
#'
#' @inheritParams build_penalty_grid
#' @param grid A data frame from `build_penalty_grid()`.
#' @param ... Further fields of each path; see `solve_paths()`.
#' @noRd
build_grid_paths <- function(problem, grid, ...) {
  # With nothing else to vary, the edges' penalties make one path of warm starts.
  column <- if (length(unique(grid$lambda_taxa)) > 1) {
    match(grid$lambda_edges, grid$lambda_edges)
  } else {
    1
  }
  lapply(unname(split(seq_len(nrow(grid)), column)), function(rows) {
    list(
      problem = problem,
      lambda_taxa = pmin(grid$lambda_taxa[rows], 1e100),
      lambda_edges = pmin(grid$lambda_edges[rows], 1e100),
      ...
    )
  })
}

#' The row of a fit's grid that an accessor reads
#'
#' @param fit A `zipgm` object.
#' @param lambda_taxa,lambda_edges `NULL` for the chosen or only value, or a number within 1% of
#'   one on the grid.
#' @noRd
get_grid_index <- function(fit, lambda_taxa = NULL, lambda_edges = NULL) {
  match_penalty <- function(value, arg) {
    column <- fit$grid[[arg]]
    # The last row of an averaged fit is the average, which has no single penalty.
    if (is.null(value) && anyNA(column[fit$chosen])) {
      return(is.na(column))
    }
    grid_values <- unique(column[!is.na(column)])
    value <- value %||% if (length(grid_values) == 1) grid_values else column[fit$chosen]
    if (!is.numeric(value) || length(value) != 1 || is.na(value)) {
      stop_zipgm(
        "grid_point",
        c(
          "This fit has {length(grid_values)} value{?s} of {.arg {arg}}; give one of them.",
          i = "They are {signif(grid_values, 3)}.",
          i = "{.fn cv_zipgm} chooses for you."
        )
      )
    }
    distance <- ifelse(grid_values == value, 0, abs(grid_values / value - 1))
    if (!isTRUE(min(distance, Inf, na.rm = TRUE) <= 0.01)) {
      stop_zipgm(
        "grid_point",
        c(
          "{.arg {arg}} = {value} is not on this fit's grid.",
          i = "The grid has {signif(grid_values, 3)}."
        )
      )
    }
    column == grid_values[which.min(distance)]
  }
  point <- which(
    match_penalty(lambda_taxa, "lambda_taxa") & match_penalty(lambda_edges, "lambda_edges")
  )
  if (length(point) == 0) {
    stop_zipgm("grid_point", c(
      "The path at this {.arg lambda_edges} saturated before this {.arg lambda_taxa}.",
      i = "{.fn tidy} lists the grid points that were fitted."
    ))
  }
  if (!fit$grid$converged[point]) {
    warn_zipgm(
      "convergence",
      "The solver did not converge at this grid point: it {fit$grid$status[point]}."
    )
  }
  point
}

#' Test the dimension of the reduction
#'
#' The reduction needs as many axes as the rank of the coefficients `Gamma` and `Psi`, stacked. For
#' each `d` from 0, this tests whether `d` axes are enough. It is a Wald test on the squared
#' singular values beyond the first `d`, against the sandwich covariance.
#'
#' Every modelled taxon is included, selected or not, so the choice of taxa does not bias the test.
#' For each `d` the model is fitted with coefficients of that rank, at the fit's `lambda_edges`. One
#' Newton step then removes the rank constraint, and the covariance comes from the residuals under
#' the null. The null distribution is that of the statistic under random signs of the samples'
#' influences, matched in three moments by a chi-squared distribution. Samples of one of the fit's
#' `groups` share a sign.
#'
#' @param fit A result of [zipgm()] or [cv_zipgm()], with an outcome.
#' @param level A number: the level at which a dimension is rejected.
#' @param lambda_edges A number on the fit's grid; `NULL` is the chosen or only value.
#' @return A list of class `zipgm_dimension`: `dimension`, the smallest that is not rejected, and
#'   `tests`, a data frame of each `dimension`, its `statistic`, the statistic's `null_mean` and its
#'   `p_value`. `tidy()` and `summary()` give that table, and `plot()` draws it.
#' @examples
#' fit <- zipgm(gut_example$counts, gut_example$samples$diet, lambda_taxa = 0.4, lambda_edges = 0.8)
#' dimension_test(fit)
#' @export
dimension_test <- function(fit, level = 0.05, lambda_edges = NULL) {
  fit <- as_fit(fit)
  check_has_outcome(fit$design)
  check_number(level, min = 0, max = 1)
  lambda_edges <- fit$grid$lambda_edges[get_grid_index(fit, fit$grid$lambda_taxa[1], lambda_edges)]
  scoring <- prepare_score_problem(fit)
  estimate_effects <- function(directions) {
    point <- fit_reduced_rank(scoring$problem, scoring$settings, directions, lambda_edges)
    estimate_unrestricted_effects(scoring$problem, point, fit$design$groups)
  }
  effects <- estimate_effects(matrix(0, ncol(scoring$problem$basis), 0))
  tests <- test_matrix_rank(0L, effects)
  for (rank in seq_len(min(dim(effects$estimate)) - 1)) {
    # The first directions come from a fit of lower rank, so a second iteration refines them.
    for (iteration in 1:2) {
      effects <- estimate_effects(svd(effects$estimate)$v[, seq_len(rank), drop = FALSE])
    }
    tests <- rbind(tests, test_matrix_rank(rank, effects))
  }
  structure(
    list(
      dimension = c(tests$dimension[tests$p_value > level], nrow(tests))[1], level = level,
      tests = tests, notes = describe_design(fit$design), format_version = format_version
    ),
    class = "zipgm_dimension"
  )
}

#' A fit whose B is confined to some directions of the outcome's basis
#'
#' @param problem A list from `prepare_problems()`.
#' @param settings A list from `read_fit_settings()`.
#' @param directions A matrix with a column for each direction.
#' @param lambda_edges A number.
#' @return A point as from `get_path_point()`, with B on the full basis.
#' @noRd
fit_reduced_rank <- function(problem, settings, directions, lambda_edges) {
  problem$basis <- problem$basis %*% directions
  problem$hierarchical <- FALSE
  # A small penalty keeps the coefficients of rare taxa finite.
  lambda <- list(
    lambda_taxa = compute_null_gradient_norms(problem)$taxa / 2, lambda_edges = lambda_edges
  )
  point <- solve_single_point(problem, settings, lambda, keep_definite = FALSE, tolerance = 1e-3)
  p <- length(problem$shift)
  effects <- directions %*% matrix(aperm(point$effects, c(2, 1, 3)), ncol(directions), 2 * p)
  point$effects <- aperm(array(effects, c(nrow(directions), 2, p)), c(2, 1, 3))
  point
}

#' B of all taxa, one Newton step from a point, with each row divided by its standard error
#'
#' With the edges fixed, the Hessian has one block for each taxon.
#'
#' @inheritParams compute_sandwich_terms
#' @return A list of two matrices with a column for each basis function. `estimate` has a row for
#'   each statistic, and `influence` has each group's influence on the first row, then the second's.
#' @noRd
estimate_unrestricted_effects <- function(problem, point, groups) {
  terms <- compute_sandwich_terms(problem, point, free_effects = TRUE, free_edges = FALSE, groups)
  values <- flatten_point(point)$coef
  by_taxon <- lapply(terms, function(term) {
    factor <- tryCatch(chol(term$hessian), error = function(error) stop_singular_hessian())
    is_effect <- term$index > length(point$unpenalised)
    inverse <- chol2inv(factor)[, is_effect, drop = FALSE]
    estimate <- values[term$index[is_effect]] - term$gradient %*% inverse
    lapply(list(estimate, term$scores %*% inverse), matrix, ncol = ncol(problem$basis))
  })
  estimate <- do.call(rbind, lapply(by_taxon, `[[`, 1))
  influence <- do.call(rbind, lapply(by_taxon, `[[`, 2))
  group_count <- nrow(terms[[1]]$scores)
  std_error <- sqrt(colSums(matrix(rowMeans(influence^2), group_count)))
  if (!all(is.finite(estimate / std_error))) {
    stop_zipgm("singular", c(
      "Some taxon's coefficients have no variance at this fit, so their rank cannot be tested.",
      i = "More samples, a larger {.arg min_prevalence} or another {.arg family} may help."
    ))
  }
  list(
    estimate = estimate / std_error,
    influence = influence / repeat_by_column(std_error, group_count)
  )
}

#' Test that a matrix has at most some rank
#'
#' @param rank An integer.
#' @param effects A list from `estimate_unrestricted_effects()`.
#' @noRd
test_matrix_rank <- function(rank, effects) {
  axes <- svd(effects$estimate, nv = ncol(effects$estimate))
  leading <- axes$u[, seq_len(rank), drop = FALSE]
  # Project the influences off the leading singular vectors, on the right and then on the left.
  trailing <- effects$influence %*% axes$v[, seq_len(ncol(axes$v)) > rank, drop = FALSE]
  projected <- do.call(cbind, lapply(seq_len(ncol(trailing)), function(k) {
    x <- matrix(trailing[, k], ncol = nrow(leading))
    x - tcrossprod(x %*% leading, leading)
  }))
  statistic <- sum(axes$d[seq_along(axes$d) > rank]^2)
  data.frame(
    dimension = rank, statistic = statistic, null_mean = sum(projected^2),
    p_value = compute_sign_flip_tail(statistic, projected)
  )
}

#' @export
print.zipgm_dimension <- function(x, ...) {
  check_no_dots(...)
  write_lines(sprintf(
    "The reduction has dimension %d of a possible %d, at level %g.",
    x$dimension, nrow(x$tests), x$level
  ), x$notes)
  print(x$tests, digits = 3, row.names = FALSE)
  invisible(x)
}

#' @export
tidy.zipgm_dimension <- function(x, ...) {
  check_no_dots(...)
  x$tests
}

#' @export
summary.zipgm_dimension <- function(object, ...) {
  check_no_dots(...)
  cbind(object$tests, rejected = object$tests$dimension < object$dimension)
}

#' @export
plot.zipgm_dimension <- function(x, ...) {
  check_no_dots(...)
  tests <- summary(x)
  tests$excess <- tests$statistic / tests$null_mean
  ggplot2::ggplot(tests, ggplot2::aes(factor(.data$dimension), .data$excess)) +
    ggplot2::geom_col(ggplot2::aes(fill = .data$rejected), width = 0.6) +
    ggplot2::geom_hline(yintercept = 1, linetype = 2) +
    ggplot2::scale_fill_manual(
      values = c(`TRUE` = get_colours("blue"), `FALSE` = get_colours("grey")),
      labels = c(`TRUE` = "Rejected", `FALSE` = "Not rejected")
    ) +
    ggplot2::labs(x = "Dimension", y = "Statistic over its null mean", fill = NULL) +
    build_bottom_legend()
}

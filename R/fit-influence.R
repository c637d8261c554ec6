# The sandwich (4.40) in whitened coefficients, laid out as by flatten_point().

#' Each taxon's terms of the sandwich, over the free coefficients in its score
#'
#' @param problem A list from `prepare_problems()`.
#' @param point A list from `get_path_point()`.
#' @param free_effects A logical array like `point$effects`.
#' @param free_edges A flag: whether the edges are estimated, or fixed.
#' @param groups `NULL`, or an integer vector: each sample's group.
#' @return For each taxon a list: the coefficients' `index`, the `gradient` and `hessian` of its
#'   mean score, and the `scores`, which have a row for each group.
#' @noRd
compute_sandwich_terms <- function(problem, point, free_effects, free_edges, groups) {
  n <- problem$n
  is_free <- find_free_coefficients(problem, point, free_effects, free_edges)
  layout <- lapply(list_local_coefficients(problem, point), function(local) {
    lapply(local, `[`, is_free[local$index])
  })
  model_df <- mean(vapply(layout, function(local) max(tabulate(local$component, 2)), 1))
  group_count <- length(unique(groups %||% seq_len(n)))
  if (group_count < 3 || model_df > n / 2) {
    stop_zipgm("too_few_samples", c(
      "There are too few samples or groups for a covariance on so large a support.",
      i = "Choose a larger {.arg lambda_edges}."
    ))
  }
  check_memory(8 * n * (8 * length(is_free) + 30 * length(layout)), "The sandwich covariance")
  # The standard small-sample correction of a cluster-robust covariance (CR1).
  correction <- sqrt(group_count / (group_count - 1) * (n - 1) / (n - model_df))
  derivatives <- compute_sample_derivatives(problem, point)
  regressors <- cbind(
    1, problem$covariates, problem$basis, compute_whitened_statistics(problem$features)
  )
  values <- flatten_point(point)$coef
  Map(function(local, taxon) {
    x <- regressors[, local$regressor, drop = FALSE]
    scores <- x * derivatives$first[, taxon, local$component]
    ridge <- local$ridge * c(problem$curvature[2 * taxon - 1:0], 0)[local$component]
    hessian <- compute_local_hessian(x, local$component, derivatives$second[, taxon, , ])
    list(
      index = local$index, gradient = colMeans(scores) + ridge * values[local$index],
      hessian = hessian / n + diag(ridge, length(ridge)),
      scores = correction / n * if (is.null(groups)) scores else rowsum(scores, groups)
    )
  }, layout, seq_along(layout))
}

#' Each group's influence on all coefficients: a matrix whose `crossprod()` is their covariance
#'
#' @param terms A list from `compute_sandwich_terms()`.
#' @param size An integer: the number of coefficients.
#' @noRd
compute_influence <- function(terms, size) {
  free_indices <- unique(unlist(lapply(terms, `[[`, "index")))
  column_of_index <- replace(integer(size), free_indices, seq_along(free_indices))
  scores <- matrix(0, nrow(terms[[1]]$scores), length(free_indices))
  for (term in terms) {
    columns <- column_of_index[term$index]
    scores[, columns] <- scores[, columns] + term$scores
  }
  entries <- do.call(rbind, lapply(terms, function(term) {
    columns <- column_of_index[term$index]
    cbind(columns, rep(columns, each = length(columns)), c(term$hessian))
  }))
  hessian <- Matrix::sparseMatrix(entries[, 1], entries[, 2], x = entries[, 3])
  influence <- matrix(0, nrow(scores), size)
  factor <- try_cholesky(hessian) %||% stop_singular_hessian()
  influence[, free_indices] <- t(as.matrix(Matrix::solve(factor, t(scores))))
  influence
}

#' Which coefficients are estimated, rather than absent or fixed at zero
#'
#' @inheritParams compute_sandwich_terms
#' @noRd
find_free_coefficients <- function(problem, point, free_effects, free_edges) {
  has_component <- problem$scale > 0
  rows <- function(count) has_component[rep_len(1:2, count), , drop = FALSE]
  c(
    rbind(point$unpenalised[1, ] != 0, rows(nrow(point$unpenalised) - 1)),
    free_effects & c(rows(2 * ncol(problem$basis))), free_edges & point$edges != 0
  )
}

#' The coefficients in each taxon's score
#'
#' @inheritParams compute_sandwich_terms
#' @return For each taxon, a list of vectors: each coefficient's `index`, the `component` that it
#'   enters (abundance, presence, theta), the `regressor` that it multiplies, and its `ridge`.
#' @noRd
list_local_coefficients <- function(problem, point) {
  p <- ncol(point$unpenalised)
  n_fixed <- 1 + ncol(problem$covariates)
  n_basis <- ncol(problem$basis)
  indices <- index_coefficients(point)
  incident <- split(seq_along(point$endpoints), factor(point$endpoints, seq_len(p)))
  lapply(seq_len(p), function(taxon) {
    endpoints <- incident[[taxon]]
    is_from <- endpoints %% 2 == 1
    others <- point$endpoints[endpoints + ifelse(is_from, 1, -1)]
    edges <- indices$edges[, (endpoints + 1) %/% 2, drop = FALSE]
    edges[, !is_from] <- edges[c(1, 3, 2, 4), !is_from]
    regressors <- c(
      seq_len(n_fixed + n_basis), n_fixed + n_basis + rbind(2 * others - 1, 2 * others)
    )
    ridges <- rep(
      c(0, covariate_ridge, refit_ridge), c(1, n_fixed - 1, length(regressors) - n_fixed)
    )
    list(
      index = c(indices$unpenalised[, taxon], indices$effects[, , taxon], edges),
      component = c(3, rep(1:2, length(regressors))), regressor = c(1, rep(regressors, each = 2)),
      ridge = c(0, rep(ridges, each = 2))
    )
  })
}

#' Each sample's derivatives of each taxon's score in its abundance, presence and theta
#'
#' The solver has only approximations of some second derivatives, so these are central differences.
#'
#' @inheritParams compute_sandwich_terms
#' @return A list of arrays: `first` (samples, taxa, 3) and `second` (samples, taxa, 3, 3).
#' @noRd
compute_sample_derivatives <- function(problem, point) {
  # The fixed-length model's theta is of the order of 1 / library size.
  theta_scale <- 1 / pmax(problem$scale[1, ]^2 * max(problem$reference, 0), 1)
  first <- compute_score_gradients(problem, point)
  second <- vapply(c(eta = 2, xi = 3, theta = 1), function(row) {
    step <- 1e-4 * if (row == 1) theta_scale else rep(1, length(theta_scale))
    evaluate_at <- function(shift) {
      point$unpenalised[row, ] <- point$unpenalised[row, ] + shift
      compute_score_gradients(problem, point)
    }
    (evaluate_at(step) - evaluate_at(-step)) / repeat_by_column(2 * step, problem$n)
  }, first)
  list(first = first, second = second)
}

#' The Hessian of one taxon's score, summed over the samples
#'
#' @param x A matrix: the regressor of each local coefficient.
#' @param component An integer vector: the natural parameter that each coefficient enters.
#' @param second An array: samples by 3 by 3.
#' @noRd
compute_local_hessian <- function(x, component, second) {
  hessian <- matrix(0, ncol(x), ncol(x))
  for (row_component in unique(component)) {
    rows <- component == row_component
    columns <- component >= row_component
    weighted <- x[, columns] * second[, row_component, component[columns]]
    block <- crossprod(x[, rows, drop = FALSE], weighted)
    hessian[columns, rows] <- t(block)
    hessian[rows, columns] <- block
  }
  hessian
}

#' Report a Hessian that is not positive definite
#'
#' @noRd
stop_singular_hessian <- function() {
  stop_zipgm("singular", c(
    "The Hessian is not positive definite at this fit, so the estimates have no covariance.",
    i = "Larger penalties, a larger {.arg min_prevalence} or another {.arg score} may help."
  ))
}

#' Solve one grid for each of several problems
#'
#' @param problems A list from `prepare_problems()`.
#' @param grid A data frame from `build_penalty_grid()`.
#' @param final A logical for each problem: whether its fit is returned to the user, and so needs
#'   its edges and a normalisable density.
#' @param max_edges A number for each problem: a path ends before its first point with more edges.
#' @inheritParams solve_paths
#' @return A list: the `grid` of the points that every problem reached, and the `paths`, one for
#'   each problem, with those points in order.
#' @noRd
solve_grids <- function(problems, grid, settings, final, label = "Fitting", max_edges = Inf) {
  check_memory(estimate_grid_memory(problems, grid, settings$threads, max_edges), "This fit")
  paths <- Map(function(problem, final, max_edges) {
    build_grid_paths(problem, grid,
      keep_edges = final, keep_definite = final, max_edges = max_edges
    )
  }, problems, final, max_edges)
  path_count <- length(paths[[1]])
  solved <- solve_paths(unlist(paths, recursive = FALSE), settings, label)
  point_counts <- apply(matrix(lengths(solved), path_count), 1, min)
  solved <- split(Map(utils::head, solved, point_counts), rep(seq_along(paths), each = path_count))
  grid <- grid[sequence(point_counts, (seq_len(path_count) - 1) * nrow(grid) / path_count + 1), ]
  list(grid = list2DF(grid), paths = unname(lapply(solved, join_paths)))
}

#' The bytes that solving a grid needs
#'
#' @inheritParams solve_grids
#' @param threads `NULL` or an integer.
#' @noRd
estimate_grid_memory <- function(problems, grid, threads, max_edges) {
  problem <- problems[[1]]
  p <- as.double(length(problem$shift))
  coefficients_per_taxon <- 3 + 2 * ncol(problem$covariates) + 2 * ncol(problem$basis)
  # A thread allocates tables of residuals, and a Hessian for each taxon, in single precision.
  degree <- pmin(compute_null_degree(problem, grid$lambda_edges), 4 * max(max_edges) / p)
  bytes_per_thread <- p * (32 * problem$n + 4 * (coefficients_per_taxon + 4 * max(degree))^2)
  # Coefficients are stored three times, by C, by R and joined, and so are the folds' reductions.
  reductions <- (length(problems) > 1) * problem$n * ncol(problem$basis)
  min(get_thread_count(threads), 4 * length(problems)) * bytes_per_thread +
    3 * 8 * nrow(grid) * (length(problems) * p * coefficients_per_taxon + reductions) +
    3 * 40 * p * sum(degree) / 2
}

#' A taxon's expected number of false edges at each penalty; true edges are not counted
#'
#' @param problem A list from `prepare_problems()`.
#' @param lambda_edges A numeric vector.
#' @noRd
compute_null_degree <- function(problem, lambda_edges) {
  df <- count_edge_coefficients(problem)
  squares <- df * (lambda_edges / compute_null_gradient_norms(problem)$edges)^2
  entry_probability <- stats::pchisq(squares, df, lower.tail = FALSE)
  # The sample size bounds the degree.
  pmin(
    (ncol(problem$scale) - 1) * replace(entry_probability, is.na(entry_probability), 0),
    problem$n / 4
  )
}

#' Solve a batch of paths on a pool of threads
#'
#' @param paths A list of lists, each with `problem`, and `lambda_taxa` and `lambda_edges` of one
#'   length. Each point starts from the one before, and the first from `start` (see
#'   `flatten_point()`) or else the null fit. A path may override `tolerance`, `refit_ridge`,
#'   `keep_definite` and `keep_edges`, and set `refit_only` to refit `start` as it is.
#' @param settings A list from `read_fit_settings()`.
#' @param label A string for the progress bar.
#' @return For each path a list of points as from `get_path_point()`, each with its `status`,
#'   `residual`, `loss`, `penalty` and `n_edges` too.
#' @noRd
solve_paths <- function(paths, settings, label = "Fitting") {
  defaults <- list(
    solver = settings$solver, tolerance = settings$tolerance, keep_definite = TRUE,
    keep_edges = TRUE, refit_ridge = if (settings$refit) refit_ridge else 0, start = NULL,
    refit_only = FALSE, max_edges = Inf
  )
  seeds <- if (settings$solver == "sdmm") draw_seeds(length(paths)) else 0
  paths <- Map(function(path, seed) c(path, defaults, seed = seed), paths, seeds)
  steps <- sum(vapply(paths, function(path) length(path$lambda_taxa), 1))
  # The paths with the most edges go first, which balances the load of the threads.
  queue <- order(vapply(paths, function(path) min(path$lambda_edges), 1))
  run_batch(C_solve_paths, paths[queue], settings$threads, label, steps)[order(queue)]
}

#' The points of several paths as one solved path, in the sparse layout that a fit stores
#'
#' @param paths A list from `solve_paths()`.
#' @return A list with, for each point, `status`, `residual`, `loss`, `penalty`, `n_taxa`,
#'   `n_edges`, and a column of `unpenalised` coefficients. The selected `taxa` of all points are
#'   concatenated, each with a column of `effects`. So are the `edges` and their `endpoints`.
#' @noRd
join_paths <- function(paths) {
  points <- unlist(paths, recursive = FALSE)
  path <- lapply(stats::setNames(nm = names(points[[1]])), function(field) {
    unlist(lapply(points, `[[`, field), use.names = FALSE)
  })
  p <- ncol(points[[1]]$unpenalised)
  effects <- matrix(path$effects, ncol = p * length(points))
  is_selected <- matrix(colSums(effects != 0) > 0, p)
  utils::modifyList(path, list(
    unpenalised = matrix(path$unpenalised, ncol = length(points)),
    n_taxa = as.integer(colSums(is_selected)), taxa = row(is_selected)[is_selected],
    effects = effects[, is_selected, drop = FALSE],
    edges = matrix(path$edges, 4), endpoints = matrix(path$endpoints, 2)
  ))
}

#' The whitened coefficients of one point of a solved path
#'
#' @param solved A list from `join_paths()`.
#' @param index,p Integers: the point, and the number of taxa.
#' @return A list. `unpenalised` has a column for each taxon: theta, then abundance and presence on
#'   the constant and on each covariate. `effects` is B: 2 by basis functions by taxa. A column of
#'   `edges` contains, for the `endpoints` (from, to): abundance with abundance, from's presence
#'   with to's abundance, from's abundance with to's presence, and presence with presence.
#' @noRd
get_path_point <- function(solved, index, p) {
  edges <- get_point_indices(solved$n_edges, index)
  list(
    unpenalised = matrix(solved$unpenalised[, index], ncol = p),
    effects = get_path_effects(solved, index, p),
    edges = solved$edges[, edges, drop = FALSE],
    endpoints = solved$endpoints[, edges, drop = FALSE]
  )
}

#' The `effects` of `get_path_point()` alone
#'
#' @inheritParams get_path_point
#' @noRd
get_path_effects <- function(solved, index, p) {
  selected <- get_point_indices(solved$n_taxa, index)
  effects <- array(0, c(2, nrow(solved$effects) / 2, p))
  effects[, , solved$taxa[selected]] <- solved$effects[, selected]
  effects
}

#' The indices of one point's entries among those of all points
#'
#' @param counts An integer vector: the number of entries of each point.
#' @inheritParams get_path_point
#' @noRd
get_point_indices <- function(counts, index) {
  sum(counts[seq_len(index - 1)]) + seq_len(counts[index])
}

#' Each sample's derivatives of each taxon's score in its whitened eta, xi and theta
#'
#' @param problem A list from `prepare_problems()`.
#' @param point A list from `get_path_point()`.
#' @return An array: samples by taxa by 3.
#' @noRd
compute_score_gradients <- function(problem, point) {
  run_batch(C_compute_sample_gradients, c(list(problem = problem), flatten_point(point)))
}

#' A point as C reads it
#'
#' @inheritParams compute_score_gradients
#' @noRd
flatten_point <- function(point) {
  list(coef = c(point$unpenalised, point$effects, point$edges), endpoints = point$endpoints - 1L)
}

#' A point with each coefficient replaced by its index in `flatten_point()`
#'
#' @inheritParams compute_score_gradients
#' @noRd
index_coefficients <- function(point) {
  offset <- 0
  for (field in c("unpenalised", "effects", "edges")) {
    point[[field]][] <- offset + seq_along(point[[field]])
    offset <- offset + length(point[[field]])
  }
  point
}

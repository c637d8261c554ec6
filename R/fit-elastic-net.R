# With no edges, and to second order about independence, the objective of `zipgm()` with the
# outcome's conditional is a group elastic net of f(y) on the taxa. That needs no model of any
# taxon, so its cost hardly grows with the covariates, the classes or the pairs of taxa.

# The penalties, as fractions of the largest. On real studies the first selects one or two taxa, and
# the last a third or more; a finer or longer path changes the mean AUC by under 0.002.
ensemble_penalty_fractions <- 0.8 * (0.02 / 0.8)^seq(0, 1, length.out = 9)
# The steps in which a short list is sought; each admits about one taxon.
sparse_penalty_fractions <- 0.97^(0:150)

# Rarer taxa often occur in identical samples under the null, far more often than the penalty's
# normal approximation implies. On 26 samples of 12,000 taxa, their edges took 5 GB.
min_edge_nonzero_count <- 5

#' A training set as the elastic net reads it
#'
#' @inheritParams prepare_training_set
#' @noRd
build_elastic_problem <- function(design, settings) {
  problem <- prepare_training_set(design, settings)
  features <- problem$features
  cohort <- problem$design$cohort
  problem$covariates <- if (is.null(cohort)) {
    problem$user_covariates
  } else {
    adjusted <- cbind(problem$user_covariates, build_class_indicators(cohort))
    apply_whitening(estimate_whitening(adjusted), adjusted)
  }
  means <- compute_measured_means(problem$design, features)
  depths <- problem$depths
  entries <- if (is.null(depths)) {
    build_observed_entries(problem$design, features)
  } else {
    build_expected_features(features, depths, depths$rate)
  }
  problem$entries <- impute_unmeasured_entries(entries, problem$design, features, means)
  c(problem, build_rank_maps(problem, means[2, ], settings$threads), list(
    fixed = cbind(1, problem$covariates),
    responses = residualise_basis(problem, depths$weight %||% 1)
  ))
}

#' Each taxon's two statistics, along and across the direction in which its rank rises
#'
#' The statistic across it counts `tie` times less.
#'
#' @param problem A list from `prepare_training_set()`, with its `covariates`.
#' @param prevalence A numeric vector, over the samples in which each taxon was measured.
#' @inheritParams multiply_entries
#' @return A list: `tie`, and the `maps` from each entry's value and presence, a column for each
#'   taxon.
#' @noRd
build_rank_maps <- function(problem, prevalence, threads) {
  features <- problem$features
  has_presence <- features$has_presence & prevalence < 1
  variance <- rbind(compute_moderated_variances(problem), 1 - prevalence) *
    repeat_by_column(prevalence, 2)
  scale <- replace(1 / sqrt(variance), !rbind(features$has_abundance, has_presence), 0)
  has_both <- features$has_abundance & has_presence
  direction <- compute_rank_direction(prevalence) * (scale > 0)
  combination <- estimate_combination(problem, problem$entries, direction, has_both, NULL, threads)
  axes <- combination$axes
  tie <- combination$tie
  along <- c(1, min(tie, 1))[has_both + 1]
  across <- min(1 / tie, 1)
  maps <- rbind(along * axes[1, ], -across * axes[2, ], along * axes[2, ], across * axes[1, ])
  list(tie = tie, maps = maps * scale[c(1, 1, 2, 2), , drop = FALSE])
}

# The prior degrees of freedom of the taxa's pooled variance, a typical value in limma. It matters
# only for a taxon in a handful of samples.
variance_prior_df <- 4

#' The variance of each taxon's values where it is present
#'
#' Two or three logs may happen to be nearly equal. Scaled by their standard deviation, a new
#' sample's value would then outweigh all other taxa. Values that are no logs have no common scale.
#'
#' @inheritParams build_rank_maps
#' @noRd
compute_moderated_variances <- function(problem) {
  features <- problem$features
  has_abundance <- features$has_abundance
  df <- pmax.int(problem$n * features$centre[2, ] - 1, 1)
  squares <- replace(problem$n / features$scale[1, ]^2, !has_abundance, 0)
  prior <- if (features$transform$transform == "none") 0 else variance_prior_df
  (squares + prior * sum(squares) / sum(df[has_abundance])) / (df + prior)
}

#' The penalties of an averaged fit, with the `prior` weight of each point
#'
#' The path's ridge falls with its `lambda_taxa`, so that a large study can resolve correlated taxa.
#' It never falls under p / n, the ridge that suits a dense signal of half the outcome's variance.
#' The last point has no `lambda_taxa` and a heavy ridge: every taxon counts a little, much as it
#' would alone. It gets a third of the weight.
#'
#' @param problem A list from `build_elastic_problem()`.
#' @param max_taxa `NULL`, or an integer. The path then ends where it would pass that many, and
#'   has no `prior`: one point is chosen.
#' @inheritParams prepare_training_set
#' @noRd
build_elastic_grid <- function(problem, settings, max_taxa) {
  products <- multiply_entries(problem$entries, problem$responses, settings$threads)
  squares <- (problem$maps[1, ] * products$value + problem$maps[3, ] * products$presence)^2 +
    (problem$maps[2, ] * products$value + problem$maps[4, ] * products$presence)^2
  # The largest norm of a taxon's gradient at zero.
  max_lambda <- max(sqrt(rowSums(squares)) / problem$n, 1e-8) * (1 + 1e-6)
  p <- ncol(problem$scale)
  aspect_ratio <- p / problem$n
  if (is.null(max_taxa) || max_taxa >= p) {
    grid <- list(
      lambda_taxa = max_lambda * c(ensemble_penalty_fractions, 0),
      ridge = c(aspect_ratio + 2 * ensemble_penalty_fractions, 1 + aspect_ratio),
      prior = c(rep(1, length(ensemble_penalty_fractions)), length(ensemble_penalty_fractions) / 2)
    )
  } else {
    build_grid <- function(fractions) list(lambda_taxa = max_lambda * fractions, ridge = fractions)
    path <- solve_elastic_paths(
      list(problem), build_grid(sparse_penalty_fractions), settings, max_taxa
    )[[1]]
    points <- seq(1, sum(path$n_taxa <= max_taxa), length.out = length(ensemble_penalty_fractions))
    grid <- build_grid(sparse_penalty_fractions[unique(round(points))])
  }
  # Whitened statistics have gradients of unit noise, and penalties that are plain norms.
  unit_metrics <- list(
    score_sd = rep(1, p), response_metric = 1, regressor_metric = 1, outcome_weight = 0,
    joint_likelihood = FALSE
  )
  lambda_edges <- rep(compute_null_edge_penalty(c(problem, unit_metrics)), length(grid$ridge))
  list2DF(c(grid[1], list(lambda_edges = lambda_edges), grid[-1]))
}

#' Solve one path for each of several problems, on a pool of threads
#'
#' @param problems A list of lists from `build_elastic_problem()`.
#' @param grid A list with `lambda_taxa` and `ridge`.
#' @inheritParams prepare_training_set
#' @param max_taxa An integer: a path ends after its first point with more taxa.
#' @return For each problem, a path as from `solve_paths()` but with no intercepts or edges, and
#'   with the `reduction_sd` of each point's reduction.
#' @noRd
solve_elastic_paths <- function(problems, grid, settings, max_taxa = .Machine$integer.max) {
  path <- list(
    lambda = grid$lambda_taxa, ridge = grid$ridge, tolerance = settings$tolerance,
    max_taxa = max_taxa
  )
  solved <- run_batch(
    C_solve_elastic_paths, lapply(problems, c, path), settings$threads, "Cross-validating",
    length(problems) * length(grid$ridge)
  )
  Map(function(problem, path) {
    r <- ncol(problem$basis)
    # Discriminant analysis puts a regression's coefficients on the scale of the model's.
    factor <- 1 / pmax.int(1 - path$explained / max(r, 1), 1 / problem$n)
    unit <- replace(1 / problem$scale, problem$scale == 0, 0)
    list(
      n_taxa = path$n_taxa, taxa = path$taxa, n_edges = rep(NA_integer_, length(factor)),
      effects = unit[rep(1:2, r), path$taxa, drop = FALSE] * path$coefs *
        rep.int(factor, 2 * r * path$n_taxa),
      reduction_sd = factor * sqrt(pmax.int(path$variance, 0)), loss = path$objective, penalty = 0,
      residual = path$residual,
      status = ifelse(path$residual <= settings$tolerance, "converged", "stopped")
    )
  }, problems, solved)
}

#' The factors on a path's points that give a weighted mean of their standardised reductions
#'
#' @param path One result of `solve_elastic_paths()`.
#' @param weight A numeric vector that sums to 1.
#' @noRd
compute_averaging_factors <- function(path, weight) {
  ifelse(path$reduction_sd > 0, weight / path$reduction_sd, 0) * sum(weight * path$reduction_sd)
}

#' A path with one more point, which is that mean
#'
#' @inheritParams compute_averaging_factors
#' @noRd
append_average_point <- function(path, weight) {
  factors <- rep.int(compute_averaging_factors(path, weight), path$n_taxa)
  is_used <- factors > 0
  sums <- rowsum(t(path$effects[, is_used, drop = FALSE]) * factors[is_used], path$taxa[is_used])
  path$n_taxa <- c(path$n_taxa, nrow(sums))
  path$taxa <- c(path$taxa, which(tabulate(path$taxa[is_used]) > 0))
  path$effects <- cbind(path$effects, unname(t(sums)))
  path
}

#' The intercepts and edges given some outcome coefficients, as from `get_path_point()`
#'
#' They do not affect an averaged fit's predictions, and on a wide table they cost far more than
#' all else. So they are fitted when they are asked for.
#'
#' @inheritParams prepare_training_set
#' @param designs,effects Lists of designs, and of arrays from `get_path_effects()`.
#' @param lambda_edges A number.
#' @param ... Further fields of the path; see `solve_paths()`.
#' @noRd
solve_conditional_networks <- function(designs, settings, effects, lambda_edges, ...) {
  settings[c("tie", "outcome_weight")] <- list(1, 0)
  lambda <- list2DF(list(lambda_taxa = 0, lambda_edges = lambda_edges))
  problems <- prepare_problems(designs, settings)
  check_memory(estimate_grid_memory(problems, lambda, settings$threads, Inf), "This fit")
  paths <- Map(function(problem, effects) {
    problem$fixed_effects <- c(effects)
    # An edge is penalised by its endpoints' metrics, so these keep it at zero.
    is_rare <- diff(problem$start) < min(min_edge_nonzero_count, problem$n)
    for (metric in c("response_metric", "regressor_metric")) {
      problem[[metric]][rep(is_rare, each = 2)] <- 1e6
    }
    build_grid_paths(problem, lambda, ...)[[1]]
  }, problems, effects)
  Map(function(path, effects) {
    replace(path[[1]], "effects", list(effects))
  }, solve_paths(paths, settings, "Fitting the network"), effects)
}

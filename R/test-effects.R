# The sizes of effects, from regressions of one taxon at a time; see src/taxa/effects.h.

# The columns of effects, which an estimator that lacks them leaves `NA`.
effect_columns <- c(
  "estimate", "std_error", "df", "presence", "presence_std_error", "abundance",
  "abundance_std_error"
)

#' Each taxon's effect, in its tested column and in that column's matched table
#'
#' @param marginal A list from `run_marginal_tests()`.
#' @inheritParams run_marginal_tests
#' @param rows `NULL`, or an integer vector: the tables' rows that `comparison` and `setup` have.
#' @return A list with a numeric vector for each of `effect_columns`. A curve has no one effect.
#' @noRd
estimate_effects <- function(marginal, setup, comparison, threads, rows = NULL) {
  effects <- sapply(
    effect_columns, function(name) rep(NA_real_, length(marginal$z)), simplify = FALSE
  )
  estimator <- if (is.null(comparison$y)) {
    estimate_regression_effects
  } else {
    get_outcome_type(comparison$y)$effects
  }
  for (column in if (!isTRUE(comparison$is_curve)) unique(marginal$column)) {
    taxa <- which(marginal$column == column)
    table <- subset_matched_table(marginal$tables[[column]], rows, taxa)
    estimates <- estimator(table, setup, comparison, column, threads)
    effects[names(estimates)] <- Map(replace, effects[names(estimates)], list(taxa), estimates)
  }
  effects
}

#' Some samples and taxa of a matched table
#'
#' @inheritParams score_table
#' @inheritParams estimate_effects
#' @param taxa An integer vector.
#' @noRd
subset_matched_table <- function(table, rows, taxa) {
  if (is.null(rows) && length(taxa) == ncol(table$values)) {
    return(table)
  }
  rows <- rows %||% seq_len(nrow(table$values))
  list(
    values = table$values[rows, taxa, drop = FALSE],
    scores = table$scores[rows, taxa, drop = FALSE],
    offset = table$offset[rows], taxa = table$taxa[taxa]
  )
}

#' The arguments of the C regressions
#'
#' Samples are clustered in the units within which the term mostly varies, or else in the outermost.
#'
#' @inheritParams score_table
#' @inheritParams run_marginal_tests
#' @param x A numeric matrix: the model's columns, without the constant.
#' @param covariate_count An integer: how many of its last columns get a weak ridge.
#' @noRd
pack_regression <- function(table, setup, comparison, x, covariate_count = 0) {
  n <- nrow(x)
  x <- x - repeat_by_column(colMeans(x), n)
  column_sd <- sqrt(colMeans(x^2))
  x <- cbind(1, x / repeat_by_column(replace(column_sd, column_sd == 0, 1), n))
  # Samples of one class share a row, which avoids most of the work.
  key <- drop(x %*% sin(seq_len(ncol(x))))
  level_count <- length(setup$strata) - 1
  stratum <- which.max(colSums(compute_stratum_fractions(setup$design)))
  level <- max(level_count + 1 - stratum, 1)
  cluster <- if (level_count > 0) setup$units[[level]] else seq_len(n)
  correlation <- if (level_count > 0) attr(setup$strata, "correlations")[level] else 0
  is_measured <- comparison$is_measured[, table$taxa] %||% rep(TRUE, length(table$taxa))
  c(pack_sparse(table$values), list(
    x = t(x[!duplicated(key), , drop = FALSE]), pattern = match(key, unique(key)) - 1L,
    ridge = as.double(seq_len(ncol(x)) > ncol(x) - covariate_count), column_sd = column_sd,
    cluster = match(cluster, unique(cluster)) - 1L, n_clusters = length(unique(cluster)),
    cluster_variance = correlation / (1 - correlation), is_within = stratum <= level_count,
    offset = table$offset - mean(table$offset %||% 0), leverage = stats::hat(comparison$tested),
    min_count = comparison$measurement$min_count %||% 1,
    source = (comparison$source %||% rep(1L, n)) - 1L, is_measured = as.integer(is_measured)
  ))
}

#' The columns of effects of every taxon of a table, by `estimate_taxon_effects()` in C
#'
#' @inheritParams pack_regression
#' @param column An integer: the tested column.
#' @inheritParams taxon_tests
#' @noRd
estimate_regression_effects <- function(table, setup, comparison, column, threads) {
  terms <- cbind(comparison$tested, comparison$others)
  covariates <- residualise_columns(
    setup$basis, build_orthonormal_basis(cbind(rep(1, nrow(terms)), comparison$others))
  )
  # The basis has columns of norm 1, of which one cohort's rows may contain only rounding.
  covariates <- covariates[, colSums(covariates^2) > 1e-16, drop = FALSE]
  covariates <- covariates[, find_independent_columns(covariates), drop = FALSE]
  params <- pack_regression(table, setup, comparison, cbind(terms, covariates), ncol(covariates))
  estimates <- run_batch(
    C_estimate_effects, c(params, column = column), threads, "Estimating effects",
    ncol(table$values)
  )
  estimates[!is.finite(estimates)] <- NA
  # An exact fit leaves no residual to give a standard error.
  estimates[5, which(estimates[5, ] < .Machine$double.eps)] <- NA
  estimates[8, which(estimates[8, ] == 0)] <- NA
  per_unit <- 1 / params$column_sd[[column]]
  overall <- per_unit / if (is.null(table$offset)) 1 else log(2)
  list(
    estimate = estimates[1, ] * overall, std_error = sqrt(estimates[2, ]) * overall,
    df = estimates[3, ], presence = estimates[4, ] * per_unit,
    presence_std_error = sqrt(estimates[5, ]) * per_unit, abundance = estimates[7, ] * per_unit,
    abundance_std_error = sqrt(estimates[8, ]) * per_unit
  )
}

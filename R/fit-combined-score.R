# A taxon that becomes more abundant is also detected more often, so most real effects move its
# abundance and presence along one direction. A coefficient across that direction is penalised `tie`
# times as much as one along it.

# The estimate of `tie` where the data show no signal, and its upper bound.
max_tie <- 3

#' The norm of each taxon's B in the graphical model, whose direction is log(count + pseudocount)
#'
#' @param problem A list from `build_solver_table()`, with its metrics.
#' @param settings A list from `read_fit_settings()`.
#' @return A list: `tie`, and the problem's `effect_axes` and `effect_metric`.
#' @noRd
compute_combined_effects <- function(problem, settings) {
  features <- problem$features
  has_both <- features$has_abundance & features$has_presence
  is_isotropic <- !any(has_both) || ncol(problem$basis) == 0 || settings$scaling != "robust" ||
    isTRUE(settings$tie == 1)
  if (is_isotropic) {
    return(list(tie = 1, effect_axes = NULL, effect_metric = problem$response_metric))
  }
  # The step from absence to the mean non-zero value, on the scale of abundance.
  step <- features$shift
  if (settings$transform != "none") {
    counts <- problem$design$counts
    step <- (sum_column_entries(counts, log(counts@x)) / diff(counts@p))[features$columns] -
      log(features$transform$pseudocount)
  }
  direction <- rbind(
    ifelse(has_both, 1 / features$scale[1, ], 1), ifelse(has_both, step / features$scale[2, ], 0)
  )
  combination <- estimate_combination(
    problem, new_entry_table(features$values), direction, has_both, settings$tie
  )
  list(
    tie = combination$tie, effect_axes = combination$axes,
    effect_metric = c(rbind(1, ifelse(has_both, combination$tie^2, 1)))
  )
}

#' Each taxon's unit direction (`axes`), and the ratio of signal along and across it (`tie`)
#'
#' Each squared score is chi-square with one degree of freedom under the null, so its excess over 1
#' measures signal. One standard error of the sum shrinks the ratio towards `max_tie`.
#'
#' @param problem A list from `prepare_training_set()`, with its whitened `covariates`.
#' @param entries An entry table of its samples.
#' @param direction A matrix with a column for each taxon, on standardised abundance and presence.
#' @param has_both A logical vector: which taxa have both statistics.
#' @param tie `NULL`, or the number that the user supplied.
#' @inheritParams multiply_entries
#' @noRd
estimate_combination <- function(problem, entries, direction, has_both, tie = NULL, threads = 1L) {
  axes <- direction / rep(pmax.int(sqrt(colSums(direction^2)), 1e-300), each = 2)
  if (!is.null(tie) || !any(has_both) || ncol(problem$basis) == 0) {
    return(list(axes = axes, tie = tie %||% 1))
  }
  # The signal of a class whose depth is not matched would be that of depth.
  f <- residualise_basis(problem, (problem$depths$weight %||% 1) == 1)
  f <- apply_whitening(estimate_whitening(f), f)
  products <- multiply_entries(entries, f, threads)
  abundance <- products$value[has_both, ] * problem$scale[1, has_both]
  presence <- products$presence[has_both, ] * problem$scale[2, has_both]
  compute_excess <- function(score) max(sum(score^2) / problem$n - length(score), 0)
  along <- compute_excess(axes[1, has_both] * abundance + axes[2, has_both] * presence)
  across <- compute_excess(axes[1, has_both] * presence - axes[2, has_both] * abundance)
  null_sd <- sqrt(2 * max(length(abundance), 1))
  ratio <- (along + max_tie * null_sd) / (across + null_sd)
  list(axes = axes, tie = min(max(ratio, 1 / max_tie), max_tie))
}

#' The residuals of weighted f(y) on a constant and the covariates
#'
#' @inheritParams estimate_combination
#' @param weight A numeric or logical vector, recycled over the samples.
#' @noRd
residualise_basis <- function(problem, weight) {
  f <- problem$basis
  if (any(weight != 1)) {
    # About the mean of the matched classes, their contrasts are 0 in the other samples.
    f <- weight * (f - repeat_by_column(colMeans(f[weight == 1, , drop = FALSE]), nrow(f)))
  }
  fixed <- cbind(1, problem$covariates)
  f - fixed %*% crossprod(fixed, f) / problem$n
}

#' The direction in which a taxon's rank rises, on its standardised abundance and presence
#'
#' Among ranks from 0 to 1, presence is a step of 1/2, and the non-zero values of a taxon of
#' prevalence q are uniform over a range of q. That gives the direction of the Wilcoxon test.
#'
#' @param prevalence A numeric vector.
#' @noRd
compute_rank_direction <- function(prevalence) {
  rbind(prevalence, sqrt(3 * (1 - prevalence)), deparse.level = 0)
}

#' Each taxon's effect along its rank, as a matrix with a row for each taxon
#'
#' An outcome with one numeric column gives one column, whose sign is that of the association. Three
#' or more unordered classes give a column for each.
#'
#' @param fit A `zipgm` object.
#' @param effects An array from `get_whitened_effects()`.
#' @noRd
compute_effect_directions <- function(fit, effects) {
  y <- fit$design$y
  columns <- build_outcome_columns(y)
  if (ncol(columns) > 1) {
    columns <- cbind(1 - rowSums(columns), columns)
    columns <- columns / repeat_by_column(pmax(colSums(columns), 1), nrow(columns))
  }
  f <- apply_whitening(fit$basis_map, evaluate_outcome_basis(fit$outcome, y))
  direction <- compute_rank_direction(fit$features$centre[2, ])
  along <- colSums(aperm(effects, c(1, 3, 2)) * c(direction))
  matrix(along, ncol(direction)) %*% crossprod(f, columns)
}

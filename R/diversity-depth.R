# The table that diversity is computed from. See `vignette("methods")`.

# Samples are thinned to this quantile of their matched depths. The minimum would let one failed
# sample discard most reads of all the others.
common_depth_quantile <- 0.1

#' A comparison's table at a common depth
#'
#' @inheritParams test_index
#' @return A list: the `values`, a dgCMatrix; their `rows` in the input; the `tree`; and each
#'   cohort's common `depth`, if depths were reduced.
#' @noRd
build_diversity_table <- function(comparison, model) {
  table <- list(values = comparison$counts, rows = comparison$rows, tree = comparison$tree)
  # A taxon that one source table does not list would distinguish that table's samples.
  if (!is_source_adjusted(comparison)) {
    is_measured <- count_measured_samples(comparison) == nrow(table$values)
    table$values@x <- table$values@x * expand_to_entries(table$values, is_measured)
    table$values <- Matrix::drop0(table$values)
  }
  if (has_abundances(comparison) && comparison$adjust_depth) {
    table[c("values", "depth")] <- reduce_to_common_depth(table$values, comparison, model)
  }
  table
}

#' Whether a comparison has one source table, or each of its cohorts lies within one
#'
#' @inheritParams build_comparison_basis
#' @noRd
is_source_adjusted <- function(comparison) {
  cohort <- comparison$cohort %||% integer(nrow(comparison$counts))
  identical(comparison$source, comparison$source[match(cohort, cohort)])
}

#' Match a table's depths along a comparison, and then cap them at a low quantile
#'
#' @param values A dgCMatrix of abundances.
#' @inheritParams test_index
#' @return A list: the reduced reads, and each cohort's common depth.
#' @noRd
reduce_to_common_depth <- function(values, comparison, model) {
  reads <- as_reads(values, comparison$measurement)
  design <- build_score_design(model$directions, model$basis, build_strata(comparison))
  weights <- compute_sample_weights(design$strata, design$contrasts)
  # Contrasts are matched in turn, so their order must not depend on the baseline.
  ranking <- order(-abs(crossprod(weights, compute_log_totals(reads))))
  contrasts <- as.data.frame(weights[, ranking, drop = FALSE])
  if (comparison$is_interaction && length(comparison$others) > 0) {
    covariates <- build_adjustment_basis(get_design_covariates(comparison), nrow(reads))
    contrasts <- cbind(as.data.frame(residualise_columns(comparison$others, covariates)), contrasts)
  }
  if (nlevels(comparison$classes) > 2) {
    contrasts <- cbind(comparison["classes"], contrasts)
  }
  depth_model <- new_depth_model(reads, comparison$measurement)
  matched <- reduce_to_matched_depths(depth_model, contrasts[, ], comparison$cohort)
  log_depth <- compute_log_totals(matched$reads)
  cohort <- droplevels(comparison$cohort %||% factor(integer(nrow(reads))))
  common <- c(tapply(log_depth, cohort, stats::quantile, common_depth_quantile, type = 1))
  reduced <- reduce_depth(depth_model, matched$rate * exp(pmin(common[cohort] - log_depth, 0)))
  # An empty sample has no composition, so it retains its most abundant taxa.
  for (row in which(Matrix::rowSums(reduced) == 0)) {
    entries <- which(reads@i == row - 1L)
    reduced@x[entries] <- reads@x[entries] == max(reads@x[entries], 0)
  }
  if (!is.null(comparison$measurement$taxon_unit)) {
    reduced@x <- reduced@x * expand_to_entries(reduced, comparison$measurement$taxon_unit)
  }
  list(Matrix::drop0(reduced), exp(unname(common)))
}

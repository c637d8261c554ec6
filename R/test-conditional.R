# The conditional test scores a taxon's ridge residuals, on the other taxa, against the outcome's.

# Where the other taxa leave less of the outcome's variance than this, two classes lie six standard
# deviations apart, and one more taxon has nothing to add.
max_separated_variance <- 0.1

#' The conditional test's columns of the table of taxa
#'
#' @inheritParams build_comparison_basis
#' @param column An integer vector: the direction to describe for each taxon, or `NA` for a taxon
#'   that is not tested.
#' @inheritParams taxon_tests
#' @noRd
compute_conditional_columns <- function(comparison, column, threads) {
  none <- rep(NA_real_, length(column))
  tests <- list(p_value = none, z_presence = none, z_abundance = none, unexplained = none)
  features <- if (!is.null(comparison$y)) {
    tryCatch(build_conditional_features(comparison), zipgm_error_no_taxa = function(error) NULL)
  }
  if (!is.null(features)) {
    tested <- !is.na(column) & diff(comparison$counts@p) >= min_nonzero_count[["conditional"]]
    taxa <- features$columns
    outcome <- encode_conditional_outcome(comparison)
    ridge <- fit_conditional_ridge(features, outcome, threads)
    tests <- run_studentised_tests(outcome, ridge, pmax(column[taxa], 1, na.rm = TRUE), threads)
    tests <- lapply(tests, `[`, replace(match(seq_along(column), taxa), !tested, NA))
  }
  others_separate <- tests$unexplained < max_separated_variance
  tests <- lapply(tests, replace, which(others_separate), NA)
  chi_squared <- stats::qnorm(tests$p_value / 2)^2
  inflation <- estimate_inflation(chi_squared[!is.na(chi_squared)])
  list(
    p_conditional = pmax(2 * stats::pnorm(-sqrt(chi_squared / inflation)), tests$p_value),
    z_presence_conditional = tests$z_presence / sqrt(inflation),
    z_abundance_conditional = tests$z_abundance / sqrt(inflation), others_separate = others_separate
  )
}

#' The factor by which residual confounding inflates the statistics (Devlin and Roeder 1999)
#'
#' With few samples, the ridge leaves some of the outcome in both residuals. Most taxa are null
#' given the others, so their median shows by how much. Discoveries are excluded from it in turn.
#'
#' @param chi_squared A numeric vector of statistics on one degree of freedom.
#' @noRd
estimate_inflation <- function(chi_squared) {
  prior <- stats::qnorm(stats::ppoints(prior_null_count) / 2)^2
  is_null <- rep(TRUE, length(chi_squared))
  repeat {
    inflation <- max(stats::median(c(chi_squared[is_null], prior)) / stats::median(prior), 1)
    is_discovery <- stats::p.adjust(2 * stats::pnorm(-sqrt(chi_squared / inflation)), "BH") <= 0.1
    if (!any(is_discovery & is_null)) {
      return(inflation)
    }
    is_null <- is_null & !is_discovery
  }
}

#' Each taxon's presence and log relative abundance, at depths that are matched for a comparison
#'
#' Raw counts have tails too heavy for a normal limit, so a fit's family plays no part.
#'
#' @inheritParams build_comparison_basis
#' @noRd
build_conditional_features <- function(comparison) {
  settings <- read_feature_settings(
    transform = if (comparison$template$drop_empty) "log" else "none",
    min_prevalence = c(comparison$min_prevalence, default_min_prevalence)[1]
  )
  reason <- get_exclusion_reasons(comparison, settings$min_prevalence)
  matched <- match_depths(comparison)
  reason[is.na(reason) & diff(matched$counts@p) == 0] <- "absent"
  estimate_taxon_features(matched, settings, reason)
}

#' The ridge regressions of the outcome and of each taxon on the other taxa
#'
#' @param features A list from `build_conditional_features()`.
#' @param outcome A list from `encode_conditional_outcome()`.
#' @inheritParams taxon_tests
#' @return The fields of `RidgeResult` in `src/taxa/ridge.h`, and the weights of the two statistics
#'   in each taxon's `combined` score.
#' @noRd
fit_conditional_ridge <- function(features, outcome, threads = 1L) {
  abundance <- get_abundance_statistics(features)
  n <- nrow(abundance)
  p <- ncol(abundance)
  check_memory(8 * (4 * n * p + 2 * min(n, 2 * p)^2), "Testing the taxa")
  prevalence <- diff(abundance@p) / n
  sd <- sqrt(rbind(sum_column_entries(abundance, abundance@x^2) / n, prevalence - prevalence^2))
  ridge <- run_batch(C_fit_conditional_ridge, c(pack_sparse(abundance), list(
    scale = 1 / replace(sd, sd == 0, Inf), basis = outcome$basis, outcomes = outcome$contrasts,
    unit_start = c(0L, cumsum(tabulate(outcome$units))), unit_rows = order(outcome$units) - 1L
  )), threads)
  dim(ridge$outcome_residuals) <- dim(outcome$contrasts)
  dim(ridge$taxon_residuals) <- c(n, 2 * p)
  c(ridge, list(combined = rbind(1, combined_presence_weight * sqrt(1 - prevalence))))
}

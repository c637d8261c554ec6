# A design with few units has few rearrangements, which bounds its p-values from below.

#' The marginal p-value of a taxon that follows the tested term exactly
#'
#' @inheritParams run_marginal_tests
#' @noRd
compute_min_p_value <- function(setup, comparison) {
  design <- select_contrast(setup$design, which.max(setup$design$unit_count))
  z <- if (comparison$is_interaction) {
    unit_count <- max(get_unit_indices(comparison))
    compute_sign_flip_deviates(sqrt(unit_count - 1), unit_count)
  } else if (compute_moderated_weight(design) == 0) {
    ideal <- compute_sample_weights(design$strata, design$contrasts)
    compute_permutation_deviates(score_features(ideal, design, are_ranks = FALSE))
  } else {
    Inf
  }
  2 * stats::pnorm(-abs(c(z)))
}

#' The probability of the largest value, if a permutation distribution has few distinct ones
#'
#' @param null A numeric vector: the permuted statistics.
#' @noRd
compute_min_tail <- function(null) {
  distinct_count <- length(unique(signif(null, 4)))
  if (distinct_count < length(null) / 2) 1 / distinct_count else 0
}

#' Say what a design cannot discover; `NULL` if one test alone could be significant
#'
#' @param min_p_value A number: the smallest p-value that the design can give.
#' @param term A string.
#' @param test_count An integer: the number of tests of the term.
#' @param level A number: the error rate at which a test is significant.
#' @noRd
describe_min_p_value <- function(min_p_value, term, test_count, level = 0.1) {
  required_count <- ceiling(min_p_value * test_count / level)
  if (!isTRUE(required_count > 1)) {
    return(NULL)
  }
  paste0(
    "This design has too few independent units to give ", format_outcome_label(term),
    " a p-value under about ", format_significant(min_p_value), ". So it cannot give a discovery",
    if (required_count <= test_count) paste(" unless at least", required_count, "taxa change"), "."
  )
}

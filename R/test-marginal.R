# The marginal test, which `vignette("methods")` states in full. For each direction of a term:
#
# 1. Match the depth of the reference taxa along the direction.
# 2. Give each taxon a rank score, against the reference.
# 3. Score it on the direction. With few units, add a moderated t test of its log abundance.
# 4. Weight the taxa by the probability that they do not change, and repeat.

# The weights of the reference taxa have converged once they move by under this on average.
reference_tolerance <- 0.03
max_reference_iterations <- 8

#' What all tests of one comparison share
#'
#' @param comparison An element of `build_comparisons()`.
#' @param taxa An integer vector: the taxa to test.
#' @return A list: the table's `source`, the `strata` and their `units`, the adjustment `basis`, and
#'   the score `design` of the comparison's directions.
#' @noRd
prepare_marginal_tests <- function(comparison, taxa) {
  source <- build_table_source(comparison, taxa)
  unmatched <- if (!is.null(comparison$groups)) {
    build_matched_table(source[names(source) != "model"], source$eligible, NULL)
  }
  strata <- build_strata(comparison, unmatched$scores)
  basis <- build_comparison_basis(comparison)
  design <- build_score_design(build_comparison_directions(comparison, basis), basis, strata)
  list(
    source = source, strata = strata, units = get_nested_units(comparison), basis = basis,
    design = design
  )
}

#' Test each taxon on its own against one comparison
#'
#' @param setup A list from `prepare_marginal_tests()`.
#' @inheritParams prepare_marginal_tests
#' @inheritParams taxon_tests
#' @return A list. For each taxon it has the signed deviate `z`, the `fisher_std_error` of its
#'   effect size, and the tested `column` that it differs most in. For each such column it has the
#'   matched table, with its `reference`, in `tables`.
#' @noRd
run_marginal_tests <- function(setup, comparison, threads) {
  if (comparison$is_interaction) {
    return(run_interaction_tests(setup, comparison, threads))
  }
  tests <- lapply(seq_len(ncol(setup$design$contrasts)), function(k) {
    design <- select_contrast(setup$design, k)
    score_table(estimate_reference(setup$source, design, threads), design, threads)
  })
  z <- combine_deviates(do.call(rbind, lapply(tests, `[[`, "z")))
  if (length(tests) > 1 && !isTRUE(comparison$is_curve)) {
    tests <- test_baseline_contrasts(setup, comparison, tests, threads)
  } else {
    tests <- tests[1]
  }
  c(select_largest_effects(z, tests), list(tables = lapply(tests, `[[`, "table")))
}

#' The matched table whose reference is the taxa that change in no contrast of a design
#'
#' @inheritParams build_matched_table
#' @param design A list from `build_score_design()`.
#' @noRd
estimate_reference <- function(source, design, threads) {
  contrasts <- compute_sample_weights(design$strata, design$contrasts)
  table <- build_matched_table(source, source$eligible, contrasts, threads)
  designs <- lapply(seq_len(ncol(contrasts)), select_contrast, design = design)
  for (iteration in seq_len(if (is.null(source$eligible)) 0 else max_reference_iterations)) {
    weights <- lapply(designs, function(design) {
      estimate_reference_weights(score_table(table, design, threads, is_final = FALSE)$z)
    })
    reference <- source$eligible * do.call(pmin, weights)
    change <- mean(abs(reference - table$reference))
    table <- build_matched_table(source, reference, contrasts, threads)
    if (change < reference_tolerance) break
  }
  append_clade_columns(table, source, threads)
}

#' Each taxon's deviate `z` in a matched table, and the standard error of its effect size
#'
#' The effect size is a partial correlation. Its standard error, on Fisher's scale, is the one that
#' the test implies, so that the interval and the p-value agree.
#'
#' @param table A list from `build_matched_table()`.
#' @param design A list from `build_score_design()`, with one contrast.
#' @inheritParams taxon_tests
#' @param is_final A flag: without it, the tails are approximate.
#' @noRd
score_table <- function(table, design, threads, is_final = TRUE) {
  weight <- compute_moderated_weight(design)
  scores <- score_features(table$scores, design, threads)
  z <- c(
    if (is_final) compute_permutation_deviates(scores) else scores$score / sqrt(scores$variance)
  )
  std_error <- if (is_final) compute_fisher_std_errors(scores, z)
  if (weight > 0) {
    moderated <- compute_moderated_deviates(compute_log_features(table), design, is_final)
    z <- (1 - weight) * z + weight * moderated$z
    std_error <- (1 - weight) * std_error +
      weight * compute_fisher_std_errors(moderated$scores, moderated$z)
  }
  list(z = z, fisher_std_error = std_error, table = table)
}

#' The log abundances against the reference, or the values of a table that has no abundances
#'
#' Half a read at the mean depth is added, so all zeros are equal.
#'
#' @inheritParams score_table
#' @noRd
compute_log_features <- function(table) {
  values <- as.matrix(table$values)
  if (is.null(table$offset)) {
    return(values)
  }
  log(values * exp(mean(table$offset) - table$offset) + 0.5)
}

#' The test of each class against the baseline, given the other classes
#'
#' @inheritParams run_marginal_tests
#' @param tests A list from `score_table()` for each class against the rest, the baseline last.
#' @noRd
test_baseline_contrasts <- function(setup, comparison, tests, threads) {
  design <- build_partial_design(setup, comparison)
  contrasts <- compute_sample_weights(design$strata, design$contrasts)
  lapply(seq_len(ncol(comparison$tested)), function(k) {
    references <- lapply(tests[c(k, length(tests))], function(test) test$table$reference)
    reference <- if (!is.null(references[[1]])) do.call(pmin, references)
    table <- build_matched_table(setup$source, reference, contrasts[, k], threads)
    table <- append_clade_columns(table, setup$source, threads)
    score_table(table, select_contrast(design, k), threads)
  })
}

#' The score design in which each tested column is adjusted for the others too
#'
#' @inheritParams run_marginal_tests
#' @noRd
build_partial_design <- function(setup, comparison) {
  residuals <- residualise_columns(
    whiten_strata(setup$strata, comparison$tested), setup$design$basis
  )
  build_score_design(comparison$tested %*% solve(crossprod(residuals)), setup$basis, setup$strata)
}

#' For each taxon, the `column` with the largest deviate, with its sign and standard error
#'
#' @param z A numeric vector: the unsigned deviates of the whole term.
#' @param tests A list as from `score_table()` for each tested column.
#' @noRd
select_largest_effects <- function(z, tests) {
  get_field <- function(name) matrix(unlist(lapply(tests, `[[`, name)), length(z))
  column <- max.col(signif(abs(get_field("z")), 10), "first")
  index <- cbind(seq_along(z), column)
  list(
    z = ifelse(get_field("z")[index] < 0, -z, z), column = column,
    fisher_std_error = get_field("fisher_std_error")[index]
  )
}

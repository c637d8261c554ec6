# Clades are further columns of the marginal test. They share the depth rates, the offsets and the
# reference of the table's own taxa, and are summed after those have been thinned or censored.

#' A comparison whose table has a column for each clade too
#'
#' @inheritParams build_comparison_basis
#' @noRd
append_clade_counts <- function(comparison) {
  membership <- comparison$clades$membership
  if (!is.null(membership)) {
    comparison$counts <- cbind(comparison$counts, comparison$counts %*% membership)
    is_measured <- comparison$is_measured
    comparison$is_measured <- if (!is.null(is_measured)) cbind(
      is_measured, as.matrix(is_measured %*% membership) > 0
    )
  }
  comparison
}

#' As `prepare_marginal_tests()`, for taxa and perhaps clades
#'
#' @inheritParams build_comparison_basis
#' @param columns An integer vector: the columns of `append_clade_counts()` to test.
#' @noRd
prepare_clade_tests <- function(comparison, columns) {
  is_clade <- columns > ncol(comparison$counts)
  if (all(is_clade)) {
    # The clades need a reference, so this signals that no taxon can be tested.
    find_untestable_reasons(comparison)
  }
  setup <- prepare_marginal_tests(comparison, columns[!is_clade])
  if (any(is_clade)) {
    source <- build_table_source(comparison, seq_len(ncol(comparison$counts)))
    clades <- columns[is_clade] - ncol(comparison$counts)
    setup$source$clades <- list(
      values = source$values, model = source$model, columns = columns[is_clade],
      membership = comparison$clades$membership[, clades, drop = FALSE]
    )
  }
  setup
}

#' A matched table with the clades of its source, if there are any
#'
#' @inheritParams score_table
#' @inheritParams build_matched_table
#' @noRd
append_clade_columns <- function(table, source, threads) {
  clades <- source$clades
  if (is.null(clades)) {
    return(table)
  }
  values <- if (is.null(clades$model)) clades$values else reduce_depth(clades$model, table$rate)
  sums <- values %*% clades$membership
  scale <- if (is.null(table$offset)) rep(1, nrow(sums)) else exp(mean(table$offset) - table$offset)
  table$values <- cbind(table$values, sums)
  table$scores <- cbind(table$scores, compute_rank_scores(sums, scale, source$cohort, threads))
  table$taxa <- c(table$taxa, clades$columns)
  table
}

# An entry table describes each non-zero entry's value and presence, which C computes as it reads
# them. Presence is under 1 where the entry is an expectation: after thinning, or for a taxon that
# was not measured.

#' Construct an entry table
#'
#' @param table A dgCMatrix: values from `compute_feature_values()`, or with a `reduction`, reads.
#' @param columns An integer vector: each taxon's column.
#' @param reduction `NULL`, or the list that `new_expected_entries()` builds.
#' @noRd
new_entry_table <- function(table, columns = seq_len(table@Dim[2]), reduction = NULL) {
  c(
    pack_sparse(table),
    list(columns = columns - 1L, reduction = reduction, base = NULL, imputed = NULL)
  )
}

#' The entry table of some samples' observed values
#'
#' @inheritParams has_unmeasured_entries
#' @noRd
build_observed_entries <- function(samples, features) {
  new_entry_table(compute_feature_values(features, samples$counts))
}

#' The products of each taxon's `value` and `presence` with some columns: two matrices
#'
#' @param entries A list from `new_entry_table()`.
#' @param columns A numeric matrix with a row for each sample.
#' @param threads `NULL` or an integer.
#' @noRd
multiply_entries <- function(entries, columns, threads = 1L) {
  run_batch(C_multiply_entries, list(entries = entries, columns = columns), threads)
}

#' Each sample's sums of its values and of its presences: a matrix of two columns
#'
#' @inheritParams multiply_entries
#' @noRd
sum_sample_entries <- function(entries) {
  p <- length(entries$columns)
  run_batch(C_reduce_table, list(
    entries = entries, centre = numeric(2 * p), scale = rep(1, 2 * p), n_taxa = p,
    taxa = seq_len(p), effects = rep(1, 2 * p), n_basis = 1, n_components = 2
  ))$scores
}

#' Test whether any sample's table did not measure one of a fit's taxa
#'
#' @param samples A list from `read_design()` or `read_new_design()`.
#' @param features A list from `estimate_feature_constants()`.
#' @noRd
has_unmeasured_entries <- function(samples, features) {
  is_measured <- samples$is_measured
  !is.null(is_measured) && !all(is_measured[unique(samples$source), features$columns])
}

#' Each taxon's mean value and presence, over the training samples in which it was measured
#'
#' @inheritParams has_unmeasured_entries
#' @return A matrix: 2 statistics by taxa.
#' @noRd
compute_measured_means <- function(samples, features) {
  if (!has_unmeasured_entries(samples, features)) {
    return(features$centre)
  }
  entries <- impute_unmeasured_entries(
    build_observed_entries(samples, features), samples, features, 0 * features$centre
  )
  sums <- multiply_entries(entries, rep(1, entries$n_rows))
  t(cbind(sums$value, sums$presence) / count_measured_samples(samples)[features$columns])
}

#' Impute the unmeasured entries by their taxon's training means
#'
#' @inheritParams multiply_entries
#' @inheritParams has_unmeasured_entries
#' @param means A matrix from `compute_measured_means()`.
#' @noRd
impute_unmeasured_entries <- function(entries, samples, features, means) {
  if (has_unmeasured_entries(samples, features)) {
    entries$imputed <- list(
      n_sources = nrow(samples$is_measured), source = samples$source - 1L,
      is_measured = as.integer(samples$is_measured[, features$columns]), means = means
    )
  }
  entries
}

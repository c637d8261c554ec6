#' Each non-zero entry's mid-distribution value, from 0 to 1, among those of its taxon
#'
#' @param x A dgCMatrix, which is returned with the ranks in its entries. Stored zeros stay 0.
#' @param scale A numeric vector that multiplies each sample's values first.
#' @param cohort `NULL`, or a factor: each cohort is ranked on its own.
#' @inheritParams taxon_tests
#' @param zero_weight A number: every rank is raised by this times the taxon's fraction of zeros.
#' @noRd
rank_entries <- function(x, scale = rep(1, nrow(x)), cohort = NULL, threads = 1L, zero_weight = 0) {
  params <- c(
    pack_sparse(x), pack_strata(cohort, nrow(x)), list(scale = scale, zero_weight = zero_weight)
  )
  x@x <- run_batch(C_rank_entries, params, threads)
  x
}

#' Each taxon's presence and abundance as one score
#'
#' An absence scores 0, and a presence its rank among the non-zero values plus half the fraction of
#' zeros. That is Wilcoxon's score, with the ranks of a rare taxon spread over the whole unit range.
#'
#' @inheritParams rank_entries
#' @noRd
compute_rank_scores <- function(x, scale, cohort = NULL, threads = 1L) {
  rank_entries(x, scale, cohort, threads, zero_weight = 1 / 2)
}

#' A dgCMatrix as the C code reads it
#'
#' @inheritParams rank_entries
#' @noRd
pack_sparse <- function(x) {
  list(n_rows = x@Dim[1], start = x@p, row = x@i, value = x@x)
}

#' Cohorts as the C code reads them
#'
#' @inheritParams rank_entries
#' @param sample_count An integer.
#' @noRd
pack_strata <- function(cohort, sample_count) {
  label <- if (is.null(cohort)) integer(sample_count) else as.integer(cohort) - 1L
  list(label = label, n_classes = max(nlevels(cohort), 1))
}

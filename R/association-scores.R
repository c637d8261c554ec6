# The taxa's scores for `test_associations()`. Matching depths along each feature would need a table
# for each. So every pair of samples is compared at the lower of their two depths, and a sample's
# score is its mean difference from all the others. Its expectation is 0 at any depth, so one table
# serves all features. See `vignette("methods")`.

# Depths are rounded down to a grid with this ratio between its levels.
depth_level_ratio <- 2
# A level that a smaller fraction of the samples reach would change under 1% of the pairs.
min_level_fraction <- 0.1

#' Compute each sample's mean difference in rank score from the other samples of its cohort
#'
#' @param design A list from `read_design()`.
#' @param taxa An integer vector: the taxa to test.
#' @inheritParams taxon_tests
#' @return A numeric matrix, samples by taxa.
#' @noRd
compute_pairwise_scores <- function(design, taxa, threads) {
  source <- build_table_source(design, taxa)
  n <- nrow(design$counts)
  log_depth <- if (is.null(source$model)) {
    numeric(n)
  } else {
    weight <- source$eligible %||% numeric(length(taxa))
    source$known %||% log1p(as.vector(source$values %*% weight) + source$other_reads)
  }
  scores <- matrix(0, n, length(taxa))
  # The partners' sums of each level, and the samples from which each is subtracted.
  sums <- members <- NULL
  for (cohort_rows in split(seq_len(n), design$cohort %||% 1, drop = TRUE)) {
    level <- assign_depth_levels(log_depth[cohort_rows])
    for (k in seq_len(max(level))) {
      rows <- cohort_rows[level >= k]
      is_lowest <- level[level >= k] == k
      ranks <- compute_common_depth_scores(design, source, rows, threads)
      # The pairs of this level have at least one member that reaches no higher one.
      partners <- cbind(is_lowest, TRUE) / length(cohort_rows)
      sums <- rbind(sums, as.matrix(Matrix::crossprod(partners, ranks)))
      members <- c(members, split(rows, factor(is_lowest, c(FALSE, TRUE))))
      row <- ranks@i + 1L
      entries <- rows[row] + expand_to_entries(ranks, n * (seq_along(taxa) - 1))
      scores[entries] <- scores[entries] + ranks@x * colSums(partners)[is_lowest + 1][row]
    }
  }
  membership <- Matrix::sparseMatrix(
    unlist(members), rep(seq_along(members), lengths(members)), x = 1, dims = c(n, length(members))
  )
  scores - unname(as.matrix(membership %*% sums))
}

#' Assign each sample the highest level of a geometric grid that its depth reaches, from 1
#'
#' @param log_depth A numeric vector.
#' @noRd
assign_depth_levels <- function(log_depth) {
  log_depth <- round(log_depth, 9)
  level <- rep(1L, length(log_depth))
  is_deeper <- rep(TRUE, length(log_depth))
  repeat {
    is_deeper <- log_depth > min(log_depth[is_deeper]) + log(depth_level_ratio)
    if (sum(is_deeper) < max(min_level_fraction * length(log_depth), 2)) {
      return(level)
    }
    level <- level + is_deeper
  }
}

#' Compute the rank scores of some samples of one cohort, at the lowest depth among them
#'
#' @inheritParams compute_pairwise_scores
#' @param source A list from `build_table_source()` for all the design's samples.
#' @param rows An integer vector.
#' @noRd
compute_common_depth_scores <- function(design, source, rows, threads) {
  reference <- source$eligible
  if (length(rows) < nrow(design$counts)) {
    source <- build_table_source(subset_design(design, rows), source$taxa)
  }
  source["cohort"] <- list(NULL)
  # With a class for each sample, matching the classes' depths gives them all the lowest.
  build_matched_table(source, reference, factor(seq_along(rows)), threads)$scores
}

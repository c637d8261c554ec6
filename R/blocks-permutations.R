#' Draw restricted permutations of the samples, with subjects as the exchangeable units
#'
#' A subject takes the rows of another of similar size, recycled as needed. Their sign is flipped at
#' random; otherwise an effect of time or treatment within subjects would pass to the copies.
#'
#' @param permutation_count The number of permutations.
#' @param n The number of samples.
#' @param groups `NULL`, or an integer vector of subjects numbered from 1.
#' @param log_depth `NULL`, or a numeric vector; units are then permuted within strata of depth.
#' @return An `n` by `permutation_count` integer matrix of rows, negative where the sign changes.
#' @noRd
draw_permutation_indices <- function(permutation_count, n, groups = NULL, log_depth = NULL) {
  subject <- groups %||% seq_len(n)
  sizes <- tabulate(subject)
  unit_count <- length(sizes)
  depth_rank <- if (is.null(log_depth)) 0 else rank(rowsum(log_depth, subject)) / (unit_count + 1)
  quantile <- rank(sizes + depth_rank, ties.method = "max") / unit_count
  stratum <- ceiling(quantile * min(10, max(1, unit_count %/% 25)))
  params <- list(
    members = order(stratum), stratum = as.integer(sort(stratum)), count = permutation_count,
    seed = draw_seeds(1)
  )
  source_unit <- .Call(C_permute_within_strata, params, NULL)
  if (unit_count == n) {
    return(source_unit)
  }
  source_unit <- source_unit[subject, , drop = FALSE]
  by_subject <- order(subject)
  visit <- (sequence(sizes) - 1L)[order(by_subject)]
  rows <- by_subject[c(0L, cumsum(sizes))[source_unit] + visit %% sizes[source_unit] + 1L]
  signs <- matrix(sample(c(-1L, 1L), unit_count * permutation_count, replace = TRUE), unit_count)
  rows * signs[subject, , drop = FALSE]
}

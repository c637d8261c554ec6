# Units are permuted among about this many that have the same predicted direction.
units_per_permutation_stratum <- 10

#' Random rearrangements of a score design's contrasts, which are null
#'
#' The independent units are permuted, and the sign of every block of the other strata is flipped.
#'
#' @inheritParams score_features
#' @param count An integer: the number of rearrangements.
#' @param keys A numeric vector for the whitened rows, in whose order they take the random numbers.
#' @inheritParams taxon_tests
#' @return A list with a matrix for each contrast, whitened rows by rearrangements. Each column is
#'   orthogonal to the basis, and has the norm of the contrast.
#' @noRd
permute_contrasts <- function(design, count, keys = seq_len(nrow(design$contrasts)), threads = 1L) {
  draw_uniforms <- function(keys) {
    uniforms <- stats::runif(length(keys) * count, 0, 1 / 2)
    dim(uniforms) <- c(length(keys), count)
    if (is.unsorted(keys)) uniforms[rank(keys, ties.method = "first"), , drop = FALSE] else uniforms
  }
  units <- design$strata[[length(design$strata)]]
  group <- stratify_by_prediction(design$fitted[units$rows, , drop = FALSE] / units$scale)
  strata <- Map(function(stratum, packed) {
    c(packed, list(draws = if (is.null(stratum$block)) {
      group + draw_uniforms(keys[stratum$rows])
    } else {
      draw_uniforms(rowsum(keys[stratum$rows], stratum$block)) - 1 / 4
    }))
  }, design$strata, pack_score_strata(design$strata))
  params <- list(strata = strata, count = count, targets = order(group, keys[units$rows]) - 1L)
  run_batch(C_permute_contrasts, c(params, design[c("basis", "contrasts")]), threads)
}

#' Strata of rows whose predicted directions are alike
#'
#' A direction's variance changes with its prediction, so only such rows are exchangeable.
#'
#' @param predicted A numeric matrix with a column for each direction.
#' @noRd
stratify_by_prediction <- function(predicted) {
  centred <- predicted - repeat_by_column(colMeans(predicted), nrow(predicted))
  position <- rank(round(centred %*% svd(centred, nu = 0, nv = 1)$v, 9)) / nrow(predicted)
  ceiling(position * max(nrow(predicted) %/% units_per_permutation_stratum, 1))
}

#' A comparison whose units' sizes are not associated with its term
#'
#' The mean of a unit with few samples has another distribution than that of a unit with many, so
#' the two cannot be permuted. Sizes are matched as depths are, by omitting samples of the larger
#' units. The choice does not depend on the seed or on the order of the samples.
#'
#' @inheritParams build_comparison_basis
#' @noRd
match_unit_sizes <- function(comparison) {
  unit <- get_unit_indices(comparison)
  if (!anyDuplicated(unit) || any(apply(comparison$tested, 2, varies_within, unit))) {
    return(comparison)
  }
  size <- tabulate(unit)
  first <- match(seq_along(size), unit)
  basis <- rowsum(build_comparison_basis(comparison), unit) / size
  contrast <- qr.resid(qr(basis), comparison$tested[first, , drop = FALSE])
  retained <- pmax(round(size * compute_matching_rates(log(size), contrast)), 1)
  uniforms <- comparison$counts
  uniforms@x <- run_pass(C_hash_uniforms, pack_sparse(uniforms))
  position <- stats::ave(round(sum_rows(uniforms) %% 1, 8), unit, FUN = rank)
  subset_comparison(comparison, which(position < retained[unit] + 1))
}

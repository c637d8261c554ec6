# Random intercepts of nested units correlate the samples. Whitening by generalised least squares
# gives one stratum of rows for each level: the samples' deviations from their innermost unit's
# mean, those means' deviations from the next unit's, and last the means of the outermost units.

# Above this correlation the units' means would have no weight left.
max_intraclass_correlation <- 0.95

#' The strata of a design, innermost first
#'
#' @param design A list from `read_design()`.
#' @param features `NULL`, or a matrix or dgCMatrix whose columns give the typical correlations.
#' @return A list of lists with each member's `scale`, and in all but the last, its `block` and its
#'   `weight` in that block's mean; and the `rows` of the whitened matrix. The attribute
#'   `correlations` has the correlation within each level of `get_nested_units()`.
#' @noRd
build_strata <- function(design, features = NULL) {
  sample_count <- nrow(design$counts)
  units <- get_nested_units(design)
  correlations <- vapply(units, estimate_intraclass_correlation, 1, features)
  # Samples of one inner unit are at least as alike as those of the unit that contains it.
  variances <- -diff(c(1, rev(cummax(correlations)), 0))
  members <- seq_len(sample_count)
  variance <- rep(variances[1], sample_count)
  strata <- list()
  for (unit in rev(units)) {
    block <- unit[members]
    precision <- drop(rowsum(1 / variance, block))
    strata <- c(strata, list(list(
      block = block, weight = unname(1 / variance / precision[block]), scale = 1 / sqrt(variance)
    )))
    members <- match(seq_along(precision), unit)
    variance <- unname(variances[length(strata) + 1] + 1 / precision)
  }
  strata <- c(strata, list(list(scale = 1 / sqrt(variance))))
  ends <- cumsum(lengths(lapply(strata, `[[`, "scale")))
  strata <- Map(function(stratum, end) {
    c(stratum, list(rows = seq.int(to = end, length.out = length(stratum$scale))))
  }, strata, ends)
  structure(strata, correlations = correlations)
}

#' The median, over features, of the correlation within units by analysis of variance
#'
#' @param unit An integer vector: each sample's unit, from 1.
#' @inheritParams build_strata
#' @noRd
estimate_intraclass_correlation <- function(unit, features) {
  if (is.null(features)) {
    return(0)
  }
  size <- tabulate(unit)
  n <- length(unit)
  sums <- Matrix::sparseMatrix(unit, seq_len(n), x = 1 / sqrt(size[unit])) %*% features
  explained <- Matrix::colSums(sums^2)
  between <- (explained - Matrix::colSums(features)^2 / n) / (length(size) - 1)
  within <- (Matrix::colSums(features^2) - explained) / (n - length(size))
  effective_size <- (n - sum(size^2) / n) / (length(size) - 1)
  correlation <- (between - within) / (between + (effective_size - 1) * within)
  median <- max(stats::median(correlation, na.rm = TRUE), 0, na.rm = TRUE)
  signif(min(median, max_intraclass_correlation), 6)
}

#' Whiten the columns of a matrix
#'
#' @param strata A list from `build_strata()`.
#' @param x A numeric matrix with a row for each sample.
#' @noRd
whiten_strata <- function(strata, x) {
  rows <- NULL
  for (stratum in strata[-length(strata)]) {
    means <- unname(rowsum(x * stratum$weight, stratum$block))
    rows <- rbind(rows, (x - means[stratum$block, , drop = FALSE]) * stratum$scale)
    x <- means
  }
  rbind(rows, x * strata[[length(strata)]]$scale)
}

#' The transpose of `whiten_strata()`: the samples' weights in some sums over whitened rows
#'
#' @inheritParams whiten_strata
#' @param x A numeric matrix with the whitened rows.
#' @noRd
compute_sample_weights <- function(strata, x) {
  weights <- NULL
  for (stratum in rev(strata)) {
    member_weights <- x[stratum$rows, , drop = FALSE] * stratum$scale
    if (!is.null(stratum$block)) {
      block_weights <- weights - unname(rowsum(member_weights, stratum$block))
      member_weights <- member_weights +
        block_weights[stratum$block, , drop = FALSE] * stratum$weight
    }
    weights <- member_weights
  }
  weights
}

#' Strata as the C code reads them
#'
#' @inheritParams whiten_strata
#' @noRd
pack_score_strata <- function(strata) {
  lapply(strata, function(stratum) {
    list(
      scale = stratum$scale, weight = stratum$weight, n_classes = max(stratum$block, 0),
      label = if (!is.null(stratum$block)) stratum$block - 1L
    )
  })
}

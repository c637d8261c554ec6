# What the score test needs of a design. Its null distribution is that of permuting a contrast
# within each block, and of drawing it again, given the covariates, for the independent units. The
# cumulants are Pitman's (1937), and are linear in a feature's power sums.

# A linear fit to a variance overshoots, so no unit gets less than this fraction of the mean.
min_variance_fraction <- 0.1

#' The design of the score test
#'
#' @param directions A numeric matrix, samples by contrasts. Each column is tested on its own.
#' @param basis A numeric matrix of linearly independent columns to adjust for, with the constant.
#' @inheritParams whiten_strata
#' @return A list: the `strata`; the whitened, orthonormal `basis`; the whitened `contrasts`, which
#'   are orthogonal to it, and the `fitted` rest of the directions; each stratum's residual `df`
#'   and `coefficients`; and each contrast's effective `unit_count`.
#' @noRd
build_score_design <- function(directions, basis, strata) {
  basis <- qr.Q(qr(whiten_strata(strata, basis)))
  directions <- whiten_strata(strata, directions)
  contrasts <- residualise_columns(directions, basis)
  leverage <- rowSums(basis^2)
  df <- vapply(strata, function(stratum) {
    max(length(stratum$rows) - max(stratum$block, 0) - sum(leverage[stratum$rows]), 1)
  }, 1)
  coefficients <- Map(function(stratum, df) {
    contrast <- contrasts[stratum$rows, , drop = FALSE]
    # What the whitening leaves of a contrast that does not vary in this stratum is rounding.
    contrast[, colSums(contrast^2) < 1e-12 * colSums(contrasts^2)] <- 0
    c(list(contrast = contrast), if (is.null(stratum$block)) {
      compute_unit_coefficients(contrast, basis[stratum$rows, , drop = FALSE], stratum$scale, df)
    } else {
      compute_block_coefficients(contrast, stratum$block, df)
    })
  }, strata, df)
  design <- list(
    strata = strata, basis = basis, contrasts = contrasts, fitted = directions - contrasts, df = df,
    coefficients = coefficients
  )
  c(design, list(unit_count = count_effective_units(design)))
}

#' One contrast of a score design, as a score design
#'
#' @param design A list from `build_score_design()`.
#' @param index An integer.
#' @noRd
select_contrast <- function(design, index) {
  select <- function(x) {
    if (is.matrix(x)) x[, index, drop = FALSE] else if (is.logical(x)) x else x[index]
  }
  by_contrast <- c("contrasts", "fitted", "unit_count")
  design[by_contrast] <- lapply(design[by_contrast], select)
  design$coefficients <- lapply(design$coefficients, lapply, select)
  design
}

#' The fraction of the information on each contrast that each stratum holds, contrasts by strata
#'
#' @inheritParams select_contrast
#' @noRd
compute_stratum_fractions <- function(design) {
  squares <- do.call(cbind, lapply(design$coefficients, function(x) colSums(x$contrast^2)))
  squares / pmax(rowSums(squares), 1e-300)
}

#' The effective number of independent units that inform each contrast (Satterthwaite 1946)
#'
#' @inheritParams select_contrast
#' @noRd
count_effective_units <- function(design) {
  counts <- do.call(cbind, lapply(design$coefficients, `[[`, "unit_count"))
  1 / rowSums(compute_stratum_fractions(design)^2 / pmax(counts, 1))
}

#' The coefficients of the cumulants of permuting a contrast within blocks
#'
#' @param contrast A numeric matrix: a stratum's rows of the whitened contrasts.
#' @param block An integer vector: each row's block.
#' @param df A number: the stratum's residual degrees of freedom.
#' @return The fields of `ScoreCoefficients` in `src/score/score.h`, and the effective
#'   `unit_count` of blocks that inform each contrast.
#' @noRd
compute_block_coefficients <- function(contrast, block, df) {
  size <- tabulate(block)
  squares <- rowsum(contrast^2, block)
  variance <- squares / pmax(size - 1, 1) * sum(size - 1) / df
  normal_kurtosis <- 3 * (size - 1) / (size + 1)
  fourth <- compute_kurtosis_factor(size) * size / pmax(size - 1, 1)^2 *
    (rowsum(contrast^4, block) - normal_kurtosis * squares^2 / size)
  fourth_squared <- -6 / (size + 1) * variance^2 - fourth * normal_kurtosis / size
  list(
    variance = variance,
    third = rowsum(contrast^3, block) * size / pmax((size - 1) * (size - 2), 1),
    fourth = fourth, fourth_squared = fourth_squared, noise = fourth,
    noise_squared = fourth_squared + 2 * variance^2, squared_contrast = NULL,
    fourth_offset = NULL, noise_offset = NULL, are_constant = FALSE,
    unit_count = colSums(squares)^2 / pmax(colSums(squares^2), 1e-300)
  )
}

#' The same for independent units, whose moments are regressed on the covariates
#'
#' @inheritParams compute_block_coefficients
#' @param basis A numeric matrix: the same rows of the whitened basis.
#' @param scale A numeric vector: what whitened each row.
#' @return Those fields too, and the multiples of the squared variance that are to be added to the
#'   fourth cumulant and the noise: `fourth_offset` and `noise_offset`.
#' @noRd
compute_unit_coefficients <- function(contrast, basis, scale, df) {
  n <- nrow(contrast)
  inflation <- 1 / pmax(1 - rowSums(basis^2), 1 / n)
  decomposition <- qr(basis / scale)
  are_constant <- ncol(basis) == 1 && all(scale == scale[1])
  fit_moment <- function(x, power) qr.fitted(decomposition, x / scale^power) * scale^power
  floor_columns <- function(x) pmax(x, repeat_by_column(min_variance_fraction * colMeans(x), n))
  squares <- contrast^2 * inflation
  variance <- floor_columns(fit_moment(squares, 2))
  total <- pmax(colSums(variance), 1e-150)
  ratio <- repeat_by_column(colSums(contrast^2) * n / df / total, n)
  variance <- variance * ratio
  total <- pmax(colSums(variance), 1e-150)
  fourth_moment <- pmax(fit_moment(squares^2, 4) * ratio^2, variance^2)
  normal_kurtosis <- 3 * df / (df + 2)
  fourth <- compute_kurtosis_factor(df + 1) * (fourth_moment - normal_kurtosis * variance^2)
  noise <- fourth_moment - variance^2
  list(
    variance = variance, third = fit_moment(contrast^3 * inflation^3, 3), fourth = fourth,
    noise = noise, fourth_squared = NULL, noise_squared = NULL, squared_contrast = squares * ratio,
    fourth_offset = -6 / (df + 2) - normal_kurtosis * colSums(fourth) / total^2,
    noise_offset = -colSums(noise) / total^2, unit_count = rep(df + 1, ncol(contrast)),
    are_constant = are_constant
  )
}

#' The small-sample factor of the product of two kurtoses; three values have a fixed kurtosis
#'
#' @param size A numeric vector: the numbers of values that are permuted.
#' @noRd
compute_kurtosis_factor <- function(size) {
  ifelse(size >= 4, (size^2 - 1) / ((size - 2) * (size - 3)), 0)
}

# A linear adjustment leaves false signal where both the outcome and a taxon are non-linear in a
# covariate. So continuous covariates enter as linear splines, with knots at these quantiles, in
# this order. All splines together get one column for every `units_per_knot` independent units.
knot_quantiles <- c(3, 5, 1, 7) / 8
units_per_knot <- 5

#' An orthonormal basis of what tests adjust for, the constant first
#'
#' @param covariates A numeric matrix with a row for each sample, and perhaps no column.
#' @param unit_count A number for each covariate, or one for all: the independent units in it.
#' @param linear `NULL`, or a numeric matrix of columns to adjust for just as they are.
#' @param tested `NULL`, or a numeric matrix. The covariates whose splines explain most of it get
#'   their knots first, since only those can confound it.
#' @noRd
build_adjustment_basis <- function(covariates, unit_count = nrow(covariates), linear = NULL,
                                   tested = NULL) {
  n <- nrow(covariates)
  columns <- cbind(covariates, linear)
  columns <- cbind(1, columns - repeat_by_column(colMeans(columns), n))
  continuous <- which(apply(covariates, 2, function(x) length(unique(x)) > 2))
  hinges <- lapply(continuous, function(k) {
    knots <- stats::quantile(covariates[, k], knot_quantiles, names = FALSE)
    pmax(outer(covariates[, k], knots, `-`), 0)
  })
  priority <- rep(seq_along(knot_quantiles), length(hinges))
  if (!is.null(tested) && length(hinges) > 1) {
    decomposition <- qr(columns)
    explained <- vapply(hinges, function(x) {
      sum(qr.fitted(qr(qr.resid(decomposition, x)), qr.resid(decomposition, tested))^2)
    }, 1)
    priority <- rep(-signif(explained, 8), each = length(knot_quantiles))
  }
  cost <- units_per_knot / rep_len(unit_count, ncol(covariates))[continuous]
  is_retained <- cumsum(rep(cost, each = length(knot_quantiles))[order(priority)]) <= 1 + 1e-9
  hinges <- matrix(as.double(unlist(hinges)), n)[, order(priority)[is_retained], drop = FALSE]
  basis <- build_orthonormal_basis(cbind(columns, hinges))
  if (n - ncol(basis) < 2) {
    stop_zipgm("too_few_samples", c(
      "{n} samples or subjects are too few to adjust for {ncol(basis) - 1} term{?s}.",
      i = "Use fewer {.arg covariates}, or {.code depth = \"ignore\"}."
    ))
  }
  basis
}

#' An orthonormal basis of the span of some columns
#'
#' @param x A numeric matrix.
#' @noRd
build_orthonormal_basis <- function(x) {
  decomposition <- qr(x)
  qr.Q(decomposition)[, seq_len(decomposition$rank), drop = FALSE]
}

#' Residuals of columns on an orthonormal basis; exactly 0 for a column that it explains
#'
#' @param x,basis Numeric matrices with the same rows.
#' @noRd
residualise_columns <- function(x, basis) {
  explained <- crossprod(basis, x)
  residuals <- x - basis %*% explained
  residuals[, colSums(residuals^2) <= 1e-12 * colSums(explained^2)] <- 0
  residuals
}

#' What the user asked to adjust for: the covariates, then the cohorts
#'
#' @param design A list from `read_design()` or `read_new_design()`.
#' @noRd
get_design_covariates <- function(design) {
  cbind(design$covariates, if (!is.null(design$cohort)) build_class_indicators(design$cohort))
}

#' The same, and then log depth
#'
#' @inheritParams get_design_covariates
#' @noRd
get_adjustment_columns <- function(design) {
  cbind(get_design_covariates(design), `(log depth)` = design$log_depth)
}

#' Subset the samples of a design
#'
#' @param design A list from `read_design()`.
#' @param rows An index of its samples.
#' @noRd
subset_design <- function(design, rows) {
  counts <- design$counts
  design$counts <-
    if (is.logical(rows)) subset_sparse(counts, rows) else counts[rows, , drop = FALSE]
  design$covariates <- design$covariates[rows, , drop = FALSE]
  design$inputs <- if (!is.null(design$inputs)) lapply(design$inputs, `[`, rows)
  vectors <- c("rows", "y", "groups", "cohort", "source", "folds", "log_depth", "load")
  design[vectors] <- lapply(vectors, function(name) design[[name]][rows])
  design$measurement$unit <- design$measurement$unit[rows]
  design$inner_groups <- lapply(design$inner_groups, `[`, rows)
  design$fitted_table <- NULL
  design
}

#' Split a design into its `training` and `held_out` samples
#'
#' The measurement type, and a covariate's parameters such as a spline's knots or an imputed mean,
#' are estimated again from the training samples alone.
#'
#' @inheritParams subset_design
#' @param is_held_out A logical vector: which samples are held out.
#' @noRd
split_design <- function(design, is_held_out) {
  if (!is.null(design$inputs)) {
    samples <- rownames(design$counts)
    template <- design$template$covariates
    template$variables <- lapply(template$variables, function(variable) {
      is_training <- !is_held_out & has_inputs(variable, design$inputs, samples)
      # A variable that no training sample recorded is constant in training, and has no effect.
      if (any(is_training)) {
        training <- lapply(design$inputs, `[`, is_training)
        variable$fitted <- evaluate_node(variable$expression, training, variable$label)$node
      }
      variable
    })
    covariates <- build_covariate_matrix(template, design$inputs, samples)
    if (!is.null(template$imputed)) {
      template$imputed <- compute_recorded_means(covariates[!is_held_out, , drop = FALSE])
    }
    design$template$covariates <- template
    design$covariates <- impute_columns(covariates, template$imputed)
  }
  list(
    training = reread_measurement(subset_design(design, !is_held_out)),
    held_out = subset_design(design, is_held_out)
  )
}

#' Estimate a design's measurement type again, from its current samples
#'
#' @inheritParams subset_design
#' @noRd
reread_measurement <- function(design) {
  depth <- design$template$depth
  # A count family fixes the type, and a table of ones cannot show it.
  if (has_abundances(design) && !design$template$requires_integers) {
    log_depth <- if (depth$source == "stated") design$log_depth else depth$constant
    measurement <- read_measurement(design$counts, if (!is.null(log_depth)) exp(log_depth))
    design$measurement <- if (measurement$type == "values") design$measurement else measurement
  }
  design
}

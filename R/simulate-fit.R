#' @rdname simulate.zipgm_model
#' @inheritParams coef.zipgm
#' @export
simulate.zipgm <- function(object, nsim = NULL, seed = NULL, ..., lambda_taxa = NULL,
                           lambda_edges = NULL) {
  model <- extract_model(object, lambda_taxa = lambda_taxa, lambda_edges = lambda_edges)
  simulate(model, nsim, seed, ...)
}

#' The model at one grid point of a fit
#'
#' @param fit A `zipgm` object.
#' @param ... The grid point, as for `coef()`.
#' @noRd
extract_model <- function(fit, ...) {
  fit <- migrate_format(fit)
  parameters <- stats::coef(fit, ...)
  settings <- fit$settings
  features <- fit$features
  columns <- names(parameters$eta0)
  components <- attr(parameters, "parts")
  covariate_terms <- attr(parameters, "covariates")
  constants <- numeric(length(columns))
  constants[features$columns] <- ifelse(
    features$has_abundance | !settings$zero_inflated, NA, features$shift
  )
  is_always_present <- components[, "abundance"] & !components[, "presence"]
  parameters$xi0[is_always_present & settings$zero_inflated] <- Inf

  reference <- if (settings$family == "fpoisson") features$transform$reference
  rows <- setdiff(seq_along(columns), reference)
  parameters[c("eta_slopes", "xi_slopes")] <- covariate_terms[c("eta", "xi")]
  parameters <- lapply(parameters, function(x) {
    if (is.null(dim(x))) x[rows] else x[rows, if (isS4(x)) rows else seq_len(ncol(x)), drop = FALSE]
  })
  model <- new_model(
    settings$family, settings$zero_inflated, parameters, features$transform$truncation,
    reference = if (!is.null(reference)) columns[reference], constants = constants[rows]
  )
  counts <- fit$design$counts
  model$training <- list(
    columns = columns, template = fit$design$template, outcome = fit$outcome, y = fit$design$y,
    model_covariates = unname(fit$model_covariates), centre = covariate_terms$centre,
    totals = if (!is.null(reference)) {
      unname(Matrix::rowSums(counts[, c(features$columns, reference)]))
    },
    offset = if (!is.null(covariate_terms$offset)) {
      cbind(covariate_terms$offset_intercept, covariate_terms$offset) * components[, 1]
    }
  )
  model
}

#' The inputs of `build_sample_settings()` for a fitted model, from values coded as in training
#'
#' If all are `NULL`, they are the training samples'. Otherwise each `NULL` one is at its mean.
#'
#' @param model A `zipgm_model` from `extract_model()`.
#' @inheritParams build_sample_settings
#' @noRd
read_fitted_inputs <- function(model, n, y, covariates, depth) {
  training <- model$training
  fixed_length <- model$family == "fpoisson"
  if (is.null(y) && is.null(covariates) && is.null(depth)) {
    rows <- rep_len(
      seq_len(nrow(training$model_covariates)), n %||% nrow(training$model_covariates)
    )
    return(list(
      y = evaluate_training_basis(training, training$y[rows]),
      covariates = sweep(training$model_covariates[rows, , drop = FALSE], 2, training$centre),
      depth = read_library_sizes(training$totals[rows], fixed_length)
    ))
  }
  is_depth <- names(training$centre) %in% "(log depth)"
  adjusts_depth <- any(is_depth)
  if (fixed_length) {
    depth <- depth %||% round(stats::median(training$totals))
  }
  totals <- read_library_sizes(depth, fixed_length || adjusts_depth && !is.null(depth))
  inputs <- list(covariates = t(training$centre[!is_depth]), depth = t(training$centre[is_depth]))
  if (!is.null(covariates)) {
    placeholder <- microbiome_data(matrix(1, NROW(covariates), 1), taxa_are_rows = FALSE)
    supplied <- read_new_covariates(training$template$covariates, placeholder, covariates)
    # Cohorts follow the user's covariates, and stay at their mean.
    inputs$covariates <- inputs$covariates[rep(1, nrow(supplied)), , drop = FALSE]
    inputs$covariates[, seq_len(ncol(supplied))] <- supplied
  }
  if (adjusts_depth && !is.null(depth)) {
    inputs$depth <- log(pmax(totals, 1))
  }
  list(
    y = evaluate_training_basis(training, y),
    covariates = sweep(do.call(cbind, recycle_rows(inputs)), 2, training$centre),
    depth = if (fixed_length) totals else matrix(0)
  )
}

#' f(y) by the basis that a fit estimated; zero without `y`
#'
#' @param training A fitted model's `training`.
#' @param y `NULL` or a vector of outcomes.
#' @noRd
evaluate_training_basis <- function(training, y) {
  if (is.null(y)) {
    return(matrix(0, 1, length(training$outcome$names)))
  }
  if (is.null(training$outcome) || !is.atomic(y) || NCOL(y) != 1 && !is_survival(y) ||
    length(y) == 0) {
    stop_zipgm("argument", "{.arg y} must be a vector of outcomes, for a fit that had an outcome.")
  }
  y <- read_new_outcome(training$template, y, seq_along(y))
  evaluate_outcome_basis(training$outcome, y)
}

#' The presence offsets of a zero-inflated count fit: the change in Z+ due to the covariates
#'
#' @inheritParams read_fitted_inputs
#' @param covariates A matrix of centred covariates, with a column for each setting.
#' @noRd
compute_presence_offsets <- function(model, covariates) {
  offset <- model$training$offset
  if (is.null(offset)) {
    return(0)
  }
  compute_log_poisson_partition(offset %*% rbind(1, covariates), model$truncation) -
    compute_log_poisson_partition(offset[, 1], model$truncation)
}

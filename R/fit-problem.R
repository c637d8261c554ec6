# Both ridges multiply half the squared whitened coefficient, in units of the score's curvature
# under independence.
covariate_ridge <- 1e-4
refit_ridge <- 1e-3

#' The solver's inputs for each of several training sets
#'
#' @param designs A list of lists from `read_design()` or `subset_design()`.
#' @param settings A list from `read_fit_settings()`.
#' @return A list of problems. Each has what C reads, and all that `prepare_training_set()` gives.
#' @noRd
prepare_problems <- function(designs, settings) {
  problems <- lapply(designs, build_solver_table, settings = settings)
  # Each thread allocates one table of residuals in single precision, and perhaps one of offsets.
  entry_count <- as.double(problems[[1]]$n) * length(problems[[1]]$shift)
  check_memory(
    16 * entry_count * min(get_thread_count(settings$threads), 4 * length(problems)), "This fit"
  )
  null_fits <- run_batch(C_fit_null_models, problems, settings$threads, "Fitting independence")
  problems <- Map(c, problems, null_fits)
  lapply(problems, function(problem) {
    problem <- c(problem, compute_penalty_metrics(problem, settings))
    c(problem, compute_combined_effects(problem, settings))
  })
}

#' A training table as C reads it
#'
#' @param design A list from `read_design()`.
#' @inheritParams prepare_problems
#' @noRd
build_solver_table <- function(design, settings) {
  samples <- prepare_training_set(design, settings)
  samples$features$values <- compute_feature_values(samples$features, samples$design$counts)
  design <- samples$design
  features <- samples$features
  if (settings$score == "likelihood") {
    check_limit(
      length(features$columns), "likelihood_taxa", "taxa, whose likelihood needs every pair"
    )
  }
  covariates <- build_model_covariates(design, features)
  covariate_map <- estimate_whitening(covariates)
  c(samples, list(
    start = features$values@p,
    row = features$values@i,
    value = features$values@x,
    shift = features$shift,
    centre = features$centre,
    covariates = apply_whitening(covariate_map, covariates),
    fixed_effects = NULL,
    reference = if (settings$family == "fpoisson") {
      reference <- design$counts[, features$transform$reference]
      cbind(reference, reference + Matrix::rowSums(design$counts[, features$columns, drop = FALSE]))
    },
    kernel = settings$kernel,
    distribution = settings$family,
    truncation = features$transform$truncation %||% Inf,
    zero_inflated = settings$zero_inflated,
    covariate_ridge = covariate_ridge,
    tolerance = settings$tolerance,
    joint_likelihood = settings$score == "likelihood",
    hierarchical = settings$penalty == "hierarchical",
    outcome_weight = if (ncol(samples$basis) > 0) settings$outcome_weight else 0
  ))
}

#' The matrices H and M of the penalty's norms, which are diagonal in whitened units
#'
#' @param problem A list from `build_solver_table()`, with its fit under independence.
#' @inheritParams prepare_problems
#' @noRd
compute_penalty_metrics <- function(problem, settings) {
  scale <- problem$scale
  response <- switch(
    settings$scaling,
    robust = rep(1, length(scale)),
    fisher = compute_model_variances(problem, settings),
    none = scale^2
  )
  # Where presence is modelled it carries the mean of the non-zero values too.
  means <- problem$centre + rbind(ifelse(scale[2, ] > 0, 0, problem$shift), 0)
  regressor <- switch(
    settings$scaling,
    robust = response,
    fisher = response + (scale * means)^2,
    # (5.3) counts each pair twice.
    none = 2 * response
  )
  list(response_metric = response, regressor_metric = regressor)
}

#' The variances of the whitened statistics under the maximum-likelihood independence model
#'
#' @inheritParams compute_penalty_metrics
#' @noRd
compute_model_variances <- function(problem, settings) {
  # A model with a free Theta_jj matches the sample variance.
  if (settings$family %in% c("normal", "sqpoisson")) {
    return(rep(1, length(problem$scale)))
  }
  problem$kernel <- get_estimator(
    settings$family,
    settings$zero_inflated,
    "pseudolikelihood"
  )$kernel
  problem$covariates <- numeric()
  run_batch(C_fit_null_models, list(problem))[[1]]$curvature
}

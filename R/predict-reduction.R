#' Estimate the reductions (3.11, 3.12) of several grid points
#'
#' @param problem A list from `prepare_problems()` or `build_elastic_problem()`.
#' @param path Its solved path.
#' @param settings A list from `read_fit_settings()`.
#' @param new `NULL`, or a design with the only other samples that the reducer will meet.
#' @return A list: the `reducer`, plain data for `reduce_samples()`; the `scores` of the training
#'   samples, which have `reducer$width` columns for each point; and the `new_scores`.
#' @noRd
fit_reducer <- function(problem, path, settings, new = NULL) {
  design <- problem$design
  features <- problem$features
  n_basis <- ncol(problem$basis)
  n_components <- if (settings$reduction == "separate") 2 else 1
  reducer <- c(path[c("n_taxa", "taxa", "effects")], list(
    n_basis = n_basis, n_components = n_components, width = n_components * n_basis,
    means = compute_measured_means(design, features),
    depth_scale = build_scoring_scale(problem$depths$scale)
  ))
  compute_scores <- function(entries) {
    compute_raw_scores(reducer, features, entries, design, settings$threads)
  }
  new_depths <- NULL
  if (is.null(problem$depths)) {
    scores <- compute_scores(build_observed_entries(design, features))$scores
  } else {
    depths <- replace(problem$depths, "scale", list(reducer$depth_scale))
    # A fold's grid of depths needs to cover only the samples that it will score.
    new_depths <- if (!is.null(new)) read_sample_depths(depths$scale, new)
    min_log_depth <- if (is.null(new)) -Inf else min(depths$log_depth, new_depths$log_depth)
    grid <- estimate_depth_losses(features, depths, compute_scores, min_log_depth)
    reducer$depth_grid <- grid[c("log_depths", "losses")]
    scores <- grid$scores + interpolate_losses(grid, depths$log_depth)
  }
  reducer$centre <- colMeans(scores)
  covariates <- get_reducer_covariates(reducer, design)
  reducer$covariate_map <- estimate_whitening(covariates)
  covariates <- apply_whitening(reducer$covariate_map, covariates)
  # A new cohort's intercept is unknown, so it stays in the reduction.
  cohorts <-
    if (!is.null(design$cohort)) scale(build_class_indicators(design$cohort), scale = FALSE)
  reducer$coefficients <- estimate_covariate_coefficients(
    cbind(problem$basis, cohorts), covariates, scores
  )
  list(
    reducer = reducer, scores = adjust_scores(reducer, scores, covariates),
    new_scores = if (!is.null(new)) {
      reduce_samples(reducer, features, new, settings$threads, new_depths)
    }
  )
}

#' Subtract from some scores their centre, and their fit on the covariates
#'
#' @inheritParams reduce_samples
#' @param scores,covariates Numeric matrices with a row for each sample; the second is whitened.
#' @noRd
adjust_scores <- function(reducer, scores, covariates) {
  scores - cbind(1, covariates) %*% rbind(reducer$centre, reducer$coefficients)
}

#' What a reduction is regressed on: the user's covariates, and depth if the table has no reads
#'
#' @inheritParams reduce_samples
#' @noRd
get_reducer_covariates <- function(reducer, samples) {
  cbind(samples$covariates, if (is.null(reducer$depth_scale)) samples$log_depth)
}

#' Whitened statistics times B, before any adjustment
#'
#' @inheritParams reduce_samples
#' @param entries A list from `new_entry_table()`.
#' @return A list: the samples' `scores`, and for each of the entries' rates a row of `deficits`,
#'   which is the mean score at the first rate less that at this one.
#' @noRd
compute_raw_scores <- function(reducer, features, entries, samples, threads) {
  entries <- impute_unmeasured_entries(entries, samples, features, reducer$means)
  run_batch(
    C_reduce_table, c(list(entries = entries), features[c("centre", "scale")], reducer), threads
  )
}

#' The adjusted scores of any samples
#'
#' @param reducer A list from `fit_reducer()`.
#' @param features A list from `estimate_feature_constants()`.
#' @param samples A list from `read_design()` or `read_new_design()`.
#' @param threads `NULL` or an integer.
#' @param depths `NULL`, or their `read_sample_depths()` if that has been computed.
#' @noRd
reduce_samples <- function(reducer, features, samples, threads = 1L, depths = NULL) {
  if (is.null(reducer$depth_scale)) {
    entries <- build_observed_entries(samples, features)
    losses <- 0
  } else {
    depths <- depths %||% read_sample_depths(reducer$depth_scale, samples)
    rate <- compute_target_rates(depths$log_depth, reducer$depth_grid$log_depths[1])
    entries <- build_expected_features(features, depths, rate)
    losses <- interpolate_losses(reducer$depth_grid, depths$log_depth)
  }
  scores <- compute_raw_scores(reducer, features, entries, samples, threads)$scores + losses
  covariates <- apply_whitening(reducer$covariate_map, get_reducer_covariates(reducer, samples))
  scores <- adjust_scores(reducer, scores, covariates)
  scores[samples[["empty"]], ] <- 0
  scores
}

#' The columns of one point, in a matrix with `width` columns for each
#'
#' @param x A matrix.
#' @param point,width Integers.
#' @noRd
get_point_columns <- function(x, point, width) {
  x[, (point - 1) * width + seq_len(width), drop = FALSE]
}

#' A reducer for one of its points
#'
#' @inheritParams reduce_samples
#' @inheritParams get_point_columns
#' @noRd
subset_reducer <- function(reducer, point) {
  selected <- get_point_indices(reducer$n_taxa, point)
  reducer$n_taxa <- length(selected)
  reducer$taxa <- reducer$taxa[selected]
  reducer$effects <- reducer$effects[, selected, drop = FALSE]
  reducer$coefficients <- get_point_columns(reducer$coefficients, point, reducer$width)
  reducer$centre <- c(get_point_columns(t(reducer$centre), point, reducer$width))
  if (!is.null(reducer$depth_grid)) {
    reducer$depth_grid$losses <- get_point_columns(reducer$depth_grid$losses, point, reducer$width)
  }
  reducer
}

#' The reduction of some samples in the axes that users see
#'
#' Each component's axes are uncorrelated with unit variance over the training samples, and ordered
#' by how closely they follow the outcome. A reduction with no taxa is one column of zeros.
#'
#' @param fit A `zipgm` object.
#' @param point A row of its grid.
#' @inheritParams reduce_samples
#' @noRd
compute_reduction <- function(fit, point, samples, threads = 1L) {
  scores <- reduce_samples(subset_reducer(fit$reducer, point), fit$features, samples, threads)
  reduction <- project_on_axes(fit, point, scores)
  rownames(reduction) <- rownames(samples$counts)
  reduction
}

#' @inheritParams compute_reduction
#' @param scores A matrix from `reduce_samples()`, at that point.
#' @noRd
project_on_axes <- function(fit, point, scores) {
  reducer <- subset_reducer(fit$reducer, point)
  training <- reduce_samples(reducer, fit$features, fit$design)
  # The fit may have been centred on thinned samples.
  centre <- colMeans(training)
  training <- training - repeat_by_column(centre, nrow(training))
  scores <- scores - repeat_by_column(centre, nrow(scores))
  f <- evaluate_outcome_basis(fit$outcome, fit$design$y)
  labels <- if (reducer$n_components == 2) c("abundance", "presence") else "R"
  reduction <- do.call(
    cbind,
    lapply(seq_along(labels), function(component) {
      axes <- compute_canonical_axes(
        get_point_columns(training, component, reducer$n_basis), f, fit$basis_map
      )
      colnames(axes) <- paste0(labels[component], seq_len(ncol(axes)), recycle0 = TRUE)
      get_point_columns(scores, component, reducer$n_basis) %*% axes
    })
  )
  if (ncol(reduction) == 0) cbind(R1 = numeric(nrow(scores))) else reduction
}

#' The canonical axes of training scores against f(y)
#'
#' @param scores,f Numeric matrices with a row for each training sample.
#' @param basis_map A list from `estimate_whitening()`.
#' @noRd
compute_canonical_axes <- function(scores, f, basis_map) {
  axes <- estimate_whitening(scores)$map
  if (ncol(axes) == 0) {
    return(axes)
  }
  axes <- axes %*% svd(crossprod(scores %*% axes, apply_whitening(basis_map, f)), nv = 0)$u
  is_negative <- crossprod(scores %*% axes, f[, 1]) < 0
  axes[, is_negative] <- -axes[, is_negative]
  axes
}

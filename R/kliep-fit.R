#' Taxa that differ between two groups, by a density ratio
#'
#' If two groups share their interactions, the ratio of their densities is log-linear in the taxa's
#' statistics, with coefficients `Gamma` and `Psi`. The Kullback-Leibler importance estimation
#' procedure (KLIEP) fits that ratio directly, and so estimates no network. The coefficients of the
#' standardised statistics carry an l1 penalty, which cross-validation picks by held-out AUC.
#'
#' The objective has no minimum once the penalty is so small that no weighting of the first group
#' comes within it of the second group's means. The path ends there.
#'
#' The deeper class is first thinned to the other's depth, and what the `covariates` explain within
#' the classes is taken out of the statistics.
#'
#' @inheritParams zipgm
#' @param y An outcome with two classes, or the name of its column in the sample data.
#' @param family,zero_inflated,transform,min_prevalence These choose the statistics, as in
#'   [zipgm()].
#' @param lambda A vector of penalties. By default `n_lambda` of them fall geometrically, from the
#'   smallest that selects nothing to about where a fold's path ends, or to a hundredth of that.
#' @param n_lambda An integer.
#' @param folds A number of folds, or a fold for each sample.
#' @param groups Values, or a column's name, that mark the samples to keep in one fold.
#' @param threads An integer, or `NULL` for every available core.
#' @return A list of class `zipgm_kliep`. `tidy()` gives the path: each `lambda`, its number of taxa
#'   and its held-out AUC. `plot()` draws it. [coef()], [selected_taxa()], `summary()` and
#'   [predict.zipgm_kliep()] use the chosen penalty, or the nearest to their `lambda`.
#' @references Koplin, E. L. (2023). *Reducción de dimensiones para datos composicionales en alta
#'   dimensión*. Doctoral thesis, Universidad Nacional del Litoral, (4.36).
#' @examples
#' set.seed(1)
#' fit <- kliep(gut_example$counts, gut_example$samples$diagnosis)
#' fit
#' head(selected_taxa(fit))
#' @export
kliep <- function(x, y, family = "normal", zero_inflated = NULL, transform = NULL,
                  min_prevalence = 0.05, lambda = NULL, n_lambda = 30, folds = 5,
                  groups = NULL, samples = NULL, taxonomy = NULL, rank = NULL, taxa_are_rows = NULL,
                  threads = NULL, baseline = NULL, covariates = NULL, depth = NULL,
                  na.action = "na.fail") {
  settings <- read_feature_settings(family, zero_inflated, transform, min_prevalence)
  check_number(n_lambda, min = 1, max = 1000, integer = TRUE)
  local_threads(threads)
  check_used(n_lambda = !missing(n_lambda) && !is.null(lambda), .because = "`lambda` is given")
  design <- read_model_design(
    x, if (!missing(y)) y, settings$family, mget(names(formals())[-2]), folds
  )
  if (nlevels(design$y) != 2) {
    stop_zipgm("outcome", "{.fn kliep} needs an outcome with two classes; see {.fn cv_zipgm}.")
  }
  design <- match_depths(design)
  fold <- make_folds(design, folds)
  splits <- lapply(seq_len(max(fold)), function(k) split_design(design, fold == k))
  full_data <- prepare_kliep_data(design, settings, set_count = max(fold) + 1, tolerance = 1e-7)
  fold_data <- lapply(splits, function(split) prepare_kliep_data(split$training, settings))
  sets <- c(list(full_data), fold_data)
  lambda <- build_kliep_penalties(lambda, n_lambda, full_data, fold_data[[1]])
  params <- list(sets = sets, lambda = lambda)
  paths <- run_batch(C_solve_kliep_path, params, threads, "Fitting", length(sets) * length(lambda))
  paths <- Map(normalise_density_ratios, sets, paths, length(lambda))
  fit <- paths[[1]]
  if (length(fit$intercept) == 0) {
    stop_zipgm("no_minimum", "The objective has no minimum at any {.arg lambda}; use larger ones.")
  }
  held_out <- matrix(NA_real_, length(fold), length(fit$intercept))
  for (k in seq_along(fold_data)) {
    solved <- seq_len(min(ncol(held_out), length(paths[[k + 1]]$intercept)))
    held_out[fold == k, solved] <- compute_log_density_ratios(
      paths[[k + 1]], splits[[k]]$held_out, solved
    )
  }
  path <- build_kliep_path_table(fit, lambda, held_out, design$y, fold)
  structure(
    c(fit, settings[c("family", "zero_inflated")], list(
      path = path, chosen = c(which.max(path$auc), 1L)[1], unsolved = lambda[-seq_len(nrow(path))],
      held_out = held_out, y = design$y, taxonomy = design$taxonomy,
      template = replace(design$template, "depth", list(list(source = "none"))),
      notes = c(describe_design(design), design$notes), format_version = format_version
    )),
    class = "zipgm_kliep"
  )
}

#' One training set: its features, and the controls' statistics minus the cases' means
#'
#' @param design A list from `read_design()`.
#' @param settings A list from `read_feature_settings()`.
#' @param set_count An integer: the number of such sets that are in memory at once.
#' @param tolerance A number: the largest violation of the KKT conditions. The default serves for
#'   tuning.
#' @noRd
prepare_kliep_data <- function(design, settings, set_count = 1, tolerance = 1e-3) {
  case <- as.integer(design$y) == 2
  if (all(case) || !any(case)) {
    stop_zipgm(
      "folds", "One of the {.arg folds} contains all samples of a class, so it cannot be left out."
    )
  }
  features <- estimate_taxon_features(design, settings)
  check_memory(16 * prod(dim(features$values)) * (set_count + 3), "This fit")
  statistics <- compute_whitened_statistics(features)
  covariate_map <- estimate_whitening(design$covariates)
  covariates <- apply_whitening(covariate_map, design$covariates)
  coefficients <- estimate_covariate_coefficients(cbind(case - mean(case)), covariates, statistics)
  statistics <- if (ncol(covariates) > 0) statistics - covariates %*% coefficients else statistics
  case_means <- colMeans(statistics[case, , drop = FALSE])
  features$values <- NULL
  list(
    features = features, case_means = case_means, tolerance = tolerance,
    covariate_map = covariate_map, covariate_coefficients = coefficients,
    controls = statistics[!case, , drop = FALSE] - repeat_by_column(case_means, sum(!case))
  )
}

#' The penalties of a path, in decreasing order
#'
#' @inheritParams kliep
#' @param full_data,fold_data Lists from `prepare_kliep_data()`: all samples, and one fold's
#'   training samples.
#' @noRd
build_kliep_penalties <- function(lambda, n_lambda, full_data, fold_data) {
  if (is.null(lambda)) {
    max_lambda <- max(abs(colMeans(full_data$controls)))
    # A path can end at half its first penalty, which would leave a short grid nothing to choose.
    fractions <- 0.01^(1:30 / 30)
    solved <- run_batch(C_solve_kliep_path, list(sets = list(fold_data), lambda = max_lambda *
      fractions))[[1]]$solved
    return(max_lambda * fractions[max(solved, 1)]^seq(0, 1, length.out = n_lambda))
  }
  if (!is.numeric(lambda) || !length(lambda) %in% 1:1000 || !all(is.finite(lambda) & lambda >= 0)) {
    stop_zipgm("argument", "{.arg lambda} must be 1 to 1,000 finite numbers, none negative.")
  }
  sort(unique(as.double(lambda)), decreasing = TRUE)
}

#' The solved density ratios, each scaled to average 1 over the controls
#'
#' @param set A list from `prepare_kliep_data()`.
#' @param path A list: the solver's result for it.
#' @param n_lambda The number of penalties that it was given.
#' @noRd
normalise_density_ratios <- function(set, path, n_lambda) {
  coefficients <- matrix(path$coefficients, ncol = n_lambda)[, seq_len(path$solved), drop = FALSE]
  scores <- set$controls %*% coefficients
  log_means <- vapply(seq_len(ncol(scores)), function(k) {
    max_score <- max(scores[, k])
    max_score + log(mean(exp(scores[, k] - max_score)))
  }, 1)
  list(
    features = set$features, coefficients = coefficients,
    intercept = -c(set$case_means %*% coefficients) - log_means,
    covariate_map = set$covariate_map,
    covariate_coefficients = set$covariate_coefficients %*% coefficients
  )
}

#' Log density ratios of samples, with a column for each point of the path
#'
#' @param fit A list from `normalise_density_ratios()`.
#' @param samples A list from `read_design()` or `read_new_design()`.
#' @param points An integer vector.
#' @noRd
compute_log_density_ratios <- function(fit, samples, points) {
  values <- compute_feature_values(fit$features, samples$counts)
  present <- values
  present@x[] <- 1
  coefficients <- fit$coefficients[, points, drop = FALSE] * c(fit$features$scale)
  intercepts <- fit$intercept[points] - c(c(fit$features$centre) %*% coefficients)
  abundance <- values %*% coefficients[c(TRUE, FALSE), , drop = FALSE]
  presence <- present %*% coefficients[c(FALSE, TRUE), , drop = FALSE]
  as.matrix(abundance + presence) + rep(intercepts, each = nrow(values)) -
    apply_whitening(fit$covariate_map, samples$covariates) %*%
      fit$covariate_coefficients[, points, drop = FALSE]
}

#' Each solved penalty with its number of taxa and held-out AUC
#'
#' @inheritParams compute_log_density_ratios
#' @param lambda A numeric vector.
#' @param held_out A matrix of log ratios, samples by penalties; `NA` where a fold had no minimum.
#' @param y,fold Vectors with a value for each sample.
#' @noRd
build_kliep_path_table <- function(fit, lambda, held_out, y, fold) {
  case <- as.integer(y) == 2
  # Folds are scored apart where each has both classes, since their ratios differ in level.
  scored <- if (all(table(fold, case) > 0)) split(seq_along(fold), fold) else list(seq_along(fold))
  scores <- vapply(scored, function(rows) {
    compute_auc(held_out[rows, , drop = FALSE], case[rows])
  }, numeric(ncol(held_out)))
  scores <- matrix(replace(scores, is.nan(scores), NA), ncol(held_out))
  selected <- rowsum(abs(fit$coefficients), rep(fit$features$columns, each = 2)) > 0
  data.frame(
    lambda = lambda[seq_len(ncol(held_out))], n_taxa = as.integer(colSums(selected)),
    auc = rowMeans(scores), std_error = apply(scores, 1, stats::sd) / sqrt(ncol(scores))
  )
}

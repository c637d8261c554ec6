#' Fit a plan's training sets and final design in one batch, and choose among the grid's points
#'
#' @param plan A list from `build_fold_plan()` or `build_validation_plan()`.
#' @param settings A list from `read_fit_settings()`.
#' @param tuning A list from `read_tuning_call()`.
#' @noRd
tune_model <- function(plan, settings, tuning) {
  local_threads(settings$threads)
  settings$threads <- get_thread_count(settings$threads)
  separate_final <- !identical(plan$final$rows, plan$training[[1]]$rows)
  designs <- c(if (separate_final) list(plan$final), plan$training)
  solved <-
    (if (settings$average) solve_ensembles else solve_graphical_models)(designs, settings, tuning)
  in_folds <- separate_final + seq_along(plan$training)
  folds <- Map(
    reduce_fold, solved$problems[in_folds], solved$paths[in_folds], plan$held_out, list(settings)
  )
  truth <- collect_held_out_outcomes(plan)
  path <- solved$paths[[1]]
  scored <- score_folds(folds, truth, settings, tuning)
  grid <- add_solver_results(solved$grid, path, solved$paths[in_folds])
  grid[c("score", "se")] <- scored$score[c("mean", "se")]
  grid$eligible <- grid$converged & path$n_taxa <= (tuning$max_taxa %||% Inf)
  choice <- choose_grid_points(grid, scored$links, truth, tuning)
  chosen <- point <- which.max(choice$weight)
  calibration <- scored$calibration
  if (settings$average) {
    folds <- lapply(folds, average_fold, choice$weight)
    scored <- score_folds(folds, truth, settings, tuning)
    path <- append_average_point(path, choice$weight)
    grid <- append_average_row(grid, choice$weight, path, scored$score)
    calibration <- list(
      temperature = c(calibration$temperature, scored$calibration$temperature),
      link_shift = cbind(calibration$link_shift, scored$calibration$link_shift)
    )
    chosen <- nrow(grid)
    point <- 1
  }
  fit <- new_fit(plan$final, settings, solved$problems[[1]], grid, path)
  fit[c("chosen", names(calibration))] <- c(list(chosen), calibration)
  fit$tuning <- c(tuning, list(
    fold = plan$fold, pooled = plan$pooled,
    honest = compute_score_interval(
      tuning$measure, grid$score[chosen] - choice$optimism, choice$resampled
    ),
    baseline_score = score_by_fold(tuning$measure, scored$baseline, truth$y, truth$fold)$mean,
    held_out = c(truth, list(
      links = scored$links[, , point, drop = FALSE],
      scores = do.call(rbind, lapply(folds, rotate_held_out_scores, point, solved$problems[[1]]))
    ))
  ))
  structure(fit, class = c("cv_zipgm", "zipgm"))
}

#' The `problems`, `grid` and `paths` of an averaged fit
#'
#' @param designs A list of designs, the final one first.
#' @inheritParams tune_model
#' @noRd
solve_ensembles <- function(designs, settings, tuning) {
  check_memory(estimate_ensemble_bytes(designs, settings), "This fit")
  problems <- lapply(designs, build_elastic_problem, settings)
  grid <- build_elastic_grid(problems[[1]], settings, tuning$max_taxa)
  list(problems = problems, grid = grid, paths = solve_elastic_paths(problems, grid, settings))
}

#' The bytes that an averaged fit needs; inst/bench/memory-estimates.R checks the factors
#'
#' @inheritParams solve_ensembles
#' @noRd
estimate_ensemble_bytes <- function(designs, settings) {
  counts <- designs[[1]]$counts
  entry_count <- sum(vapply(designs, function(design) as.double(length(design$counts@x)), 1))
  columns <- (length(ensemble_penalty_fractions) + 2) * max(
    nlevels(designs[[1]]$y) - 1, settings$basis
  )
  # Each fold keeps its counts, reads and columns, and its scores and coefficients at every point.
  fold_bytes <- 8 * columns * (nrow(counts) + 4 * ncol(counts))
  35 * entry_count + (length(designs) + 8) * fold_bytes +
    12 * bootstrap_resample_count * nrow(counts)
}

#' One fold's scores at every point: those of its `training` samples, and of the `new` ones
#'
#' It also has the `baseline` links of the new samples, from the covariates alone.
#'
#' @param problem,path The fold's problem, and its solved path.
#' @param new A design: the fold's held-out samples.
#' @inheritParams tune_model
#' @noRd
reduce_fold <- function(problem, path, new, settings) {
  fitted <- fit_reducer(problem, path, settings, new)
  baseline <- fit_predictor(problem, fitted$scores[, 0, drop = FALSE], 1, settings)
  list(
    problem = problem, path = path, samples = new, reducer = fitted$reducer,
    points = length(path$n_taxa), training = fitted$scores, new = fitted$new_scores,
    baseline = evaluate_predictor(baseline, new$covariates, fitted$new_scores)
  )
}

#' A fold with the average as its one point; scores are linear in the coefficients
#'
#' @param fold A list from `reduce_fold()`.
#' @inheritParams compute_averaging_factors
#' @noRd
average_fold <- function(fold, weight) {
  factors <- compute_averaging_factors(fold$path, weight)
  fold[c("training", "new")] <- lapply(fold[c("training", "new")], function(scores) {
    matrix(matrix(scores, ncol = fold$points) %*% factors, nrow(scores))
  })
  replace(fold, "points", 1)
}

#' Predict each fold's held-out samples at every point, calibrate the links and score them
#'
#' @param folds A list of lists from `reduce_fold()`.
#' @param truth A list from `collect_held_out_outcomes()`.
#' @inheritParams tune_model
#' @noRd
score_folds <- function(folds, truth, settings, tuning) {
  held_out <- bind_links(lapply(folds, function(fold) {
    predictor <- fit_predictor(fold$problem, fold$training, fold$points, settings)
    links <- evaluate_predictor(predictor, fold$samples$covariates, fold$new, settings$threads)
    list(links = links, baseline = fold$baseline)
  }))
  calibration <- if (tuning$calibrate) {
    get_outcome_type(truth$y)$calibrate(held_out, truth$y, settings$threads)
  } else {
    list(temperature = rep(1, folds[[1]]$points))
  }
  links <- apply_calibration(held_out, calibration)
  list(
    links = links, baseline = held_out$baseline, calibration = calibration,
    score = score_by_fold(tuning$measure, links, truth$y, truth$fold)
  )
}

#' A grid with each point's `weight`, and a last row for the average, which has no `lambda_taxa`
#'
#' @inheritParams choose_grid_points
#' @inheritParams compute_averaging_factors
#' @param score A list from `score_by_fold()`.
#' @noRd
append_average_row <- function(grid, weight, path, score) {
  grid <- lapply(c(grid[names(grid) != "prior"], list(weight = weight)), c, NA)
  last <- length(weight) + 1
  average <- list(
    lambda_edges = grid$lambda_edges[1], n_taxa = path$n_taxa[last], converged = TRUE,
    status = "converged", eligible = TRUE, score = score$mean, se = score$se, weight = 0
  )
  grid[names(average)] <- Map(replace, grid[names(average)], last, average)
  list2DF(grid)
}

#' A fold's held-out scores at one point, on the final fit's whitened functions of the outcome
#'
#' @inheritParams average_fold
#' @param point An integer.
#' @param final The final fit's problem.
#' @noRd
rotate_held_out_scores <- function(fold, point, final) {
  fold_basis <- evaluate_outcome_basis(final$outcome, final$design$y) %*% fold$problem$basis_map$map
  rotation <- t(qr.coef(qr(final$basis), fold_basis))
  scores <- get_point_columns(fold$new, point, fold$reducer$width)
  if (length(rotation) == 0) {
    return(matrix(0, nrow(scores), ncol(rotation) * fold$reducer$n_components))
  }
  scores %*% kronecker(diag(fold$reducer$n_components), replace(rotation, is.na(rotation), 0))
}

#' Stack the links of several sets of samples
#'
#' @param subsets A list of lists from `predict_point_links()`.
#' @noRd
bind_links <- function(subsets) {
  lapply(c(links = "links", baseline = "baseline"), function(name) {
    stacked <- do.call(rbind, lapply(lapply(subsets, `[[`, name), function(x) matrix(x, nrow(x))))
    array(stacked, c(nrow(stacked), dim(subsets[[1]][[name]])[-1]))
  })
}

#' The outcome, fold, subject and name of the held-out samples of a plan, fold after fold
#'
#' @inheritParams tune_model
#' @noRd
collect_held_out_outcomes <- function(plan) {
  concatenate <- function(read) do.call(c, lapply(plan$held_out, read))
  samples <- concatenate(function(new) rownames(new$counts))
  units <- concatenate(function(new) new$groups %||% new$rows)
  list(
    y = concatenate(function(new) new$y), samples = samples, units = match(units, unique(units)),
    fold_names = plan$fold_names, by_cohort = plan$by_cohort,
    fold = rep(seq_along(plan$held_out), concatenate(function(new) nrow(new$counts)))
  )
}

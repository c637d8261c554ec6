#' How well the outcome is predicted for samples that the model has not seen
#'
#' `assess_zipgm(x, y)` takes a table. It holds out each fold in turn, runs the whole of
#' [cv_zipgm()] on the other samples, and scores its predictions of the fold. This is nested
#' cross-validation. The folds run through [future::plan()], and give the same result on any plan.
#'
#' `assess_zipgm(fit, newdata, y)` takes a finished fit, and scores it on other samples, such as
#' another cohort. Nothing is fitted again. `y` is by default the column that the fit used.
#'
#' With `cohort`, or a joined table, the folds are the cohorts: this is leave-one-cohort-out
#' validation. A model is then also trained on each cohort alone and tested on each other one, which
#' shows between which cohorts the signal transfers.
#'
#' A score is the mean of the folds' scores, each weighted by its number of samples. Its interval
#' comes from resampling the predictions, a subject at a time. It tells how well the score is known
#' for populations like these, and not how it would vary from one cohort to another.
#'
#' @inheritParams cv_zipgm
#' @param x A table, as for [cv_zipgm()]; or a fit.
#' @param ... With a table, further arguments of [cv_zipgm()]. With a fit, the `depth`,
#'   `missing_taxa`, `lambda_taxa`, `lambda_edges` and `threads` of [predict()][predict.zipgm].
#' @param newdata With a fit: a table of other samples, as for [predict()][predict.zipgm].
#' @param folds The folds to score, as in [cv_zipgm()]. Folds that you name, as with
#'   `folds = "study"`, keep their names, and each gets its own score and ROC curve. With a fit, the
#'   subsets of `newdata` to score separately; by default the cohorts of a joined table.
#' @param inner_folds `NULL` or an integer: the `folds` that tune within each training set.
#' @param specificity A number from 0 to 1. Each class's sensitivity is reported at the threshold
#'   that rejects this proportion of the other samples. Of two classes, those are the `baseline`.
#' @return A `zipgm_assessment` object; see [its methods][print.zipgm_assessment]. It has the
#'   `method`, the main `measure`, the `predictions`, each sample's `fold`, the flags `nested` and
#'   `by_cohort` (leave-one-cohort-out), and these data frames:
#' * `scores`: each `measure` that suits the outcome, with its `score`, its standard error `se` over
#'   the folds, the score of the covariates alone (`baseline`), and its 95% interval.
#' * `folds`: each fold's name, its model, its scores and its number of `samples`.
#' * `classes`: each class's `auc` against the rest, its interval, and its `sensitivity`.
#' * `calibration`: the mean `predicted` and `observed` value or proportion, and the `slope` of the
#'   one on the other (on the logit scale, for classes). A slope under 1 means overconfidence.
#' * `selection`: how many `folds` gave each taxon a weight, and its mean `strength`. `weight` is
#'   the mean with signs, positive for the second class or a higher outcome or hazard. With classes,
#'   `higher_in` is the class in which the model expects the taxon to be highest.
#' * `transfer`, with cohorts: the main measure's `score` and interval for each `training` and
#'   `test` cohort, and the number of test `samples`. Where the two are the same, it is the score
#'   that [cv_zipgm()] prints. It is `NA` where a cohort's outcomes allow no model or no score.
#' @seealso `vignette("methods")` for the equations.
#' @examples
#' set.seed(1)
#' gut <- microbiome_data(gut_example$counts, gut_example$samples)
#' assess_zipgm(gut, "diagnosis", groups = "subject", threads = 2)
#'
#' fit <- cv_zipgm(gut[1:140, ], "diagnosis", groups = "subject", threads = 2)
#' assess_zipgm(fit, gut[141:200, ])
#' @export
assess_zipgm <- function(x, y, ..., method = NULL, newdata = NULL, baseline = NULL,
                         covariates = NULL, samples = NULL, rank = NULL, folds = NULL,
                         inner_folds = NULL, groups = NULL, cohort = NULL, max_taxa = NULL,
                         measure = NULL, calibrate = NULL, specificity = 0.9,
                         na.action = "na.fail") {
  check_number(inner_folds, min = 2, integer = TRUE, null = TRUE)
  check_number(specificity, min = 0, max = 1)
  local_threads(list(...)[["threads"]])
  y <- if (!missing(y)) y
  if (inherits(x, "zipgm")) {
    fixed <- list(
      method = method, baseline = baseline, rank = rank, inner_folds = inner_folds,
      max_taxa = max_taxa, calibrate = calibrate
    )
    check_used(
      lengths(fixed) > 0,
      na.action = read_na_action(na.action),
      cohort = !is.null(cohort) && !is.null(folds),
      .because = "A finished fit is scored as it is"
    )
    predictions <- do.call(predict_new_samples, c(
      match_new_data_arguments(y, newdata, list(...)),
      list(
        fit = migrate_format(x), covariates = covariates, samples = samples, groups = groups,
        folds = folds %||% cohort, measure = measure
      )
    ), quote = TRUE)
  } else {
    check_used(newdata = !is.null(newdata), .because = "`x` is a table and not a fit")
    supplied <- list(
      ...,
      baseline = baseline, covariates = covariates, samples = samples, rank = rank, groups = groups,
      cohort = cohort, na.action = na.action
    )
    call <- read_tuning_call(x, y, supplied, folds, max_taxa, measure, calibrate, method)
    predictions <- predict_outer_folds(call, folds, inner_folds)
    predictions$transfer <- assess_transfer(call, inner_folds)
  }
  check_used(
    specificity = !missing(specificity) && !is.factor(predictions$truth$y),
    .because = "The outcome has no classes"
  )
  new_assessment(predictions, specificity)
}

#' The arguments of `assess_zipgm(fit, newdata, y)`, whichever of them were named
#'
#' @inheritParams assess_zipgm
#' @param dots A list.
#' @noRd
match_new_data_arguments <- function(y, newdata, dots) {
  unnamed <- rlang::names2(dots) == ""
  supplied <- c(if (!is.null(y)) list(y), dots[unnamed])
  is_outcome <- vapply(supplied, function(x) is.atomic(x) && is.null(dim(x)) || is_survival(x), NA)
  tables <- c(if (!is.null(newdata)) list(newdata), supplied[!is_outcome])
  if (length(tables) != 1 || sum(is_outcome) > 1) {
    stop_zipgm("argument", c(
      "To score a fit, give one table of other samples: {.code assess_zipgm(fit, newdata, y)}.",
      i = "For nested cross-validation, give the table itself as {.arg x}."
    ))
  }
  c(list(newdata = tables[[1]], y = if (any(is_outcome)) supplied[is_outcome][[1]]), dots[!unnamed])
}

#' Predict each outer fold from a fit that never saw it
#'
#' @param call A list from `read_tuning_call()`.
#' @inheritParams assess_zipgm
#' @return What `new_assessment()` reads.
#' @noRd
predict_outer_folds <- function(call, folds, inner_folds) {
  design <- call$design
  outer <- assign_design_folds(design, folds)
  design["folds"] <- list(NULL)
  results <- map_outer(
    seq_len(max(outer$fold)), assess_fold, "Assessing",
    design = design, fold = outer$fold, inner_folds = inner_folds, settings = call$settings,
    tuning = call$tuning
  )
  inverse_order <- order(order(outer$fold))
  list(
    design = design, method = call$tuning$method, measure = call$tuning$measure, nested = TRUE,
    models = results,
    predicted = lapply(bind_links(results), function(links) links[inverse_order, , , drop = FALSE]),
    truth = c(outer, list(
      y = design$y, units = get_unit_indices(design), samples = rownames(design$counts)
    ))
  )
}

#' Tune on one outer training set and predict its test set
#'
#' @param k The outer fold's number.
#' @param design A list from `read_design()`.
#' @param fold An integer vector: each sample's outer fold.
#' @inheritParams assess_zipgm
#' @inheritParams tune_model
#' @noRd
assess_fold <- function(k, design, fold, inner_folds, settings, tuning) {
  split <- split_design(design, fold == k)
  fit <- tune_model(build_fold_plan(split$training, inner_folds), settings, tuning)
  c(
    predict_point_links(fit, fit$chosen, split$held_out, settings$threads),
    summarise_model(fit, fit$chosen)
  )
}

#' What an assessment stores of a model
#'
#' @inheritParams compute_reduction
#' @return A list: its grid `point`, and each taxon's `strength` and `directions`.
#' @noRd
summarise_model <- function(fit, point) {
  effects <- get_whitened_effects(fit, point)
  directions <- compute_effect_directions(fit, effects)
  all_taxa <- matrix(0, ncol(fit$design$counts), 1 + ncol(directions))
  all_taxa[fit$features$columns, ] <- cbind(compute_effect_norms(fit, effects), directions)
  list(
    point = fit$grid[point, c("lambda_taxa", "lambda_edges", "n_taxa", "n_edges")],
    strength = all_taxa[, 1], directions = all_taxa[, -1, drop = FALSE]
  )
}

#' Predict other samples from a finished fit
#'
#' @inheritParams assess_zipgm
#' @inheritParams predict.zipgm
#' @inheritParams compute_reduction
#' @return What `new_assessment()` reads.
#' @noRd
predict_new_samples <- function(fit, newdata, y, covariates, samples, groups, folds, measure, ...,
                                depth = NULL, missing_taxa = "error", lambda_taxa = NULL,
                                lambda_edges = NULL, threads = NULL) {
  check_no_dots(...)
  local_threads(threads)
  design <- fit$design
  check_has_outcome(design)
  point <- get_grid_index(fit, lambda_taxa, lambda_edges)
  available <- get_outcome_type(design$y)$measures(design$y)
  measure <- check_choice(
    measure %||% fit$tuning$measure %||% available[1], available, arg = "measure"
  )
  new <- read_new_design(design$template, newdata, covariates, depth, samples, missing_taxa, y)
  names <- rownames(new$counts)
  has_column <- function(name) isTRUE(name %in% names(new$data$samples))
  if (is.null(y) && !has_column(design$outcome_name)) {
    stop_zipgm("outcome", "Give the outcome of {.arg newdata} as {.arg y}.")
  }
  y <- new$y %||%
    read_new_outcome(
      design$template, resolve_sample_values(new$data, design$outcome_name, "y"), names
    )
  groups <- groups %||% if (has_column(design$template$groups)) design$template$groups
  if (!is.null(groups)) {
    groups <- read_labels(resolve_group_columns(new$data, groups)[[1]], names, "`groups`")
  }
  fold <- if (!is.null(folds)) {
    read_labels(resolve_sample_values(new$data, folds, "folds"), names, "`folds`")
  } else {
    joined <- if (inherits(newdata, "microbiome_data")) newdata else new
    add_source_cohorts(list(source = joined$source, is_measured = joined$is_measured, y = y))$cohort
  }
  list(
    design = design, method = fit$tuning$method %||% "graphical", measure = measure, nested = FALSE,
    models = list(summarise_model(fit, point)),
    predicted = predict_point_links(fit, point, new, threads),
    truth = list(
      y = y, samples = names, fold = as.integer(fold %||% rep(1, length(names))),
      fold_names = levels(fold),
      units = get_unit_indices(list(y = y, groups = groups))
    ),
    notes = describe_training_overlap(design$counts, new$counts)
  )
}

#' A sentence on the new samples that the fit was trained on; `NULL` for none
#'
#' @param training,new Two dgCMatrix tables with the same taxa.
#' @noRd
describe_training_overlap <- function(training, new) {
  # Two sums of a sample's values tell it from any other, whatever its name.
  compute_keys <- function(counts) {
    sums <- as.matrix(counts %*% cbind(1, sqrt(seq_len(ncol(counts)) + pi)))
    paste(signif(sums[, 1], 12), signif(sums[, 2], 12))
  }
  overlap_count <- sum(compute_keys(new) %in% compute_keys(training) & count_present_taxa(new) > 3)
  if (overlap_count > 0) {
    paste0(
      "The fit was trained on ", overlap_count, " of these ", nrow(new),
      " samples, so the scores are optimistic."
    )
  }
}

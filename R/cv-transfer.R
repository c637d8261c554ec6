#' Train on each cohort alone, and test on each of the others
#'
#' @param call A list from `read_tuning_call()`.
#' @inheritParams assess_zipgm
#' @return The `transfer` table of an assessment; `NULL` unless the design has several cohorts and
#'   no group spans two.
#' @noRd
assess_transfer <- function(call, inner_folds) {
  design <- replace(call$design, "folds", list(NULL))
  if (length(unique(design$cohort)) < 2 || varies_within(design$cohort, get_unit_indices(design))) {
    return(NULL)
  }
  cohorts <- levels(droplevels(design$cohort))
  scores <- map_outer(
    cohorts, score_cohort_model, "Assessing transfer",
    design = design, inner_folds = inner_folds, settings = call$settings, tuning = call$tuning
  )
  data.frame(
    training = rep(cohorts, each = length(cohorts)), test = cohorts, do.call(rbind, scores),
    samples = tabulate(droplevels(design$cohort)), row.names = NULL
  )
}

#' The scores of one cohort's model, with their intervals: a row for each cohort
#'
#' The training cohort gets the cross-validated score. All are `NA` if no model can be tuned on it.
#'
#' @param cohort A string.
#' @inheritParams assess_fold
#' @noRd
score_cohort_model <- function(cohort, design, inner_folds, settings, tuning) {
  cohorts <- levels(droplevels(design$cohort))
  scores <- matrix(
    NA_real_, length(cohorts), 3,
    dimnames = list(cohorts, c("score", "conf_low", "conf_high"))
  )
  split <- split_design(design, design$cohort != cohort)
  fit <- if (cohort %in% find_informative_cohorts(design)) {
    # A cohort may be too small for its folds to have taxa or a defined score.
    return_null <- function(condition) NULL
    tryCatch(
      tune_model(build_fold_plan(split$training, inner_folds), settings, tuning),
      zipgm_error_folds = return_null, zipgm_error_no_taxa = return_null,
      zipgm_error_outcome = return_null
    )
  }
  if (is.null(fit)) {
    return(scores)
  }
  test <- split$held_out
  links <- predict_point_links(fit, fit$chosen, test, settings$threads)$links
  units <- get_unit_indices(test)
  for (index in seq_along(cohorts)) {
    rows <- which(test$cohort == cohorts[index])
    scores[index, ] <- if (length(rows) == 0) {
      fit$tuning$honest
    } else {
      resamples <- draw_bootstrap_weights(match(units[rows], unique(units[rows])))
      weights <- rbind(as.raw(1), resamples)
      values <- score_links(tuning$measure, links[rows, , , drop = FALSE], test$y[rows], weights)
      compute_score_interval(tuning$measure, values[1], values[-1])
    }
  }
  replace(scores, is.nan(scores), NA)
}

# The sentences that describe held-out performance, for printouts and the report.

#' A tuned fit's held-out score, and how it was estimated
#'
#' @param fit A `cv_zipgm` object.
#' @noRd
describe_tuning <- function(fit) {
  tuning <- fit$tuning
  held_out <- tuning$held_out
  fold_names <- join_words(truncate_names(c(character(), held_out$fold_names), 24), 6)
  source <- if (is.null(tuning$fold)) {
    "a validation set"
  } else if (isTRUE(held_out$by_cohort)) {
    paste0("leave-one-cohort-out validation (", fold_names, ")")
  } else if (is.null(held_out$fold_names)) {
    paste(max(tuning$fold), "folds")
  } else {
    paste("leaving out, in turn,", fold_names)
  }
  # A fit of format 1 stored too little to correct its score.
  is_corrected <- !is.null(tuning$honest)
  scores <- as.list(if (is_corrected) tuning$honest else fit$grid[fit$chosen, ])
  scores[c("measure", "baseline")] <- list(tuning$measure, tuning$baseline_score %||% NA)
  c(
    describe_scores(scores, ncol(fit$design$covariates) > 0),
    paste0(
      "That score comes from ", source,
      if (is_corrected) ", and is corrected for tuning." else ". It is biased upwards by tuning.",
      if (get_measure_property(tuning$measure, "uses_ranks")) " Random predictions score 0.5."
    ),
    if (nlevels(held_out$y) > 2) {
      describe_class_aucs(compute_class_scores(held_out$links, held_out), " before that correction")
    },
    if (isTRUE(tuning$pooled)) "The final fit includes the validation samples."
  )
}

#' Held-out scores, a sentence for each
#'
#' @param scores A list or data frame: each `measure`, `score` and `baseline`, and its `conf_low`
#'   and `conf_high` or else its `se`.
#' @param has_covariates A flag.
#' @noRd
describe_scores <- function(scores, has_covariates) {
  measure <- scores$measure
  format_score <- function(x) {
    is_bounded <- get_measure_property(measure, "max") == 1
    ifelse(is_bounded, sprintf("%.3f", x), as.character(signif(x, 3)))
  }
  uncertainty <- if (is.null(scores$conf_low)) {
    ifelse(is.na(scores$se), "", paste0(" (standard error ", signif(scores$se, 2), ")"))
  } else {
    interval <- paste(format_score(scores$conf_low), "to", format_score(scores$conf_high))
    ifelse(is.na(scores$conf_low), "", paste0(" (95% interval ", interval, ")"))
  }
  # A loss has no absolute scale, so it is always compared with the prediction without taxa.
  is_loss <- !get_measure_property(measure, "higher_is_better")
  comparator <- if (has_covariates) "the covariates alone give" else "a constant prediction gives"
  comparison <- ifelse(
    (has_covariates | is_loss) & !is.na(scores$baseline),
    paste0("; ", ifelse(is_loss, "lower is better, and ", ""), comparator, " ",
           format_score(scores$baseline)),
    ""
  )
  label <- get_measure_property(measure)
  ifelse(
    is.na(scores$score), paste0("The ", label, " is undefined for these outcomes."),
    paste0("Held-out ", label, " ", format_score(scores$score), uncertainty, comparison, ".")
  )
}

#' Each class's AUC against the rest
#'
#' @param classes A data frame from `compute_class_scores()`.
#' @param qualifier A string that follows "against the rest".
#' @noRd
describe_class_aucs <- function(classes, qualifier = "") {
  classes <- classes[!is.na(classes$auc), ]
  if (nrow(classes) > 0) {
    aucs <- sprintf("%s %.2f", truncate_names(classes$class, 24), classes$auc)
    paste0("AUC of each class against the rest", qualifier, ": ", join_words(aucs, 12), ".")
  }
}

#' Every sentence of an assessment's printout
#'
#' @param assessment A `zipgm_assessment` object.
#' @noRd
describe_assessment <- function(assessment) {
  scores <- assessment$scores
  scores <- scores[order(scores$measure != assessment$measure), ]
  c(
    describe_assessment_task(assessment),
    describe_scores(scores, assessment$has_covariates),
    describe_fold_weighting(assessment),
    if (NROW(assessment$classes) > 1) describe_class_aucs(assessment$classes),
    describe_class_rates(assessment),
    describe_calibration(assessment),
    describe_transfer(assessment),
    describe_method(assessment$method),
    assessment$notes
  )
}

#' The name of an assessment's validation scheme
#'
#' @inheritParams describe_assessment
#' @noRd
get_validation_name <- function(assessment) {
  if (isFALSE(assessment$nested)) {
    "external validation"
  } else if (isTRUE(assessment$by_cohort)) {
    "leave-one-cohort-out validation"
  } else {
    "nested cross-validation"
  }
}

#' What was predicted, in how many samples, and by which validation scheme
#'
#' @inheritParams describe_assessment
#' @noRd
describe_assessment_task <- function(assessment) {
  y <- assessment$y
  paste0(
    "Prediction of ", format_outcome_label(assessment$outcome_name),
    if (nlevels(y) == 2) paste0(" (", describe_class_direction(levels(y)), ")"),
    " in ", NROW(y), " samples, by ", get_validation_name(assessment)
  )
}

#' How the folds' scores are combined
#'
#' @inheritParams describe_assessment
#' @noRd
describe_fold_weighting <- function(assessment) {
  fold_count <- nrow(assessment$folds)
  if (fold_count == 1) {
    return(NULL)
  }
  unit <- if (isTRUE(assessment$by_cohort)) "cohort" else "fold"
  undefined_count <- sum(is.na(assessment$folds[[assessment$measure]]))
  label <- get_measure_property(assessment$measure)
  c(
    paste0(
      "Each score is the mean over ", fold_count, " ", unit,
      "s, weighted by their numbers of samples",
      if (!isFALSE(assessment$nested)) {
        paste("; no", unit, "took part in tuning or fitting its own model")
      }, "."
    ),
    if (undefined_count == fold_count) {
      paste0("The ", label, " is undefined in each ", unit, ", so it pools all samples.")
    } else if (undefined_count > 0) {
      paste0("The ", label, " excludes ", undefined_count, " of them, whose outcome is constant.")
    }
  )
}

#' The rate of correct classification in each of two classes
#'
#' @inheritParams describe_assessment
#' @noRd
describe_class_rates <- function(assessment) {
  rate <- assessment$classes$sensitivity
  if (length(rate) == 1 && !is.na(rate)) {
    classes <- truncate_names(levels(assessment$y), 40)
    paste0(
      "A threshold that classifies ", format_percent(assessment$specificity), " of the ",
      classes[1], " samples correctly does so for ", format_percent(round(rate, 2)), " of the ",
      classes[2], " samples."
    )
  }
}

#' The calibration of a numeric outcome or of two classes
#'
#' @inheritParams describe_assessment
#' @noRd
describe_calibration <- function(assessment) {
  calibration <- assessment$calibration
  if (NROW(calibration) != 1) {
    return(NULL)
  }
  means <- c(calibration$predicted, calibration$observed)
  subject <- "prediction"
  if (is.factor(assessment$y)) {
    classes <- truncate_names(levels(assessment$y), 40)
    subject <- paste("predicted probability of", classes[2], "rather than", classes[1])
    means <- format_percent(round(means, 2))
  } else {
    means <- vapply(signif(means, 3), format_thousands, "")
  }
  paste0(
    "The mean ", subject, " is ", means[1], ", against ", means[2], " observed.",
    if (!is.na(calibration$slope)) {
      sprintf(" The calibration slope is %.2f; under 1 means overconfident.", calibration$slope)
    }
  )
}

#' The mean score of models that were trained on one cohort
#'
#' @inheritParams describe_assessment
#' @noRd
describe_transfer <- function(assessment) {
  transfer <- assessment$transfer
  scores <- transfer$score[transfer$training != transfer$test & !is.na(transfer$score)]
  if (length(scores) > 0) {
    figures <- signif(c(mean(scores), range(scores)), 3)
    paste0(
      "Trained on one cohort and tested on another, the mean ",
      get_measure_property(assessment$measure), " is ", figures[1], " (range ", figures[2], " to ",
      figures[3], ")."
    )
  }
}

#' A proportion as a percentage
#'
#' @param proportion A numeric vector.
#' @noRd
format_percent <- function(proportion) {
  paste0(signif(100 * proportion, 3), "%")
}

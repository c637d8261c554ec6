#' Predict an outcome from the taxa
#'
#' Gives each taxon's presence and abundance a weight, and sums them into a few scores for each
#' sample: the *reduction*. The outcome is predicted from those scores and your covariates.
#' Cross-validation decides how far to trust the taxa, and tells how well the model predicts.
#'
#' @section The ensemble:
#' In a study of about a hundred samples, which penalty predicts best is mostly noise, and many taxa
#' have small effects. So `method = "ensemble"` averages ten models, from one with a taxon or two to
#' one with them all. It leaves out only those that predict clearly worse than the best. The average
#' is still one reduction, which [selected_taxa()], [coef()][coef.zipgm] and [plot()][plot.zipgm]
#' describe. `max_taxa` asks for a short list instead.
#'
#' Edges play no part in these predictions. They are fitted, given the weights, each time that
#' [coef()][coef.zipgm], [edge_table()], [summary()][print.zipgm] or
#' [simulate()][simulate.zipgm_model] asks for them. With thousands of taxa that takes longer than
#' the fit itself.
#'
#' @section Sequencing depth:
#' Depth is never a predictor. Before any method estimates its weights, the deeper training samples
#' are thinned or censored until depth is not associated with the outcome; see
#' `vignette("methods")`. Among three or more classes, one that is far shallower than the rest,
#' such as blanks, is not matched. See [predict()][predict.zipgm] for new samples.
#'
#' @section The graphical model:
#' With `method = "graphical"`, [zipgm()] is fitted to each matched training fold, and the grid
#' point that predicts best is chosen. Of points that tie, the one with the fewest taxa, then the
#' fewest edges, wins. A point that did not converge is never chosen. Three defaults differ from
#' those of [zipgm()]: `outcome_weight` is 3, `tie` is estimated from the training samples, and
#' `tolerance` is 1e-3. Unless `outcome_weight` is 0, `lambda_edges` is by default the one value at
#' which 0.5 false edges are expected among independent taxa.
#'
#' `method = "koplin"` is that model with the settings of Koplin (2023): `outcome_weight = 0`,
#' `tie = 1`, `penalty = "hierarchical"`, `scaling = "fisher"`, `refit = TRUE` and
#' `calibrate = FALSE`.
#'
#' With `refit = TRUE` and the default `lambda_edges`, each path along `lambda_taxa` ends once it
#' saturates in any training set: when it has more edges than taxa, and under ten non-zero entries
#' of the table for each coefficient of an edge. [tidy()] lists the points before that. If you give
#' `lambda_edges`, every point is fitted.
#'
#' @section The printed score:
#' Filters, scales and predictors are estimated again in each fold. The best of several scores is
#' still too high, so the printed one is corrected for the choice among them, by resampling the
#' held-out predictions (Tsamardinos, Greasidou and Borboudakis 2018). It is kept, with its 95%
#' interval, in `fit$tuning$honest`. [assess_zipgm()] gives a fuller report.
#'
#' @inheritParams zipgm
#' @param y The outcome: the name of a column of the sample data, or a value for each sample.
#'   Factors, text, logicals and 0/1 are classes; other numbers are continuous; and
#'   [survival::Surv()] gives a time to an event.
#' @param ... Arguments of [zipgm()], such as `depth`, `min_prevalence` and `threads`.
#' @param method A string: `"ensemble"`, `"graphical"` or `"koplin"`; see the sections below. An
#'   argument that contradicts it is an error. `NULL` is `"ensemble"`, unless you give
#'   `lambda_taxa`, `lambda_edges`, `outcome_weight` or `tie`, or change the `family`,
#'   `zero_inflated`, `penalty`, `scaling`, `refit` or `solver`. Those select the graphical model,
#'   with a message of class `zipgm_message_method`.
#' @param folds An integer of folds, which are balanced on the outcome and keep `groups` and
#'   cohorts together; or each sample's fold, as values or a column's name. `NULL` leaves out each
#'   `cohort` in turn (leave-one-cohort-out), or else draws five folds. The tables of a joined table
#'   are its cohorts, unless they are among the `covariates`. Cohorts are not kept together if
#'   `groups` span them, or if the outcome varies within only one.
#' @param max_taxa `NULL` or an integer: the most taxa that the model may use.
#' @param measure A string: `"auc"` (the default for two classes), `"deviance"` (for more),
#'   `"accuracy"`, `"mse"` (for a number), `"correlation"`, or `"concordance"` (for survival).
#' @param validation `NULL`, or samples to tune on in place of folds: a logical or integer index of
#'   the samples of `x`, or a list with a new table `x` and, as needed, its `y`, `covariates`,
#'   `depth` and `samples`.
#' @param pool A flag: whether the final fit takes in the validation samples too.
#' @param calibrate A flag: whether to shrink the predictions, by a factor estimated on the held-out
#'   samples, so that they are not overconfident. Each class's logit gets a shift too. `NULL` is
#'   `TRUE`, except with `method = "koplin"`.
#' @return A `cv_zipgm` object, which works wherever a [zipgm()] fit does. Its
#'   `$tuning$method` names the method.
#' @references Koplin, E. L. (2023). *Reducción de dimensiones para datos composicionales en alta
#'   dimensión*. Doctoral thesis, Universidad Nacional del Litoral.
#'
#'   Tsamardinos, I., Greasidou, E. and Borboudakis, G. (2018). Bootstrapping the
#'   out-of-sample predictions for efficient and accurate cross-validation. *Machine Learning* 107,
#'   1895-1922.
#' @examples
#' set.seed(1)
#' fit <- cv_zipgm(gut_example$counts, "diagnosis",
#'   samples = gut_example$samples, groups = "subject", threads = 2
#' )
#' fit
#' head(selected_taxa(fit))
#' plot(fit)
#' @export
cv_zipgm <- function(x, y, ..., method = NULL, baseline = NULL, covariates = NULL, samples = NULL,
                     rank = NULL, folds = NULL, groups = NULL, cohort = NULL, max_taxa = NULL,
                     measure = NULL, validation = NULL, pool = FALSE, calibrate = NULL,
                     na.action = "na.fail") {
  if (!is.null(folds) && !is.null(validation)) {
    stop_zipgm("argument", "Give {.arg folds} or {.arg validation}, not both.")
  }
  local_threads(list(...)[["threads"]])
  check_flag(pool)
  check_used(pool = pool && is.null(validation), .because = "There is no validation set")
  call <- read_tuning_call(
    x,
    if (!missing(y)) y,
    list(
      ...,
      baseline = baseline, covariates = covariates, samples = samples, rank = rank, groups = groups,
      cohort = cohort, na.action = na.action
    ),
    folds,
    max_taxa,
    measure,
    calibrate,
    method
  )
  plan <- if (is.null(validation)) {
    build_fold_plan(call$design, folds)
  } else {
    build_validation_plan(call$design, validation, pool)
  }
  tune_model(plan, call$settings, call$tuning)
}

#' Read a call that tunes
#'
#' @inheritParams read_call
#' @inheritParams cv_zipgm
#' @return A list: `design`, `settings` and `tuning`.
#' @noRd
read_tuning_call <- function(x, y, supplied, folds, max_taxa, measure, calibrate, method = NULL) {
  if (is.null(y)) {
    stop_zipgm(
      "outcome",
      c(
        "Cross-validation needs an outcome, {.arg y}.",
        i = "For a network with no outcome, use {.fn zipgm_network}."
      )
    )
  }
  check_number(max_taxa, min = 0, integer = TRUE, null = TRUE)
  if (!is.null(calibrate)) {
    check_flag(calibrate)
  }
  method <- resolve_method(method, c(supplied, calibrate = calibrate))
  defaults <- list(tie = NULL, outcome_weight = 3, tolerance = 1e-3, calibrate = TRUE)
  defaults[names(method_settings[[method]])] <- method_settings[[method]]
  call <- read_call(x, y, supplied, defaults, folds)
  call$settings[c("average", "matches_depths")] <- list(method == "ensemble", TRUE)
  available <- get_outcome_type(call$design$y)$measures(call$design$y)
  measure <- check_choice(measure %||% available[1], available, arg = "measure")
  c(call, list(tuning = list(
    method = method, measure = measure, max_taxa = max_taxa,
    calibrate = calibrate %||% defaults$calibrate
  )))
}

#' Score some predictions
#'
#' @param predictions A list: the training `design`; the samples' `truth` (`y`, `fold`,
#'   `fold_names`, `units` and `samples`); their `predicted` links; the `models` from
#'   `summarise_model()`; the `method`; the first `measure`; whether the models are `nested` in the
#'   folds; and any `notes`.
#' @inheritParams assess_zipgm
#' @noRd
new_assessment <- function(predictions, specificity) {
  design <- predictions$design
  truth <- predictions$truth
  links <- predictions$predicted$links
  available <- stats::setNames(nm = get_outcome_type(truth$y)$measures(truth$y))
  measured <- lapply(predictions$predicted, function(links) {
    lapply(available, score_by_fold, links = links, y = truth$y, fold = truth$fold)
  })
  get_field <- function(measured, name) unname(vapply(measured, `[[`, 1, name))
  weights <- draw_bootstrap_weights(truth$units)
  # The samples that a resample leaves out vary more, as dependent folds do; see
  # choose_grid_points().
  weights <- if (predictions$nested) as_weights(weights == 0) else weights
  intervals <- vapply(available, function(measure) {
    resampled <- score_resamples(measure, links, truth, weights)
    compute_score_interval(measure, measured$links[[measure]]$mean, resampled)[-1]
  }, numeric(2))
  selection <- summarise_selection(predictions$models, design)
  structure(list(
    format_version = format_version, outcome_name = design$outcome_name,
    measure = predictions$measure, method = predictions$method,
    scores = data.frame(
      measure = available, score = get_field(measured$links, "mean"),
      se = get_field(measured$links, "se"), baseline = get_field(measured$baseline, "mean"),
      t(intervals), row.names = NULL
    ),
    folds = data.frame(
      fold = truth$fold_names %||% seq_len(max(truth$fold)),
      do.call(rbind, lapply(predictions$models, `[[`, "point")),
      lapply(measured$links, function(x) c(x$by_fold)),
      samples = tabulate(truth$fold), row.names = NULL
    ),
    classes = if (is.factor(truth$y)) compute_class_scores(links, truth, weights, specificity),
    calibration = if (!is_survival(truth$y)) summarise_calibration(links, truth$y),
    transfer = predictions$transfer, selection = selection$table, strengths = selection$strengths,
    weights = selection$weights,
    predictions = convert_links(links, truth$y, "response", truth$samples),
    links = links, y = truth$y, fold = truth$fold, fold_names = truth$fold_names,
    nested = predictions$nested, by_cohort = isTRUE(truth$by_cohort), specificity = specificity,
    has_covariates = ncol(design$covariates) > 0, taxonomy = design$taxonomy,
    notes = c(predictions$notes, if (predictions$nested) c(describe_design(design), design$notes))
  ), class = "zipgm_assessment")
}

#' How often and how strongly some models use each taxon
#'
#' @param models A list of lists from `summarise_model()`.
#' @param design A list from `read_design()`.
#' @return A list: the `selection` `table` of an assessment, and the `strengths` and signed
#'   `weights`, with a column for each model.
#' @noRd
summarise_selection <- function(models, design) {
  strengths <- do.call(cbind, lapply(models, `[[`, "strength"))
  directions <- lapply(models, `[[`, "directions")
  weights <- if (ncol(directions[[1]]) == 1) strengths * sign(do.call(cbind, directions))
  table <- data.frame(
    taxon = colnames(design$counts), folds = as.integer(rowSums(strengths > 0)),
    frequency = rowMeans(strengths > 0), strength = rowMeans(strengths)
  )
  table$weight <- if (!is.null(weights)) rowMeans(weights)
  if (is.factor(design$y) && !is_trend(design$y)) {
    by_class <- if (is.null(weights)) Reduce(`+`, directions) else cbind(0, table$weight)
    highest <- replace(max.col(by_class, "first"), table$folds == 0, NA)
    table$higher_in <- factor(levels(design$y)[highest], levels(design$y))
  }
  list(table = table, strengths = strengths, weights = weights)
}

#' Each class's logit against all the others; for two classes, the second's alone
#'
#' @param links An array of samples by link columns by one point.
#' @param y A factor.
#' @noRd
compute_class_logits <- function(links, y) {
  links <- matrix(links, length(y))
  if (nlevels(y) > 2) {
    logits <- cbind(0, links)
    links <- vapply(seq_len(nlevels(y)), function(k) {
      others <- logits[, -k, drop = FALSE]
      max_logit <- others[cbind(seq_along(y), max.col(others, "first"))]
      logits[, k] - max_logit - log(rowSums(exp(others - max_logit)))
    }, numeric(length(y)))
    dim(links) <- dim(logits)
  }
  `colnames<-`(links, utils::tail(levels(y), ncol(links)))
}

#' Each class's AUC against the rest, and its sensitivity
#'
#' Random folds have too few samples to set a threshold each, so they use a common one.
#'
#' @inheritParams compute_class_logits
#' @inheritParams score_resamples
#' @inheritParams assess_zipgm
#' @noRd
compute_class_scores <- function(links, truth, weights = as_weights(rep(1, length(truth$y))),
                                 specificity = 0.9) {
  logits <- compute_class_logits(links, truth$y)
  do.call(rbind, lapply(seq_len(ncol(logits)), function(k) {
    positive <- truth$y == colnames(logits)[k]
    binary_truth <- list(y = factor(positive, c(FALSE, TRUE)), fold = truth$fold)
    score <- array(logits[, k], c(length(positive), 1, 1))
    auc <- score_by_fold("auc", score, binary_truth$y, binary_truth$fold)$mean
    auc <- compute_score_interval(
      "auc", auc, score_resamples("auc", score, binary_truth, weights)
    )
    curve <- average_roc_curves(logits[, k], positive, if (!is.null(truth$fold_names)) truth$fold)
    data.frame(
      class = colnames(logits)[k], samples = sum(positive), auc = auc[[1]], t(auc[-1]),
      sensitivity = c(utils::tail(curve$y[curve$x <= 1 - specificity + 1e-9], 1), NA)[1]
    )
  }))
}

#' False and true positive rates at each distinct score
#'
#' @param score A numeric vector.
#' @param positive A logical vector.
#' @noRd
compute_roc_curve <- function(score, positive) {
  counts <- rowsum(cbind(!positive, positive) + 0, -score)
  data.frame(
    x = c(0, cumsum(counts[, 1])) / sum(!positive), y = c(0, cumsum(counts[, 2])) / sum(positive),
    row.names = NULL
  )
}

#' The folds' ROC curves, averaged by their sizes, so that its area is that of `score_by_fold()`
#'
#' @inheritParams compute_roc_curve
#' @param fold `NULL`, or an integer vector.
#' @return A data frame of `x` and `y`, with no rows unless both classes occur.
#' @noRd
average_roc_curves <- function(score, positive, fold) {
  has_both <- function(rows) any(positive[rows]) && !all(positive[rows])
  subsets <- Filter(has_both, split(seq_along(score), fold %||% 1))
  if (length(subsets) < 2) {
    rows <- c(subsets, list(seq_along(score)))[[1]]
    return(compute_roc_curve(score[rows], positive[rows])[has_both(rows), ])
  }
  curves <- lapply(subsets, function(rows) compute_roc_curve(score[rows], positive[rows]))
  knots <- sort(unique(unlist(lapply(curves, `[[`, "x"))))
  # A curve may rise straight up at a knot, so each knot has a height before and after.
  heights <- vapply(curves, function(curve) {
    first <- findInterval(knots, curve$x, left.open = TRUE) + 1
    last <- findInterval(knots, curve$x)
    fraction <- (knots - curve$x[last]) / (curve$x[first] - curve$x[last])
    between <- curve$y[last] + fraction * (curve$y[first] - curve$y[last])
    is_vertex <- first <= last
    c(rbind(ifelse(is_vertex, curve$y[first], between), ifelse(is_vertex, curve$y[last], between)))
  }, numeric(2 * length(knots)))
  data.frame(x = rep(knots, each = 2), y = c(heights %*% lengths(subsets)) / sum(lengths(subsets)))
}

#' Mean predicted and observed values, and the slope of the one on the other
#'
#' @inheritParams compute_class_logits
#' @param y A factor or a numeric vector.
#' @noRd
summarise_calibration <- function(links, y) {
  estimate_slope <- function(x, y, family) {
    # Classes that the predictions separate completely have no finite slope.
    fit <- suppressWarnings(stats::glm.fit(cbind(1, x), y, family = family))
    is_finite <- family$family == "gaussian" || stats::var(y) > 0 && fit$deviance > 1e-4
    if (isTRUE(is_finite)) fit$coefficients[[2]] else NA_real_
  }
  if (!is.factor(y)) {
    return(data.frame(
      predicted = mean(links), observed = mean(y),
      slope = estimate_slope(c(links), y, stats::gaussian())
    ))
  }
  logits <- compute_class_logits(links, y)
  observed <- outer(as.character(y), colnames(logits), `==`) + 0
  data.frame(
    class = colnames(logits), predicted = unname(colMeans(stats::plogis(logits))),
    observed = colMeans(observed),
    slope = vapply(seq_len(ncol(logits)), function(k) {
      estimate_slope(logits[, k], observed[, k], stats::binomial())
    }, 1)
  )
}

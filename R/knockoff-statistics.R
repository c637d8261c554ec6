outcome_families <- c(
  "gaussian", "binomial", "multinomial", "poisson", "adjacent", "cumulative", "cox"
)

# Most effects change presence and abundance together, so a taxon's contrast is penalised more than
# its level: its column is scaled by this.
contrast_weight <- 0.75

#' @inheritParams run_regressions
#' @noRd
get_column_scales <- function(features) {
  ifelse(duplicated(features$taxon), contrast_weight, 1)
}

#' Encode an outcome for the regressions in C
#'
#' @param y A factor, a numeric vector or a `Surv` object.
#' @param family `NULL`, or one of `outcome_families`.
#' @param covariates `NULL`, or a numeric matrix, which a survival outcome is adjusted for.
#' @return A list: the `name` of the family and the `kernel` that fits it; `y`, as classes from 0
#'   or as numbers divided by `scale`; and `widths`, the number of classes or else 1.
#' @noRd
encode_knockoff_outcome <- function(y, family = NULL, covariates = NULL) {
  family <- family %||% get_outcome_type(y)$knockoff_family(y)
  family <- check_choice(family, outcome_families, arg = "outcome_family")
  if (is_survival(y) != (family == "cox")) {
    stop_zipgm("outcome", "A {.cls Surv} outcome, and no other, has the family {.val cox}.")
  }
  if (family == "cox") {
    return(encode_cox_outcome(y, covariates))
  }
  if (family %in% c("gaussian", "poisson")) {
    return(encode_numeric_outcome(y, family))
  }
  classes <- as.integer(if (is.factor(y)) y else match(y, sort(unique(y))))
  if (family == "binomial" && max(classes) > 2) {
    stop_zipgm("outcome", "A binomial outcome has two classes, and this one has {max(classes)}.")
  }
  check_limit(max(classes), "classes", "classes in the outcome", "Change {.arg outcome_family}.")
  list(
    name = family, kernel = if (max(classes) == 2) "cumulative" else family, y = classes - 1,
    widths = max(classes), scale = 1
  )
}

#' Encode an outcome of the Gaussian or Poisson family
#'
#' @inheritParams encode_knockoff_outcome
#' @noRd
encode_numeric_outcome <- function(y, family) {
  # `read_outcome()` reads a numeric outcome with two values as classes.
  values <- if (is.factor(y)) as_numbers(levels(y))[y] else y
  if (anyNA(values) || family == "poisson" && (min(values) < 0 || !is_integer_valued(values))) {
    expected <- if (family == "poisson") "counts" else "numbers"
    stop_zipgm("outcome", "{.code outcome_family = \"{family}\"} needs an outcome of {expected}.")
  }
  if (family == "gaussian") {
    values <- values - mean(values)
  }
  scale <- mean(abs(values))
  list(name = family, kernel = family, y = values / scale, widths = 1L, scale = scale)
}

#' Encode a time to an event as martingale residuals
#'
#' A taxon's product with the martingale residuals is its score in Cox's model, so a Gaussian
#' regression of them is one Newton step of a Cox regression. They have mean zero whatever the
#' censoring depends on. Dividing by the proportion of events makes the coefficients approximate log
#' hazard ratios.
#'
#' @inheritParams encode_knockoff_outcome
#' @noRd
encode_cox_outcome <- function(y, covariates) {
  residuals <- if (length(covariates) == 0) {
    c(build_outcome_columns(y))
  } else {
    # A class with no event has an infinite coefficient, of which coxph() warns. Residuals converge.
    unname(suppressWarnings(survival::coxph(y ~ covariates))$residuals)
  }
  if (max(abs(residuals)) < 1e-6) {
    stop_zipgm(
      "outcome", "The survival outcome {.arg y} has no variance given {.arg covariates}."
    )
  }
  replace(encode_numeric_outcome(residuals / mean(y[, "status"]), "gaussian"), "name", "cox")
}

#' Compute the W of Karmann et al. (2019), from the penalties at which columns enter the lasso
#'
#' @inheritParams run_regressions
#' @inheritParams knockoff_select
#' @param stopping_rule `NULL`, or a rule of [knockoff_threshold()]: the path then ends once the
#'   rest cannot change that rule's selection.
#' @noRd
compute_entry_statistics <- function(features, outcome, knockoffs, stopping_rule = NULL, fdr = 0.1,
                                     threads = 1) {
  statistics <- run_regressions(
    features, outcome, knockoffs, threads,
    is_group_lasso = FALSE, tolerance = 5e-4,
    min_penalty_ratio = if (nrow(features$x) > 2 * ncol(features$x)) 1e-3 else 1e-2,
    min_penalty = if (is.numeric(stopping_rule)) 0.99 * stopping_rule / outcome$scale else 0,
    fdr = if (is_fdr_rule(stopping_rule)) fdr else Inf,
    offset = as.double(identical(stopping_rule, "knockoff+"))
  )
  statistics$w <- statistics$w * outcome$scale
  statistics
}

#' Compute W from one group lasso: the maximum norm among a taxon and its copies, negative unless it
#' is the taxon's
#'
#' @inheritParams run_regressions
#' @param outcome As for `run_regressions()`, or `NULL` for each taxon's columns in turn.
#' @param tolerance A number: the accuracy of the optimality conditions, relative to the penalty.
#' @noRd
compute_group_statistics <- function(features, outcome, knockoffs, threads = 1, tolerance = 0.01) {
  n <- nrow(features$x)
  p <- max(features$taxon)
  # The penalty, in standard errors. For an outcome it admits null groups in proportion to the
  # samples. Edges are rarer among pairs, so a network's is near the maximum null score.
  multiplier <- if (is.null(outcome)) {
    0.85 * sqrt(2 * log(p))
  } else {
    group_count <- p * (1 + knockoffs$copy_count)
    stats::qnorm(min(0.2, n / group_count / 8) / 2, lower.tail = FALSE)
  }
  outcome <- outcome %||% list(
    kernel = "gaussian", y = features$x * repeat_by_column(get_column_scales(features), n),
    widths = tabulate(features$taxon)
  )
  statistics <- run_regressions(
    features, outcome, knockoffs, threads,
    is_group_lasso = TRUE, tolerance = tolerance, penalty_multiplier = multiplier
  )
  statistics$effect[2, ] <- contrast_weight * statistics$effect[2, ]
  statistics
}

#' Regress an outcome, or each taxon, on the taxa and their copies
#'
#' @param features A list with `x`, `taxon` and `unpenalised`, as from `build_knockoff_features()`.
#' @param outcome A list with `kernel`, `y` and `widths`. For a network it has a width for each
#'   taxon, and `y` has the taxa's responses side by side.
#' @param knockoffs A list from `draw_model_x_copies()`, or one with only `copies` or
#'   `permutations`.
#' @inheritParams knockoff_network
#' @param ... The parameters of the statistic.
#' @return A list. `node`, `taxon`, `w` and `effect` describe each W that is not zero.
#' @noRd
run_regressions <- function(features, outcome, knockoffs, threads, ...) {
  widths <- outcome$widths
  spans <- if (outcome$kernel == "gaussian") widths else rep(1L, length(widths))
  scales <- get_column_scales(features)
  update <- knockoffs$update_weights
  params <- c(features, list(
    n = nrow(features$x), first_column = c(0L, cumsum(tabulate(features$taxon))),
    copies = knockoffs$copies, n_copies = knockoffs$copy_count %||% 1,
    permutations = knockoffs$permutations, resampling_shift = knockoffs$resampling_shift,
    is_network = length(widths) > 1, family = outcome$kernel, y = outcome$y, widths = widths,
    response_column = cumsum(spans) - spans, column_scale = scales, ...
  ), if (!is.null(update)) {
    weights <- update@x * scales[update@i + 1L]
    list(update_start = update@p, update_column = update@i, update_weight = weights)
  })
  statistics <- run_batch(
    C_compute_knockoff_statistics, params, threads, "Computing knockoff statistics", length(widths)
  )
  statistics$effect <- matrix(statistics$effect, 2)
  failure_count <- sum(!statistics$converged)
  if (failure_count > 0) {
    warn_zipgm("convergence", c(
      "{failure_count} regression{?s} did not converge.",
      i = "The solver is symmetric in taxa and copies, so this reduces only the power."
    ))
  }
  statistics
}

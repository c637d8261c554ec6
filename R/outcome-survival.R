#' A right-censored time to an event; effects are on its hazard
#'
#' @importFrom survival Surv strata
#' @noRd
new_survival_outcome <- function() {
  list(
    describe = function(y, name) {
      paste0(
        name, " is a time to an event, with ", sum(y[, "status"]), " events in ", nrow(y),
        " samples: a positive effect means a higher hazard."
      )
    },
    columns = function(y) compute_martingale_residuals(build_hazard_basis(y), y),
    # The martingale residuals of Cox's model on the covariates.
    directions = function(y, basis) {
      covariates <- basis[, -1, drop = FALSE] * sqrt(nrow(basis))
      cbind(unname(fit_cox(covariates, y, resid = TRUE)$residuals))
    },
    effects = estimate_hazard_effects,
    effect_scale = "hazard",
    fit_basis = build_hazard_basis,
    strata = function(y) factor(y[, "status"]),
    measures = function(y) "concordance",
    fit_predictor = function(inputs, y, problem, settings) fit_cox_predictors(inputs, y),
    calibrate = calibrate_hazards,
    prediction_plots = list(survival = plot_risk_groups),
    plotted = function(y) {
      data.frame(outcome = y[, "time"], mark = factor(y[, "status"], 0:1, c("censored", "event")))
    },
    respond = function(links, y, type) c(links),
    knockoff_family = function(y) "cox"
  )
}

#' Test whether an outcome is a `Surv` object
#'
#' @param y Any object.
#' @noRd
is_survival <- function(y) {
  inherits(y, "Surv")
}

#' Check a `Surv` outcome
#'
#' @param y A `Surv` object.
#' @param samples A character vector: the samples' names.
#' @noRd
read_survival <- function(y, samples) {
  if (!identical(attr(y, "type"), "right")) {
    stop_zipgm("outcome", "A survival outcome must be right-censored: {.code Surv(time, event)}.")
  }
  check_complete(unclass(y), samples, "The survival outcome")
  Surv(unname(y[, "time"]), unname(y[, "status"]))
}

#' Build the Nelson-Aalen estimate of the cumulative hazard, as a basis
#'
#' @inheritParams read_survival
#' @param degree Unused: the basis has one function.
#' @noRd
build_hazard_basis <- function(y, degree = 1) {
  curve <- survival::survfit(y ~ 1, se.fit = FALSE, timefix = FALSE)
  list(times = curve$time, hazard = curve$cumhaz, names = "y")
}

#' Compute each sample's event minus its expected number, which is Cox's score under the null
#'
#' @param basis A list from `build_hazard_basis()`.
#' @inheritParams read_survival
#' @noRd
compute_martingale_residuals <- function(basis, y) {
  cbind(y[, "status"] - c(0, basis$hazard)[findInterval(y[, "time"], basis$times) + 1])
}

#' Fit Cox's model, without the warning that a coefficient may be infinite
#'
#' @param x A numeric matrix.
#' @inheritParams read_survival
#' @param strata `NULL`, or an integer vector.
#' @param resid A flag: give the martingale residuals too.
#' @param offset `NULL` or a numeric vector.
#' @noRd
fit_cox <- function(x, y, strata = NULL, resid = FALSE, offset = NULL) {
  suppressWarnings(survival::coxph.fit(
    x, y, strata, offset, NULL, survival::coxph.control(), NULL, "efron", NULL, resid = resid
  ))
}

#' Estimate each taxon's log hazard ratio, per standard deviation of its rank among the samples
#'
#' @inheritParams estimate_regression_effects
#' @noRd
estimate_hazard_effects <- function(table, setup, comparison, column, threads) {
  scores <- as.matrix(table$scores)
  cohort <- as.integer(comparison$cohort %||% rep(1L, nrow(scores)))
  unit <- if (length(setup$units) > 0) setup$units[[1]]
  fits <- vapply(seq_len(ncol(scores)), function(j) {
    rows <- comparison$is_measured[comparison$source, table$taxa[j]] %||% TRUE
    score <- scores[rows, j]
    x <- cbind(score / stats::sd(score), comparison$covariates[rows, , drop = FALSE])
    y <- comparison$y[rows]
    stratum <- cohort[rows]
    if (length(score) < 2 || !all(is.finite(x)) || !any(y[, "status"] == 1)) {
      return(c(NA, NA))
    }
    fit <- if (is.null(unit)) {
      fit_cox(x, y, stratum)
    } else {
      suppressWarnings(survival::coxph(y ~ x + strata(stratum), cluster = unit[rows]))
    }
    c(fit$coefficients[1], sqrt(fit$var[1]))
  }, numeric(2))
  df <- if (is.null(unit)) Inf else max(length(unique(unit)) - 1, 1)
  list(estimate = fits[1, ], std_error = fits[2, ], df = rep(df, ncol(scores)))
}

#' Fit Cox regressions on the covariates and each reduction, in the layout of `fit_multinomial()`
#'
#' @inheritParams fit_multinomial
#' @inheritParams read_survival
#' @noRd
fit_cox_predictors <- function(inputs, y) {
  width <- ncol(inputs$scores) / inputs$points
  coef <- vapply(seq_len(inputs$points), function(point) {
    x <- cbind(inputs$shared, get_point_columns(inputs$scores, point, width))
    c(0, estimate_cox_coefficients(x, y)$estimate)
  }, numeric(1 + ncol(inputs$shared) + width))
  list(coef = array(coef, c(length(coef) / inputs$points, 1, inputs$points)))
}

#' Estimate the temperature of the log hazard ratios at each point
#'
#' @inheritParams calibrate_classes
#' @inheritParams read_survival
#' @noRd
calibrate_hazards <- function(held_out, y, threads) {
  fits <- apply(compute_link_offsets(held_out), 2, function(log_hazard) {
    unlist(estimate_cox_coefficients(cbind(log_hazard), y, c(held_out$baseline)))
  })
  list(temperature = estimate_temperature_mode(fits[1, ], 1 / fits[2, ]))
}

#' Compute the `estimate` and `variance` of Cox's coefficients; an uninformative column gets 0
#'
#' @inheritParams fit_cox
#' @noRd
estimate_cox_coefficients <- function(x, y, offset = NULL) {
  if (ncol(x) == 0 || !any(y[, "status"] == 1)) {
    return(list(estimate = numeric(ncol(x)), variance = rep(Inf, ncol(x))))
  }
  fit <- fit_cox(x, y, offset = offset)
  is_finite <- is.finite(fit$coefficients)
  list(
    estimate = ifelse(is_finite, fit$coefficients, 0),
    variance = ifelse(is_finite, diag(fit$var), Inf)
  )
}

#' Plot Kaplan-Meier curves by the tertiles of the held-out risk scores
#'
#' @inheritParams plot_predictions
#' @noRd
plot_risk_groups <- function(held_out) {
  y <- held_out$y
  tertile <- ceiling(3 * (rank(c(held_out$links)) - 0.5) / nrow(y))
  risk <- droplevels(factor(tertile, 1:3, c("low", "middle", "high")))
  levels(risk) <- paste0(levels(risk), " (", tabulate(risk), ")")
  plot_survival_curves(y, data.frame(class = risk)) +
    ggplot2::scale_colour_manual(
      "Predicted risk (samples)",
      values = get_colours("blue", "grey", "red")[sort(unique(tertile))],
      guide = ggplot2::guide_legend(title.position = "top")
    )
}

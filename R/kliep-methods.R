#' Predict from a density ratio
#'
#' Probabilities come from a logistic regression on the log ratios that cross-validation held out,
#' since ratios fitted in sample are overconfident. A sample with no reads gets the baseline.
#'
#' @param object A result of [kliep()].
#' @param newdata A table of new samples, in any form that [microbiome_data()] takes.
#' @param type `"response"` (the probability of the second class), `"class"` or `"reduction"` (the
#'   log of the ratio of the second class's density to the first's).
#' @param lambda A number, to use the nearest penalty on the path instead of the chosen one.
#' @param missing_taxa `"error"` or `"zero"`: how to treat training taxa that `newdata` lacks.
#' @param ... Must be empty.
#' @param covariates,samples The new samples' covariates or sample data, where the fit used them.
#' @return A vector or factor with a value for each sample.
#' @examples
#' set.seed(1)
#' fit <- kliep(gut_example$counts[-(1:4), ], gut_example$samples$diagnosis[-(1:4)])
#' predict(fit, gut_example$counts[1:4, ])
#' @export
predict.zipgm_kliep <- function(object, newdata, type = c("response", "class", "reduction"),
                                lambda = NULL, missing_taxa = c("error", "zero"), ...,
                                covariates = NULL, samples = NULL) {
  check_no_dots(...)
  object <- migrate_format(object)
  type <- check_choice(type, c("response", "class", "reduction"))
  point <- get_kliep_index(object, lambda)
  if (missing(newdata)) {
    stop_zipgm("argument", "{.arg newdata} is needed: the fit does not store its table.")
  }
  design <- read_new_design(object$template, newdata, covariates, NULL, samples, missing_taxa)
  ratio <- stats::setNames(
    c(compute_log_density_ratios(object, design, point)), rownames(design$counts)
  )
  if (type == "reduction") {
    return(replace(ratio, design$empty, 0))
  }
  case <- as.integer(object$y) == 2
  platt <- fit_platt_scaling(object$held_out[, point], case)
  probability <- replace(stats::plogis(platt[1] + platt[2] * ratio), design$empty, mean(case))
  if (type == "response") {
    return(probability)
  }
  stats::setNames(
    factor(levels(object$y)[1 + (probability > 0.5)], levels(object$y)), names(probability)
  )
}

#' The intercept and coefficient that convert a log ratio into log odds
#'
#' @param held_out A numeric vector of log ratios. With any missing, Bayes' rule is used as it is.
#' @param case A logical vector.
#' @noRd
fit_platt_scaling <- function(held_out, case) {
  baseline <- stats::qlogis(mean(case))
  if (anyNA(held_out)) {
    return(c(baseline, 1))
  }
  # Platt's targets stop short of 0 and 1, which bounds the coefficient under complete separation.
  target <- ifelse(case, 1 - 1 / (sum(case) + 2), 1 / (sum(!case) + 2))
  platt <- stats::glm.fit(cbind(1, held_out), target, family = stats::quasibinomial())$coefficients
  if (isTRUE(platt[2] > 0)) unname(platt) else c(baseline, 0)
}

#' The index on the path of the chosen penalty, or of the nearest to `lambda`
#'
#' @param fit A `zipgm_kliep`.
#' @param lambda `NULL` or a number.
#' @noRd
get_kliep_index <- function(fit, lambda) {
  check_number(lambda, min = 0, null = TRUE)
  if (is.null(lambda)) fit$chosen else which.min(abs(fit$path$lambda - lambda))
}

#' @export
coef.zipgm_kliep <- function(object, lambda = NULL, ...) {
  check_no_dots(...)
  object <- migrate_format(object)
  features <- object$features
  coefficients <- object$coefficients[, get_kliep_index(object, lambda)] * features$scale
  coefficients[2, ] <- coefficients[2, ] - features$shift * coefficients[1, ]
  expand_to_taxa <- function(component) {
    taxa <- object$template$taxa
    zeros <- stats::setNames(numeric(length(taxa)), taxa)
    replace(zeros, features$columns, coefficients[component, ])
  }
  list(
    Gamma = expand_to_taxa(if (object$family == "ising") 2 else 1),
    Psi = expand_to_taxa(2) * object$zero_inflated
  )
}

#' @export
selected_taxa.zipgm_kliep <- function(fit, lambda = NULL, ...) {
  check_no_dots(...)
  fit <- migrate_format(fit)
  coefficients <- matrix(fit$coefficients[, get_kliep_index(fit, lambda)], 2)
  table <- data.frame(
    taxon = fit$features$taxa, strength = sqrt(colSums(coefficients^2)),
    abundance = coefficients[1, ],
    presence = coefficients[2, ]
  )
  append_taxonomy(sort_nonzero_rows(table, table$strength), fit$taxonomy)
}

#' @export
summary.zipgm_kliep <- function(object, ...) {
  object <- migrate_format(object)
  selected_taxa(object, ...)
}

#' @export
tidy.zipgm_kliep <- function(x, ...) {
  check_no_dots(...)
  x <- migrate_format(x)
  cbind(x$path, chosen = seq_len(nrow(x$path)) == x$chosen)
}

#' @export
print.zipgm_kliep <- function(x, ...) {
  check_no_dots(...)
  x <- migrate_format(x)
  best <- x$path[x$chosen, ]
  scored <- sum(!is.na(x$path$auc))
  write_lines(
    sprintf(
      "Selected %d of %d taxa for %s, in %d samples.",
      best$n_taxa, length(x$features$taxa), describe_class_direction(levels(x$y)), length(x$y)
    ),
    if (best$n_taxa > 0) {
      labels <- build_taxon_labels(selected_taxa(x)$taxon, x$taxonomy)
      paste0("The strongest are ", join_words(labels, 5), ".")
    },
    if (scored > 0) {
      sprintf("Held-out AUC %.3f, the best of %d, which biases it upwards.", best$auc, scored)
    } else {
      "No penalty has a minimum in every fold, so the largest was used."
    },
    if (scored > 1 && x$chosen == scored) "The best was the smallest penalty that could be scored.",
    if (length(x$unsolved) > 0) {
      sprintf("The fit has no minimum at a penalty of %.3g or less.", x$unsolved[1])
    },
    describe_excluded_taxa(x$features$set_aside),
    x$notes
  )
  invisible(x)
}

#' @export
plot.zipgm_kliep <- function(x, ...) {
  check_no_dots(...)
  x <- migrate_format(x)
  path <- tidy(x)
  ggplot2::ggplot(path, ggplot2::aes(.data$lambda, .data$auc)) +
    ggplot2::geom_vline(xintercept = path$lambda[x$chosen], linetype = 2, colour = "grey50") +
    ggplot2::geom_linerange(
      ggplot2::aes(ymin = .data$auc - .data$std_error, ymax = .data$auc + .data$std_error),
      colour = "grey70", na.rm = TRUE
    ) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$n_taxa), size = 2, na.rm = TRUE) +
    build_penalty_axis(path$lambda, "Penalty") +
    ggplot2::scale_colour_viridis_c(end = 0.9) +
    ggplot2::labs(y = "Held-out AUC", colour = "Taxa") +
    build_plot_theme()
}

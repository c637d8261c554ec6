# Saved results carry this number, so that later releases can migrate them.
format_version <- 3L

#' A result in today's layout, whichever release saved it
#'
#' Every function that users call with a result passes it through here first.
#'
#' @param result Any result of this package.
#' @noRd
migrate_format <- function(result) {
  version <- attr(result, "format_version") %||% result[["format_version"]]
  if (!isTRUE(version <= format_version)) {
    stop_zipgm("format", "This result was saved by a later release of zipgm. Update the package.")
  }
  if (version == 1) {
    result <- migrate_from_format_1(result)
  }
  if (version <= 2) {
    result <- migrate_from_format_2(result)
  }
  result
}

#' Migrate a result of zipgm 0.2.0
#'
#' @inheritParams migrate_format
#' @noRd
migrate_from_format_2 <- function(result) {
  result <- rename_format_2_fields(result)
  if (inherits(result, "cv_zipgm")) {
    result$tuning$method <- infer_saved_method(result)
  }
  if (inherits(result, "zipgm_assessment")) {
    result$method <- infer_saved_method(result)
  }
  if (inherits(result, "zipgm")) {
    result <- migrate_fit_from_format_2(result)
  }
  if (inherits(result, "zipgm_tests")) {
    result <- migrate_tests_from_format_2(result)
  }
  if (inherits(result, "microbiome_data")) {
    has_logs <- isTRUE(result[["logs"]])
    result$logs <- NULL
    result$transformation <- if (has_logs) "logarithms" else detect_transformation(result$counts)
  }
  if (is.data.frame(result)) {
    attr(result, "format_version") <- format_version
  } else {
    result$format_version <- format_version
  }
  result
}

#' Migrate a result of zipgm 0.1.0
#'
#' @inheritParams migrate_format
#' @noRd
migrate_from_format_1 <- function(result) {
  if (inherits(result, "zipgm_tests")) {
    return(migrate_tests_from_format_1(result))
  }
  if (inherits(result, "zipgm_global_test")) {
    # The description read "N taxa and OUTCOME. Adjusted for ...".
    result$data.name <- sub("[. ]+$", "", result$data.name)
    term <- sub(
      "[.] (Adjusted for|The unit is).*", "", sub("^[0-9]+ taxa and ", "", result$data.name)
    )
    result$terms <- list(
      c(list(term = term), result[c("statistic", "p.value", "p_values", "null", "method")])
    )
  }
  if (inherits(result, c("zipgm", "zipgm_kliep"))) {
    names(result)[names(result) == "design"] <- "features"
    names(result)[names(result) == "study"] <- "design"
  }
  if (inherits(result, "zipgm")) {
    result$design <- migrate_design_from_format_1(result$design)
    result$design$set_aside <- result$features$set_aside
    result <- migrate_fit_from_format_1(result)
  }
  if (inherits(result, "zipgm_kliep")) {
    result$covariate_map <- estimate_whitening(matrix(0, 1, 0))
    result$covariate_slopes <- result$slopes[0, , drop = FALSE]
  }
  if (inherits(result, "zipgm_network")) {
    names(result)[names(result) == "edges"] <- "pairs"
  }
  if (!is.null(result[["training"]])) {
    result$training$template <- migrate_template_from_format_1(result$training$template)
  }
  if (length(result[["adjusted_for"]]) > 0) {
    result$notes <- c(paste0("Adjusted for ", join_words(result$adjusted_for), "."), result$notes)
  }
  result
}

#' A fit of format 1 regressed its reduction on depth, and goes on doing so
#'
#' @param fit A `zipgm` object whose design has been migrated.
#' @noRd
migrate_fit_from_format_1 <- function(fit) {
  fit$settings$average <- FALSE
  fit$adjusters <- cbind(fit$design$covariates, `(log depth)` = fit$design$log_depth)
  if (!is.null(fit$reducer)) {
    fit$reducer[c("covariate_map", "centre", "means")] <-
      list(fit$covariate_map, numeric(ncol(fit$reducer$slopes)), fit$features$centre)
  }
  fit
}

#' @param design A list: the `study` of a fit of format 1.
#' @noRd
migrate_design_from_format_1 <- function(design) {
  design$template <- migrate_template_from_format_1(design$template)
  design$adjust_depth <- !is.null(design$log_depth) ||
    any(grepl("^No depth adjustment: (the table holds shares|all samples)", design$notes))
  design
}

#' Format 1 listed the functions to apply to each covariate's column, from a fixed set
#'
#' @param template A list: a design's `template` in format 1.
#' @noRd
migrate_template_from_format_1 <- function(template) {
  old <- template$covariates
  if (is.null(old)) {
    return(template)
  }
  template$covariates <- list(
    inputs = lapply(old$variables, function(variable) {
      # Functions of numbers took numbers that were stored as text too.
      numeric <- length(variable$apply) > 0 && !endsWith(variable$apply[1], "factor")
      list(column = variable$column, form = if (numeric) get_column_form(0))
    }),
    variables = Map(function(variable, levels, j) {
      wrap <- function(node, name) list(call = list(list(name = name), node))
      node <- Reduce(wrap, variable$apply, list(input = j))
      form <- get_column_form(if (is.null(levels)) 0 else factor(levels, levels))
      list(label = variable$label, expression = node, learned = node, form = form, portable = TRUE)
    }, old$variables, old$levels, seq_along(old$variables)),
    terms = old$terms, kept = old$kept
  )
  template
}

#' Format 1 had one term, required both tests, and had no fold change
#'
#' @param tests A `zipgm_tests` object of format 1.
#' @noRd
migrate_tests_from_format_1 <- function(tests) {
  tests$term <- rep(attr(tests, "outcome_name"), nrow(tests))
  for (name in c("statistic", "estimate", "conf_low", "conf_high")) {
    tests[[name]] <- rep(NA_real_, nrow(tests))
  }
  tests$others_separate <- rep(NA, nrow(tests))
  tests$presence_std_error <- abs(tests$presence / tests$z_presence)
  tests$abundance_std_error <- abs(tests$abundance / tests$z_abundance)
  structure(tests, hypothesis = "both", scale = "fold")
}

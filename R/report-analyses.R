# The analyses of a report. All of them share one design, so they have the same samples,
# covariates, units and cohorts.

# Given a design that was read without error, these errors mean that an analysis does not apply.
inapplicable_error_classes <- paste0("zipgm_error_", c(
  "confounded", "covariates", "folds", "groups", "no_taxa", "outcome", "size", "too_few_samples"
))

#' Read the design of a report
#'
#' @inheritParams zipgm_report
#' @param arguments A named list: the user's further arguments.
#' @noRd
read_report_design <- function(x, y, arguments) {
  is_unknown <- !rlang::names2(arguments) %in% names(formals(taxon_tests))
  do.call(check_no_dots, lapply(arguments[is_unknown], function(value) NULL))
  data_arguments <- arguments[intersect(names(arguments), c(test_data_arguments, "load"))]
  data_arguments[c("rank", "tree")] <- list(select_lowest_rank(arguments[["rank"]]), NULL)
  design <- read_test_design(x, y, data_arguments, arguments[["min_prevalence"]])
  set_tested_baseline(design, arguments[["baseline"]], !is.null(arguments[["contrasts"]]))
}

#' Run every analysis of a report
#'
#' @param design A list from `read_report_design()`.
#' @inheritParams read_report_design
#' @return A list as from `zipgm_report()`, without the `file`.
#' @noRd
run_report_analyses <- function(design, arguments, fdr) {
  # Each function takes these too, though the shared design overrides the other data arguments.
  settings <- Filter(length, list(
    transform = if (!design$template$drop_empty) "none", min_prevalence = design$min_prevalence,
    threads = arguments[["threads"]]
  ))
  run_method <- function(method, design, ...) {
    do.call(method, c(list(share_design(design), ...), settings), quote = TRUE)
  }
  run_tests <- function(contrasts, rank = arguments[["rank"]],
                        hypothesis = arguments[["hypothesis"]] %||% "marginal") {
    run_method(
      taxon_tests, design,
      contrasts = contrasts, rank = rank, hypothesis = hypothesis,
      reference = arguments[["reference"]]
    )
  }
  tests <- run_tests(arguments[["contrasts"]])
  contrasts <- if (is.null(arguments[["contrasts"]])) choose_report_contrasts(design)
  contrast_tests <- if (!is.null(contrasts)) catch_inapplicable(run_tests(contrasts))
  displayed_contrasts <- if (is.data.frame(contrast_tests)) contrasts else arguments[["contrasts"]]
  # Only the tests of taxa take a load.
  relative_design <- replace(design, "load", list(NULL))
  outcome_design <- build_single_outcome_design(relative_design)
  results <- list(
    contrasts = contrast_tests,
    clades = if (is.null(tests[["rank"]]) && has_clades(design)) {
      catch_inapplicable(run_tests(displayed_contrasts, "all", "marginal"))
    },
    global = catch_inapplicable(run_method(global_test, relative_design)),
    diversity = catch_inapplicable(run_report_diversity(relative_design, arguments)),
    assessment = if (length(get_tested_variables(design)) == 1) {
      catch_inapplicable(run_method(assess_zipgm, outcome_design, y = outcome_design$y))
    } else {
      "Prediction needs one outcome, and this analysis tests several variables."
    },
    comparison = if (is.factor(outcome_design$y)) {
      catch_inapplicable(run_method(compare_networks, outcome_design, fdr = fdr))
    } else {
      "Networks are compared between classes, and this design has none."
    }
  )
  results$network <- if (is.list(results$comparison)) {
    results$comparison$network
  } else {
    catch_inapplicable(run_method(zipgm_network, outcome_design, fdr = fdr))
  }
  skipped <- vapply(Filter(is.character, results), identity, "")
  c(list(tests = tests), replace(results, names(skipped), list(NULL)), list(skipped = skipped))
}

#' The value of an analysis, or the reason why it does not apply; any other error propagates
#'
#' @param analysis An expression.
#' @noRd
catch_inapplicable <- function(analysis) {
  rlang::try_fetch(analysis, zipgm_error = function(error) {
    if (inherits(error, inapplicable_error_classes)) {
      gsub("\\s+", " ", cli::ansi_strip(rlang::cnd_header(error)))
    } else {
      rlang::zap()
    }
  })
}

#' Whether a design has abundances to sum, and a taxonomy to sum them by
#'
#' @inheritParams run_report_analyses
#' @noRd
has_clades <- function(design) {
  taxonomy <- design$taxonomy %||% parse_name_lineages(colnames(design$counts))
  has_abundances(design) && length(list_taxonomy_ranks(taxonomy)) > 0
}

#' The names of the tested variables that have three or more unordered classes
#'
#' @inheritParams run_report_analyses
#' @noRd
list_multiclass_terms <- function(design) {
  is_multiclass <- function(y) nlevels(y) > 2 && !is_trend(y)
  get_tested_names(design)[vapply(get_tested_variables(design), is_multiclass, TRUE)]
}

#' The `contrasts` that resolve a test of three or more classes; `NULL` if there is none
#'
#' Contrasts would replace a trend in ordered classes, so a design with one gets none.
#'
#' @inheritParams run_report_analyses
#' @noRd
choose_report_contrasts <- function(design) {
  variables <- get_tested_variables(design)
  class_count <- max(vapply(variables, nlevels, 1L)) * !any(vapply(variables, is_trend, TRUE))
  if (class_count == 3) "pairwise" else if (class_count > 3) "baseline"
}

#' Test diversity, with the measures that the table's values allow
#'
#' @inheritParams run_report_analyses
#' @noRd
run_report_diversity <- function(design, arguments) {
  run_test <- function(...) {
    test_diversity(
      share_design(design), ...,
      contrasts = arguments[["contrasts"]], threads = arguments[["threads"]]
    )
  }
  if (has_abundances(design)) {
    run_test()
  } else if (all(design$counts@x == 1)) {
    run_test(alpha = "richness", beta = "jaccard")
  } else {
    run_test(alpha = NULL, beta = "euclidean")
  }
}

#' A design with one outcome, for the methods that take no formula
#'
#' The outcome is the first variable of classes, or else the first. The others become covariates.
#'
#' @inheritParams run_report_analyses
#' @noRd
build_single_outcome_design <- function(design) {
  if (is.null(design$terms)) {
    return(design)
  }
  variables <- get_tested_variables(design)
  names <- get_tested_names(design)
  index <- Position(is.factor, variables, nomatch = 1)
  y <- variables[[index]]
  # The outcome of a spline is the variable that it was made from.
  y <- if (is.matrix(y) && !is_survival(y)) attr(y, "along") %||% y[, 1] else y
  columns <- lapply(variables[-index], function(x) {
    if (is.matrix(x) && !is_survival(x)) unclass(x) else build_outcome_columns(x)
  })
  if (length(columns) > 0) {
    covariates <- do.call(cbind, c(list(design$covariates), columns))
    design$covariates <- covariates[, find_independent_columns(covariates), drop = FALSE]
    design$notes <- c(paste0("Adjusted for ", join_words(names[-index]), " too."), design$notes)
  }
  design[c("y", "outcome_name", "terms")] <- list(y, names[index], NULL)
  design$template[c("levels", "ordered")] <- list(levels(y), is.ordered(y))
  design
}

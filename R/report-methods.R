# The report's description of its methods, which is built from the results that it shows.

report_references <- c(
  benjamini = paste(
    "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: a practical and",
    "powerful approach to multiple testing. Journal of the Royal Statistical Society B 57, 289-300."
  ),
  genovese = paste(
    "Genovese, C. R., Roeder, K. and Wasserman, L. (2006). False discovery control with p-value",
    "weighting. Biometrika 93, 509-524."
  ),
  koplin = paste(
    "Koplin, E. L. (2023). Reducci\u00f3n de dimensiones para datos composicionales en alta",
    "dimensi\u00f3n. Doctoral thesis, Universidad Nacional del Litoral."
  ),
  storey = paste(
    "Storey, J. D. (2002). A direct approach to false discovery rates. Journal of the Royal",
    "Statistical Society B 64, 479-498."
  )
)

#' The methods, as paragraphs for a paper, and the references that they cite
#'
#' @inheritParams build_report_page
#' @noRd
build_methods_section <- function(report) {
  packages <- c("Matrix", "survival", "ggplot2")
  versions <- vapply(c("zipgm", packages), getNamespaceVersion, "")
  paragraphs <- list(
    c(
      paste0("The data were analysed with the R package zipgm, version ", versions[["zipgm"]], "."),
      "The tests, the predictor and the network that are used here are that package's own",
      "methods, whose equations are in its vignette \"methods\". The package also implements the",
      "estimators of Koplin (2023) and the revisited knockoffs of Karmann and co-authors, which",
      "are not used here."
    ),
    describe_design_methods(report), describe_test_methods(report),
    describe_community_methods(report), describe_prediction_methods(report),
    describe_network_methods(report)
  )
  text <- tolower(paste(unlist(paragraphs), collapse = " "))
  is_cited <- vapply(names(report_references), grepl, TRUE, text, fixed = TRUE)
  htmltools::tagList(
    lapply(paragraphs, build_paragraph),
    build_paragraph(
      paste0("Arguments: ", toString(format_arguments(c(report$arguments, fdr = report$fdr))), "."),
      paste0(
        "Created on ", Sys.Date(), " with ", R.version.string, ", ",
        join_words(paste(packages, versions[packages])), "."
      ),
      class = "note"
    ),
    htmltools::tags$ul(lapply(unname(report_references[is_cited]), htmltools::tags$li))
  )
}

#' Describe the samples, the outcome, its baseline and the covariates
#'
#' @inheritParams build_report_page
#' @noRd
describe_design_methods <- function(report) {
  design <- report$design
  variables <- get_tested_variables(design)
  has_baseline <- vapply(variables, function(y) is.factor(y) && !is_trend(y), TRUE)
  c(
    paste("The analysis used", describe_study(design)),
    attr(report$tests, "notes"),
    sprintf(
      "The baseline of %s is %s.",
      vapply(get_tested_names(design)[has_baseline], format_outcome_label, ""),
      vapply(variables[has_baseline], function(y) levels(y)[1], "")
    )
  )
}

test_method_sentences <- c(
  interaction = "An interaction is tested on the scale of its estimate.",
  counts = paste(
    "Where sequencing depth was associated with a tested term, the deeper samples were first",
    "thinned to matched depths."
  ),
  relative = paste(
    "Where the detection limit was associated with a tested term, the samples were first censored",
    "at matched limits."
  ),
  groups = paste(
    "Repeated samples were weighted as by a random intercept, with variances that allow for any",
    "dependence within a unit."
  ),
  cohort = "Ranks were taken within each cohort, and the cohorts' scores were summed.",
  contrasts = paste(
    "Three or more classes were tested for any difference, and then in each contrast. The",
    "contrasts of a variable are one family of tests."
  ),
  ranks = paste(
    "For the taxonomy, the clades of every rank were tested too, with the false discovery rate",
    "controlled over all ranks and within each."
  ),
  fold = "A fold change is the ratio of prevalences times that of the abundances where present.",
  hazard = "Hazard ratios come from a Cox model for each taxon.",
  difference = "Differences come from a linear model for each taxon.",
  by_cohort = paste(
    "The cohorts' estimates were pooled by their inverse variances, and compared by Cochran's Q",
    "test."
  )
)

#' Describe the filter, the test, its estimates and its error rate
#'
#' @inheritParams build_report_page
#' @noRd
describe_test_methods <- function(report) {
  design <- report$design
  tests <- report$tests
  reference <- attr(tests, "measured_against")
  topics <- c(
    if (any(attr(tests, "units")$is_interaction)) "interaction",
    if (design$adjust_depth) design$measurement$type,
    names(Filter(length, c(design[c("groups", "cohort")], report[c("contrasts", "ranks")]))),
    if (any(!is.na(tests$estimate))) {
      c(attr(tests, "scale"), intersect("by_cohort", names(attributes(tests))))
    }
  )
  c(
    describe_taxon_filter(tests, design),
    "The test is a score test of the ranks of a taxon's values, zeros included. With few",
    "independent units, it is combined with a moderated t test.",
    switch(names(reference) %||% "none",
      relative = "Abundance was measured against the taxa that showed no change.",
      absolute = paste0("Abundance was measured against ", reference, ".")
    ),
    test_method_sentences[names(test_method_sentences) %in% topics],
    describe_error_control(attr(tests, "hypothesis"), report$fdr)
  )
}

#' Describe which taxa were tested
#'
#' @param tests A result of `taxon_tests()`.
#' @inheritParams classify_samples
#' @noRd
describe_taxon_filter <- function(tests, design) {
  reason <- tests$reason[tests$term == tests$term[1] & tests$taxon %in% colnames(design$counts)]
  min_count <- get_min_nonzero_count(nrow(design$counts))
  threshold <- if (isTRUE(design$min_prevalence * nrow(design$counts) > min_count)) {
    paste(format_percent(design$min_prevalence), "of the samples")
  } else {
    paste(min_count, "samples")
  }
  paste0(
    "A taxon was tested if it was present in at least ", threshold, "; ",
    format_thousands(sum(is.na(reason))), " of the ", format_thousands(length(reason)),
    " were tested."
  )
}

#' Describe how the false discovery rate is controlled
#'
#' @inheritParams taxon_tests
#' @inheritParams zipgm_report
#' @noRd
describe_error_control <- function(hypothesis, fdr) {
  procedure <- paste(
    "The false discovery rate was controlled at", format(fdr),
    "by the procedure of Benjamini and Hochberg (1995),"
  )
  paste(procedure, switch(hypothesis,
    marginal = paste(
      "with weights from prevalence (Genovese et al. 2006) and an estimated proportion of",
      "unchanged taxa (Storey 2002)."
    ),
    conditional = "applied to a second test, of each taxon given all the others.",
    both = "applied to the larger of that p-value and one given all the other taxa."
  ))
}

#' Describe the global test and the tests of diversity
#'
#' @inheritParams build_report_page
#' @noRd
describe_community_methods <- function(report) {
  diversity <- report$diversity
  c(
    if (!is.null(report$global)) {
      paste0(
        "The community was tested by the mean and the maximum of the taxa's statistics, with ",
        format_thousands(report$global$parameter), " permutations."
      )
    },
    if (any(diversity$type == "alpha")) "An index of diversity was tested as a taxon is.",
    if (!is.null(diversity)) {
      c(
        "A distance was tested for a shift of the centroid, by a statistic that allows for",
        "unequal dispersions.",
        setdiff(attr(diversity, "notes"), attr(report$tests, "notes"))
      )
    }
  )
}

#' Describe the predictor and its validation
#'
#' @inheritParams build_report_page
#' @noRd
describe_prediction_methods <- function(report) {
  assessment <- report$assessment
  design <- report$design
  if (!is.null(assessment)) {
    c(
      paste0(
        "Predictions came from ", method_descriptions[[assessment$method]], " (method \"",
        assessment$method, "\") on the presence and abundance of the taxa in at least ",
        format_percent(c(design$min_prevalence, default_min_prevalence)[1]),
        " of the training samples",
        if (assessment$has_covariates) ", and on the covariates", "."
      ),
      paste0(
        "They were scored by ", get_validation_name(assessment), " with ", nrow(assessment$folds),
        " folds", if (!is.null(design$groups)) ", which did not split any unit",
        ". Filtering and tuning were repeated within each training set."
      )
    )
  }
}

#' Describe the network, its filter and what it is adjusted for
#'
#' @inheritParams build_report_page
#' @noRd
describe_network_methods <- function(report) {
  network <- report$network
  if (!is.null(network)) {
    c(
      paste0(
        "The network has the ", format_thousands(length(network$taxa)),
        " taxa that were present in at least ",
        format_percent(network$settings$min_prevalence), " of the samples and could be modelled."
      ),
      paste0(
        "Each pair was tested for independence given its neighbours, which is the absence of an ",
        "edge in the zero-inflated graphical model of Koplin (2023), at a false discovery rate of ",
        format(network$fdr), "."
      ),
      sub("^Adjusted", "The network is adjusted", grep("^Adjusted", network$notes, value = TRUE)),
      if (!is.null(report$comparison)) {
        c(
          setdiff(report$comparison$notes, network$notes),
          "The pairs' partial correlations were then compared between the classes."
        )
      }
    )
  }
}

#' Format the user's arguments, without any sample's values
#'
#' @inheritParams read_report_design
#' @noRd
format_arguments <- function(arguments) {
  arguments <- Filter(Negate(is.null), arguments)
  vapply(names(arguments), function(name) {
    value <- arguments[[name]]
    # No study has so few samples, so these are names of columns or settings.
    is_setting <- is.atomic(value) && (length(value) < 3 || name %in% c("baseline", "reference"))
    if (inherits(value, "formula")) {
      paste(name, "=", deparse1(value))
    } else if (is_setting) {
      paste(name, "=", format_items(value))
    } else {
      paste(name, "supplied as an object")
    }
  }, "")
}

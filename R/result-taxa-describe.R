# The sentences that describe tests of taxa, for printouts, plots and the report.

#' Describe one term's discoveries in a sentence
#'
#' @inheritParams print_term
#' @noRd
describe_term <- function(term, tests, fdr) {
  tested <- term[!is.na(term$q_value), ]
  significant <- tested[tested$is_significant, ]
  count <- nrow(significant)
  is_contrast <- !term$term[1] %in% get_tested_names(attr(tests, "design")) &&
    any(!is.na(term$baseline))
  claim <- if (is_contrast) {
    paste(if (count == 1) "differs" else "differ", "in the contrast", term$term[1])
  } else {
    paste(if (count == 1) "is" else "are", "associated with", format_outcome_label(term$term[1]))
  }
  condition <- c(
    marginal = "", conditional = " given the other taxa",
    both = " both marginally and given the other taxa"
  )[[attr(tests, "hypothesis")]]
  paste0(
    if (count == 0) "None" else format_thousands(count), " of ", format_thousands(nrow(tested)),
    " taxa ", claim, condition, ", at a false discovery rate of ", format(fdr),
    if (count > 0 && has_one_direction(tested)) {
      paste0(
        ": ", format_thousands(sum(significant$direction > 0)), " ", significant$positive[1],
        ", and ", format_thousands(sum(significant$direction < 0)), " ", significant$negative[1]
      )
    },
    "."
  )
}

#' Whether a term's effects all make one comparison, unlike those of several classes or a curve
#'
#' @param tested A data frame: the tested rows of one term, from `build_display_table()`.
#' @noRd
has_one_direction <- function(tested) {
  length(unique(tested$comparison)) == 1 && any(!is.na(tested$estimate))
}

#' Describe what the effects of one term compare
#'
#' @inheritParams has_one_direction
#' @inheritParams print_term
#' @param has_prevalence A flag: whether the prevalences are shown.
#' @noRd
describe_effect_columns <- function(tested, tests, has_prevalence = FALSE) {
  classes <- truncate_names(c(tested$level[1], tested$baseline[1]), 40)
  if (all(is.na(tested$estimate))) {
    NULL
  } else if (!is.na(classes[1]) && is.na(classes[2])) {
    paste0(
      "Effects are for the ",
      if (has_one_direction(tested)) tested$comparison[1] else "largest interaction",
      ": how much one variable's effect changes with the other, from its baseline or per unit."
    )
  } else if (!has_one_direction(tested)) {
    paste0(
      "The test is of any difference between the classes. Effects are for the class that differs ",
      "most, against ", classes[2], "; `contrasts` tests each class."
    )
  } else if (startsWith(tested$comparison[1], "per ") && anyNA(classes)) {
    switch(attr(tests, "scale"),
      fold = paste0("Fold changes are ", tested$comparison[1], "."),
      difference = paste0("Differences are ", tested$comparison[1], "."),
      hazard = "Hazard ratios are per standard deviation (SD) of a taxon's rank among the samples."
    )
  } else {
    paste0(
      "Effects are for ", tested$comparison[1],
      if (has_prevalence) paste0(", and prevalence is in ", classes[1], " / ", classes[2]), "."
    )
  }
}

#' `"*"` for a discovery of the conditional test too, and `"?"` where separation prevents that test
#'
#' @param table A data frame from `build_display_table()`.
#' @noRd
get_conditional_marks <- function(table) {
  index <- ifelse(table$is_conditional, 3, 1 + table$others_separate %in% TRUE)
  c("", "?", "*")[replace(index, !table$is_significant, 1)]
}

#' Describe the marks of `get_conditional_marks()` that occur
#'
#' @inheritParams get_conditional_marks
#' @noRd
describe_conditional_marks <- function(table) {
  marks <- get_conditional_marks(table)
  separated_count <- length(unique(table$taxon[table$others_separate %in% TRUE]))
  c(
    if (any(marks == "*")) {
      cli::pluralize(
        "* marks {sum(marks == '*')} discover{?y/ies} that {?is/are} also significant given the ",
        "other taxa."
      )
    },
    if (separated_count > 0) {
      cli::pluralize(
        "The conditional test has no result for {separated_count} tax{?on/a}",
        if (any(marks == "?")) " (marked ?)",
        ", because the other taxa separate the classes completely."
      )
    }
  )
}

#' Describe the two effect sizes, and any bounds among the discoveries
#'
#' @inheritParams get_conditional_marks
#' @inheritParams print_term
#' @noRd
describe_effect_sizes <- function(table, tests) {
  significant <- table[table$is_significant, ]
  bound_count <- sum(is_bound(significant))
  has_effect_size <- any(!is.na(table$effect_size))
  c(
    if (has_effect_size) "The effect size is the partial correlation that is tested, from -1 to 1.",
    if (has_effect_size && attr(tests, "scale") == "fold" && any(!is.na(significant$estimate))) {
      paste(
        "A significant taxon's fold change may still be uncertain, since a ratio of means is",
        "noisier than the ranks that are tested."
      )
    },
    if (bound_count > 0) {
      cli::pluralize(
        "{bound_count} fold change{?s} {?is a bound/are bounds}, because one class lacks the taxon."
      )
    }
  )
}

#' Describe what the effects are measured against
#'
#' @inheritParams describe_effect_sizes
#' @noRd
describe_effect_reference <- function(table, tests) {
  reference <- attr(tests, "measured_against")
  tested <- table[!is.na(table$q_value), ]
  has_many_discoveries <- any(tapply(tested$is_significant, tested$term, mean) > 1 / 4)
  switch(names(reference) %||% "none",
    absolute = paste0("Effects are absolute: they are measured against ", reference, "."),
    relative = paste0(
      "Effects are relative to the reference taxa, which show no change.",
      if (has_many_discoveries) {
        paste(
          " Many taxa change here, so the reference may have changed too.",
          "For absolute effects, give `load` or `reference`."
        )
      }
    )
  )
}

#' Describe how many discoveries differ between cohorts; `NULL` for none
#'
#' @inheritParams get_conditional_marks
#' @noRd
describe_heterogeneity <- function(table) {
  count <- sum(table$p_heterogeneity[table$is_significant] <= 0.05, na.rm = TRUE)
  if (count > 0) {
    paste0(
      "The effect differs between the cohorts for ", count, " of the discoveries ",
      "(Cochran's Q test, p at most 0.05)."
    )
  }
}

#' Describe which taxa the first term could not test; `NULL` for none
#'
#' @inheritParams get_taxonomy_columns
#' @noRd
describe_untested_taxa <- function(table) {
  is_first <- table$term == table$term[1]
  if (any(!is.na(table$reason[is_first]))) {
    paste0(
      "Taxa not tested", if (!all(is_first)) paste(" for", table$term[1]), ": ",
      describe_reasons(table$reason[is_first]), "."
    )
  }
}

#' The notes of a test: how its design and its table were read
#'
#' @param design A list from `read_test_design()`.
#' @noRd
describe_test_design <- function(design) {
  # Tests adjust for depth by thinning or censoring, which apply to abundances only.
  is_depth_unused <- design$adjust_depth && !has_abundances(design)
  design$adjust_depth <- design$adjust_depth && !is_depth_unused
  c(
    describe_design(design),
    describe_measurement(design$measurement) %||% paste0(
      "The values are neither counts nor relative abundances, and are tested as they are",
      if (is_depth_unused) ", with no adjustment for depth", "."
    ),
    describe_depths(design), design$notes
  )
}

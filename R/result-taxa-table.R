# The table of taxa, in the order of its columns. `?taxon_tests` gives each one's meaning and unit.
taxon_columns <- c(
  "taxon", "rank", "top_rank", "term",
  "p_value", "q_value", "statistic", "log2_fold_change", "estimate", "std_error",
  "conf_low", "conf_high", "effect_size", "effect_size_low", "effect_size_high", "hazard_ratio",
  "level", "baseline", "prevalence", "prevalence_baseline", "absent_in_class", "p_heterogeneity",
  "i_squared", "n_cohorts_agreeing", "presence", "presence_std_error",
  "abundance", "abundance_std_error", "z_presence", "z_abundance", "p_marginal", "q_marginal",
  "p_conditional", "q_conditional", "z_presence_conditional", "z_abundance_conditional",
  "others_separate", "n_present", "reference", "reason"
)

#' Assemble the result of `taxon_tests()`
#'
#' @param tests A list of lists from `test_comparison()`.
#' @param design A list from `read_test_design()`.
#' @inheritParams taxon_tests
#' @noRd
new_taxon_tests <- function(tests, design, hypothesis) {
  names <- unique(unlist(lapply(tests, function(test) names(Filter(length, test$columns)))))
  p <- length(tests[[1]]$weights)
  # The table is a list until its rows are in order, since a data frame is slow to change.
  table <- lapply(stats::setNames(nm = names), function(name) {
    unlist(lapply(tests, function(test) test$columns[[name]] %||% rep(NA, p)), use.names = FALSE)
  })
  comparison <- rep(seq_along(tests), each = p)
  family <- vapply(tests, `[[`, "", "family")[comparison]
  weights <- unlist(lapply(tests, `[[`, "weights"))
  added <- c("p_value", "q_value", "q_marginal", "q_conditional")
  table[added] <- list(rep(NA_real_, length(comparison)))
  for (rows in split(seq_along(family), family)) {
    family_table <- add_q_values(lapply(table, `[`, rows), weights[rows], hypothesis)
    table[added] <- Map(replace, table[added], list(rows), family_table[added])
  }
  scale <- get_effect_scale(design)
  table <- add_intervals(table, scale)
  table$z_presence <- table$presence / table$presence_std_error
  table$z_abundance <- table$abundance / table$abundance_std_error
  # Rounding error must not order the taxa that are tied.
  keys <- unname(lapply(table[c("q_value", "p_value", "q_marginal")], signif, 10))
  sorted <- do.call(order, c(list(comparison), keys, list(table$taxon, method = "radix")))
  table <- list2DF(lapply(table[intersect(taxon_columns, names(table))], `[`, sorted))
  by_cohort <- do.call(rbind, lapply(tests, `[[`, "by_cohort"))
  # Plots and trajectories read these fields.
  stored <- c(
    "counts", "y", "outcome_name", "terms", "groups", "cohort", "source", "is_measured", "load",
    "rows",
    "n_input", "adjust_depth", "inner_groups", "group_names", "clades", "covariates",
    "measurement", "reference", "min_prevalence"
  )
  structure(
    append_taxonomy(table, design$clades$taxonomy %||% design$taxonomy),
    class = c("zipgm_tests", "data.frame"), format_version = format_version,
    outcome_name = design$outcome_name, hypothesis = hypothesis, scale = scale,
    notes = c(unlist(lapply(tests, `[[`, "note")), describe_test_design(design)),
    measured_against = describe_reference(design), rows = nrow(table),
    by_cohort = if (!is.null(by_cohort)) add_intervals(by_cohort, scale),
    design = c(
      design[intersect(stored, names(design))],
      list(are_reads = has_abundances(design), template = list(form = design$template$form))
    )
  )
}

#' Add the q-values of one family of tests
#'
#' @param table A list of columns, with `p_marginal` and `p_conditional`.
#' @inheritParams compute_adaptive_q_values
#' @inheritParams taxon_tests
#' @noRd
add_q_values <- function(table, weights, hypothesis) {
  table$q_marginal <- if (is.null(table[["rank"]])) {
    compute_adaptive_q_values(table$p_marginal, weights)
  } else {
    compute_multirank_q_values(table$p_marginal, weights, table$rank)
  }
  table$q_conditional <- stats::p.adjust(table$p_conditional, "BH")
  both <- pmax(table$p_marginal, table$p_conditional)
  table[c("p_value", "q_value")] <- if (hypothesis == "both") {
    list(both, stats::p.adjust(both, "BH"))
  } else {
    table[paste0(c("p_", "q_"), hypothesis)]
  }
  table
}

#' What a design's effects are: `"fold"`, `"difference"` or `"hazard"`
#'
#' @inheritParams new_taxon_tests
#' @noRd
get_effect_scale <- function(design) {
  (if (!is.null(design$y)) get_outcome_type(design$y)$effect_scale) %||%
    if (has_abundances(design)) "fold" else "difference"
}

#' Add 95% intervals, and the estimate under the name of its scale
#'
#' @param table A list of columns, with `estimate`, `std_error` and its `df`.
#' @param scale A string from `get_effect_scale()`.
#' @noRd
add_intervals <- function(table, scale) {
  margin <- stats::qt(0.975, table$df) * table$std_error
  table$conf_low <- table$estimate - margin
  table$conf_high <- table$estimate + margin
  # A class that lacks the taxon may have any abundance under the detection limit.
  if (scale == "fold" && !is.null(table$absent_in_class)) {
    is_bound <- table$absent_in_class & !is.na(table$estimate)
    table$conf_low[which(is_bound & table$prevalence == 0)] <- -Inf
    table$conf_high[which(is_bound & table$prevalence_baseline == 0)] <- Inf
  }
  table$log2_fold_change <- replace(table$estimate, scale != "fold", NA)
  table$hazard_ratio <- if (scale == "hazard") exp(table$estimate)
  table$df <- NULL
  table
}

#' What effects are measured against, in a few words; `NULL` where nothing is
#'
#' @inheritParams new_taxon_tests
#' @noRd
describe_reference <- function(design) {
  if (!is.null(design$load)) {
    c(absolute = "each sample's measured load")
  } else if (!is.null(design$reference)) {
    c(absolute = format_items(colnames(design$counts)[design$reference]))
  } else if (has_abundances(design)) {
    c(relative = "the typical taxon")
  }
}

# The rows of the tests as the report shows them, and their tables.

#' The tables that several sections read
#'
#' @inheritParams build_report_page
#' @return A list: the `displayed` tests, which are the contrasts if there are any, and the tests
#'   that have `ranks`, if any; data frames as from `build_result_rows()` for the displayed `table`,
#'   for the `omnibus` terms that the contrasts resolve, and for the further `clade_table`; and the
#'   `catalogue` of taxa.
#' @noRd
prepare_report_tables <- function(report) {
  displayed <- report$contrasts %||% report$tests
  table <- build_result_rows(displayed, report)
  catalogue <- build_taxon_catalogue(table)
  clade_table <- NULL
  if (!is.null(report$clades)) {
    rows <- build_result_rows(report$clades, report)
    clade_table <- rows[!rows$taxon %in% table$taxon, ]
    # On the tree, a taxon whose label is also a clade's name has a suffix.
    tree_labels <- rows$label[match(catalogue$taxon, rows$taxon)]
    has_suffix <- tree_labels != catalogue$label
    catalogue$aliases[has_suffix] <- paste(catalogue$aliases, tree_labels)[has_suffix]
    catalogue <- rbind(catalogue, build_taxon_catalogue(clade_table))
  }
  list(
    displayed = displayed, table = table, clade_table = clade_table, catalogue = catalogue,
    ranks = report$clades %||% if (!is.null(displayed[["rank"]])) displayed,
    omnibus = if (is.null(report$contrasts)) table[0, ] else build_omnibus_rows(report)
  )
}

#' As `build_display_table()`, with each row's `result` in words: its direction, or why it has none
#'
#' @param tests A result of `taxon_tests()`.
#' @inheritParams build_report_page
#' @noRd
build_result_rows <- function(tests, report) {
  table <- build_display_table(tests, report$fdr)
  # A curve has no one direction.
  has_direction <- table$term %in% table$term[!is.na(table$estimate)]
  direction <- ifelse(table$direction > 0, table$positive, table$negative)
  result <- ifelse(has_direction, direction, paste("associated with", table$term))
  reason <- describe_exclusions(table$reason, report$design$min_prevalence)
  reason[is.na(table$reason)] <- "no conditional test"
  result[!table$is_significant] <- "not significant"
  table$result <- ifelse(is.na(table$q_value), paste("not tested:", reason), result)
  table$comparison <- ifelse(is.na(table$p_marginal), table$term, table$comparison)
  table
}

#' The reasons for excluding taxa, in words for a reader who has not seen the call
#'
#' @param reason A character vector.
#' @param min_prevalence A number, or empty if no taxon is excluded for its prevalence.
#' @noRd
describe_exclusions <- function(reason, min_prevalence) {
  phrases <- c(
    rare = paste("in under", format_percent(max(min_prevalence, 0)), "of the samples"),
    absent = "absent from all samples", reference = "it is a reference taxon"
  )
  unname(ifelse(reason %in% names(phrases), phrases[reason], reason))
}

#' The rows of the tests of several classes, without the effects that the contrasts give
#'
#' @inheritParams build_report_page
#' @noRd
build_omnibus_rows <- function(report) {
  rows <- build_result_rows(report$tests, report)
  rows <- rows[rows$term %in% list_multiclass_terms(report$design), ]
  rows$result[rows$is_significant] <- "differs between the classes"
  rows$comparison <- sprintf("any difference by %s", rows$term)
  effects <- c(
    "statistic", "level", "baseline", "absent_in_class", "i_squared", "p_heterogeneity",
    "n_cohorts_agreeing", "log2_fold_change", "estimate", "std_error",
    grep("^(effect_size|conf_|prevalence|presence|abundance|z_)", taxon_columns, value = TRUE)
  )
  effects <- intersect(effects, names(rows))
  rows[effects] <- lapply(rows[effects], replace, seq_len(nrow(rows)), NA)
  rows
}

#' A row for each taxon: its name, its `label`, its `lineage`, and the `aliases` that a search finds
#'
#' @param table A data frame from `build_result_rows()`.
#' @noRd
build_taxon_catalogue <- function(table) {
  rows <- table[!duplicated(table$taxon), ]
  columns <- setdiff(names(rows), c(display_columns, "result"))
  ranks <- Filter(is_text, get_taxonomy_columns(rows[columns]))
  lineage <- Reduce(function(lineage, names) {
    ifelse(is.na(names), lineage, paste0(lineage, ifelse(nzchar(lineage), "; ", ""), names))
  }, ranks, rep("", nrow(rows)))
  aliases <- trimws(paste(ifelse(rows$taxon == rows$label, "", rows$taxon), lineage))
  data.frame(taxon = rows$taxon, label = rows$label, lineage = lineage, aliases = aliases)
}

#' A table of tests to search, sort and download
#'
#' @param table A data frame from `build_result_rows()`.
#' @inheritParams build_result_rows
#' @inheritParams build_interactive_table
#' @noRd
build_tests_table <- function(table, tests, report, name) {
  table <- table[order(!table$is_significant, is.na(table$statistic), table$q_value), ]
  leading <- c("taxon", "label", "term", "comparison", "result")
  build_interactive_table(
    build_test_columns(table, tests, report$catalogue), name, table[union(leading, names(tests))],
    table$is_significant
  )
}

#' The columns of a table of tests, under headings that name the classes
#'
#' @inheritParams build_tests_table
#' @inheritParams new_taxon_column
#' @noRd
build_test_columns <- function(table, tests, catalogue) {
  tested <- table[!is.na(table$p_marginal), ]
  is_one_comparison <- length(unique(tested$comparison)) == 1
  suffix <- if (is_one_comparison) paste0(", ", tested$comparison[1])
  classes <- c("the first class", "the second class")
  if (is_one_comparison) {
    classes <- truncate_names(c(tested$level[1], tested$baseline[1]), 40)
  }
  estimates <- format_estimates(table, attr(tests, "scale"))
  new_percent_column <- function(x) new_number_column(x, sprintf("%.0f%%", 100 * x))
  columns <- list(
    new_taxon_column(table$taxon, catalogue),
    if (!is.null(table[["rank"]])) new_text_column(table$rank),
    if (!is_one_comparison) new_text_column(table$comparison, "phrase"),
    new_text_column(table$result, "phrase"), new_number_column(table$q_value),
    new_number_column(table$effect_size, format_decimals(table$effect_size)),
    new_number_column(table$estimate, estimates$estimate),
    new_number_column(table$conf_low, estimates$interval),
    new_percent_column(table[["prevalence"]]), new_percent_column(table$prevalence_baseline),
    new_percent_column(table$i_squared), new_number_column(table$q_conditional)
  )
  stats::setNames(columns, c(
    "Taxon", "Rank", "Comparison", "Result", "q-value", "Effect size",
    paste0(get_estimate_name(tests, "Hazard ratio"), suffix), "95% interval",
    paste("Prevalence in", classes), "I-squared of cohorts", "q given the other taxa"
  ))
}

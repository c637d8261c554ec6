#' Read the tests of taxa
#'
#' The printout gives each term's discoveries with two effect sizes. `effect_size` is the partial
#' correlation that is tested, and its sign is the taxon's direction in every sentence and plot. The
#' log2 fold change is a ratio of means, so its interval may include 0 for a significant taxon. It
#' is printed as a bound, such as `< -4.2`, where one class lacks the taxon.
#'
#' @param x,object,fit A result of [taxon_tests()]. Rows that you sort or select remain such a
#'   result, and can be plotted.
#' @param ... Must be empty.
#' @param fdr A number: the false discovery rate at which taxa are significant.
#' @param n An integer: how many taxa to show for each term, the most significant first.
#' @param by `NULL`, or `"cohort"` for the effects within each cohort.
#' @return `tidy()` gives a plain data frame, and `selected_taxa()` the rows with `q_value <= fdr`.
#'   `summary()` counts each test's discoveries at three false discovery rates.
#' @seealso [plot.zipgm_tests()]
#' @examples
#' tests <- taxon_tests(gut_example$counts, "diagnosis",
#'   samples = gut_example$samples, groups = "subject"
#' )
#' summary(tests)
#' selected_taxa(tests, fdr = 0.01)[c("taxon", "effect_size", "log2_fold_change", "q_value")]
#' @export
print.zipgm_tests <- function(x, ..., fdr = 0.1, n = 10) {
  if (print_if_subset(x, ...)) {
    return(invisible(x))
  }
  check_number(fdr, min = 0, max = 1)
  check_number(n, min = 0, integer = TRUE)
  tests <- migrate_format(x)
  table <- build_display_table(tests, fdr)
  print_one_term <- if (is.null(attr(tests, "design")$clades)) print_term else print_clade_term
  for (term in split_by_term(table)) {
    print_one_term(term, tests, fdr, n)
    cat("\n")
  }
  write_lines(
    describe_conditional_marks(table), describe_effect_sizes(table, tests),
    describe_effect_reference(table, tests), describe_heterogeneity(table), attr(tests, "notes"),
    describe_untested_taxa(table)
  )
  invisible(x)
}

#' Print one term's discoveries, or else the taxa with the smallest q-values
#'
#' @param term A data frame: the term's rows of `build_display_table()`.
#' @param tests A `zipgm_tests` object.
#' @inheritParams print.zipgm_tests
#' @noRd
print_term <- function(term, tests, fdr, n) {
  tested <- term[!is.na(term$q_value), ]
  has_discoveries <- any(tested$is_significant)
  rows <- if (has_discoveries) tested[tested$is_significant, ] else utils::head(tested, min(n, 3))
  write_lines(describe_term(term, tests, fdr))
  if (nrow(rows) == 0 || n == 0) {
    return()
  }
  is_one_comparison <- length(unique(tested$comparison)) == 1
  columns <- format_effect_columns(utils::head(rows, n), attr(tests, "scale"), is_one_comparison)
  write_lines(
    if (!has_discoveries) "These taxa have the smallest q-values, but are not significant.",
    describe_effect_columns(tested, tests, "prevalence" %in% names(columns))
  )
  print(columns, row.names = FALSE)
  if (nrow(rows) > n) {
    write_lines(paste("and", format_thousands(nrow(rows) - n), "more."))
  }
}

#' Format the columns of a printout, with the prevalences if the console is wide enough
#'
#' @param rows A data frame: rows of `build_display_table()`.
#' @param scale A string from `get_effect_scale()`.
#' @param is_one_comparison A flag: whether all of the term's effects describe the same classes.
#' @noRd
format_effect_columns <- function(rows, scale, is_one_comparison) {
  class <- ifelse(is.na(rows$baseline), sub("^.*?interaction ", "", rows$comparison), rows$level)
  columns <- list(
    taxon = rows$label, class = if (!is_one_comparison) truncate_names(class, 12),
    effect = if (!anyNA(rows$effect_size)) format_decimals(rows$effect_size)
  )
  if (any(!is.na(rows$estimate))) {
    name <- c(fold = "log2 FC", difference = "difference", hazard = "hazard ratio")[[scale]]
    columns[c(name, "95% interval")] <- format_estimates(rows, scale)
  }
  if (is_one_comparison && any(!is.na(rows[["prevalence"]]))) {
    columns$prevalence <-
      sprintf("%.0f%% / %.0f%%", 100 * rows$prevalence, 100 * rows$prevalence_baseline)
  }
  columns$q_value <- format_significant(rows$q_value)
  marks <- get_conditional_marks(rows)
  columns$` ` <- if (any(nzchar(marks))) marks
  columns <- Filter(Negate(is.null), columns)
  widths <- 1 + pmax(nchar(names(columns)), vapply(columns, function(x) max(nchar(x, "width")), 1))
  list2DF(columns[names(columns) != "prevalence" | sum(widths) < getOption("width")])
}

#' Format each `estimate` and its `interval`; an interval with an infinite endpoint is a bound
#'
#' @inheritParams format_effect_columns
#' @noRd
format_estimates <- function(rows, scale = "difference") {
  format_value <- function(x) {
    if (scale == "hazard") format_significant(exp(x), 3) else format_significant(x)
  }
  is_upper_bound <- rows$conf_low %in% -Inf
  is_lower_bound <- rows$conf_high %in% Inf
  low <- format_value(rows$conf_low)
  high <- format_value(rows$conf_high)
  interval <- paste(low, "to", high)
  interval[is_upper_bound] <- paste("below", high)[is_upper_bound]
  interval[is_lower_bound] <- paste("above", low)[is_lower_bound]
  relation <- ifelse(is_upper_bound, "< ", ifelse(is_lower_bound, "> ", ""))
  list(
    estimate = ifelse(is.na(rows$estimate), "", paste0(relation, format_value(rows$estimate))),
    interval = replace(interval, is.na(rows$conf_low), "")
  )
}

#' Format each number to some significant digits
#'
#' @param x A numeric vector.
#' @param digits An integer.
#' @noRd
format_significant <- function(x, digits = 2) {
  x <- signif(x, digits)
  distinct <- unique(x)
  vapply(distinct, format, "")[match(x, distinct)]
}

#' Format correlations to two decimals
#'
#' @inheritParams format_significant
#' @noRd
format_decimals <- function(x) {
  formatC(x, format = "f", digits = 2)
}

#' @export
`[.zipgm_tests` <- function(x, ...) {
  attr(x, "rows") <- attr(x, "rows") %||% nrow(x)
  subset_result(x, ..., required = intersect(taxon_columns, names(x)))
}

#' Strip a data frame of its other classes and attributes
#'
#' @param x A data frame.
#' @noRd
strip_attributes <- function(x) {
  `attributes<-`(x, list(names = names(x), class = "data.frame", row.names = .row_names_info(x, 0)))
}

#' @rdname print.zipgm_tests
#' @export
tidy.zipgm_tests <- function(x, ..., by = NULL) {
  check_no_dots(...)
  if (is.null(by)) {
    return(strip_attributes(x))
  }
  check_choice(by, "cohort")
  effects <- attr(x, "by_cohort")
  if (is.null(effects)) {
    stop_zipgm("argument", "These tests have no cohorts. Give {.fn taxon_tests} a {.arg cohort}.")
  }
  build_keys <- function(table) paste(match(table$term, x$term), table$taxon)
  row <- match(build_keys(effects), build_keys(x))
  first <- c("taxon", "term", "cohort")
  effects <- effects[order(row, na.last = NA), c(
    first, setdiff(intersect(taxon_columns, names(effects)), first)
  )]
  `rownames<-`(effects, NULL)
}

#' @rdname print.zipgm_tests
#' @export
summary.zipgm_tests <- function(object, ...) {
  check_no_dots(...)
  table <- tidy(migrate_format(object))
  fdr <- c(0.01, 0.05, 0.1)
  count_discoveries <- function(q) colSums(outer(q, fdr, `<=`), na.rm = TRUE)
  do.call(rbind, lapply(unique(table$term), function(label) {
    term <- table[table$term == label, ]
    data.frame(
      term = label, fdr = fdr, marginal = count_discoveries(term$q_marginal),
      conditional = count_discoveries(term$q_conditional),
      both = count_discoveries(stats::p.adjust(pmax(term$p_marginal, term$p_conditional), "BH")),
      tested = sum(!is.na(term$q_value))
    )
  }))
}

#' @rdname print.zipgm_tests
#' @export
selected_taxa.zipgm_tests <- function(fit, ..., fdr = 0.1) {
  check_no_dots(...)
  check_number(fdr, min = 0, max = 1)
  fit[which(fit$q_value <= fdr), ]
}

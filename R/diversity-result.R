# The result's columns, each with the value of a test that does not give it.
diversity_columns <- list(
  estimate = NA_real_, conf_low = NA_real_, conf_high = NA_real_, r_squared = NA_real_,
  p_value = NA_real_, p_dispersion = NA_real_, level = NA_character_, baseline = NA_character_,
  type = NA_character_
)

#' Assemble the result of `test_diversity()`
#'
#' @param tests,terms Lists of lists from `evaluate_diversity()`: the comparisons that were tested,
#'   and the whole terms, which are plotted.
#' @inheritParams run_diversity_tests
#' @noRd
new_diversity_tests <- function(tests, terms, design) {
  get_labels <- function(results, name) vapply(results, `[[`, "", name)
  rows <- unlist(lapply(tests, function(test) unname(test$rows)), recursive = FALSE)
  measures <- names(tests[[1]]$rows)
  table <- list2DF(c(
    list(
      measure = rep(measures, length(tests)),
      term = rep(get_labels(tests, "term"), each = length(measures))
    ),
    Map(function(name, default) {
      vapply(rows, function(row) row[[name]] %||% default, default)
    }, names(diversity_columns), diversity_columns)
  ))
  variables <- stats::setNames(get_tested_variables(design), get_tested_names(design))
  members <- design$terms$template$terms %||% list(1)
  plotted <- Map(function(term, member) {
    c(term[c("alpha", "ordinations")], list(variables = variables[member > 0]))
  }, terms, members)
  structure(
    table,
    class = c("zipgm_diversity", "data.frame"), format_version = format_version, rows = nrow(table),
    families = stats::setNames(get_labels(tests, "family"), get_labels(tests, "term")),
    samples = stats::setNames(plotted, get_labels(terms, "term")),
    design = design[intersect(c("counts", "taxonomy", "groups", "rows", "n_input"), names(design))],
    scale = get_effect_scale(design),
    notes = c(describe_test_design(design), describe_common_depth(tests, design))
  )
}

#' The depth that the measures were computed at, in a sentence; `NULL` if it was not changed
#'
#' @inheritParams new_diversity_tests
#' @noRd
describe_common_depth <- function(tests, design) {
  depths <- unlist(lapply(tests, `[[`, "depth"))
  if (is.null(depths)) {
    return(NULL)
  }
  if (design$measurement$type != "counts") {
    return("Samples were censored at a common detection limit.")
  }
  reads <- paste(unique(vapply(signif(range(depths), 3), format_thousands, "")), collapse = " to ")
  paste0("Deeper samples were thinned to about ", reads, " reads.")
}

#' Read the tests of diversity
#'
#' @param x A result of [test_diversity()].
#' @param ... Must be empty.
#' @param by `NULL` for the tests, or `"sample"` for the values that were tested.
#' @param term `NULL` for the first term, or a string: the term at whose matched depths the samples'
#'   values are given.
#' @return `tidy()` gives a plain data frame. With `by = "sample"`, it has a row for each sample,
#'   with a column for each index, and for the first four principal coordinates of each distance.
#' @seealso [plot.zipgm_diversity()]
#' @examples
#' diversity <- test_diversity(gut_example$counts, "diagnosis",
#'   samples = gut_example$samples, groups = "subject", beta = "bray"
#' )
#' head(tidy(diversity, by = "sample"))
#' @export
print.zipgm_diversity <- function(x, ...) {
  if (print_if_subset(x, ...)) {
    return(invisible(x))
  }
  table <- tidy(x)
  for (rows in split_by_term(table)) {
    print_diversity_term(rows)
  }
  is_estimated <- function(type) any(table$type == type & !is.na(table$estimate))
  write_lines(
    if (is_estimated("alpha") && attr(x, "scale") == "hazard") {
      "An index's estimate is the log hazard ratio per standard deviation of its rank."
    },
    if (is_estimated("beta")) "A distance's estimate is how far the centroid moves.",
    if (anyNA(table$p_value)) {
      "A p-value is NA where the measure is constant, or there are too few independent units."
    },
    attr(x, "notes")
  )
  invisible(x)
}

#' Print one term's tests
#'
#' @param rows A data frame: the term's rows of the result.
#' @noRd
print_diversity_term <- function(rows) {
  format_number <- function(x) ifelse(is.na(x), "", format_significant(x))
  levels <- unique(stats::na.omit(rows$level))
  baseline <- stats::na.omit(rows$baseline)[1]
  # With several classes, the distances have no sides and each index has its own.
  is_one_comparison <- length(levels) <= 1 &&
    (is.na(baseline) || !anyNA(rows$level[!is.na(rows$p_value)]))
  sides <- paste(if (is_one_comparison) levels else "each class", "against", baseline)
  write_lines(paste0(
    "Diversity by ", format_outcome_label(rows$term[1]),
    if (!is.na(baseline) && !endsWith(rows$term[1], sides)) paste0(" (", sides, ")"), ":"
  ))
  columns <- list(
    measure = rows$measure,
    class = if (!is_one_comparison) ifelse(is.na(rows$level), "", truncate_names(rows$level, 12)),
    estimate = format_number(rows$estimate),
    `95% interval` = ifelse(
      is.na(rows$conf_low), "",
      paste(format_number(rows$conf_low), "to", format_number(rows$conf_high))
    ),
    R2 = ifelse(is.na(rows$r_squared), "", sprintf("%.3f", rows$r_squared)),
    p_value = format_significant(rows$p_value),
    p_dispersion = format_significant(rows$p_dispersion)
  )
  print(list2DF(Filter(function(column) any(nzchar(column)), columns)), row.names = FALSE)
  cat("\n")
}

#' @rdname print.zipgm_diversity
#' @export
tidy.zipgm_diversity <- function(x, ..., by = NULL, term = NULL) {
  check_no_dots(...)
  x <- migrate_format(x)
  check_used(term = is.null(by) && !is.null(term), .because = "The table of tests has every term")
  if (is.null(by)) {
    return(strip_attributes(x))
  }
  check_choice(by, "sample")
  samples <- select_diversity_term(x, term)
  coordinates <- lapply(names(samples$ordinations), function(name) {
    points <- samples$ordinations[[name]]$points
    stats::setNames(as.data.frame(points), paste0(name, "_axis_", seq_len(ncol(points))))
  })
  list2DF(c(
    list(sample = rownames(attr(x, "design")$counts)), samples$alpha,
    unlist(coordinates, recursive = FALSE)
  ))
}

#' The samples' values of one term, with its `tests`: its rows of the result, or its contrasts'
#'
#' @inheritParams print.zipgm_diversity
#' @noRd
select_diversity_term <- function(x, term) {
  samples <- attr(x, "samples")
  family <- unname(attr(x, "families")[x$term])
  term <- check_choice(term %||% family[1], unique(family), "term")
  c(samples[[term]], list(term = term, tests = strip_attributes(x)[family == term, ]))
}

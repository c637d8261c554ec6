# A panel's title has at most this many of its contrasts.
max_title_tests <- 3

#' Plot diversity and composition
#'
#' Draws the standard figures of a microbiome paper.
#'
#' * `"alpha"` draws each index at the depths at which it was tested, with the p-value. Classes get
#'   box plots, contrasts get brackets, and numbers get a running mean.
#' * `"ordination"` draws the principal coordinates of each distance, with the variance that each
#'   axis explains and the test. Each class gets a 95% ellipse. With `groups`, a path joins each
#'   subject's samples. The coordinates are not adjusted for covariates.
#' * `"composition"` draws stacked bars of relative abundance, in a palette that readers with colour
#'   blindness can distinguish. It uses the table as supplied.
#'
#' @param x A result of [test_diversity()].
#' @param type A string: which plot. `NULL` is `"alpha"`, or `"ordination"` if there is no index.
#' @param ... Must be empty.
#' @param term `NULL` for the first term, or a string: the term to show.
#' @param measures `NULL` for all, or a character vector of indices or distances.
#' @param axes Two integers from 1 to 4: the principal coordinates to draw.
#' @param time `NULL`, or a number for each sample, which orders each subject's path. `NULL` uses a
#'   tested number that varies within subjects, or else the order of the table. `FALSE` draws no
#'   paths.
#' @param rank `NULL`, or a string: the rank of the taxonomy to sum the taxa to. `NULL` takes the
#'   highest rank that has more than `n` taxa with a mean relative abundance over 1%, or else the
#'   table's taxa.
#' @param n An integer from 1 to 9: how many of the most abundant taxa get a colour.
#' @param by `"sample"` for a bar for each sample, or `"class"` for each class's mean.
#' @return A ggplot.
#' @examples
#' gut <- microbiome_data(gut_example$counts, gut_example$samples, gut_example$taxonomy)
#' diversity <- test_diversity(gut, "diagnosis", groups = "subject", beta = "bray")
#' plot(diversity, "alpha")
#' plot(diversity, "composition", rank = "Phylum", by = "class")
#' @rawNamespace S3method(ggplot2::autoplot, zipgm_diversity, autoplot_result)
#' @export
plot.zipgm_diversity <- function(x, type = NULL, ..., term = NULL, measures = NULL, axes = c(1, 2),
                                 time = NULL, rank = NULL, n = 9, by = c("sample", "class")) {
  check_no_dots(...)
  x <- migrate_format(x)
  samples <- select_diversity_term(x, term)
  type <- type %||% if ("alpha" %in% x$type) "alpha" else "ordination"
  type <- check_choice(type, c("alpha", "ordination", "composition"))
  check_used(
    measures = type == "composition" && !is.null(measures),
    axes = type != "ordination" && !missing(axes), time = type != "ordination" && !is.null(time),
    rank = type != "composition" && !is.null(rank), n = type != "composition" && !missing(n),
    by = type != "composition" && !missing(by), .because = paste0('The plot is "', type, '"')
  )
  variables <- select_plotted_variables(samples$variables)
  switch(type,
    alpha = plot_alpha(samples, select_measures(samples$tests, "alpha", measures), variables),
    ordination = plot_ordination(
      samples, select_measures(samples$tests, "beta", measures), variables, axes,
      order_paths(x, time)
    ),
    composition = plot_composition(
      attr(x, "design"), variables, rank, n, check_choice(by, c("sample", "class"))
    )
  )
}

#' The requested measures of one type, among those that were tested
#'
#' @param tests A data frame: rows of the result.
#' @param type `"alpha"` or `"beta"`.
#' @inheritParams plot.zipgm_diversity
#' @noRd
select_measures <- function(tests, type, measures) {
  available <- unique(tests$measure[tests$type == type])
  if (length(available) == 0) {
    stop_zipgm("argument", "This plot needs a measure in {.arg {type}} of {.fn test_diversity}.")
  }
  if (length(measures) == 0) {
    return(available)
  }
  vapply(unique(measures), check_choice, "", available, "measures", USE.NAMES = FALSE)
}

#' The title of each measure's panel, with the tests that have the smallest p-values
#'
#' @inheritParams select_measures
#' @param describe_rows A function from a measure's rows to a string for each.
#' @noRd
build_measure_titles <- function(tests, measures, describe_rows) {
  labels <- c(alpha_measures[, "label"], beta_measures[, "label"])
  vapply(measures, function(measure) {
    rows <- tests[tests$measure == measure, ]
    rows <- utils::head(rows[order(rows$p_value), ], max_title_tests)
    lines <- describe_rows(rows)
    if (nrow(rows) > 1) {
      lines <- paste0(
        truncate_names(rows$term, 30), if (length(measures) > 1) ":\n" else ": ", lines
      )
    }
    paste(c(if (measure %in% names(labels)) labels[[measure]] else measure, lines), collapse = "\n")
  }, "")
}

#' A panel for each measure: at most three in a row, but two rows of two for four measures
#'
#' @inheritParams plot.zipgm_diversity
#' @param scales A string, as for `ggplot2::facet_wrap()`.
#' @noRd
build_measure_facets <- function(measures, scales) {
  ggplot2::facet_wrap(
    ggplot2::vars(.data$panel), scales = scales, ncol = if (length(measures) == 4) 2 else 3
  )
}

# The report's sections on the tests of taxa and of clades.

estimate_definitions <- c(
  fold = "A log2 fold change of 1 is a doubling of the mean abundance, and one of -1 is a halving.",
  difference = "A difference is between means, in the unit of the table.",
  hazard = paste(
    "A hazard ratio of 2 is a doubling of the rate of events, for one standard deviation (SD) of a",
    "taxon's rank among the samples."
  )
)

#' The effects of the taxa, their table, and the plots of the most significant
#'
#' @inheritParams build_report_page
#' @noRd
build_taxa_section <- function(report) {
  tests <- report$displayed
  table <- report$table
  plot_tests <- function(type, ...) plot(tests, type, fdr = report$fdr, ...)
  discovery_count <- sum(table$is_significant)
  row_count <- if (discovery_count == 0) 10 else min(discovery_count, 24)
  term_count <- length(unique(table$term))
  has_estimates <- any(!is.na(table$estimate))
  has_cohorts <- has_estimates && !is.null(attr(tests, "by_cohort"))
  htmltools::tagList(
    build_paragraph(
      "A q-value is the proportion of false discoveries to expect among the taxa that are at least",
      "as significant.", if (has_estimates) estimate_definitions[[attr(tests, "scale")]],
      describe_effect_sizes(table, tests),
      if (any(!is.na(table$q_conditional))) {
        "A small q given the other taxa means that they do not explain a taxon's association."
      }
    ),
    build_paragraph(describe_effect_reference(table, tests), describe_heterogeneity(table)),
    build_skipped_note(report, "contrasts"),
    if (has_estimates) {
      caption <- "The most significant taxa in each direction."
      build_figure(plot_tests("effects", n = 24), caption, 2.2 + 0.13 * row_count, "responsive")
    },
    build_paragraph(
      "Select a taxon to see its data and its neighbours in the network, or a heading to sort.",
      "The search also finds full names and lineages.",
      class = "screen-only"
    ),
    build_tests_table(rbind(table, report$omnibus), tests, report, "taxa"),
    build_figure_grid(
      if (discovery_count > 0) {
        build_figure(plot_tests("data", n = 4), "The samples of the most significant taxa.", 4.2)
      },
      if (has_estimates && length(unique(table$comparison[!is.na(table$q_value)])) == 1) {
        build_figure(plot_tests("volcano", n = 6), "Each taxon's estimate and p-value.", 4.2)
      },
      if (discovery_count > 0 && term_count > 1) {
        caption <- "The most significant taxa across the terms."
        build_figure(plot_tests("heatmap", n = 24), caption, 2.2 + 0.13 * row_count)
      },
      if (discovery_count > 0 && has_cohorts) {
        height <- 2.6 + 0.3 * nlevels(report$design$cohort)
        build_figure(plot_tests("cohorts"), "The most significant taxa in each cohort.", height)
      }
    )
  )
}

#' The tests of every rank on the taxonomy, and the table of the clades; `NULL` without a taxonomy
#'
#' @inheritParams build_report_page
#' @noRd
build_taxonomy_section <- function(report) {
  tests <- report$ranks
  if (is.null(tests)) {
    return(build_skipped_note(report, "clades"))
  }
  discovery_counts <- vapply(split_by_term(tidy(tests)), function(term) {
    sum(term$q_value <= report$fdr, na.rm = TRUE)
  }, 1)
  caption <- paste0(
    "The discoveries on the taxonomy",
    if (length(discovery_counts) > 1) ", for the term that has the most",
    ". Significant clades are shaded."
  )
  term_tests <- tests[tests$term == names(which.max(discovery_counts)), ]
  htmltools::tagList(
    build_paragraph(
      "A clade's abundance is the sum of its members. The false discovery rate is controlled over",
      "all ranks together, and within each.",
      if (!is.null(report$clades)) "So a taxon's q-value here can differ from that above."
    ),
    build_figure(plot(term_tests, "tree", fdr = report$fdr, n = 16), caption, 5, "scrolled"),
    if (NROW(report$clade_table) > 0) build_tests_table(report$clade_table, tests, report, "clades")
  )
}

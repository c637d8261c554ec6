#' Plot the tests of taxa
#'
#' @param x A result of [taxon_tests()], or some of its rows.
#' @param type A string:
#'
#'   * `"effects"`, the default: each discovery's `effect_size` beside its log2 fold change, with
#'     95% intervals. An arrow is a bound, where one class lacks the taxon.
#'   * `"parts"`: the change in prevalence, beside that in abundance where present.
#'   * `"volcano"`: every taxon's fold change against its p-value.
#'   * `"heatmap"`: the discoveries' `effect_size` across the terms or contrasts, or else their
#'     fold changes across the cohorts.
#'   * `"cohorts"`: a forest plot of each cohort's effect and the pooled one, with Cochran's Q test
#'     and I-squared.
#'   * `"data"`: a taxon's samples, by class, by pair or over time. Zeros have a separate row. For
#'     survival it draws Kaplan-Meier curves.
#'   * `"tree"`: the taxonomy as a circular tree, with the discoveries coloured by `effect_size`.
#'     With `rank = "all"`, significant clades are shaded. It shows the first term among the rows.
#' @param ... Must be empty.
#' @param taxa `NULL` for the most significant discoveries in each direction, or a character vector:
#'   the taxa to draw, by their full names or by the labels that are printed.
#' @param fdr A number: the false discovery rate at which taxa are significant.
#' @param n An integer: the maximum number of taxa to draw or to label. `NULL` depends on the type.
#' @return A ggplot object. A taxon's colour is the sign of its `effect_size`. An interval is not
#'   adjusted for multiple testing, so a taxon that is not significant is drawn without one.
#' @examples
#' tests <- taxon_tests(gut_example$counts, "diagnosis",
#'   samples = gut_example$samples, groups = "subject"
#' )
#' plot(tests)
#' plot(tests, "volcano")
#' plot(tests, "data", taxa = c("Fusobacterium", "Roseburia"))
#' @export
plot.zipgm_tests <- function(x, type = NULL, ..., taxa = NULL, fdr = 0.1, n = NULL) {
  check_no_dots(...)
  check_number(fdr, min = 0, max = 1)
  check_number(n, min = 1, integer = TRUE, null = TRUE)
  x <- migrate_format(x)
  default_counts <-
    c(effects = 20, parts = 20, volcano = 8, heatmap = 20, cohorts = 4, data = 6, tree = 24)
  design <- attr(x, "design")
  default_type <-
    if (is.null(design)) "parts" else if (all(is.na(x$estimate))) "data" else "effects"
  type <- check_choice(type %||% default_type, names(default_counts), arg = "type")
  if (is.null(design) && type != "parts") {
    stop_zipgm(
      "format", "These tests were saved without what this plot needs. Run {.fn taxon_tests} again."
    )
  }
  table <- build_display_table(x, fdr, width = 22)
  shown <- if (is.null(taxa)) {
    select_top_rows(table, n %||% default_counts[[type]], nrow(x) < (attr(x, "rows") %||% 0))
  } else {
    order(match(table$taxon, resolve_taxa(taxa, x$taxon, get_taxonomy_columns(x))), na.last = NA)
  }
  tested_count <- sum(!is.na(table$q_value[table$term == table$term[1]]))
  if (isTRUE(c(data = length(shown), tree = tested_count)[type] == 0)) {
    stop_zipgm("argument", "There is no tested taxon among these rows to draw.")
  }
  if (type == "tree") {
    return(plot_tree(table, if (!is.null(taxa)) shown, x, fdr, n %||% default_counts[[type]]))
  }
  effects <- table[shown, switch(type,
    parts = c("presence", "abundance"), volcano = , cohorts = "estimate",
    c("estimate", "effect_size")
  )]
  if (type != "data" && all(is.na(effects))) {
    return(ggplot2::ggplot() + ggplot2::labs(subtitle = "These tests have no such effect to draw"))
  }
  switch(type,
    effects = plot_effects(table, shown, x, fdr),
    parts = plot_components(table, shown, x, fdr),
    volcano = plot_volcano(table, shown, x, fdr),
    heatmap = plot_heatmap(table, shown, x, fdr),
    cohorts = plot_cohorts(table[shown, ], x),
    data = plot_taxon_data(table[shown, ], design)
  )
}

#' Select the most significant discoveries, in equal numbers from each comparison and direction
#'
#' Without discoveries, the rows with the smallest q-values are selected.
#'
#' @inheritParams plot_effects
#' @param is_subset A flag: the user selected these rows, so they need not be significant.
#' @return An integer vector of rows.
#' @noRd
select_top_rows <- function(table, n, is_subset = FALSE) {
  rows <- order(table$q_value, table$p_value, na.last = NA)
  if (!is_subset) {
    is_significant <- table$is_significant[rows]
    rows <- if (any(is_significant)) rows[is_significant] else utils::head(rows, 10)
  }
  stratum <- paste(table$comparison, table$direction)[rows]
  utils::head(rows[order(stats::ave(seq_along(rows), stratum, FUN = seq_along))], n)
}

#' The title of an axis of `estimate`, with its classes or unit if there is one comparison
#'
#' @inheritParams plot_effects
#' @noRd
format_estimate_axis <- function(table, tests) {
  panels <- levels(droplevels(table$panel))
  toString(c(get_estimate_name(tests), if (length(panels) == 1) panels))
}

#' A title that names the comparison, and a subtitle that counts what is drawn
#'
#' @inheritParams plot_effects
#' @noRd
build_effect_titles <- function(table, shown, fdr) {
  total_count <- sum(table$is_significant)
  drawn_count <- sum(table$is_significant[shown])
  other_count <- length(shown) - drawn_count
  is_omnibus <- any(tapply(table$panel, table$term, function(x) nlevels(droplevels(x))) > 1)
  title <- if (nlevels(table$panel) == 1 && nrow(table) > 0) {
    if (any(!is.na(table$baseline))) levels(table$panel) else setdiff(table$term[1], "outcome")
  }
  ggplot2::labs(
    title = if (length(title) > 0) truncate_names(title, 55),
    subtitle = paste0(
      if (drawn_count < total_count) paste(drawn_count, "of "),
      cli::pluralize("{cli::no(total_count)} discover{?y/ies} with q at most {format(fdr)}"),
      if (other_count > 0) paste(";", other_count, "not significant"),
      if (is_omnibus) "\nOf several classes, each taxon's largest contrast"
    )
  )
}

#' Each row's direction as a factor, with a level for those that are not significant
#'
#' @inheritParams plot_effects
#' @noRd
classify_directions <- function(table) {
  # Format 1 has no statistic.
  is_positive <- ifelse(is.na(table$direction), table$estimate, table$direction) > 0
  factor(ifelse(table$is_significant, 2 - is_positive, 3), 1:3, c("positive", "negative", "none"))
}

#' The colours of `classify_directions()`, with a legend if there is one comparison
#'
#' @inheritParams plot_effects
#' @noRd
build_direction_scale <- function(table, shown) {
  significant <- table[table$is_significant, ]
  count_rows <- function(rows) tabulate(classify_directions(rows), 2)
  drawn <- count_rows(table[shown, ])
  total <- count_rows(significant)
  has_legend <- nlevels(table$panel) == 1 && sum(drawn) > 0 && !anyNA(significant$direction)
  labels <- paste0(
    c(significant$positive[1], significant$negative[1]), " (",
    ifelse(drawn < total, paste(drawn, "of "), ""), total, ")"
  )
  ggplot2::scale_colour_manual(
    NULL,
    values = c(positive = get_colours("red"), negative = get_colours("blue"), none = "grey55"),
    breaks = c("positive", "negative")[drawn > 0], labels = labels[drawn > 0],
    guide = if (has_legend) ggplot2::guide_legend(ncol = 1, order = 1) else "none"
  )
}

#' Every taxon's estimate against its p-value, with labels for some
#'
#' @inheritParams plot_effects
#' @noRd
plot_volcano <- function(table, shown, tests, fdr) {
  table$side <- classify_directions(table)
  table$height <- -log10(pmax(table$p_value, .Machine$double.xmin))
  drawn <- which(!is.na(table$estimate) & !is.na(table$height))
  facets <- if (nlevels(table$panel) > 1) {
    ggplot2::facet_wrap("panel", scales = "free_x", labeller = wrap_labels)
  }
  ggplot2::ggplot(table[drawn, ], ggplot2::aes(.data$estimate, .data$height)) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey70") +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$side, shape = is_bound(.data)), alpha = 0.7, size = 1.3
    ) +
    ggplot2::scale_shape_manual(values = c(`FALSE` = 16, `TRUE` = 17), guide = "none") +
    ggrepel::geom_text_repel(
      ggplot2::aes(label = .data$label), table[intersect(shown, drawn), ],
      size = 2.2, seed = 1, max.overlaps = Inf, min.segment.length = 0.2, segment.colour = "grey60"
    ) +
    build_direction_scale(table, drawn) +
    facets +
    ggplot2::labs(
      x = format_estimate_axis(table, tests), y = "-log10 p-value",
      caption = if (any(is_bound(table))) "A triangle is a bound: one class lacks the taxon."
    ) +
    build_effect_titles(table, drawn, fdr) +
    build_bottom_legend()
}

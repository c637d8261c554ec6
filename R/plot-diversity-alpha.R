# Only the contrasts with the smallest p-values get a bracket.
max_bracket_count <- 6

#' Each index against the term's variables
#'
#' @param samples A list from `select_diversity_term()`.
#' @param variables A list from `select_plotted_variables()`.
#' @inheritParams plot.zipgm_diversity
#' @noRd
plot_alpha <- function(samples, measures, variables) {
  tests <- samples$tests[samples$tests$measure %in% measures, ]
  sides <- stats::na.omit(c(tests$level, tests$baseline))
  has_brackets <- any(tests$term != samples$term) && length(sides) > 0 &&
    all(sides %in% levels(variables$x))
  titles <- build_measure_titles(tests[!has_brackets, ], measures, function(rows) {
    sprintf("p = %s", format_significant(rows$p_value))
  })
  panels <- factor(titles, titles)
  data <- data.frame(
    x = variables$x, colour = variables$colour, panel = rep(panels, each = length(variables$x)),
    height = unlist(samples$alpha[measures], use.names = FALSE), row.names = NULL
  )
  plot_samples(data, if (!variables$is_single) variables$colour_label) +
    (if (has_brackets) build_bracket_layers(tests, samples$alpha, panels, levels(data$x))) +
    build_measure_facets(measures, "free_y") +
    ggplot2::labs(x = variables$x_label, y = NULL)
}

#' A bracket with the p-value above each pair of classes that was compared
#'
#' @inheritParams select_measures
#' @param alpha A named list of the samples' indices.
#' @param panels A factor, named by the measures.
#' @param classes A character vector: the classes along the axis.
#' @noRd
build_bracket_layers <- function(tests, alpha, panels, classes) {
  tests <- tests[order(tests$p_value, na.last = NA), ]
  rank_in_measure <- function(x) stats::ave(seq_len(nrow(x)), x$measure, FUN = seq_along)
  tests <- tests[rank_in_measure(tests) <= max_bracket_count, ]
  tests$from <- match(tests$baseline, classes)
  tests$to <- match(tests$level, classes)
  tests <- tests[order(abs(tests$to - tests$from), tests$from), ]
  limits <- vapply(alpha[tests$measure], range, numeric(2))
  step <- 0.11 * (limits[2, ] - limits[1, ])
  tests$height <- limits[2, ] + step * (rank_in_measure(tests) - 0.5)
  tests$label_height <- tests$height + 0.45 * step
  tests$panel <- panels[tests$measure]
  list(
    ggplot2::geom_segment(
      ggplot2::aes(.data$from, .data$height, xend = .data$to, yend = .data$height), tests,
      inherit.aes = FALSE, linewidth = 0.3
    ),
    ggplot2::geom_text(
      ggplot2::aes(
        (.data$from + .data$to) / 2, .data$label_height,
        label = paste("p =", format_significant(.data$p_value))
      ),
      tests, inherit.aes = FALSE, size = 2.3
    )
  )
}

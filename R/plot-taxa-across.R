#' The discoveries' effect sizes across terms, or their estimates across the cohorts of one term
#'
#' @inheritParams plot_effects
#' @noRd
plot_heatmap <- function(table, shown, tests, fdr) {
  taxa <- unique(table$taxon[shown])
  if (length(unique(table$term)) == 1 && !is.null(attr(tests, "by_cohort"))) {
    tiles <- stack_cohort_effects(table[shown, ], tests)
    tiles$column <- tiles$cohort
    tiles$is_marked <- (tiles$conf_low * tiles$conf_high > 0) %in% TRUE
    tiles$effect <- tiles$estimate
    tiles$label <- table$label[shown][tiles$row]
    title <- format_estimate_axis(table[shown, ], tests)
    caption <- "A dot marks a 95% interval that excludes 0."
  } else {
    tiles <- table[table$taxon %in% taxa & !is.na(table$panel), ]
    tiles$column <- tiles$panel
    tiles$is_marked <- tiles$is_significant
    # Estimates per year and per class have no common scale. Format 2 has no effect size.
    has_effect_size <- any(!is.na(tiles$effect_size))
    tiles$effect <- if (has_effect_size) tiles$effect_size else tiles$statistic
    title <- if (has_effect_size) "Effect size" else "Test statistic"
    caption <- paste0("A dot marks q at most ", format(fdr), ".")
  }
  mean_effect <- tapply(tiles$effect, factor(tiles$taxon, taxa), mean, na.rm = TRUE)
  tiles$label <- factor(tiles$label, table$label[match(taxa, table$taxon)][order(mean_effect)])
  significant_count <- length(unique(table$taxon[table$is_significant]))
  ggplot2::ggplot(tiles, ggplot2::aes(.data$column, .data$label)) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$effect), colour = "white") +
    ggplot2::geom_point(data = tiles[tiles$is_marked, ], size = 0.9) +
    build_signed_scale(tiles$effect, title) +
    ggplot2::scale_x_discrete(
      NULL, labels = function(x) wrap_labels(list(x))[[1]], expand = c(0, 0)
    ) +
    ggplot2::scale_y_discrete(NULL, expand = c(0, 0)) +
    ggplot2::labs(
      subtitle = cli::pluralize(
        "{length(taxa)} tax{?on/a} drawn; {significant_count} {?is/are} significant"
      ),
      caption = paste0(caption, if (anyNA(tiles$effect)) "\nGrey has no estimate.")
    ) +
    build_bottom_legend(
      axis.text.x = ggplot2::element_text(angle = 45, hjust = 1),
      panel.grid = ggplot2::element_blank()
    )
}

#' Stack each cohort's effects for some rows of the tests, and then the pooled ones
#'
#' @param rows A data frame: rows of `build_display_table()`.
#' @inheritParams plot_effects
#' @return A data frame with the `cohort`, and the index of each `row`.
#' @noRd
stack_cohort_effects <- function(rows, tests) {
  effects <- tidy(tests, by = "cohort")
  build_keys <- function(table) paste(match(table$term, rows$term), table$taxon)
  effects$row <- match(build_keys(effects), build_keys(rows))
  effects <- effects[!is.na(effects$row), ]
  rows$row <- seq_len(nrow(rows))
  columns <- c("taxon", "estimate", "std_error", "conf_low", "conf_high", "row")
  estimates <- rbind(effects[columns], rows[columns])
  cohorts <- levels(attr(tests, "design")$cohort)
  estimates$cohort <- factor(
    c(match(effects$cohort, cohorts), rep(length(cohorts) + 1, nrow(rows))),
    seq_len(length(cohorts) + 1), make.unique(c(truncate_names(cohorts, 20), "Pooled"))
  )
  estimates
}

#' A forest plot for each of some rows of the tests
#'
#' @inheritParams stack_cohort_effects
#' @noRd
plot_cohorts <- function(rows, tests) {
  estimates <- stack_cohort_effects(rows, tests)
  heterogeneity <- paste0(
    "Q test p = ", format_significant(rows$p_heterogeneity),
    if (!is.null(rows$i_squared)) sprintf("\nI-squared = %.0f%%", 100 * rows$i_squared)
  )
  titles <- paste0(
    wrap_labels(rows["label"])[[1]], "\n",
    if (nlevels(droplevels(rows$panel)) > 1) paste0(wrap_labels(rows["panel"])[[1]], "\n"),
    replace(heterogeneity, is.na(rows$p_heterogeneity), "under 2 estimates")
  )
  estimates$title <- factor(estimates$row, seq_along(titles), make.unique(titles))
  estimates$is_pooled <- as.integer(estimates$cohort) == nlevels(estimates$cohort)
  estimates <- estimates[!is.na(estimates$estimate), ]
  # A cohort's weight is its inverse variance over that of the pooled estimate.
  estimates$weight <- pmin((rows$std_error[estimates$row] / estimates$std_error)^2, 1, na.rm = TRUE)
  ggplot2::ggplot(estimates, ggplot2::aes(.data$estimate, .data$cohort, colour = .data$is_pooled)) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey50") +
    build_interval_layers(estimates, "cohort") +
    ggplot2::geom_point(ggplot2::aes(size = .data$weight, shape = .data$is_pooled)) +
    ggplot2::facet_wrap("title", scales = "free_x") +
    ggplot2::scale_colour_manual(values = c(`FALSE` = "grey25", `TRUE` = get_colours("red"))) +
    ggplot2::scale_shape_manual(values = c(`FALSE` = 15, `TRUE` = 18)) +
    ggplot2::scale_size(range = c(0.5, 3.2), limits = 0:1) +
    ggplot2::scale_y_discrete(NULL, limits = rev(levels(estimates$cohort))) +
    ggplot2::labs(
      x = format_estimate_axis(rows, tests),
      caption = paste0(
        "Bars are 95% intervals, and a square's size is its cohort's weight.",
        if (any(is_bound(estimates))) "\nAn arrow is a bound: one class lacks the taxon."
      )
    ) +
    build_plot_theme(
      strip.text = ggplot2::element_text(size = ggplot2::rel(0.75)), legend.position = "none",
      plot.caption.position = "plot"
    )
}

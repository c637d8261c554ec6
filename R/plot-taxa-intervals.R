# Plots with a row for each taxon, and a column of points and intervals for each measure.

point_shapes <- c(
  significant = 16, `also given the other taxa` = 18, `bound: absent from one class` = 17,
  `not significant` = 1
)

#' Each taxon's effect size beside its estimate, with a row of panels for each comparison
#'
#' @param table A data frame from `build_display_table()`.
#' @param shown An integer vector: the rows to draw.
#' @inheritParams get_estimate_name
#' @inheritParams plot.zipgm_tests
#' @noRd
plot_effects <- function(table, shown, tests, fdr) {
  table <- rescale_numeric_effects(table, shown)
  rows <- table[shown, ]
  measures <- list(
    rows[c("effect_size", "effect_size_low", "effect_size_high")],
    rows[c("estimate", "conf_low", "conf_high")]
  )
  # The title names two classes, so only a unit is added. Several comparisons leave less width.
  is_single <- nlevels(table$panel) == 1
  unit <- if (is_single && all(is.na(rows$baseline))) levels(table$panel)
  lines <- strwrap(c(get_estimate_name(tests), unit), if (is_single) 17 else 11)
  names(measures) <- c(
    if (is_single) "Effect size\n(correlation)" else "Effect\nsize", paste(lines, collapse = "\n")
  )
  caption <- if (attr(tests, "scale") == "fold" && any(!is.na(rows$effect_size + rows$estimate))) {
    paste(
      "Bars are 95% intervals. A ratio of means is noisier than the tested",
      "ranks, so a significant taxon's fold change may be uncertain.",
      sep = "\n"
    )
  }
  position <- ifelse(is.na(rows$effect_size), rows$estimate, rows$effect_size)
  plot_intervals(table, shown, measures, position, fdr) +
    ggplot2::labs(caption = caption %||% "Bars are 95% intervals.")
}

#' Each taxon's change in prevalence, beside that in abundance where present
#'
#' @inheritParams plot_effects
#' @noRd
plot_components <- function(table, shown, tests, fdr) {
  table <- rescale_numeric_effects(table, shown)
  components <- c(
    `Change in\nprevalence` = "presence", `Change in log\nabundance` = "abundance"
  )
  if (attr(tests, "scale") != "fold") {
    names(components)[2] <- "Change in the\nnon-zero values"
  }
  measures <- lapply(components, function(name) {
    estimate <- table[[name]][shown]
    margin <- stats::qnorm(0.975) * table[[paste0(name, "_std_error")]][shown]
    list(estimate, estimate - margin, estimate + margin)
  })
  position <- ifelse(is.na(table$statistic[shown]), -seq_along(shown), table$statistic[shown])
  plot_intervals(table, shown, measures, position, fdr) +
    ggplot2::labs(caption = paste0(
      "Bars are 95% intervals",
      if (nlevels(table$panel) == 1) paste(" of the change,", levels(table$panel)), "."
    ))
}

#' Points and intervals of some measures
#'
#' @inheritParams plot_effects
#' @param measures A named list. Each element has three vectors for the `shown` rows: the estimates,
#'   and the lower and upper endpoints.
#' @param position A numeric vector, by which those rows are ordered from the bottom.
#' @noRd
plot_intervals <- function(table, shown, measures, position, fdr) {
  points <- do.call(rbind, unname(Map(function(values, name) {
    rows <- cbind(table[shown, ], index = shown, position = position)
    rows[c("estimate", "conf_low", "conf_high", "measure")] <- c(values, name)
    rows[!is.na(rows$estimate), ]
  }, measures, names(measures))))
  points$measure <- factor(points$measure, names(measures))
  points$side <- classify_directions(points)
  mark <- ifelse(is_bound(points), 3, ifelse(points$is_significant, 1 + points$is_conditional, 4))
  points$mark <- factor(mark, seq_along(point_shapes), names(point_shapes))
  points[!points$is_significant, c("conf_low", "conf_high")] <- NA_real_
  points$row <- factor(points$index, unique(points$index[order(points$position)]))
  drawn <- unique(points$index)
  shape_guide <- ggplot2::guide_legend(ncol = 1, order = 2, override.aes = list(size = 2.2))
  ggplot2::ggplot(points, ggplot2::aes(.data$estimate, .data$row, colour = .data$side)) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey50") +
    build_interval_layers(points, "row") +
    ggplot2::geom_point(ggplot2::aes(shape = .data$mark, size = as.integer(.data$mark) == 2)) +
    ggplot2::facet_grid(
      if (nlevels(table$panel) > 1) ggplot2::vars(.data$panel), ggplot2::vars(.data$measure),
      scales = "free", space = "free_y", switch = "x",
      labeller = ggplot2::labeller(.rows = ggplot2::label_wrap_gen(11))
    ) +
    ggplot2::scale_y_discrete(NULL, labels = function(row) table$label[as.integer(row)]) +
    ggplot2::scale_x_continuous(
      NULL, n.breaks = 4, guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    build_direction_scale(table, drawn) +
    ggplot2::scale_size_manual(values = c(`FALSE` = 1.8, `TRUE` = 3), guide = "none") +
    ggplot2::scale_shape_manual(
      NULL, values = point_shapes, guide = if (any(mark > 1)) shape_guide else "none"
    ) +
    build_effect_titles(table, drawn, fdr) +
    build_bottom_legend(
      strip.placement = "outside", plot.caption.position = "plot",
      strip.text.y = ggplot2::element_text(angle = 0, hjust = 0, size = ggplot2::rel(0.85)),
      strip.text.x = ggplot2::element_text(vjust = 1), strip.clip = "off", legend.box.just = "left",
      legend.spacing.y = ggplot2::unit(2, "pt")
    )
}

#' The layers that draw intervals, with an arrow towards an infinite endpoint
#'
#' @param points A data frame with `conf_low` and `conf_high`.
#' @param y A string: the column of the vertical axis.
#' @noRd
build_interval_layers <- function(points, y) {
  bounds <- points[is_bound(points), ]
  bounds$start <- ifelse(is.finite(bounds$conf_low), bounds$conf_low, bounds$conf_high)
  bounds$end <- ifelse(is.finite(bounds$conf_low), Inf, -Inf)
  list(
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$conf_low, xmax = .data$conf_high), na.rm = TRUE, show.legend = FALSE
    ),
    if (nrow(bounds) > 0) {
      ggplot2::geom_segment(
        ggplot2::aes(.data$start, xend = .data$end, yend = .data[[y]]), bounds,
        arrow = ggplot2::arrow(length = ggplot2::unit(4, "pt")), show.legend = FALSE
      )
    }
  )
}

#' Express the effects per unit of a number per power of ten units, so that all terms fit one axis
#'
#' @inheritParams plot_effects
#' @return `table`, whose `panel` states any new unit.
#' @noRd
rescale_numeric_effects <- function(table, shown) {
  if (nlevels(table$panel) == 1) {
    return(table)
  }
  rows <- table[shown, ]
  magnitude <- tapply(abs(rows$estimate), rows$panel, stats::median, na.rm = TRUE)
  has_classes <- levels(table$panel) %in% table$panel[!is.na(table$baseline)]
  # The median estimate of such a panel then lies between 0.1 and 10.
  multiplier <- replace(10^trunc(-log10(magnitude)), has_classes | !is.finite(log(magnitude)), 1)
  columns <- c(
    "estimate", "conf_low", "conf_high", "presence", "presence_std_error", "abundance",
    "abundance_std_error"
  )
  table[columns] <- lapply(table[columns], `*`, as.vector(multiplier[table$panel]))
  levels(table$panel) <- unlist(Map(function(label, multiplier) {
    count <- format_thousands(multiplier)
    if (multiplier == 1) {
      label
    } else if (startsWith(label, "per ")) {
      sub("^per (\\w+)", paste0("per ", count, " \\1s"), label)
    } else {
      paste0(label, " (estimates times ", count, ")")
    }
  }, levels(table$panel), multiplier), use.names = FALSE)
  table
}

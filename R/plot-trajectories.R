#' Read and plot trajectories
#'
#' @param x A result of [estimate_trajectories()], or some of its rows.
#' @param type A string:
#'
#'   * `"abundance"`: each class's curve and band, over the samples. Zeros have a separate row.
#'   * `"fold_change"`: each class against the baseline, with its band.
#' @param ... Must be empty.
#' @param n An integer: how many rows to print.
#' @return `plot()` gives a ggplot object, in which points with bars mark the values of `at`.
#'   `tidy()` gives a plain data frame. The printout says over which values the classes differ.
#' @examples
#' gut <- microbiome_data(gut_example$counts, gut_example$samples)
#' tests <- taxon_tests(gut, ~ diagnosis * age, groups = "subject")
#' plot(estimate_trajectories(tests, "Roseburia", at = 50), "fold_change")
#' @export
plot.zipgm_trajectories <- function(x, type = c("abundance", "fold_change"), ...) {
  check_no_dots(...)
  type <- check_choice(type, c("abundance", "fold_change"))
  x <- migrate_format(x)
  if (nrow(x) == 0) {
    stop_zipgm("argument", "There is no taxon among these rows to draw.")
  }
  labels <- attr(x, "labels")[unique(x$taxon)]
  levels <- levels(attr(x, "points")$level)
  tables <- c(attributes(x)[c("curves", "points")], list(marks = tidy(x)))
  tables <- lapply(tables, function(table) {
    table <- table[table$taxon %in% x$taxon, ]
    table$taxon <- factor(table$taxon, names(labels), labels)
    table$level <- factor(table$level, levels)
    table
  })
  if (length(unique(x$at)) >= trajectory_grid_size) {
    tables$marks <- tables$marks[0, ]
  }
  layers <- if (type == "abundance") {
    build_abundance_curve_layers(tables, x)
  } else {
    build_change_curve_layers(tables, x)
  }
  ggplot2::ggplot(mapping = ggplot2::aes(.data$at, .data$height, colour = .data$level)) +
    layers +
    ggplot2::facet_wrap(ggplot2::vars(.data$taxon), labeller = wrap_labels) +
    build_colour_scale(tables$points$level, c(attr(x, "class_variable"), "")[1]) +
    ggplot2::labs(x = attr(x, "variable"), caption = "Bands are pointwise 95% intervals.") +
    build_plot_theme(legend.position = if (length(levels) > 1) "bottom" else "none")
}

#' Build the layers of the fitted abundances and the samples
#'
#' @param tables A list of the data frames `curves`, `points` and `marks`.
#' @inheritParams plot.zipgm_trajectories
#' @noRd
build_abundance_curve_layers <- function(tables, x) {
  is_logarithmic <- attr(x, "scale") == "fold"
  points <- tables$points
  title <- if (attr(x, "has_load")) "Absolute abundance" else "Normalised abundance"
  axis <- build_value_axis(points$value, is_logarithmic, if (is_logarithmic) title else "Value")
  points$height <- axis$positions
  # A curve under the smallest detected value is drawn at that value, clear of the row of zeros.
  limits <- range(axis$positions[points$value != 0]) + c(0, 0.5)
  get_height <- function(value) {
    if (is_logarithmic) pmin(pmax(log10(value), limits[1]), limits[2]) else value
  }
  c(
    axis$layers, ggplot2::geom_point(data = points, size = 0.5, alpha = 0.3, stroke = 0.3),
    build_band_layers(tables, abundance_columns, get_height)
  )
}

#' Build the layers of the fold changes against the baseline
#'
#' @inheritParams build_abundance_curve_layers
#' @noRd
build_change_curve_layers <- function(tables, x) {
  levels <- levels(tables$points$level)
  if (length(levels) == 1) {
    stop_zipgm("argument", "Fold changes need a tested variable of classes.")
  }
  tables <- lapply(tables[c("curves", "marks")], function(table) table[!is.na(table$baseline), ])
  c(
    list(
      ggplot2::geom_hline(yintercept = 0, colour = "grey50"),
      ggplot2::labs(y = paste(get_estimate_name(x), "against", truncate_names(levels, 24)[1]))
    ),
    build_band_layers(tables, c("estimate", "conf_low", "conf_high"))
  )
}

#' Build the layers of curves with their bands, and of the marked values with their intervals
#'
#' @inheritParams build_abundance_curve_layers
#' @param columns A character vector: the columns of the estimate and of its interval.
#' @param get_height A function from those values to the axis.
#' @noRd
build_band_layers <- function(tables, columns, get_height = identity) {
  tables <- lapply(tables[c("curves", "marks")], function(table) {
    table[c("height", "low", "high")] <- lapply(table[columns], get_height)
    table[!is.na(table$low), ]
  })
  interval <- ggplot2::aes(ymin = .data$low, ymax = .data$high, fill = .data$level)
  list(
    ggplot2::geom_ribbon(interval, tables$curves, colour = NA, alpha = 0.25),
    ggplot2::geom_line(data = tables$curves, linewidth = 0.7),
    ggplot2::geom_pointrange(interval, tables$marks, size = 0.2, show.legend = FALSE)
  )
}

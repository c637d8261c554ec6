#' The samples in the order of their subjects' paths, as `row` and `subject`; `NULL` for no paths
#'
#' @inheritParams plot.zipgm_diversity
#' @noRd
order_paths <- function(x, time) {
  design <- attr(x, "design")
  if (is.null(design$groups) || isFALSE(time)) {
    return(NULL)
  }
  if (!is.null(time) && (!is.numeric(unclass(time)) || length(time) != design$n_input)) {
    stop_zipgm(
      "argument", "{.arg time} must have a number for each of the {design$n_input} samples."
    )
  }
  numbers <- lapply(attr(x, "samples"), function(term) select_plotted_variables(term$variables)$x)
  is_time <- function(values) is.numeric(values) && varies_within(values, design$groups)
  row <- order(time[design$rows] %||% Find(is_time, numbers) %||% design$rows)
  data.frame(row = row, subject = design$groups[row])
}

#' The principal coordinates of each distance
#'
#' @inheritParams plot_alpha
#' @param paths `NULL`, or a data frame from `order_paths()`.
#' @noRd
plot_ordination <- function(samples, measures, variables, axes, paths) {
  ordinations <- samples$ordinations[measures]
  axis_count <- length(ordinations[[1]]$fraction)
  if (!is.numeric(axes) || length(axes) != 2 || !all(axes %in% seq_len(axis_count))) {
    stop_zipgm("argument", "{.arg axes} must be two integers from 1 to {axis_count}.")
  }
  titles <- build_measure_titles(samples$tests, measures, function(rows) {
    sprintf("R\u00b2 = %.3f, p = %s", rows$r_squared, format_significant(rows$p_value))
  })
  percents <- vapply(ordinations, function(x) sprintf("%.1f%%", 100 * x$fraction[axes]), c("", ""))
  axis_labels <- paste("PCoA", axes)
  if (length(measures) == 1) {
    axis_labels <- paste0(axis_labels, " (", percents, ")")
  } else {
    titles <- paste0(titles, "\nAxes: ", percents[1, ], ", ", percents[2, ])
  }
  points <- do.call(rbind, lapply(ordinations, function(x) x$points[, axes]))
  sample_count <- length(variables$colour)
  data <- data.frame(
    x = points[, 1], y = points[, 2], colour = variables$colour,
    panel = rep(factor(titles, titles), each = sample_count), row.names = NULL
  )
  ggplot2::ggplot(data, ggplot2::aes(.data$x, .data$y, colour = .data$colour)) +
    (if (!is.null(paths)) {
      rows <- c(outer(paths$row, (seq_along(measures) - 1) * sample_count, `+`))
      ggplot2::geom_path(
        ggplot2::aes(group = .data$subject), cbind(data[rows, ], subject = paths$subject),
        linewidth = 0.2, alpha = 0.35, show.legend = FALSE
      )
    }) +
    build_sample_points(sample_count) +
    (if (is.factor(data$colour)) {
      ggplot2::stat_ellipse(
        data = select_ellipse_rows(data), type = "norm", linewidth = 0.45, show.legend = FALSE
      )
    }) +
    build_colour_scale(data$colour, variables$colour_label) +
    build_measure_facets(measures, "free") +
    ggplot2::labs(x = axis_labels[1], y = axis_labels[2]) +
    ggplot2::guides(colour = if (is.factor(data$colour)) {
      ggplot2::guide_legend(override.aes = list(size = 2.5, alpha = 1))
    } else {
      ggplot2::guide_colourbar(barwidth = 8)
    }) +
    build_bottom_legend()
}

#' The points of the classes that have an ellipse: at least four, which are not on one line
#'
#' @param data A data frame with `x`, `y`, `colour` and `panel`.
#' @noRd
select_ellipse_rows <- function(data) {
  has_ellipse <- stats::ave(seq_len(nrow(data)), data$panel, data$colour, FUN = function(rows) {
    length(rows) >= 4 && rcond(stats::cov(data[rows, c("x", "y")])) > 1e-10
  })
  data[has_ellipse == 1, ]
}

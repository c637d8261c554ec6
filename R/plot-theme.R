# The Okabe-Ito colours, which readers with any common colour blindness can distinguish.
safe_colours <- c(
  blue = "#0072B2", red = "#D55E00", green = "#009E73", pink = "#CC79A7", orange = "#E69F00",
  sky = "#56B4E9", black = "#000000", grey = "#999999", yellow = "#F0E442"
)

#' Colours of the palette, without the names that a manual scale would match to its values
#'
#' @param ... Strings: names in `safe_colours`.
#' @noRd
get_colours <- function(...) {
  unname(safe_colours[c(...)])
}

#' The theme of every plot, with text of a journal's size so that it fits one column
#'
#' @param ... Arguments of `ggplot2::theme()`, which override it.
#' @noRd
build_plot_theme <- function(...) {
  ggplot2::theme_bw(base_size = 9) +
    ggplot2::theme(
      panel.grid.minor = ggplot2::element_blank(),
      strip.background = ggplot2::element_blank(),
      strip.text = ggplot2::element_text(size = ggplot2::rel(0.9)),
      plot.title.position = "plot", plot.margin = ggplot2::margin(5, 9, 5, 5)
    ) +
    ggplot2::theme(...)
}

#' A colour scale for classes or numbers
#'
#' @param values A factor or a numeric vector.
#' @param title A string.
#' @noRd
build_colour_scale <- function(values, title) {
  if (!is.factor(values)) {
    return(ggplot2::scale_colour_viridis_c(title, end = 0.9, aesthetics = c("colour", "fill")))
  }
  # Yellow is too pale for points and lines.
  colours <- safe_colours[names(safe_colours) != "yellow"]
  if (nlevels(values) > length(colours)) {
    colours <- grDevices::hcl.colors(nlevels(values))
  }
  ggplot2::scale_colour_manual(
    title,
    values = stats::setNames(colours[seq_len(nlevels(values))], levels(values)),
    # Given limits, ggplot2 does not warn when a plot maps only one of the two aesthetics.
    limits = function(drawn) levels(values)[levels(values) %in% drawn],
    labels = function(x) truncate_names(x, 24),
    aesthetics = c("colour", "fill")
  )
}

#' A labeller that breaks long titles of panels into lines
#'
#' @param labels A data frame of the panels' values.
#' @noRd
wrap_labels <- function(labels) {
  ggplot2::label_wrap_gen(22)(labels)
}

#' The theme of a plot that must fit one column of a journal with its legend
#'
#' @inheritParams build_plot_theme
#' @noRd
build_bottom_legend <- function(...) {
  build_plot_theme(
    legend.position = "bottom", legend.key.size = ggplot2::unit(0.8, "lines"),
    legend.title = ggplot2::element_text(size = ggplot2::rel(0.8)),
    legend.text = ggplot2::element_text(size = ggplot2::rel(0.7)), legend.justification = 1,
    legend.margin = ggplot2::margin(), legend.box = "vertical", ...
  )
}

#' A diverging fill scale on which the sign of every non-zero value is visible
#'
#' @param values A numeric vector: the scale is symmetric about 0, and covers them.
#' @param title A string.
#' @noRd
build_signed_scale <- function(values, title) {
  limit <- max(abs(values), 0, na.rm = TRUE)
  limits <- c(-1, 1) * if (limit > 0) limit else 1
  ggplot2::scale_fill_gradientn(
    title,
    colours = c(get_colours("blue"), "#CFE5F1", "#F7E0CF", get_colours("red")),
    values = c(0, 0.4999, 0.5001, 1), limits = limits, breaks = c(limits, 0),
    labels = format_significant, na.value = "grey70",
    guide = ggplot2::guide_colourbar(order = 1, title.position = "top", barwidth = 6)
  )
}

#' A linear axis, or a logarithmic one with a separate row for zeros
#'
#' @param values A numeric vector.
#' @param is_log A flag.
#' @param title A string.
#' @param axis `"x"` or `"y"`.
#' @return A list: the values' `positions`, and the axis's `layers`.
#' @noRd
build_value_axis <- function(values, is_log, title, axis = "y") {
  build_scale <- if (axis == "x") ggplot2::scale_x_continuous else ggplot2::scale_y_continuous
  if (!is_log || all(values == 0)) {
    return(list(positions = values, layers = list(build_scale(title))))
  }
  log_range <- range(log10(values[values > 0]))
  zero_offset <- max(diff(log_range), 1) / 7
  breaks <- grDevices::axisTicks(log_range, log = TRUE, nint = 4)
  # Over several decades, the breaks at multiples of 5 would overlap those at powers of ten.
  breaks <- breaks[diff(log_range) < 2 | round(log10(breaks), 6) %% 1 == 0]
  zero <- if (any(values == 0)) log_range[1] - zero_offset
  build_line <- if (axis == "x") ggplot2::geom_vline else ggplot2::geom_hline
  intercept <- stats::setNames(list(zero + zero_offset / 2), paste0(axis, "intercept"))
  list(
    positions = ifelse(values > 0, log10(values), log_range[1] - zero_offset),
    layers = list(
      if (!is.null(zero)) do.call(build_line, c(intercept, colour = "grey60", linetype = "dotted")),
      build_scale(
        title,
        breaks = c(zero, log10(breaks)), guide = ggplot2::guide_axis(check.overlap = TRUE),
        labels = c(if (!is.null(zero)) "0", vapply(breaks, format, "", scientific = 3))
      )
    )
  )
}

# Samples against the tested variables, for the plots of taxa, of diversity and of associations.

#' Select the tested variables for the horizontal axis and for the colour
#'
#' @param variables A named list of the tested variables.
#' @param subject `NULL`, or a vector: each sample's subject.
#' @return A list: the `x` variable, preferably a number and one that varies within subjects, and
#'   the `colour` variable, preferably a factor; their `x_label` and `colour_label`; and the flag
#'   `is_single` if they are the same.
#' @noRd
select_plotted_variables <- function(variables, subject = NULL) {
  if (is_survival(variables[[1]])) {
    y <- variables[[1]]
    variables <- list(
      Time = y[, "time"], Status = factor(y[, "status"], 0:1, c("censored", "event"))
    )
  }
  # A curve such as ns(day, 3) is drawn along its first argument.
  is_curve <- vapply(variables, is.matrix, TRUE)
  names(variables)[is_curve] <- sub("^([^(,]*[(])+([^,()]+).*$", "\\2", names(variables)[is_curve])
  variables <- lapply(variables, function(x) if (is.matrix(x)) attr(x, "along") %||% x[, 1] else x)
  is_constant <- !vapply(variables, varies_within, TRUE, subject %||% seq_along(variables[[1]]))
  index <- order(vapply(variables, is.factor, TRUE), is_constant)[c(1, length(variables))]
  labels <- truncate_names(names(variables), 30)[index]
  list(
    x = variables[[index[1]]], colour = variables[[index[2]]], x_label = labels[1],
    colour_label = labels[2], is_single = length(variables) == 1
  )
}

#' Plot the samples by class or along a number, with a line for a subject within which `x` varies
#'
#' @param points A data frame with `x`, `height`, `colour`, `panel` and perhaps `subject`.
#' @param colour_label A string: the title of the legend, or `NULL` for no legend.
#' @noRd
plot_samples <- function(points, colour_label) {
  has_lines <- !is.null(points$subject) && varies_within(points$x, points$subject)
  if (is.null(colour_label) && !is.factor(points$colour)) {
    points$colour <- gl(1, nrow(points))
  }
  layers <- if (is.factor(points$x)) {
    build_class_layers(points, has_lines, is_dodged = !is.null(colour_label) && !has_lines)
  } else {
    build_trend_layers(points, has_lines)
  }
  ggplot2::ggplot(points, ggplot2::aes(.data$x, .data$height, colour = .data$colour)) +
    layers +
    build_colour_scale(points$colour, colour_label) +
    build_bottom_legend() +
    if (is.null(colour_label)) ggplot2::guides(colour = "none")
}

#' Samples by class, with each class's box plot or each subject's line
#'
#' @inheritParams plot_samples
#' @param has_lines A flag: whether `x` varies within subjects.
#' @param is_dodged A flag: whether the colours are side by side within a class.
#' @noRd
build_class_layers <- function(points, has_lines, is_dodged) {
  labels <- stats::setNames(truncate_names(levels(points$x), 24), levels(points$x))
  position <- if (is_dodged) {
    ggplot2::position_jitterdodge(0.3, dodge.width = 0.8, seed = 1)
  } else {
    ggplot2::position_jitter(if (has_lines) 0.08 else 0.25, 0, seed = 1)
  }
  list(
    build_sample_points(nrow(points) / nlevels(points$panel), position = position),
    if (has_lines) {
      ggplot2::stat_summary(
        ggplot2::aes(group = .data$subject),
        fun = mean, geom = "line", colour = "grey60", alpha = 0.5, linewidth = 0.3
      )
    } else {
      ggplot2::geom_boxplot(
        outlier.shape = NA, fill = NA, linewidth = 0.4, width = 0.7,
        position = ggplot2::position_dodge(0.8)
      )
    },
    ggplot2::scale_x_discrete(
      labels = labels, guide = ggplot2::guide_axis(angle = if (sum(nchar(labels)) > 14) 45 else 0)
    )
  )
}

#' Samples along a number, with each subject's series and each class's running mean
#'
#' @inheritParams build_class_layers
#' @noRd
build_trend_layers <- function(points, has_lines) {
  keys <- c("panel", if (is.factor(points$colour)) "colour")
  means <- do.call(rbind, lapply(split(points, points[keys], drop = TRUE), function(subset) {
    smooth <- stats::lowess(subset$x, subset$height, iter = 0)
    data.frame(subset[keys], x = smooth$x, height = smooth$y)
  }))
  build_mean_lines <- function(...) ggplot2::geom_line(data = means, linewidth = 0.8, ...)
  list(
    if (has_lines) {
      ggplot2::geom_line(ggplot2::aes(group = .data$subject), alpha = 0.15, linewidth = 0.25)
    },
    build_sample_points(nrow(points) / nlevels(points$panel)),
    if (nlevels(points$colour) > 1) build_mean_lines() else build_mean_lines(colour = "black")
  )
}

#' A point for each sample; the more there are, the smaller and paler
#'
#' @param sample_count A number.
#' @param ... Further arguments of `ggplot2::geom_point()`.
#' @noRd
build_sample_points <- function(sample_count, ...) {
  scale <- min(max((40 / sample_count)^0.25, 0.45), 1)
  ggplot2::geom_point(..., size = 2 * scale, alpha = 0.85 * scale, stroke = 0)
}

#' Plot a Kaplan-Meier curve for each stratum
#'
#' @param y A `Surv` object.
#' @param strata A data frame with each sample's `class`, which is the colour, and perhaps `panel`.
#' @noRd
plot_survival_curves <- function(y, strata) {
  curves <- do.call(rbind, lapply(split(seq_len(nrow(y)), strata, drop = TRUE), function(rows) {
    curve <- survival::survfit(y[rows] ~ 1, se.fit = FALSE, timefix = FALSE)
    data.frame(
      strata[rows[1], , drop = FALSE], time = c(min(0, y[, "time"]), curve$time),
      survival = c(1, curve$surv), is_censored = c(FALSE, curve$n.censor > 0), row.names = NULL
    )
  }))
  ggplot2::ggplot(curves, ggplot2::aes(.data$time, .data$survival, colour = .data$class)) +
    ggplot2::geom_step() +
    ggplot2::geom_point(data = curves[curves$is_censored, ], shape = 3, show.legend = FALSE) +
    ggplot2::scale_y_continuous("Survival probability", limits = 0:1) +
    ggplot2::labs(x = "Time", caption = "Crosses mark censored samples") +
    build_bottom_legend()
}

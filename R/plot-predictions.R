prediction_plot_types <- c("roc", "calibration", "survival")

#' A plot of held-out predictions
#'
#' @param type A name of `prediction_plot_types`.
#' @param held_out A list: `links` (samples by link columns by one point), `y`, `fold`, and perhaps
#'   `fold_names`.
#' @param source A string: where the predictions come from.
#' @noRd
plot_predictions <- function(type, held_out, source) {
  plots <- get_outcome_type(held_out$y)$prediction_plots
  if (is.null(plots[[type]])) {
    stop_zipgm("argument", "This outcome has no {.val {type}} plot, only {.val {names(plots)}}.")
  }
  plots[[type]](held_out) + ggplot2::labs(subtitle = source)
}

#' The mean ROC curve with each named fold's curve, or one for each class against the rest
#'
#' @inheritParams plot_predictions
#' @noRd
plot_roc <- function(held_out) {
  logits <- compute_class_logits(held_out$links, held_out$y)
  fold <- held_out$fold
  build_curve <- function(name, k, rows = TRUE) {
    line <- average_roc_curves(logits[rows, k], held_out$y[rows] == colnames(logits)[k], fold[rows])
    area <- sum(diff(line$x) * (line$y[-1] + line$y[-nrow(line)]) / 2)
    label <- if (name == "AUC") sprintf("AUC %.3f", area) else sprintf("%s (%.2f)", name, area)
    data.frame(line, name = rep(label, nrow(line)))
  }
  stack_curves <- function(curves) {
    curves <- do.call(rbind, curves)
    curves$name <- factor(curves$name, unique(curves$name))
    curves
  }
  shorten_names <- function(names) make.unique(truncate_names(names, 18))
  is_binary <- ncol(logits) == 1
  mean_curve <- if (is_binary) build_curve("AUC", 1)
  curves <- if (!is_binary) {
    stack_curves(Map(build_curve, shorten_names(colnames(logits)), seq_len(ncol(logits))))
  } else if (!is.null(held_out$fold_names)) {
    fold_rows <- split(seq_along(fold), fold)
    stack_curves(Map(build_curve, shorten_names(held_out$fold_names), 1, fold_rows))
  }
  if (NROW(mean_curve) + NROW(curves) == 0) {
    stop_zipgm("outcome", "An ROC curve needs samples of two classes or more.")
  }
  classes <- truncate_names(levels(held_out$y), 14)
  axis_titles <- if (is_binary) {
    paste0("Proportion of ", classes, " classified\nas ", classes[2], ", not ", classes[1])
  } else {
    paste("Proportion of", c("the other samples", "the class's samples"), "\nassigned to the class")
  }
  ggplot2::ggplot(NULL, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_abline(colour = "grey60", linetype = "dashed") +
    (if (NROW(curves) > 0) {
      list(
        ggplot2::geom_path(ggplot2::aes(colour = .data$name), curves),
        build_curve_colours(curves$name, if (is_binary) "AUC" else "AUC against the rest")
      )
    }) +
    (if (is_binary) {
      list(
        ggplot2::geom_path(data = mean_curve, linewidth = 0.9),
        ggplot2::annotate(
          "text", 1, 0,
          label = paste0(if (max(fold) > 1) "Mean ", mean_curve$name[1]),
          hjust = 1, vjust = 0, size = 3.3
        )
      )
    }) +
    ggplot2::scale_x_continuous(axis_titles[1], breaks = 0:2 / 2) +
    ggplot2::scale_y_continuous(axis_titles[2], breaks = 0:2 / 2) +
    build_bottom_legend(aspect.ratio = 1)
}

#' Colours for curves, with a legend that fits under a narrow plot
#'
#' @inheritParams build_colour_scale
#' @noRd
build_curve_colours <- function(values, title) {
  scale <- build_colour_scale(values, title)
  scale$labels <- identity
  list(scale, ggplot2::guides(colour = ggplot2::guide_legend(ncol = 2, title.position = "top")))
}

#' Observed against predicted values, in bins
#'
#' @inheritParams plot_predictions
#' @noRd
plot_calibration <- function(held_out) {
  y <- held_out$y
  predicted <- as.matrix(convert_links(held_out$links, y, "response", NULL))
  classes <- if (is.factor(y)) utils::tail(levels(y), ncol(predicted)) else "outcome"
  bins <- do.call(rbind, lapply(seq_along(classes), function(k) {
    observed <- if (is.factor(y)) y == classes[k] else y
    data.frame(
      compute_calibration_bins(predicted[, k], observed), class = factor(classes[k], classes)
    )
  }))
  has_panels <- length(classes) > 1
  labels <- if (!is.factor(y)) {
    c("Predicted value", "Observed mean")
  } else {
    names <- truncate_names(levels(y), 14)
    event <- if (has_panels) "the class" else paste0(names[2], ", not ", names[1])
    paste0(c("Predicted probability", "Observed proportion"), "\nof ", event)
  }
  limits <- if (is.factor(y)) 0:1 else range(bins[c("x", "y", "low", "high")], na.rm = TRUE)
  ggplot2::ggplot(bins, ggplot2::aes(.data$x, .data$y)) +
    ggplot2::geom_abline(colour = "grey60", linetype = "dashed") +
    ggplot2::geom_pointrange(
      ggplot2::aes(ymin = .data$low, ymax = .data$high),
      colour = get_colours("blue"), size = 0.2, na.rm = TRUE
    ) +
    (if (has_panels) {
      ggplot2::facet_wrap(ggplot2::vars(.data$class), labeller = ggplot2::as_labeller(function(x) {
        truncate_names(x, 12)
      }))
    }) +
    (if (is.factor(y)) {
      list(
        ggplot2::scale_x_continuous(breaks = 0:2 / 2, labels = as.character),
        ggplot2::scale_y_continuous(breaks = 0:2 / 2, labels = as.character)
      )
    }) +
    ggplot2::coord_cartesian(xlim = limits, ylim = limits) +
    ggplot2::labs(x = labels[1], y = labels[2], caption = "Bars are 95% intervals") +
    build_bottom_legend(aspect.ratio = 1, panel.spacing = ggplot2::unit(0.6, "lines"))
}

#' Mean predicted and observed values, with 95% intervals, in up to ten bins of equal size
#'
#' @param predicted A numeric vector.
#' @param observed A numeric or logical vector.
#' @noRd
compute_calibration_bins <- function(predicted, observed) {
  n <- length(predicted)
  bin <- ceiling(min(10, ceiling(n / 20)) * rank(predicted) / n)
  size <- c(table(bin))
  y <- c(tapply(observed, bin, mean))
  z <- stats::qnorm(0.975)
  if (is.logical(observed)) {
    # Wilson's interval has a positive width where a bin has one class.
    centre <- (y + z^2 / (2 * size)) / (1 + z^2 / size)
    margin <- z * sqrt(y * (1 - y) / size + z^2 / (4 * size^2)) / (1 + z^2 / size)
  } else {
    centre <- y
    margin <- z * c(tapply(observed, bin, stats::sd)) / sqrt(size)
  }
  data.frame(
    x = c(tapply(predicted, bin, mean)), y = y, low = centre - margin, high = centre + margin,
    row.names = NULL
  )
}

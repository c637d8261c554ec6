#' The samples in the reduction
#'
#' @inheritParams compute_reduction
#' @inheritParams plot.zipgm
#' @param held_out A flag, or `NULL` for held-out scores where the fit has them.
#' @noRd
plot_reduction <- function(fit, point, newdata, y, axes, covariates = NULL, depth = NULL,
                           samples = NULL, missing_taxa = "error", held_out = NULL, ...) {
  check_no_dots(...)
  check_has_outcome(fit$design)
  is_supplied <- lengths(list(y = y, covariates = covariates, depth = depth, samples = samples)) > 0
  check_used(
    c(is_supplied, missing_taxa = missing_taxa != "error") & is.null(newdata),
    .because = "There is no `newdata`"
  )
  has_scores <- !is.null(fit$tuning$held_out$scores) && point == fit$chosen
  held_out <- check_flag(held_out %||% has_scores, "held_out")
  if (held_out && !has_scores) {
    stop_zipgm("argument", "Only the chosen model of {.fn cv_zipgm} has held-out scores.")
  }
  training <- if (held_out) fit$tuning$held_out else fit$design
  reduction <- if (held_out) {
    project_on_axes(fit, point, training$scores)
  } else {
    compute_reduction(fit, point, training)
  }
  build_points <- get_outcome_type(training$y)$plotted %||% function(y) data.frame(outcome = y)
  points <- build_points(training$y)
  if (!is.null(newdata)) {
    new_design <- read_new_design(
      fit$design$template, newdata, covariates, depth, samples, missing_taxa, y
    )
    reduction <- rbind(reduction, compute_reduction(fit, point, new_design))
    unlabelled <- points[rep(NA_integer_, nrow(new_design$counts)), , drop = FALSE]
    points <- rbind(points, if (is.null(new_design$y)) unlabelled else build_points(new_design$y))
  }
  axes <- check_axes(axes, colnames(reduction))
  points$set <- factor(
    seq_len(nrow(points)) > NROW(training$y), c(FALSE, TRUE),
    c(if (held_out) "cross-validated" else "training", "new")
  )
  if (ncol(reduction) == 1) {
    colnames(reduction) <- "Score on the reduction"
  }
  name <- fit$design$outcome_name
  plot <- if (length(axes) == 1) {
    plot_single_axis(points, reduction[, axes, drop = FALSE], name)
  } else {
    plot_axis_pairs(points, reduction[, axes], name)
  }
  guide <- if (is.null(newdata)) "none" else "legend"
  taxon_count <- fit$grid$n_taxa[point]
  plot +
    ggplot2::scale_shape_manual(NULL, values = 16:17, guide = guide) +
    ggplot2::scale_alpha_manual(
      NULL, values = if (is.null(newdata)) 0.7 else c(0.25, 1), guide = guide
    ) +
    ggplot2::labs(subtitle = if (taxon_count == 0) {
      "No taxon was selected"
    } else {
      paste0(
        if (held_out) "Held-out" else "Training", " samples, ",
        cli::pluralize("scored on {taxon_count} tax{?on/a}")
      )
    }) +
    build_bottom_legend()
}

#' The axes to draw
#'
#' @inheritParams plot.zipgm
#' @param names A character vector: those of the reduction's axes.
#' @noRd
check_axes <- function(axes, names) {
  # The first axis of each component is the most informative in a separate reduction.
  axes <- axes %||% utils::head(order(as.integer(sub("^[A-Za-z]+", "", names))), 2)
  if (!is.numeric(axes) || length(axes) == 0 || anyDuplicated(axes) ||
    !all(axes %in% seq_along(names))) {
    stop_zipgm("argument", "{.arg axes} must be distinct numbers from 1 to {length(names)}.")
  }
  axes
}

#' One axis against the outcome
#'
#' @param points A data frame with `outcome`, `set`, and perhaps a `mark` to colour numbers by.
#' @param reduction A matrix with the axes to draw.
#' @param name A string: the outcome's name.
#' @noRd
plot_single_axis <- function(points, reduction, name) {
  points$axis <- reduction[, 1]
  # New samples with no outcome are drawn as a rug.
  unlabelled <- ggplot2::geom_rug(
    ggplot2::aes(.data$axis),
    points[is.na(points$outcome), ],
    inherit.aes = FALSE
  )
  points <- points[!is.na(points$outcome), ]
  plot <- ggplot2::ggplot(points, ggplot2::aes(.data$axis, .data$outcome)) +
    unlabelled +
    ggplot2::labs(x = colnames(reduction), y = name)
  by_set <- ggplot2::aes(shape = .data$set, alpha = .data$set)
  if (!is.factor(points$outcome)) {
    mark <- points$mark %||% gl(1, nrow(points))
    return(
      plot + build_colour_scale(mark, NULL) +
        ggplot2::geom_point(ggplot2::aes(colour = mark, !!!by_set), size = 1.1) +
        if (is.null(points$mark)) ggplot2::guides(colour = "none") else ggplot2::labs(y = "Time")
    )
  }
  plot +
    ggplot2::geom_boxplot(
      data = points[as.integer(points$set) == 1, ],
      orientation = "y",
      outlier.shape = NA,
      width = 0.6,
      colour = "grey40"
    ) +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$outcome, !!!by_set),
      position = ggplot2::position_jitter(width = 0, height = 0.22, seed = 1),
      size = 1.1
    ) +
    build_colour_scale(points$outcome, name) +
    ggplot2::scale_y_discrete(labels = function(x) truncate_names(x, 24)) +
    ggplot2::guides(colour = "none")
}

#' Each pair of axes, coloured by the outcome
#'
#' @inheritParams plot_single_axis
#' @noRd
plot_axis_pairs <- function(points, reduction, name) {
  labels <- colnames(reduction)
  panels <- do.call(
    rbind,
    utils::combn(labels, 2, simplify = FALSE, function(pair) {
      data.frame(
        points,
        x = unname(reduction[, pair[1]]),
        y = unname(reduction[, pair[2]]),
        x_axis = factor(pair[1], labels),
        y_axis = factor(pair[2], labels)
      )
    })
  )
  plot <- ggplot2::ggplot(
    panels,
    ggplot2::aes(.data$x, .data$y, colour = .data$outcome, shape = .data$set, alpha = .data$set)
  ) +
    ggplot2::geom_point(size = 1.1) +
    build_colour_scale(points$outcome, name) +
    ggplot2::guides(colour = if (is.factor(points$outcome)) {
      ggplot2::guide_legend(ncol = 2, title.position = "top", override.aes = list(size = 2))
    } else {
      ggplot2::guide_colourbar(title.position = "top", barwidth = 10)
    })
  if (length(labels) == 2) {
    return(plot + ggplot2::labs(x = paste("Axis", labels[1]), y = paste("Axis", labels[2])))
  }
  plot + ggplot2::facet_grid(y_axis ~ x_axis, scales = "free") + ggplot2::labs(x = NULL, y = NULL)
}

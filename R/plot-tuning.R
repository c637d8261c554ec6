#' The held-out score, or else the size of the model, over the grid
#'
#' @param fit A `zipgm` object.
#' @noRd
plot_grid <- function(fit) {
  if (fit$settings$average) {
    return(plot_ensemble_grid(fit))
  }
  grid <- fit$grid
  is_tuned <- !is.null(fit$tuning)
  penalty_names <- c("lambda_taxa", "lambda_edges")
  penalty_names <- if (length(unique(grid$lambda_taxa)) > 1) penalty_names else rev(penalty_names)
  size <- if (penalty_names[1] == "lambda_taxa" && !is.null(fit$design$y)) "taxa" else "edges"
  grid$lambda <- grid[[penalty_names[1]]]
  other_lambda <- grid[[penalty_names[2]]]
  grid$line <- factor(other_lambda, unique(other_lambda), signif(unique(other_lambda), 3))
  grid$value <- if (is_tuned) grid$score else grid[[paste0("n_", size)]]
  grid$is_eligible <- grid$eligible %||% grid$converged
  plot <- ggplot2::ggplot(grid, ggplot2::aes(.data$lambda, .data$value, colour = .data$line)) +
    ggplot2::geom_path(
      ggplot2::aes(group = .data$line),
      grid[duplicated(grid$line) | duplicated(grid$line, fromLast = TRUE), ],
      na.rm = TRUE
    ) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$is_eligible), na.rm = TRUE) +
    ggplot2::scale_shape_manual(
      NULL,
      values = c(`TRUE` = 16, `FALSE` = 4),
      breaks = "FALSE",
      labels = "not eligible",
      guide = if (all(grid$is_eligible)) "none" else "legend"
    ) +
    build_colour_scale(grid$line, penalty_names[2]) +
    ggplot2::guides(colour = ggplot2::guide_legend(ncol = 4, title.position = "top")) +
    build_penalty_axis(grid$lambda, penalty_names[1]) +
    ggplot2::labs(
      y = if (is_tuned) {
        paste("Held-out", get_measure_property(fit$tuning$measure))
      } else {
        paste("Number of", size)
      }
    ) +
    build_bottom_legend()
  if (!is_tuned) {
    return(plot)
  }
  plot +
    ggplot2::geom_pointrange(
      ggplot2::aes(ymin = .data$value - .data$se, ymax = .data$value + .data$se),
      grid[fit$chosen, ],
      colour = "black",
      shape = 1,
      size = 0.8,
      na.rm = TRUE
    ) +
    ggplot2::labs(subtitle = "The chosen point, with its standard error")
}

#' The held-out score of each point of an averaged fit, by its number of taxa
#'
#' @inheritParams plot_grid
#' @noRd
plot_ensemble_grid <- function(fit) {
  grid <- tidy(fit)
  roles <- c(if (sum(grid$chosen) > 1) "in the average" else "chosen", "excluded")
  grid$role <- factor(grid$chosen, c(TRUE, FALSE), roles)
  ggplot2::ggplot(grid, ggplot2::aes(.data$n_taxa, .data$score)) +
    ggplot2::geom_hline(yintercept = fit$grid$score[fit$chosen], linetype = "dashed") +
    ggplot2::geom_linerange(
      ggplot2::aes(ymin = .data$score - .data$se, ymax = .data$score + .data$se),
      colour = "grey70", na.rm = TRUE
    ) +
    ggplot2::geom_point(
      ggplot2::aes(shape = .data$role), colour = get_colours("blue"), na.rm = TRUE
    ) +
    ggplot2::scale_shape_manual(NULL, values = stats::setNames(c(16, 1), roles)) +
    ggplot2::scale_x_continuous("Taxa in the model", trans = "sqrt", breaks = function(limits) {
      unique(signif(round(seq(sqrt(max(limits[1], 0)), sqrt(limits[2]), length.out = 6)^2), 1))
    }) +
    ggplot2::labs(
      y = paste("Held-out", get_measure_property(fit$tuning$measure)),
      subtitle = "The dashed line is the fit's score", caption = "Bars are one standard error"
    ) +
    build_bottom_legend()
}

#' An axis of penalties, logarithmic unless one is zero
#'
#' @param lambda A numeric vector.
#' @param title A string.
#' @noRd
build_penalty_axis <- function(lambda, title) {
  if (all(lambda > 0)) ggplot2::scale_x_log10(title) else ggplot2::scale_x_continuous(title)
}

#' Each taxon's weight along `lambda_taxa`
#'
#' @inheritParams plot_grid
#' @param lambda_edges `NULL` or a number on the grid.
#' @noRd
plot_path <- function(fit, lambda_edges) {
  check_has_outcome(fit$design)
  first_point <- get_grid_index(fit, fit$grid$lambda_taxa[1], lambda_edges)
  # An averaged fit's last point has another ridge, and lies off the path.
  is_on_path <- !fit$settings$average | fit$grid$lambda_taxa > 0
  rows <- which(fit$grid$lambda_edges == fit$grid$lambda_edges[first_point] & is_on_path)
  taxa <- fit$features$taxa
  is_signed <- ncol(build_outcome_columns(fit$design$y)) == 1
  weight <- do.call(cbind, lapply(rows, function(row) {
    effects <- get_whitened_effects(fit, row)
    sign <- if (is_signed) sign(compute_effect_directions(fit, effects)) else 1
    sign * compute_effect_norms(fit, effects)
  }))
  point_counts <- rowSums(weight != 0)
  entry_order <- utils::head(order(-point_counts, -rowSums(abs(weight))), sum(point_counts > 0))
  labelled_taxa <- taxa[utils::head(entry_order, 6)]
  path <- data.frame(
    taxon = rep(taxa[entry_order], length(rows)),
    weight = c(weight[entry_order, ]),
    lambda = rep(fit$grid$lambda_taxa[rows], each = length(entry_order))
  )
  chosen <- tidy(fit)$lambda_taxa[tidy(fit)$chosen %||% fit$chosen]
  labels <- build_taxon_labels(labelled_taxa, fit$design$taxonomy)
  path$label <- factor(path$taxon, labelled_taxa, labels)
  ggplot2::ggplot(path, ggplot2::aes(.data$lambda, .data$weight, group = .data$taxon)) +
    ggplot2::geom_line(data = path[is.na(path$label), ], colour = "grey80") +
    ggplot2::geom_line(
      ggplot2::aes(colour = .data$label),
      path[!is.na(path$label), ],
      linewidth = 0.8
    ) +
    ggplot2::geom_vline(xintercept = chosen[length(chosen) == 1], linetype = "dashed") +
    build_curve_colours(path$label, "First to enter") +
    build_penalty_axis(fit$grid$lambda_taxa[rows], "lambda_taxa") +
    ggplot2::labs(
      y = label_weight_axis(fit$design$y, is_signed),
      subtitle = if (length(unique(fit$grid$lambda_edges)) > 1) {
        paste("At lambda_edges =", signif(fit$grid$lambda_edges[first_point], 3))
      }
    ) +
    build_bottom_legend()
}

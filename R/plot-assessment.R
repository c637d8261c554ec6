#' Plot an assessment
#'
#' @param x A result of [assess_zipgm()].
#' @param type A string; `NULL` is the first that suits the outcome.
#'
#'   * `"roc"`: the mean of the folds' ROC curves, whose area is the printed AUC. Folds with names
#'     have a curve each. With more than two classes, each class has a curve against the rest.
#'   * `"calibration"`: what was observed against what was predicted, in up to ten bins.
#'   * `"survival"`: Kaplan-Meier curves of the samples with low, middle and high risk scores.
#'   * `"selection"`: the 20 largest weights, with a point for each fold. They have their sign or,
#'     for three or more classes, the colour of the class in which the taxon is highest.
#'   * `"transfer"`: the score of each cohort's model in each cohort, above the leave-one-cohort-out
#'     scores.
#' @param ... Must be empty.
#' @return A ggplot object.
#' @examples
#' set.seed(1)
#' assessment <- assess_zipgm(gut_example$counts, "diagnosis",
#'   samples = gut_example$samples, cohort = "site", threads = 2
#' )
#' plot(assessment)
#' plot(assessment, "selection")
#' plot(assessment, "transfer")
#' @export
plot.zipgm_assessment <- function(x, type = NULL, ...) {
  check_no_dots(...)
  x <- migrate_format(x)
  type <- type %||% names(get_outcome_type(x$y)$prediction_plots)[1]
  switch(check_choice(type, c(prediction_plot_types, "selection", "transfer"), arg = "type"),
    selection = plot_selection(x),
    transfer = plot_transfer(x),
    plot_predictions(type, x, capitalise_first(get_validation_name(x)))
  )
}

#' The taxa with the largest weights in an assessment's models
#'
#' @inheritParams plot.zipgm_assessment
#' @noRd
plot_selection <- function(x) {
  selected <- selected_taxa(x)
  taxa <- selected[order(-abs(selected$weight %||% selected$strength %||% selected$folds)), ]
  taxa <- utils::head(taxa, 20)
  # Format 2 stored no signs, and format 1 only the numbers of folds.
  taxa$value <- taxa$weight %||% taxa$strength %||% taxa$frequency
  taxa$row <- factor(taxa$taxon, rev(taxa$taxon))
  is_signed <- !is.null(x$weights)
  by_fold <- (x$weights %||% x$strengths)[match(taxa$taxon, x$selection$taxon), , drop = FALSE]
  bars <- if (!is_signed && !is.null(taxa$higher_in)) {
    list(
      ggplot2::geom_col(
        ggplot2::aes(colour = .data$higher_in, fill = .data$higher_in),
        width = 0.7, orientation = "y"
      ),
      build_curve_colours(taxa$higher_in, "The model expects most in")
    )
  } else {
    colours <- get_colours("orange", "sky")[1 + (taxa$value < 0)]
    ggplot2::geom_col(fill = colours, width = 0.7, orientation = "y")
  }
  ggplot2::ggplot(taxa, ggplot2::aes(.data$value, .data$row)) +
    bars +
    (if (NCOL(by_fold) > 1) {
      ggplot2::geom_point(data = data.frame(row = taxa$row, value = c(by_fold)), size = 0.7)
    }) +
    ggplot2::scale_x_continuous(n.breaks = 4) +
    ggplot2::scale_y_discrete(NULL, labels = function(taxa) build_taxon_labels(taxa, x$taxonomy)) +
    ggplot2::labs(
      x = if (is.null(by_fold)) "Proportion of folds" else label_weight_axis(x$y, is_signed),
      subtitle = if (nrow(taxa) == 0) {
        "No taxon was selected"
      } else if (NCOL(by_fold) > 1) {
        "Each fold's weight, and their mean"
      },
      caption = if (nrow(taxa) > 0) {
        cli::pluralize("{nrow(taxa)} of {nrow(selected)} tax{?on/a} with a weight")
      }
    ) +
    build_bottom_legend()
}

#' The title of an axis of weights
#'
#' @param y The outcome.
#' @param is_signed A flag.
#' @noRd
label_weight_axis <- function(y, is_signed) {
  if (!is_signed) {
    return("Weight in the model")
  }
  classes <- if (is.factor(y)) truncate_names(levels(y)[c(1, nlevels(y))], 14)
  if (is.factor(y)) {
    paste0("Weight: positive for ", classes[2], ",\nnegative for ", classes[1])
  } else {
    paste("Weight: positive for\na higher", if (is_survival(y)) "hazard" else "outcome")
  }
}

#' A heatmap of the transfer between cohorts
#'
#' @inheritParams plot.zipgm_assessment
#' @noRd
plot_transfer <- function(x) {
  tiles <- tidy(x, what = "transfer")[c("training", "test", "score")]
  cohorts <- unique(tiles$test)
  labels <- truncate_names(cohorts, 18)
  tiles$training <- match(tiles$training, cohorts)
  if (isTRUE(x$by_cohort) && identical(x$fold_names, cohorts)) {
    tiles <- rbind(
      tiles,
      data.frame(training = length(cohorts) + 1, test = cohorts, score = x$folds[[x$measure]])
    )
  }
  tiles$test <- match(tiles$test, cohorts)
  measure <- get_measure_property(x$measure)
  is_bounded <- get_measure_property(x$measure, "max") == 1
  tiles$text <- if (is_bounded) sprintf("%.2f", tiles$score) else signif(tiles$score, 2)
  colours <- c("white", get_colours("sky"))
  ggplot2::ggplot(tiles, ggplot2::aes(.data$test, .data$training)) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$score), colour = "white") +
    ggplot2::geom_tile(
      data = tiles[tiles$training == tiles$test, ], fill = NA, colour = "black",
      linewidth = 0.4
    ) +
    (if (length(cohorts) <= 12) {
      ggplot2::geom_text(ggplot2::aes(label = .data$text), tiles[!is.na(tiles$score), ], size = 2.4)
    }) +
    ggplot2::scale_fill_gradientn(
      measure,
      colours = if (get_measure_property(x$measure, "higher_is_better")) colours else rev(colours),
      na.value = "grey85", n.breaks = 4
    ) +
    ggplot2::scale_x_continuous(
      "Test cohort",
      breaks = seq_along(cohorts), labels = labels, expand = c(0, 0)
    ) +
    ggplot2::scale_y_reverse(
      "Training cohort",
      breaks = unique(tiles$training), labels = c(labels, "All the others")[unique(tiles$training)],
      expand = c(0, 0)
    ) +
    ggplot2::labs(
      subtitle = paste0(
        "Held-out ", measure,
        if (nlevels(x$y) == 2) paste(",", describe_class_direction(levels(x$y)))
      ),
      caption = paste0(
        "Outlined: cross-validation within the cohort",
        if (max(tiles$training) > length(cohorts)) "\nLast row: leave-one-cohort-out"
      )
    ) +
    build_bottom_legend(
      axis.text.x = ggplot2::element_text(angle = 40, hjust = 1),
      panel.grid = ggplot2::element_blank()
    )
}

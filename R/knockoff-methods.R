#' Methods for knockoff results
#'
#' @param x,object,fit A result of [knockoff_select()] or [knockoff_network()].
#' @param ... Must be empty, except for the drawing of a network, which takes the arguments of
#'   [plot.zipgm_edges()].
#' @param what `"network"` draws the edges, and `"statistics"` the sorted W.
#' @return `selected_taxa()`, `edge_table()` and `tidy()` give the data frames that the two
#'   functions describe. `summary()` gives one row: the settings, how many statistics are positive
#'   and negative, the threshold, and how many taxa or edges passed it. `plot()` gives a ggplot of
#'   the sorted statistics with the threshold, or of the network.
#' @examples
#' set.seed(1)
#' selection <- knockoff_select(gut_example$counts, gut_example$samples$diagnosis)
#' summary(selection)
#' head(tidy(selection))
#' plot(selection)
#' @name knockoff-methods
NULL

#' @rdname knockoff-methods
#' @export
tidy.knockoff_selection <- function(x, ...) {
  check_no_dots(...)
  x <- migrate_format(x)
  w <- unname(x$w)
  table <- data.frame(taxon = x$taxa, w = w, selected = w >= x$threshold, x$effects)
  append_taxonomy(table, x$taxonomy)
}

#' @rdname knockoff-methods
#' @export
tidy.knockoff_network <- function(x, ...) {
  check_no_dots(...)
  x <- migrate_format(x)
  directed <- x$directed
  data.frame(
    node = x$taxa[directed$node], taxon = x$taxa[directed$taxon], w = directed$w,
    selected = directed$w >= rep_len(x$threshold, length(x$taxa))[directed$node]
  )
}

#' @rdname knockoff-methods
#' @export
selected_taxa.knockoff_selection <- function(fit, ...) {
  fit <- migrate_format(fit)
  table <- tidy(fit, ...)
  sort_nonzero_rows(table[-3], table$w * table$selected)
}

#' @rdname knockoff-methods
#' @export
selected_taxa.knockoff_network <- function(fit, ...) {
  tabulate_connected_taxa(edge_table(fit, ...))
}

#' @rdname knockoff-methods
#' @export
edge_table.knockoff_network <- function(fit, ...) {
  check_no_dots(...)
  fit <- migrate_format(fit)
  edges <- fit$edges
  edges[c("from", "to")] <- list(fit$taxa[edges$from], fit$taxa[edges$to])
  new_edge_table(edges, fit$taxa, fit$taxonomy)
}

#' @rdname knockoff-methods
#' @export
summary.knockoff_selection <- function(object, ...) {
  object <- migrate_format(object)
  table <- tidy(object, ...)
  cbind(summarise_knockoff_statistics(object, table$w), selected = sum(table$selected))
}

#' @rdname knockoff-methods
#' @export
summary.knockoff_network <- function(object, ...) {
  object <- migrate_format(object)
  cbind(
    summarise_knockoff_statistics(object, tidy(object, ...)$w),
    combine = object$combine, edges = nrow(object$edges)
  )
}

#' Build the summary columns that selections and networks have in common
#'
#' @param x A knockoff result.
#' @param w A numeric vector: its statistics.
#' @noRd
summarise_knockoff_statistics <- function(x, w) {
  data.frame(
    method = x$method, rule = if (is.numeric(x$rule)) "user-supplied" else x$rule,
    fdr = if (is_fdr_rule(x$rule)) x$fdr else NA_real_, copies = x$copies, samples = x$n_samples,
    taxa = length(x$taxa), positive = sum(w > 0), negative = sum(w < 0),
    threshold = if (length(x$threshold) == 1) x$threshold else NA_real_,
    outcome_family = x$outcome_family
  )
}

#' @rdname knockoff-methods
#' @export
print.knockoff_selection <- function(x, ...) {
  check_no_dots(...)
  x <- migrate_format(x)
  taxa <- selected_taxa(x)$taxon
  selected_count <- length(taxa)
  name <- if (x$outcome_name == "outcome") "the outcome" else x$outcome_name
  summary_lines <- if (selected_count == 0) {
    paste0("No taxon was selected, of ", length(x$taxa), " in ", x$n_samples, " samples.")
  } else {
    c(
      paste0(
        "Selected ", selected_count, " of ", length(x$taxa), " taxa in ", x$n_samples, " samples: ",
        join_words(build_taxon_labels(taxa, x$taxonomy), 12), "."
      ),
      paste(
        "The selection targets taxa that are associated with", name,
        "given the other taxa. These need not be differentially abundant."
      )
    )
  }
  print_knockoff_result(x, summary_lines, min_count = 1 / (x$copies * x$fdr), selected_count)
}

#' @rdname knockoff-methods
#' @export
print.knockoff_network <- function(x, ...) {
  check_no_dots(...)
  x <- migrate_format(x)
  edges <- edge_table(x)
  selected_count <- nrow(edges)
  summary_lines <- paste0(
    if (selected_count == 0) "No edge was selected" else paste("Selected", selected_count, "edge"),
    if (selected_count > 1) "s", " among ", length(x$taxa), " taxa in ", x$n_samples, " samples."
  )
  min_count <- 1 / (x$copies * x$fdr * if (x$combine == "and") 2 else 1)
  print_knockoff_result(
    x, c(summary_lines, if (selected_count > 0) describe_edges(edges)), min_count, selected_count
  )
}

#' Print a result's summary lines, and then those that selections and networks have in common
#'
#' @inheritParams summarise_knockoff_statistics
#' @param summary_lines A character vector.
#' @param min_count,selected_count Numbers: the minimum size of a non-empty knockoff+ selection, and
#'   the size of this one.
#' @noRd
print_knockoff_result <- function(x, summary_lines, min_count, selected_count) {
  write_lines(
    summary_lines,
    if (selected_count == 0 && identical(x$rule, "knockoff+") && min_count > 1) {
      sprintf(
        "With these `fdr` and `copies`, knockoff+ makes either no discovery or at least %.0f.",
        ceiling(min_count - 1e-9)
      )
    },
    x$guarantee,
    if (!x$converged) "A regression did not converge, which may have reduced power.",
    x$notes, describe_excluded_taxa(x$set_aside)
  )
  invisible(x)
}

#' @rdname knockoff-methods
#' @export
plot.knockoff_selection <- function(x, ...) {
  x <- migrate_format(x)
  table <- tidy(x, ...)
  labels <- build_taxon_labels(table$taxon, x$taxonomy)
  name <- truncate_names(x$outcome_name, 24)
  classes <- truncate_names(as.character(x$levels), 20)
  directions <- if (length(classes) == 2) {
    paste(c("Higher", "Lower"), "in", classes[2], "than in", classes[1])
  } else if (length(classes) > 2) {
    paste(c("Rises", "Falls"), "from", classes[1], "to", classes[length(classes)])
  } else {
    paste(c("Rises", "Falls"), "with", if (x$outcome_family == "cox") "the hazard" else name)
  }
  direction <- factor(table$direction * (table$w > 0), c(1, -1), directions)
  plot_knockoff_statistics(table$w, table$selected, x$threshold, "Taxa", labels, direction)
}

#' @rdname knockoff-methods
#' @export
plot.knockoff_network <- function(x, ..., what = c("network", "statistics")) {
  x <- migrate_format(x)
  if (check_choice(what, c("network", "statistics")) == "network") {
    return(plot(edge_table(x), ...))
  }
  table <- tidy(x, ...)
  plot_knockoff_statistics(table$w, table$selected, x$threshold, "Ordered pairs of taxa")
}

#' Plot sorted statistics, with the threshold and its negative
#'
#' @param w A numeric vector.
#' @param selected A logical vector.
#' @param threshold A numeric vector; it is drawn if it is one finite number.
#' @param item_name A string: what has a statistic.
#' @param labels `NULL`, or a character vector. The 30 statistics furthest from zero are then
#'   drawn alone, with their names.
#' @param direction A factor with the levels for a positive and a negative association, or NA.
#' @noRd
plot_knockoff_statistics <- function(w, selected, threshold, item_name, labels = NULL,
                                     direction = factor(NA, character())) {
  statuses <- c("Selected", "Not selected", "Negative W")
  points <- data.frame(
    w = w, position = rank(w, ties.method = "first"),
    status = factor(statuses[2 - selected + (w < 0)], statuses), direction = direction
  )
  has_labels <- !is.null(labels) && any(w != 0)
  if (has_labels) {
    shown <- utils::head(order(-abs(w)), min(30, sum(w != 0)))
    points <- points[shown, ]
    points$position <- factor(labels[shown], labels[shown][order(points$w)])
  }
  has_threshold <- length(threshold) == 1 && is.finite(threshold)
  subtitle <- if (length(threshold) > 1) {
    "Each taxon has a separate threshold"
  } else if (has_threshold) {
    paste(sum(selected), "pass the threshold of", signif(threshold, 3))
  } else {
    "No statistic passes the threshold"
  }
  ggplot2::ggplot(points, ggplot2::aes(.data$w, .data$position)) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey70") +
    ggplot2::geom_vline(
      xintercept = if (has_threshold) c(-1, 1) * threshold else 0, linetype = "dashed"
    ) +
    ggplot2::geom_point(
      ggplot2::aes(colour = .data$status, fill = .data$status, shape = .data$direction)
    ) +
    ggplot2::scale_colour_manual(
      NULL,
      values = stats::setNames(get_colours("blue", "grey", "red"), statuses),
      aesthetics = c("colour", "fill")
    ) +
    ggplot2::scale_shape_manual(
      NULL,
      values = stats::setNames(c(24, 25)[seq_len(nlevels(direction))], levels(direction)),
      breaks = levels(droplevels(points$direction)), na.value = 21,
      guide = ggplot2::guide_legend(ncol = 1)
    ) +
    ggplot2::labs(
      x = "Knockoff statistic W", y = if (!has_labels) paste0(item_name, ", sorted"),
      subtitle = subtitle,
      caption = if (nrow(points) < length(w)) {
        paste("The", nrow(points), "largest |W| of", length(w), tolower(item_name))
      }
    ) +
    build_plot_theme(
      text = ggplot2::element_text(size = 9), legend.position = "bottom",
      legend.justification = "right", legend.key.size = ggplot2::unit(8, "pt"),
      legend.box = "vertical",
      legend.margin = ggplot2::margin()
    )
}

#' Plot the samples of some taxa
#'
#' @param rows A data frame: rows of the tests, with their `label`.
#' @param design The fields of a design that the tests store.
#' @noRd
plot_taxon_data <- function(rows, design) {
  rows <- rows[!duplicated(rows$taxon), ]
  points <- stack_taxon_values(design, rows$taxon)
  points$panel <- factor(points$taxon, rows$taxon, rows$label)
  facets <- ggplot2::facet_wrap("panel", labeller = wrap_labels)
  if (is_survival(design$y)) {
    return(plot_taxon_survival(points, design$y) + facets)
  }
  variables <- stats::setNames(get_tested_variables(design), get_tested_names(design))
  variables <- select_plotted_variables(variables, design$groups)
  points[c("x", "colour")] <- lapply(variables[c("x", "colour")], `[`, points$sample)
  points$subject <- design$groups[points$sample]
  axis <- build_abundance_axis(points$value, design)
  points$height <- axis$positions
  plot_samples(points, if (!variables$is_single) variables$colour_label) +
    axis$layers + facets + ggplot2::labs(x = variables$x_label)
}

#' Some taxa's values as a dgCMatrix of percentages or, with a load, of absolute abundances
#'
#' @inheritParams plot_taxon_data
#' @param taxa A character vector.
#' @noRd
scale_taxon_values <- function(design, taxa) {
  counts <- append_clade_counts(design)$counts
  values <- counts[, match(taxa, colnames(counts)), drop = FALSE]
  if (design$are_reads) {
    multiplier <- unname((design$load %||% 100) / Matrix::rowSums(design$counts))
    values@x <- values@x * multiplier[values@i + 1L]
  }
  values
}

#' Whether each of some taxa was measured in each sample, as a matrix or a single `TRUE`
#'
#' @inheritParams scale_taxon_values
#' @noRd
is_taxon_measured <- function(design, taxa) {
  if (is.null(design$is_measured)) {
    return(TRUE)
  }
  design <- append_clade_counts(design)
  design$is_measured[design$source, match(taxa, colnames(design$counts)), drop = FALSE]
}

#' Stack the measured entries of `scale_taxon_values()`
#'
#' @inheritParams scale_taxon_values
#' @noRd
stack_taxon_values <- function(design, taxa) {
  values <- as.matrix(scale_taxon_values(design, taxa))
  points <- data.frame(sample = c(row(values)), taxon = taxa[col(values)], value = c(values))
  points[c(is_taxon_measured(design, taxa)), ]
}

#' The vertical axis of some taxa's values, as from `build_value_axis()`
#'
#' @inheritParams build_value_axis
#' @inheritParams plot_taxon_data
#' @noRd
build_abundance_axis <- function(values, design) {
  title <- if (is.null(design$load)) "Relative abundance (%)" else "Absolute abundance"
  build_value_axis(values, design$are_reads, if (design$are_reads) title else "Value")
}

#' Kaplan-Meier curves of the samples without each taxon, and below and above its non-zero median
#'
#' @param points A data frame from `stack_taxon_values()`, with its `panel`.
#' @inheritParams plot_survival_curves
#' @noRd
plot_taxon_survival <- function(points, y) {
  compute_nonzero_median <- function(x) stats::median(x[x != 0])
  median_value <- stats::ave(points$value, points$panel, FUN = compute_nonzero_median)
  index <- ifelse(points$value == 0, 1, 2 + (points$value > median_value))
  points$class <- factor(index, 1:3, c("absent", "low", "high"))
  plot_survival_curves(y[points$sample], points[c("class", "panel")]) +
    build_colour_scale(points$class, "Abundance")
}

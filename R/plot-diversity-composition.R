# Paul Tol's muted colours, which readers with any common colour blindness can distinguish. Adjacent
# ones differ in lightness.
composition_colours <- c(
  "#332288", "#88CCEE", "#117733", "#DDCC77", "#882255", "#44AA99", "#AA4499", "#999933", "#CC6677"
)
other_taxa_colour <- "#DDDDDD"
# By default the bars show the highest rank that has enough taxa over this mean relative abundance.
min_visible_abundance <- 0.01

#' Stacked bars of relative abundance
#'
#' @param design A list with the `counts` and their `taxonomy`.
#' @inheritParams plot_alpha
#' @inheritParams plot.zipgm_diversity
#' @noRd
plot_composition <- function(design, variables, rank, n, by) {
  check_number(n, min = 1, max = length(composition_colours), integer = TRUE)
  if (any(design$counts@x < 0)) {
    stop_zipgm("argument", "A composition cannot be drawn from negative values.")
  }
  table <- sum_proportions(design, rank, n)
  means <- Matrix::colMeans(table$counts)
  shown <- utils::head(
    order(-means, colnames(table$counts), method = "radix"), min(n, sum(means > 0))
  )
  proportions <- as.matrix(table$counts[, shown, drop = FALSE])
  labels <- build_taxon_labels(colnames(proportions), if (is.null(table$rank)) design$taxonomy)
  colours <- composition_colours[seq_along(shown)]
  if (sum(means > 0) > length(shown)) {
    proportions <- cbind(proportions, Matrix::rowSums(table$counts[, -shown, drop = FALSE]))
    labels <- c(labels, "Other")
    colours <- c(colours, other_taxa_colour)
  }
  class <- discretise_variable(variables$colour, 4)
  if (by == "class") {
    proportions <- rowsum(proportions, class) / tabulate(class)
    class <- factor(levels(class), levels(class))
  }
  key <- if (is.numeric(variables$x) && by == "sample") variables$x else -proportions[, 1]
  data <- data.frame(
    class = class, position = order(order(class, key)), proportion = c(proportions),
    taxon = factor(rep(seq_along(labels), each = length(class)), rev(seq_along(labels))),
    row.names = NULL
  )
  is_crowded <- max(nchar(levels(class))) * nlevels(class) > 24
  ggplot2::ggplot(data, ggplot2::aes(.data$position, .data$proportion, fill = .data$taxon)) +
    ggplot2::geom_col(width = if (length(class) > 60) 1 else 0.85) +
    ggplot2::facet_grid(
      cols = ggplot2::vars(.data$class), scales = "free_x", space = "free_x", switch = "x",
      labeller = ggplot2::as_labeller(
        stats::setNames(truncate_names(levels(class), 20), levels(class))
      )
    ) +
    ggplot2::scale_fill_manual(
      table$rank %||% lowest_rank_name, values = rev(colours), labels = rev(labels)
    ) +
    ggplot2::scale_x_continuous(variables$colour_label, breaks = NULL, expand = c(0, 0)) +
    ggplot2::scale_y_continuous(
      if (by == "class") "Mean relative abundance" else "Relative abundance",
      labels = function(x) paste0(100 * x, "%"), expand = c(0, 0)
    ) +
    build_plot_theme(
      panel.border = ggplot2::element_blank(), panel.grid.major = ggplot2::element_blank(),
      legend.key.size = ggplot2::unit(0.8, "lines"),
      strip.text.x = do.call(ggplot2::element_text, list(angle = 90, hjust = 1)[is_crowded])
    )
}

#' A table's proportions, summed to a rank: a list with those `counts` and the `rank`, if any
#'
#' @inheritParams plot_composition
#' @noRd
sum_proportions <- function(design, rank, n) {
  table <- design[intersect(c("counts", "taxonomy"), names(design))]
  table$counts@x <- table$counts@x / Matrix::rowSums(table$counts)[table$counts@i + 1L]
  table$taxonomy <- table$taxonomy %||% parse_name_lineages(colnames(table$counts))
  if (!is.null(rank)) {
    return(aggregate_to_rank(table, rank))
  }
  for (rank in list_taxonomy_ranks(table$taxonomy)) {
    summed <- aggregate_taxa(table, rank)
    if (sum(Matrix::colMeans(summed$counts) > min_visible_abundance) > n) {
      return(summed)
    }
  }
  table
}

#' Plot a symmetric matrix of tiles, one for each pair of taxa
#'
#' @param from,to Character vectors: the taxa of each pair.
#' @param value A numeric vector: the colour of each pair.
#' @param taxa A character vector: the taxa to show, in order. Beyond 60 they have no labels.
#' @param legend A string.
#' @param is_signed A flag: use a diverging scale.
#' @noRd
plot_pairs <- function(from, to, value, taxa, legend, is_signed = any(value < 0)) {
  tiles <- data.frame(column = c(from, to), row = c(to, from), value = c(value, value))
  breaks <- if (length(taxa) <= 60) taxa else character()
  labels <- build_taxon_labels(breaks)
  fill <- ggplot2::scale_fill_viridis_c(legend, direction = -1)
  if (is_signed) {
    fill <- build_signed_scale(value, legend)
  }
  ggplot2::ggplot(tiles, ggplot2::aes(.data$column, .data$row, fill = .data$value)) +
    ggplot2::geom_tile() +
    ggplot2::scale_x_discrete(limits = taxa, breaks = breaks, labels = labels) +
    ggplot2::scale_y_discrete(limits = rev(taxa), breaks = breaks, labels = labels) +
    fill +
    ggplot2::coord_equal() +
    ggplot2::labs(x = NULL, y = NULL, subtitle = if (length(from) == 0) "No pairs") +
    build_bottom_legend(axis.text.x = ggplot2::element_text(angle = 90, hjust = 1, vjust = 0.5))
}

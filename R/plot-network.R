max_drawn_taxa <- 1000
sign_colours <- c(Positive = "grey55", Negative = "#D55E00")

#' Draw a network
#'
#' Draws the taxa that have an edge. A line is wider for a stronger edge, and red for a negative
#' one. A point is larger for a taxon with more edges. The same call always gives the same figure.
#' `plot()` takes these arguments for every result that it draws as a network.
#'
#' @param x A table from [edge_table()].
#' @param ... Must be empty.
#' @param colour A string: what colours the taxa. It is `"module"` (see [node_table()]),
#'   `"effect_size"`, `"fold_change"`, `"none"`, or the name of a rank such as `"Family"`. With
#'   `tests` the default is the effect size, whose sign is a taxon's direction in printouts and in
#'   the report. Otherwise it is the highest rank that splits the taxa, or else the module.
#' @param rank A string: a rank to colour by, which is the same as naming it in `colour`.
#' @param tests `NULL`, or a result of [taxon_tests()]. Taxa with a q-value of at most 0.1 get a
#'   ring, and their effects set the range of the colours. If several terms were tested, pass the
#'   rows of one.
#' @param selected A character vector: the taxa that get a ring, or `NULL` for none. By default they
#'   are the discoveries of `tests`; or those that a fit selected, if it excluded most taxa.
#' @param layout The coordinates of the taxa. `"stress"` keeps adjacent taxa and modules together,
#'   `"force"` is the layout of Fruchterman and Reingold, and `"circle"` sorts them by module on a
#'   circle. You can also give a layout function of igraph or graphlayouts; or a matrix or data
#'   frame of two coordinates, with the taxa as row names. A drawn network stores its coordinates in
#'   `$data`, so `layout = first$data` draws a second network like the first.
#' @param labels An integer: how many taxa to name, starting with the ringed ones and the best
#'   connected. By default all are named in a network of up to 30 taxa, and 12 in a larger one
#'   (6 in a comparison). Or a character vector of the taxa to name, by their full names or
#'   printed labels.
#' @param max_edges An integer: how many of the strongest edges to draw. At most 1,000 taxa are
#'   drawn.
#' @return A ggplot object.
#' @examples
#' network <- zipgm_network(gut_example$counts, taxonomy = gut_example$taxonomy, threads = 1)
#' plot(network, colour = "module", labels = 8)
#' plot(network, colour = "Family", layout = "circle")
#' @export
plot.zipgm_edges <- function(x, ..., colour = NULL, rank = NULL, tests = NULL, selected,
                             layout = "stress", labels = NULL, max_edges = 2000) {
  check_no_dots(...)
  check_number(max_edges, min = 1, integer = TRUE)
  selected <- if (!missing(selected)) as.character(selected)
  edges <- edge_table(x)
  # A comparison draws several panels on one layout; see `plot_class_networks()`.
  panels <- attr(x, "panels")
  drawn <- utils::head(edges[order(-(panels$priority %||% get_edge_weights(edges))), ], max_edges)
  cumulative_taxa <- cumsum(colSums(matrix(!duplicated(c(rbind(drawn$from, drawn$to))), 2)))
  drawn <- drawn[cumulative_taxa <= max_drawn_taxa, ]
  lines <- if (is.null(panels)) as.data.frame(drawn) else panels$build_lines(drawn)
  marked_taxa <- unlist(lines[lines[["is_marked"]] %in% TRUE, c("from", "to")])
  nodes <- build_drawn_nodes(edges, drawn, tests, selected)
  fill <- choose_node_fill(nodes, get_edge_metadata(edges)$taxonomy, colour, rank, tests)
  nodes$fill <- fill$values
  nodes$label <- choose_node_labels(nodes, labels, marked_taxa, if (is.null(panels)) 12 else 6)
  nodes <- cbind(compute_node_coordinates(drawn, nodes, layout), nodes)
  base_plot <- ggplot2::ggplot(nodes, ggplot2::aes(.data$x, .data$y)) + build_network_theme()
  if (nrow(drawn) == 0) {
    return(base_plot + ggplot2::annotate("text", 0, 0, label = "No edges"))
  }
  scale <- min(1, max(0.55, sqrt(40 / nrow(nodes))))
  subtitle <- paste0(
    if (nrow(drawn) < nrow(edges)) paste("The strongest", nrow(drawn), "of "), nrow(edges),
    if (nrow(edges) == 1) " edge joins " else " edges join ", nrow(nodes), " taxa"
  )
  highlight_label <- if (is.null(selected) && !is.null(tests)) "q at most 0.1" else "Selected"
  base_plot + build_edge_layers(lines, nodes, scale, get_edge_metadata(edges)$sign_title) +
    build_node_layers(nodes, fill$scale, highlight_label, scale) +
    build_label_layer(nodes, lines[["panel"]], scale) +
    ggplot2::scale_x_continuous(expand = ggplot2::expansion(0.08)) +
    ggplot2::scale_y_continuous(expand = ggplot2::expansion(0.09)) +
    ggplot2::labs(subtitle = subtitle)
}

#' Build a theme with no axes, and small legends below so that the network fits a journal's column
#'
#' @noRd
build_network_theme <- function() {
  blank <- ggplot2::element_blank()
  build_bottom_legend() + ggplot2::theme(
    axis.text = blank, axis.ticks = blank, axis.title = blank, panel.grid = blank,
    panel.border = ggplot2::element_rect(colour = "grey85", fill = NA),
    legend.box.just = "left", legend.justification = "left", legend.margin = ggplot2::margin(l = 8),
    legend.box.spacing = ggplot2::unit(2, "pt"), legend.spacing = ggplot2::unit(2, "pt"),
    legend.key.size = ggplot2::unit(9, "pt")
  )
}

#' Build the layers and scales of edges: colour for the sign, and width for the strength
#'
#' @param lines A data frame with `from`, `to`, `sign`, `strength` and perhaps `is_marked`.
#' @param nodes A data frame with `taxon`, `x` and `y`.
#' @inheritParams new_edge_table
#' @param scale A number: the size of marks, 1 for a small network.
#' @noRd
build_edge_layers <- function(lines, nodes, scale, sign_title) {
  get_coordinates <- function(taxa) nodes[match(taxa, nodes$taxon), c("x", "y")]
  has_signs <- !anyNA(lines$sign)
  has_strengths <- !anyNA(lines$strength)
  lines[c("x", "y", "xend", "yend")] <- c(get_coordinates(lines$from), get_coordinates(lines$to))
  lines$sign <- factor(names(sign_colours)[1 + lines$sign %in% -1], names(sign_colours))
  lines$strength <- get_edge_weights(lines)
  lines <- lines[order(lines$strength), ]
  endpoints <- ggplot2::aes(xend = .data$xend, yend = .data$yend)
  legend <- ggplot2::guide_legend(order = 3, override.aes = list(linewidth = 0.8, alpha = 1))
  list(
    if (any(lines[["is_marked"]])) {
      list(
        ggplot2::geom_segment(
          utils::modifyList(endpoints, ggplot2::aes(linetype = "Differs between classes")),
          lines[lines$is_marked, ],
          colour = get_colours("yellow"), linewidth = 3.2 * sqrt(scale), lineend = "round"
        ),
        ggplot2::scale_linetype_manual(NULL, values = 1, guide = ggplot2::guide_legend(order = 5))
      )
    },
    ggplot2::geom_segment(
      utils::modifyList(endpoints, ggplot2::aes(linewidth = .data$strength, colour = .data$sign)),
      lines,
      alpha = if (any(lines[["is_marked"]])) ifelse(lines$is_marked, 1, 0.35) else 0.85
    ),
    ggplot2::scale_linewidth(
      "Strength",
      limits = c(0, NA), range = c(0.03, if (has_strengths) 1.5 else 0.6) * scale,
      breaks = function(limits) setdiff(pretty(limits, 4), 0),
      guide = if (has_strengths) ggplot2::guide_legend(order = 4) else "none"
    ),
    ggplot2::scale_colour_manual(
      sign_title %||% "Edge",
      values = sign_colours, guide = if (has_signs) legend else "none"
    )
  )
}

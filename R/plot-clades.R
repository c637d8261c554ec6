# Radii of the circular tree, whose leaves are at 1.
tree_radii <- c(tile = 0.92, edge = 1.02, ring = 1.045, name = 1.115, leader = 1.19, label = 1.4)
# The fraction of the circle that a clade of the ring needs for each letter of its name.
ring_fraction_per_letter <- 0.0035
# A clade with more of the leaves, such as Bacteria, is neither shaded nor named in the ring.
max_clade_fraction <- 0.9
# With more leaves their points would overlap, so they are drawn as tiles.
max_leaf_points <- 150

#' The taxonomy as a circular tree, in which discoveries are coloured by their effect size
#'
#' @inheritParams plot_effects
#' @param labelled `NULL`, or an integer vector: the rows to label.
#' @param n An integer: the maximum number of labels, if `labelled` is `NULL`.
#' @noRd
plot_tree <- function(table, labelled, tests, fdr, n) {
  rows <- table[table$term == table$term[1] & !is.na(table$q_value), ]
  rows <- rows[order(rows$q_value, rows$p_value), ]
  clades <- get_plotted_clades(tests)
  nodes <- layout_clades(clades, match(rows$taxon, clades$nodes$taxon))
  nodes$row <- match(nodes$taxon, rows$taxon)
  # Format 2 has no effect size.
  has_effect_size <- any(!is.na(rows[["effect_size"]]))
  nodes$effect <- rows[[if (has_effect_size) "effect_size" else "statistic"]][nodes$row]
  nodes$is_significant <- rows$is_significant[nodes$row] %in% TRUE
  nodes$label <- rows$label[nodes$row]
  labelled_nodes <- if (is.null(labelled)) {
    select_tree_labels(nodes, n)
  } else {
    which(!is.na(nodes$row) & nodes$taxon %in% table$taxon[labelled])
  }
  labels <- layout_tree_labels(nodes[labelled_nodes, ])
  left <- labels[labels$side < 0, ]
  right <- labels[labels$side > 0, ]
  title <- c(
    if (has_effect_size) "Effect size" else "Test statistic",
    # An effect size has no unit, so only classes are named.
    if (length(unique(rows$comparison)) == 1 && !is.na(rows$baseline[1])) rows$comparison[1]
  )
  ggplot2::ggplot(mapping = ggplot2::aes(.data$x, .data$y)) +
    build_tree_layers(nodes, labels) +
    build_ring_layers(nodes, clades$taxonomy) +
    build_signed_scale(nodes$effect, paste(title, collapse = ", ")) +
    # As labels of the two axes, the names get the width that they need.
    ggplot2::scale_y_continuous(
      NULL, breaks = left$height, labels = left$label,
      sec.axis = if (nrow(right) > 0) {
        ggplot2::dup_axis(breaks = right$height, labels = right$label)
      } else {
        ggplot2::waiver()
      }
    ) +
    ggplot2::scale_x_continuous(NULL, breaks = NULL) +
    ggplot2::coord_fixed(
      xlim = c(-1, 1) * tree_radii[["label"]], ylim = c(-1.04, 1.04) * tree_radii[["leader"]],
      expand = FALSE
    ) +
    ggplot2::labs(
      title = if (table$term[1] != "outcome") truncate_names(table$term[1], 55),
      subtitle = sprintf(
        "%d of %d taxa have q at most %s", sum(rows$is_significant), nrow(rows), format(fdr)
      ),
      caption = paste0("From the centre: ", paste(tolower(clades$ranks), collapse = ", "), ".")
    ) +
    build_bottom_legend(
      panel.border = ggplot2::element_blank(), panel.grid.major = ggplot2::element_blank(),
      axis.ticks = ggplot2::element_blank(), plot.caption.position = "plot",
      axis.text = ggplot2::element_text(colour = "black", size = 6.5)
    )
}

#' The clades of some tests; for tests of one rank, those of their taxonomy columns
#'
#' @inheritParams plot_effects
#' @noRd
get_plotted_clades <- function(tests) {
  clades <- attr(tests, "design")$clades
  if (!is.null(clades)) {
    return(clades)
  }
  rows <- tidy(tests)[!duplicated(tests$taxon), ]
  taxonomy <- get_taxonomy_columns(rows)
  taxonomy <- if (length(taxonomy) > 0) taxonomy else parse_name_lineages(rows$taxon)
  ranks <- list_taxonomy_ranks(taxonomy)
  if (length(ranks) == 0) {
    stop_zipgm("column", "The tree needs ranks. Give {.fn taxon_tests} a {.arg taxonomy}.")
  }
  build_clade_tree(rows$taxon, taxonomy, ranks, rep(TRUE, nrow(rows)))
}

#' The most significant nodes of each direction, both with a significant member and without
#'
#' @param nodes A data frame from `layout_clades()`, with each node's `effect`, the flag
#'   `is_significant`, and its `row` in order of significance.
#' @inheritParams plot_tree
#' @noRd
select_tree_labels <- function(nodes, n) {
  significant <- intersect(order(nodes$row), which(nodes$is_significant))
  is_specific <- !significant %in% list_ancestors(nodes$parent, significant)
  stratum <- paste(is_specific, nodes$effect[significant] > 0)
  utils::head(significant[order(stats::ave(significant, stratum, FUN = seq_along))], n)
}

#' The shaded clades, the branches, the lines to the labels, and the nodes
#'
#' @inheritParams select_tree_labels
#' @param labels A data frame from `layout_tree_labels()`.
#' @noRd
build_tree_layers <- function(nodes, labels) {
  by_group <- ggplot2::aes(group = .data$group)
  by_effect <- ggplot2::aes(fill = .data$effect)
  by_both <- ggplot2::aes(group = .data$group, fill = .data$effect)
  is_tile <- nodes$radius == 1 & sum(nodes$is_leaf) > max_leaf_points
  is_shaded <- nodes$is_significant & !nodes$is_leaf & nodes$end - nodes$start <= max_clade_fraction
  tiles <- nodes[nodes$is_significant & is_tile, ]
  tiles$radius[] <- tree_radii[["tile"]]
  wedges <- build_wedges(nodes[is_shaded, ], tree_radii[[if (any(is_tile)) "tile" else "edge"]])
  list(
    ggplot2::geom_polygon(by_both, wedges, alpha = 0.18),
    ggplot2::geom_path(
      by_group, build_branches(nodes), colour = if (any(is_tile)) "grey75" else "grey60",
      linewidth = 0.15
    ),
    ggplot2::geom_polygon(by_both, build_wedges(tiles, tree_radii[["edge"]])),
    ggplot2::geom_path(
      by_group, build_leaders(labels), colour = "grey15", linewidth = 0.18, linetype = "22"
    ),
    ggplot2::geom_point(
      data = nodes[!is.na(nodes$row) & !nodes$is_significant & !is_tile, ], colour = "grey60",
      size = 0.9, stroke = 0
    ),
    ggplot2::geom_point(
      by_effect, nodes[nodes$is_significant & !is_tile, ], shape = 21, stroke = 0.15,
      size = if (any(is_tile)) 1.7 else 2.4, colour = "grey20"
    )
  )
}

#' The ring that names the large clades of the highest rank that divides the tree
#'
#' @inheritParams select_tree_labels
#' @param taxonomy A data frame with the nodes' lineages.
#' @noRd
build_ring_layers <- function(nodes, taxonomy) {
  is_dominant <- nodes$end - nodes$start > max_clade_fraction
  ring <- nodes[!is_dominant & !nodes$is_leaf & !is_dominant[nodes$parent] %in% FALSE, ]
  arcs <- build_arcs(ring$start + 0.001, ring$end - 0.001, tree_radii[["ring"]])
  names <- as.matrix(taxonomy)[cbind(ring$taxon, ring$top_rank)]
  ring$label <- truncate_names(ifelse(is.na(names), ring$taxon, names), 24)
  ring <- ring[ring$end - ring$start > ring_fraction_per_letter * nchar(ring$label), ]
  ring[c("x", "y")] <- convert_polar(ring$angle, tree_radii[["name"]])
  # Names are tangents, which are upright in the lower half too.
  ring$angle <- 180 * (abs(ring$angle - 0.5) < 0.25) - 360 * ring$angle
  list(
    ggplot2::geom_path(ggplot2::aes(group = .data$group), arcs, colour = "grey45", linewidth = 0.6),
    ggplot2::geom_text(
      ggplot2::aes(label = .data$label, angle = .data$angle), ring,
      size = 2.2, colour = "grey30", check_overlap = TRUE
    )
  )
}

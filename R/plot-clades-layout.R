# The geometry of the circular tree. An angle is a fraction of the circle, clockwise from the top.

#' The position of some nodes of a tree of clades, and of their ancestors
#'
#' @param clades A list from `build_clade_tree()`.
#' @param shown An integer vector of its nodes.
#' @return Those rows of `clades$nodes`, with each `parent` among them; the flag `is_leaf`; the
#'   angles at which their leaves `start` and `end`; and their `angle`, `radius`, `x` and `y`.
#' @noRd
layout_clades <- function(clades, shown) {
  retained <- union(shown, list_ancestors(clades$nodes$parent, shown))
  nodes <- clades$nodes[retained, ]
  nodes$parent <- match(nodes$parent, retained)
  nodes$is_leaf <- !seq_along(retained) %in% nodes$parent
  # Sorting the leaves by the names of their ancestors makes every clade contiguous.
  name_rank <- order(order(nodes$taxon, method = "radix"))
  leaves <- which(nodes$is_leaf)
  level <- match(nodes$top_rank, clades$ranks)
  paths <- matrix(0L, length(leaves), length(clades$ranks))
  node <- leaves
  while (!all(is.na(node))) {
    rows <- which(!is.na(node))
    paths[cbind(rows, level[node[rows]])] <- node[rows]
    node <- nodes$parent[node]
  }
  keys <- lapply(seq_len(ncol(paths)), function(k) c(0L, name_rank)[paths[, k] + 1L])
  position <- order(do.call(order, keys))
  by_node <- split(position[row(paths)], factor(paths, seq_along(retained)))
  nodes$start <- (vapply(by_node, min, 1L) - 1) / length(leaves)
  nodes$end <- vapply(by_node, max, 1L) / length(leaves)
  nodes$angle <- (nodes$start + nodes$end) / 2
  nodes$radius <- match(nodes$rank, clades$ranks) / length(clades$ranks)
  nodes[c("x", "y")] <- convert_polar(nodes$angle, nodes$radius)
  nodes
}

#' Convert polar coordinates to Cartesian ones
#'
#' @param angle,radius Numeric vectors.
#' @return A data frame of `x` and `y`.
#' @noRd
convert_polar <- function(angle, radius) {
  data.frame(x = radius * sinpi(2 * angle), y = radius * cospi(2 * angle))
}

#' Points along arcs, about a degree apart, with the index of their arc in `group`
#'
#' @param from,to Numeric vectors of angles.
#' @param radius A numeric vector, or one number for all.
#' @noRd
build_arcs <- function(from, to, radius) {
  count <- ceiling(360 * abs(to - from)) + 2
  group <- rep(seq_along(from), count)
  angle <- from[group] + (to - from)[group] * (sequence(count) - 1) / (count[group] - 1)
  cbind(convert_polar(angle, rep_len(radius, length(from))[group]), group = group)
}

#' Paths from the centre outwards: a radius to each node, and an arc across each clade's children
#'
#' @param nodes A data frame from `layout_clades()`.
#' @noRd
build_branches <- function(nodes) {
  inner_radius <- replace(nodes$radius[nodes$parent], is.na(nodes$parent), 0)
  radii <- convert_polar(nodes$angle, c(inner_radius, nodes$radius))
  radii$group <- -seq_len(nrow(nodes))
  angles <- split(nodes$angle, nodes$parent)
  arcs <- build_arcs(
    vapply(angles, min, 1, USE.NAMES = FALSE), vapply(angles, max, 1, USE.NAMES = FALSE),
    nodes$radius[as.integer(names(angles))]
  )
  rbind(radii, arcs)
}

#' A polygon from each node outwards, as wide as its leaves and with its `effect`
#'
#' @inheritParams build_branches
#' @param outer_radius A number.
#' @noRd
build_wedges <- function(nodes, outer_radius) {
  wedges <- rbind(
    build_arcs(nodes$start, nodes$end, nodes$radius),
    build_arcs(nodes$end, nodes$start, outer_radius)
  )
  cbind(wedges, effect = nodes$effect[wedges$group])
}

#' Nodes with the `side` and `height` of their labels, which are in two columns beside the tree
#'
#' @inheritParams build_branches
#' @noRd
layout_tree_labels <- function(nodes) {
  nodes$side <- ifelse(nodes$angle < 0.5, 1, -1)
  nodes <- nodes[order(nodes$side, cospi(2 * nodes$angle), nodes$radius), ]
  limit <- tree_radii[["leader"]]
  # Isotonic regression gives the nearest heights that are a line apart.
  separate_heights <- function(height) {
    offset <- (seq_along(height) - 1) * min(0.1, 2 * limit / length(height))
    pmin(pmax(stats::isoreg(height - offset)$yf, -limit), limit - max(offset)) + offset
  }
  nodes$height <-
    stats::ave(limit * cospi(2 * nodes$angle), factor(nodes$side), FUN = separate_heights)
  nodes
}

#' Paths from nodes out of the tree, and on to their labels
#'
#' @param labels A data frame from `layout_tree_labels()`.
#' @noRd
build_leaders <- function(labels) {
  points <- rbind(
    labels[c("x", "y")], convert_polar(labels$angle, tree_radii[["leader"]]),
    data.frame(x = labels$side * tree_radii[["label"]], y = labels$height)
  )
  cbind(points, group = rep(seq_len(nrow(labels)), 3))
}

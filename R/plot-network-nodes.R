# The coordinates, colours and labels of the taxa in a network plot.

# An edge between modules is laid out this many times as long as one within, to separate them.
between_module_length <- 3
node_effects <- rbind(
  effect_size = c(column = "effect_size", title = "Effect size"),
  fold_change = c("log2_fold_change", "log2 fold change")
)

#' Build a row for each drawn taxon: its `label`, `degree`, `module`, tests, and whether it is
#' `ringed`
#'
#' @param drawn The rows of `edges` that are drawn.
#' @inheritParams build_edge_graph
#' @inheritParams plot.zipgm_edges
#' @noRd
build_drawn_nodes <- function(edges, drawn, tests, selected) {
  metadata <- get_edge_metadata(edges)
  if (is.data.frame(tests) && length(unique(tests[["term"]])) > 1) {
    stop_zipgm("argument", c(
      "{.arg tests} has several terms, and a network shows one:
       {format_items(unique(tests$term))}.",
      i = "Pass the rows of one, as in {.code tests[tests$term == tests$term[1], ]}."
    ))
  }
  label <- build_taxon_labels(metadata$taxa, metadata$taxonomy)
  if (length(selected) > 0 && !any(selected %in% c(metadata$taxa, label))) {
    stop_zipgm(
      "unmatched", "{.arg selected} has none of the network's taxa: {format_items(selected)}."
    )
  }
  degree <- count_degrees(drawn, metadata$taxa)
  nodes <- data.frame(taxon = metadata$taxa, label, degree, module = find_modules(edges))
  nodes <- append_tests(nodes, tests)
  nodes$ringed <- label %in% selected | nodes$taxon %in% (selected %||% if (is.null(tests)) {
    # A tuned fit may give some weight to every taxon.
    if (length(metadata$selected) <= length(metadata$taxa) / 2) metadata$selected
  } else {
    nodes$taxon[which(nodes$q_value <= 0.1)]
  })
  nodes[degree > 0, ]
}

#' Choose the `values` that fill the taxa's points, and their `scale`
#'
#' @param nodes A data frame from `build_drawn_nodes()`.
#' @param taxonomy `NULL`, or a data frame with the taxa as row names.
#' @inheritParams plot.zipgm_edges
#' @noRd
choose_node_fill <- function(nodes, taxonomy, colour, rank, tests) {
  check_used(rank = !is.null(rank) && !is.null(colour), .because = "`colour` is supplied")
  if (!is.null(rank) && is.null(taxonomy)) {
    stop_zipgm("argument", "{.arg rank} needs a taxonomy, and this result has none.")
  }
  ranks <- lapply(taxonomy, `[`, match(nodes$taxon, rownames(taxonomy)))
  sizes <- vapply(ranks, function(column) length(unique(stats::na.omit(column))), 1)
  effect_names <- rownames(node_effects)
  # Tests of format 2 have no effect size.
  effect <- Find(function(name) !all(is.na(nodes[[node_effects[name, "column"]]])), effect_names)
  colour <- colour %||% if (!is.null(rank)) {
    check_choice(rank, names(ranks))
  } else {
    effect %||% names(which.max(c(module = 1, pmin(sizes, 3))))
  }
  switch(check_choice(colour, c("module", effect_names, "none", names(ranks))),
    module = build_class_fill(nodes$module, "Module"),
    effect_size = , fold_change = build_effect_fill(nodes, tests, colour),
    none = build_class_fill(rep(NA, nrow(nodes)), NULL),
    build_class_fill(ranks[[colour]], colour)
  )
}

#' Build a fill with colours for the seven commonest classes, and grey for the rest
#'
#' @param classes A character vector, or modules' numbers.
#' @param title A string, or `NULL`.
#' @noRd
build_class_fill <- function(classes, title) {
  common <- if (is.numeric(classes)) sort(unique(classes)) else names(sort(-table(classes)))
  common <- utils::head(setdiff(common, "other"), 7)
  labels <- c(truncate_names(build_taxon_labels(common), 20), "other")
  colours <- get_colours("sky", "orange", "green", "pink", "blue", "yellow", "red")
  legend <- ggplot2::guide_legend(
    order = 1, ncol = if (max(nchar(labels)) > 5) 2 else 8, override.aes = list(size = 2.5)
  )
  list(
    values = factor(match(classes, common, length(labels)), seq_along(labels), labels),
    scale = ggplot2::scale_fill_manual(
      title,
      values = stats::setNames(c(colours[seq_along(common)], "grey85"), labels),
      breaks = labels[c(rep(TRUE, length(common)), !all(classes %in% common))],
      guide = if (length(common) > 0) legend else "none"
    )
  )
}

#' Build a fill from blue to red, on the scale of the significant effects
#'
#' @inheritParams choose_node_fill
#' @noRd
build_effect_fill <- function(nodes, tests, colour) {
  effect <- nodes[[node_effects[colour, "column"]]]
  if (is.null(effect)) {
    stop_zipgm("argument", "{.val {colour}} needs {.arg tests}, a result of {.fn taxon_tests}.")
  }
  significant <- effect[which(nodes$q_value <= 0.1 & is.finite(effect))]
  size <- abs(if (length(significant) > 0) significant else effect[is.finite(effect)])
  limit <- max(stats::quantile(size, 0.9), 0, na.rm = TRUE)
  comparisons <- if (inherits(tests, "zipgm_tests")) {
    levels(build_display_table(migrate_format(tests), 0.1, width = 20)$panel)
  }
  title <- paste(c(node_effects[colour, "title"], comparisons), collapse = "\n")
  list(values = pmin(pmax(effect, -limit), limit), scale = build_signed_scale(limit, title))
}

#' Choose short labels for some taxa, and empty strings for the rest
#'
#' @inheritParams choose_node_fill
#' @param marked_taxa A character vector of taxa that are labelled first, once for each marked edge.
#' @param hub_count An integer: how many taxa of a large network are labelled if none is marked.
#' @noRd
choose_node_labels <- function(nodes, labels, marked_taxa, hub_count) {
  if (is.character(labels)) {
    is_labelled <- nodes$taxon %in% labels | nodes$label %in% labels
    if (nrow(nodes) > 0 && length(labels) > 0 && !any(is_labelled)) {
      stop_zipgm("unmatched", "No taxon in {.arg labels} is drawn: {format_items(labels)}.")
    }
  } else {
    check_number(labels, min = 0, integer = TRUE, null = TRUE)
    priority <- tabulate(match(marked_taxa, nodes$taxon), nrow(nodes))
    # Each module's hub comes before any module's second taxon, which disperses the labels.
    rank_in_module <- stats::ave(-nodes$degree, addNA(nodes$module), FUN = rank)
    ranking <- order(-priority, !nodes$ringed, rank_in_module / nodes$degree)
    large_count <- if (length(marked_taxa) > 0) min(12, sum(priority > 0)) else hub_count
    default_count <- if (nrow(nodes) <= 30) 30 else large_count
    is_labelled <- seq_len(nrow(nodes)) %in% utils::head(ranking, labels %||% default_count)
  }
  replace(nodes$label, !is_labelled, "")
}

#' Build the layers and scales of taxa
#'
#' @inheritParams choose_node_fill
#' @param fill A ggplot2 scale.
#' @param ringed A string: what a ring means.
#' @inheritParams build_edge_layers
#' @noRd
build_node_layers <- function(nodes, fill, ringed, scale) {
  nodes$size <- scale * (2 + 2.2 * sqrt((nodes$degree - 1) / max(nodes$degree - 1, 4)))
  ring <- ggplot2::guide_legend(order = 2, override.aes = list(size = 3))
  list(
    ggplot2::geom_point(
      ggplot2::aes(fill = .data$fill, size = .data$size), nodes,
      shape = 21, stroke = 0.3 * scale, colour = "grey25"
    ),
    fill, ggplot2::scale_size_identity(),
    if (any(nodes$ringed)) {
      list(
        ggplot2::geom_point(
          ggplot2::aes(size = .data$size + 1.2 * scale, shape = !!ringed), nodes[nodes$ringed, ],
          stroke = 0.6 * scale
        ),
        ggplot2::scale_shape_manual(NULL, values = 1, guide = ring)
      )
    }
  )
}

#' Build the layer of labels, each with a segment to its taxon
#'
#' @inheritParams build_node_layers
#' @param panels `NULL`, or a factor. The panels share a layout, so only the first is labelled.
#' @noRd
build_label_layer <- function(nodes, panels, scale) {
  # Labels start this much further from the centre than their taxa.
  outward <- if (all(nodes$label != "")) 0 else 0.3
  nodes$panel <- if (!is.null(panels)) factor(levels(panels)[1], levels(panels))
  nodes <- nodes[nodes$label != "", ]
  ggrepel::geom_text_repel(
    ggplot2::aes(label = .data$label), nodes,
    nudge_x = outward * (nodes$x - mean(nodes$x)), nudge_y = outward * (nodes$y - mean(nodes$y)),
    size = 2.2, min.segment.length = 0, segment.size = 0.2, box.padding = 0.15, force = 30,
    force_pull = 0.5, point.size = 3 * scale, bg.colour = "white", bg.r = 0.12, max.overlaps = Inf,
    seed = 1, max.iter = 5000, max.time = 10
  )
}

#' Compute each drawn taxon's `x` and `y`, with the taxa as row names
#'
#' @inheritParams build_drawn_nodes
#' @inheritParams choose_node_fill
#' @noRd
compute_node_coordinates <- function(drawn, nodes, layout) {
  if (is.character(layout)) {
    check_choice(layout, c("stress", "force", "circle"))
  }
  local_seed(1)
  graph <- build_edge_graph(drawn, nodes$taxon)
  coordinates <- if (nrow(nodes) == 0) {
    matrix(0, 0, 2)
  } else if (is.character(layout)) {
    compute_named_layout(graph, nodes$module, layout)
  } else if (is.function(layout)) {
    layout(igraph::set_vertex_attr(graph, "name", value = nodes$taxon))
  } else if (length(dim(layout)) == 2) {
    missing_taxa <- setdiff(nodes$taxon, rownames(layout))
    if (length(missing_taxa) > 0) {
      stop_zipgm("unmatched", "{.arg layout} has no row for {format_items(missing_taxa)}.")
    }
    layout[match(nodes$taxon, rownames(layout)), , drop = FALSE]
  }
  coordinates <- if (NCOL(coordinates) >= 2 && NROW(coordinates) == nrow(nodes)) as.matrix(
    coordinates[, 1:2]
  )
  if (!is.numeric(coordinates) || !all(is.finite(coordinates))) {
    stop_zipgm("argument", "{.arg layout} must give two coordinates for each taxon that is drawn.")
  }
  data.frame(x = coordinates[, 1], y = coordinates[, 2], row.names = nodes$taxon)
}

#' Compute one of the layouts that `layout` can name
#'
#' @param graph An igraph object with no isolated vertex.
#' @param module An integer vector from `find_modules()`.
#' @param layout A string.
#' @noRd
compute_named_layout <- function(graph, module, layout) {
  endpoints <- igraph::as_edgelist(graph, names = FALSE)
  is_between_modules <- (module[endpoints[, 1]] != module[endpoints[, 2]]) %in% TRUE
  edge_length <- ifelse(is_between_modules, between_module_length, 1)
  switch(layout,
    circle = igraph::layout_in_circle(graph, order(module)),
    force = igraph::layout_with_fr(graph, weights = 1 / edge_length^2),
    stress = compute_stress_layout(igraph::set_edge_attr(graph, "weight", value = edge_length))
  )
}

#' Compute a stress majorisation, with any small components of a large graph below the largest
#'
#' @param graph An igraph object, whose edges have their length as `weight`.
#' @noRd
compute_stress_layout <- function(graph) {
  component <- igraph::components(graph)$membership
  is_largest <- component == which.max(tabulate(component))
  if (all(is_largest) || sum(is_largest) < max(30, sum(!is_largest))) {
    return(compute_disc_layout(graph))
  }
  upper <- compute_disc_layout(igraph::induced_subgraph(graph, which(is_largest)))
  remaining_graph <- igraph::induced_subgraph(graph, which(!is_largest))
  lower <- graphlayouts::layout_with_stress(remaining_graph, bbox = diff(range(upper[, 1])))
  lower <- lower + repeat_by_column(apply(upper, 2, min) - c(0, 1 + max(lower[, 2])), nrow(lower))
  rbind(upper, lower)[order(c(which(is_largest), which(!is_largest))), ]
}

#' Compute a stress majorisation within one disc, over which the components disperse
#'
#' An auxiliary vertex is joined to all the others, which caps every distance at the disc's width.
#'
#' @inheritParams compute_stress_layout
#' @noRd
compute_disc_layout <- function(graph) {
  n <- igraph::vcount(graph)
  auxiliary_edges <- rbind(seq_len(n), n + 1)
  graph <- igraph::add_vertices(graph, 1)
  graph <- igraph::add_edges(graph, auxiliary_edges, weight = 1.3 + sqrt(n) / 4)
  graphlayouts::layout_with_stress(graph, weights = NULL, iter = 200)[seq_len(n), ]
}

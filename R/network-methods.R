#' Read a network
#'
#' A network stores every pair that it scored, so you can read or draw it at another false discovery
#' rate without fitting it again.
#'
#' @param x,object,fit A result of [zipgm_network()].
#' @param ... For `plot()`, the arguments of [plot.zipgm_edges()], such as `colour`, `tests`,
#'   `layout` and `labels`. Must be empty otherwise.
#' @param fdr A number: the false discovery rate. `NULL` is that of the network, and 1 gives every
#'   pair that was scored.
#' @param n An integer: how many edges to show.
#' @return `edge_table()` gives the edges, with the columns that [zipgm_network()] describes, and
#'   `tidy()` the same as a plain data frame. `summary()` gives a data frame of taxa with their
#'   numbers of edges; [node_table()] has more. `plot()` gives a ggplot of the taxa that have any.
#' @examples
#' network <- zipgm_network(gut_example$counts, taxonomy = gut_example$taxonomy, threads = 1)
#' edge_table(network, fdr = 0.001)
#' head(summary(network))
#' plot(network, fdr = 0.2, colour = "Family", labels = 10)
#' @export
print.zipgm_network <- function(x, ..., fdr = NULL, n = 10) {
  check_no_dots(...)
  x <- migrate_format(x)
  check_number(n, min = 0, integer = TRUE)
  write_lines(describe_network(x, fdr), x$notes, describe_excluded_taxa(x$set_aside))
  x$pairs$correlation <- x$pairs$sign * x$pairs$strength
  print_pairs(x, fdr, c("kind", "correlation"), x$taxonomy, n)
  invisible(x)
}

#' Describe a network's edges, the number first
#'
#' @inheritParams print.zipgm_network
#' @noRd
describe_network <- function(x, fdr = NULL) {
  edges <- tidy(x, fdr = fdr)
  edge_count <- nrow(edges)
  c(
    paste0(
      "Found ", if (edge_count == 0) "no" else format_thousands(edge_count),
      if (edge_count > 1) " edges" else " edge",
      " among ", format_thousands(length(x$taxa)), " taxa in ", format_thousands(x$n_samples),
      " samples, at a false discovery rate of ", fdr %||% x$fdr, "."
    ),
    if (edge_count > 0) describe_edges(edges),
    describe_detectable_edge(x, fdr %||% x$fdr, edge_count)
  )
}

#' Describe the edge that the study detects with a power of one half, if that matters to its result
#'
#' @inheritParams print.zipgm_network
#' @param edge_count The number of edges.
#' @noRd
describe_detectable_edge <- function(x, fdr, edge_count) {
  if (is.null(x[["freedom"]]) || length(x$taxa) < 2) {
    return(NULL)
  }
  # The z at which a pair is the only discovery, under the contrast with the most weight.
  z <- stats::qnorm(fdr * max(edge_contrasts$prior) / 2 / choose(length(x$taxa), 2))
  strength <- sqrt(-expm1(-z^2 / max(x$freedom, 1)))
  if (edge_count > 0 && strength < 0.5) {
    return(NULL)
  }
  units <- max(get_unit_indices(x$design))
  paste0(
    if (edge_count > 0) "The power is low." else "This is not evidence of independence.",
    " With ", units, " ", get_unit_nouns(x$design)[1],
    ", a single edge between two common taxa needs a partial correlation of about ",
    sprintf("%.2f", strength), " to be detected with a power of 50%, and rare taxa need more."
  )
}

#' Print the first significant pairs, or else the few with the smallest q-values
#'
#' @inheritParams get_significant_pairs
#' @param columns A character vector: the columns to show, besides the taxa and the q-value.
#' @inheritParams new_edge_table
#' @noRd
print_pairs <- function(x, fdr, columns, taxonomy, n) {
  pairs <- get_significant_pairs(x, fdr)
  if (nrow(pairs) == 0) {
    pairs <- x$pairs[utils::head(order(x$pairs$q_value, x$pairs$p_value), min(n, 5)), ]
    write_lines("These pairs have the smallest q-values, but are not significant:"[nrow(pairs) > 0])
  }
  pairs[columns] <- lapply(pairs[columns], function(x) if (is.numeric(x)) round(x, 2) else x)
  print_first_rows(pairs[c("from", "to", columns, "q_value")], n, taxonomy)
}

#' Get the rows of a result's pairs that are significant at `fdr`
#'
#' @param x A network or a comparison.
#' @inheritParams print.zipgm_network
#' @noRd
get_significant_pairs <- function(x, fdr) {
  check_number(fdr, min = 0, max = 1, null = TRUE)
  x$pairs[x$pairs$q_value <= (fdr %||% x$fdr), , drop = FALSE]
}

#' Check that a network stores its design, which those of format 1 do not
#'
#' @param network A result of [zipgm_network()].
#' @param what A string: the start of a sentence.
#' @noRd
check_stored_design <- function(network, what) {
  if (is.null(network[["design"]])) {
    stop_zipgm("format", c(
      "{what} needs data that this network does not store, since zipgm 0.1.0 saved it.",
      i = "Run {.fn zipgm_network} again."
    ))
  }
}

#' @rdname print.zipgm_network
#' @export
edge_table.zipgm_network <- function(fit, ..., fdr = NULL) {
  check_no_dots(...)
  fit <- migrate_format(fit)
  edges <- get_significant_pairs(fit, fdr)
  if (isTRUE(fdr > fit$fdr)) {
    check_stored_design(fit, paste("An `fdr` over", fit$fdr))
  }
  new_edge_table(edges, fit$taxa, fit$taxonomy, fit$selected)
}

#' @rdname print.zipgm_network
#' @export
tidy.zipgm_network <- function(x, ..., fdr = NULL) {
  as.data.frame(edge_table(x, ..., fdr = fdr))
}

#' @rdname print.zipgm_network
#' @export
summary.zipgm_network <- function(object, ..., fdr = NULL) {
  object <- migrate_format(object)
  edges <- tidy(object, ..., fdr = fdr)
  count_edges <- function(sign) count_degrees(edges[edges$sign %in% sign, ], object$taxa)
  table <- data.frame(
    taxon = object$taxa, edges = count_edges(c(-1, 1)), positive = count_edges(1),
    negative = count_edges(-1)
  )
  table <- table[order(-table$edges), ]
  rownames(table) <- NULL
  append_taxonomy(table, object$taxonomy)
}

#' @rdname print.zipgm_network
#' @export
plot.zipgm_network <- function(x, ..., fdr = NULL) {
  x <- migrate_format(x)
  plot(edge_table(x, fdr = fdr), ...) +
    ggplot2::labs(title = paste("Network at a false discovery rate of", fdr %||% x$fdr))
}

# The proportion of the subjects in each subsample. With fewer, modules would be unstable from the
# loss of power alone.
module_subsample_proportion <- 0.8

#' @rdname node_table
#' @param fdr A number: the false discovery rate. `NULL` is that of the network.
#' @param subsamples An integer: how many subsamples measure the stability of the modules of a
#'   [zipgm_network()]. Fifty is enough. They are random, so call [set.seed()] first.
#' @param threads The number of threads; by default, all available.
#' @export
node_table.zipgm_network <- function(network, ..., tests = NULL, fdr = NULL, subsamples = 0,
                                     threads = NULL) {
  network <- migrate_format(network)
  check_number(subsamples, min = 0, max = 1e4, integer = TRUE)
  local_threads(threads)
  check_used(threads = subsamples == 0 && !is.null(threads), .because = "There are no subsamples")
  nodes <- node_table(edge_table(network, ..., fdr = fdr), tests = tests)
  if (subsamples == 0) {
    return(nodes)
  }
  check_stored_design(network, "The stability of modules")
  similarities <- map_outer(
    seq_len(subsamples), compute_module_similarities, "Subsampling",
    network = network, nodes = nodes, fdr = fdr %||% network$fdr, threads = threads
  )
  stability <- (Reduce(`+`, similarities) / subsamples)[nodes$module]
  leading <- seq_len(match("module", names(nodes)))
  cbind(nodes[leading], module_stability = stability, nodes[-leading])
}

#' Compute the Jaccard similarity of each module to the most similar one in a random subsample
#'
#' @param index Unused: the subsample's number.
#' @param nodes A data frame from `node_table()`.
#' @inheritParams node_table
#' @noRd
compute_module_similarities <- function(index, network, nodes, fdr, threads) {
  units <- get_unit_indices(network$design)
  sampled_units <- sample.int(max(units), ceiling(module_subsample_proportion * max(units)))
  design <- subset_design(network$design, which(units %in% sampled_units))
  settings <- do.call(read_feature_settings, network$settings)
  edges <- edge_table(fit_network(design, settings, fdr, threads)$network)
  subsample_modules <- find_modules(edges)[match(nodes$taxon, get_edge_metadata(edges)$taxa)]
  vapply(split(subsample_modules, nodes$module), function(modules) {
    overlap <- tabulate(modules, length(subsample_modules))
    max(
      overlap / (length(modules) + tabulate(subsample_modules, length(subsample_modules)) - overlap)
    )
  }, 1, USE.NAMES = FALSE)
}

edge_columns <- c("from", "to", "kind", "sign", "strength")
# The kind of an edge between each two components of its taxa, abundance before presence.
component_edge_kinds <- c("co-abundance", "mixed", "mixed", "co-presence")

#' Construct the table of edges that every result gives
#'
#' @param table A data frame with `from` and `to`. Other `edge_columns` that it lacks are NA.
#' @param taxa A character vector: every taxon that could have had an edge.
#' @param taxonomy `NULL`, or a data frame with the taxa as row names.
#' @param selected `NULL`, or a character vector: the taxa that a fit selected.
#' @param note `NULL`, or sentences to print under the table.
#' @param sign_title `NULL`, or a string for a plot's legend: what `sign` is the sign of.
#' @noRd
new_edge_table <- function(table, taxa = NULL, taxonomy = NULL, selected = NULL, note = NULL,
                           sign_title = NULL) {
  columns <- lapply(table, identity)
  unknown <- list(kind = NA_character_, sign = NA_real_, strength = NA_real_)
  absent <- setdiff(names(unknown), names(columns))
  columns[absent] <- lapply(unknown[absent], rep, nrow(table))
  structure(
    list2DF(columns[union(edge_columns, names(columns))]),
    about = list(
      taxa = taxa, taxonomy = taxonomy, selected = selected, note = note, sign_title = sign_title
    ),
    class = c("zipgm_edges", "data.frame")
  )
}

#' Get the metadata of a table of edges: the arguments of `new_edge_table()`
#'
#' @param edges A table from `new_edge_table()`, which the user may have changed since.
#' @noRd
get_edge_metadata <- function(edges) {
  metadata <- as.list(attr(edges, "about"))
  metadata$taxa <- union(metadata$taxa, c(rbind(edges$from, edges$to)))
  metadata
}

#' The edges of a network
#'
#' Every result that has edges gives them as the same type of data frame. You can sort it, or select
#' some of its rows, and still pass it to [plot()][plot.zipgm_edges], [node_table()] and
#' [as_igraph()].
#'
#' @param fit A result of [zipgm_network()], [compare_networks()], [knockoff_network()], [zipgm()],
#'   [cv_zipgm()], [selection_stability()] or [zipgm_model()]; or a data frame with the columns
#'   `from` and `to`, such as a table of edges that was saved to a file.
#' @param ... Passed to methods: `fdr` for a tested network or a comparison, and `lambda_taxa` and
#'   `lambda_edges` for a fit.
#' @return A data frame with a row for each edge, the strongest first. It starts with these columns,
#'   which are NA where a result does not define them:
#' * `from` and `to`: the names of the two taxa. An edge has no direction.
#' * `kind`: `"co-presence"` if the presences of the two taxa are associated, `"co-abundance"` if
#'   their non-zero abundances are, and `"mixed"` if the presence of one is associated with the
#'   abundance of the other.
#' * `sign`: 1 for a positive association, and -1 for a negative one.
#' * `strength`: a positive number with no unit. It compares edges within one type of result:
#'
#' | Result | `strength` is |
#' |---|---|
#' | [zipgm_network()], [knockoff_network()] | the size of a partial correlation, from 0 to 1 |
#' | [compare_networks()] | the size of the difference between two such correlations, from 0 to 2 |
#' | [a fit][edge_table.zipgm] | the size of the edge's coefficients, per standard deviation |
#' | [selection_stability()] | see [its methods][print.zipgm_stability] |
#' | [zipgm_model()] | the size of the edge's coefficients, as supplied |
#'
#' Each of those pages describes the further columns.
#' @examples
#' edges <- edge_table(zipgm_network(gut_example$counts, threads = 1))
#' head(edges)
#' plot(edges[edges$sign > 0, ])
#' @export
edge_table <- function(fit, ...) {
  UseMethod("edge_table")
}

#' @export
edge_table.default <- function(fit, ...) {
  stop_zipgm("argument", "{.arg fit} must be a result that has edges, not {.cls {class(fit)}}.")
}

#' @export
edge_table.data.frame <- function(fit, ...) {
  check_no_dots(...)
  if (!all(c("from", "to") %in% names(fit))) {
    stop_zipgm("argument", "A table of edges needs the columns {.field from} and {.field to}.")
  }
  metadata <- as.list(attr(fit, "about"))
  fit <- as.data.frame(fit)
  fit[c("from", "to")] <- lapply(fit[c("from", "to")], as_text)
  edges <- do.call(new_edge_table, c(list(fit), metadata))
  if (anyNA(c(edges$from, edges$to))) {
    stop_zipgm("argument", "Some edges have no taxon in {.field from} or {.field to}.")
  }
  is_number <- function(x) is.numeric(x) && !any(is.infinite(x)) || all(is.na(x))
  if (!is_number(edges$sign) || !is_number(edges$strength) ||
    any(edges$strength < 0, na.rm = TRUE)) {
    stop_zipgm("argument", c(
      "The {.field sign} and {.field strength} of edges must be numbers.",
      i = "A strength is never negative: its direction goes in {.field sign}."
    ))
  }
  edges
}

#' @export
`[.zipgm_edges` <- function(x, ...) {
  subset_result(x, ..., required = edge_columns)
}

#' @export
as.data.frame.zipgm_edges <- function(x, ...) {
  as.data.frame(strip_attributes(x), ...)
}

#' @export
print.zipgm_edges <- function(x, ...) {
  print(as.data.frame(x), ...)
  write_lines(character(), attr(x, "about")$note)
  invisible(x)
}

#' Describe the number of edges of each sign and kind, in a sentence
#'
#' @param edges A data frame with `sign` and `kind`.
#' @noRd
describe_edges <- function(edges) {
  kinds <- table(factor(edges$kind, c("co-presence", "co-abundance", "mixed")))
  paste0(
    "By sign: ", sum(edges$sign > 0), " positive and ", sum(edges$sign < 0), " negative.",
    if (sum(kinds) > 0) {
      paste0(" By kind: ", join_words(paste(kinds, names(kinds))[kinds > 0]), ".")
    }
  )
}

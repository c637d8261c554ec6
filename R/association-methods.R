#' Read the associations between taxa and features
#'
#' @param x,fit A result of [test_associations()]. Rows that you sort or select remain such a
#'   result, and can be plotted.
#' @param ... Must be empty.
#' @param fdr A number: the false discovery rate at which pairs are significant.
#' @param n An integer: how many pairs to show, the most significant first.
#' @inheritParams as_igraph
#' @return `tidy()` gives a plain data frame. `as_igraph()` gives the bipartite network of the
#'   significant pairs. Its edges carry their rows of the table, and a `weight`, which is the
#'   absolute `effect_size`. Its vertices carry a `name`, a short `label`, the taxonomy, and a
#'   `type`, which is `TRUE` for a feature.
#' @seealso [plot.zipgm_associations()]
#' @examples
#' set.seed(1)
#' metabolites <- sqrt(prop.table(gut_example$counts, 1)[, 1:8]) * rlnorm(200 * 8)
#' colnames(metabolites) <- paste("metabolite", 1:8)
#' pairs <- test_associations(gut_example$counts, metabolites)
#' head(tidy(pairs))
#' igraph::is_bipartite(as_igraph(pairs, fdr = 0.05))
#' @export
print.zipgm_associations <- function(x, ..., fdr = 0.1, n = 10) {
  if (print_if_subset(x, ...)) {
    return(invisible(x))
  }
  check_number(fdr, min = 0, max = 1)
  check_number(n, min = 0, integer = TRUE)
  pairs <- migrate_format(x)
  significant <- which(pairs$q_value <= fdr)
  has_discoveries <- length(significant) > 0
  rows <- utils::head(if (has_discoveries) significant else order(pairs$q_value), n)
  rows <- tidy(pairs)[if (has_discoveries) rows else utils::head(rows, 3), ]
  write_lines(describe_associations(pairs, significant, fdr))
  if (nrow(rows) > 0) {
    write_lines(if (!has_discoveries) "These pairs have the smallest q-values.")
    print(row.names = FALSE, data.frame(
      taxon = label_associated_taxa(rows$taxon, pairs), feature = truncate_names(rows$feature, 28),
      effect_size = format_decimals(rows$effect_size), q_value = format_significant(rows$q_value)
    ))
  }
  if (length(significant) > n) {
    write_lines(paste("and", format_thousands(length(significant) - n), "more."))
  }
  cat("\n")
  reasons <- attr(pairs, "reasons")
  write_lines(
    paste0(
      "`effect_size` is a partial rank correlation.",
      sprintf(" Abundances are measured against %s.", attr(pairs, "measured_against"))
    ),
    attr(pairs, "notes"), describe_missing_features(attr(pairs, "features")),
    if (!all(is.na(reasons$taxa))) paste0("Taxa not tested: ", describe_reasons(reasons$taxa), "."),
    if (!all(is.na(reasons$features))) {
      paste0("Features not tested: ", describe_reasons(reasons$features), ".")
    }
  )
  invisible(x)
}

#' Describe how many pairs are significant, and how many taxa and features they involve
#'
#' @param pairs A `zipgm_associations` object.
#' @param significant An integer vector: its significant rows.
#' @inheritParams print.zipgm_associations
#' @noRd
describe_associations <- function(pairs, significant, fdr) {
  count_distinct <- function(column, reasons) {
    paste(format_thousands(length(unique(column[significant]))), "of", sum(is.na(reasons)))
  }
  reasons <- attr(pairs, "reasons")
  positive_count <- sum(pairs$statistic[significant] > 0)
  paste0(
    format_thousands(length(significant)), " of ", format_thousands(nrow(pairs)),
    " pairs of a taxon and a feature ", if (length(significant) == 1) "is" else "are",
    " associated, at a false discovery rate of ", format(fdr),
    if (length(significant) > 0) {
      paste0(
        ": ", format_thousands(positive_count), " positively and ",
        format_thousands(length(significant) - positive_count), " negatively. They involve ",
        count_distinct(pairs$taxon, reasons$taxa), " taxa and ",
        count_distinct(pairs$feature, reasons$features), " features"
      )
    },
    "."
  )
}

#' Describe the features' missing values; `NULL` for none
#'
#' @param values A numeric matrix, samples by features.
#' @noRd
describe_missing_features <- function(values) {
  if (anyNA(values)) {
    count <- sum(colSums(is.na(values)) > 0)
    cli::pluralize("{count} feature{?s} with missing values {?uses/use} the other samples.")
  }
}

#' Label some taxa of a result, distinctly from all its other taxa
#'
#' @param taxa A character vector.
#' @inheritParams describe_associations
#' @noRd
label_associated_taxa <- function(taxa, pairs) {
  all_taxa <- colnames(attr(pairs, "design")$counts)
  build_taxon_labels(all_taxa, attr(pairs, "taxonomy"))[match(taxa, all_taxa)]
}

#' @rdname print.zipgm_associations
#' @export
tidy.zipgm_associations <- function(x, ...) {
  check_no_dots(...)
  strip_attributes(migrate_format(x))
}

#' @rdname print.zipgm_associations
#' @export
as_igraph.zipgm_associations <- function(fit, ..., tests = NULL, fdr = 0.1) {
  check_no_dots(...)
  check_number(fdr, min = 0, max = 1)
  edges <- tidy(fit)[which(fit$q_value <= fdr), ]
  taxa <- unique(edges$taxon)
  features <- unique(edges$feature)
  endpoints <- rbind(match(edges$taxon, taxa), length(taxa) + match(edges$feature, features))
  graph <- igraph::make_graph(c(endpoints), n = length(taxa) + length(features), directed = FALSE)
  vertices <- data.frame(
    taxon = c(taxa, rep(NA, length(features))),
    label = c(label_associated_taxa(taxa, fit), features),
    type = rep(c(FALSE, TRUE), c(length(taxa), length(features)))
  )
  vertices <- append_taxonomy(append_tests(vertices, tests), attr(fit, "taxonomy"))
  igraph::vertex_attr(graph) <- c(
    list(name = make.unique(c(taxa, features))),
    as_graphml_columns(vertices[!names(vertices) %in% c("taxon", "name")])
  )
  edges$weight <- abs(edges$effect_size)
  igraph::edge_attr(graph) <- as_graphml_columns(edges[!names(edges) %in% c("taxon", "feature")])
  graph
}
